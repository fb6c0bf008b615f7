//! FEEL expressions: parsing, evaluation and printing.

use std::fmt;

use crate::{Text, Value};

/// An attribute's value: FEEL if it starts with `=`, else static text. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression {
    source: Text,
}

/// Why an expression does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

/// A failed `assert()`, or more work than one evaluation may do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvaluationError(String);

/// The language that an engine reads conditions in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// FEEL, after `=`.
    #[default]
    Feel,
    /// Python.
    Python,
    /// JavaScript.
    JavaScript,
}

impl Expression {
    /// Reads an attribute's value.
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        Ok(Expression { source: source.into() })
    }

    /// Static text, which must not start with `=`.
    pub fn text(text: &str) -> Self {
        Expression { source: text.into() }
    }

    /// The attribute's value, with its `=` if it has one.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The text, if this is not FEEL.
    pub fn as_static(&self) -> Option<&str> {
        (!self.source.starts_with('=')).then_some(&self.source)
    }

    /// Evaluates it. Static text gives a string; dates and durations give ISO 8601 strings.
    pub fn evaluate(
        &self,
        _variable: &dyn Fn(&str) -> Option<Value>,
        _now_ms: i64,
    ) -> Result<Value, EvaluationError> {
        unimplemented!()
    }

    /// The variables that it reads, each once.
    pub fn variable_names(&self) -> &[Text] {
        unimplemented!()
    }

    /// The variable, if the whole expression is a plain name or a path that starts at one.
    pub fn root_name(&self) -> Option<&Text> {
        unimplemented!()
    }

    /// The expression in another language, if it can be said there.
    pub fn print(&self, _dialect: Dialect) -> Option<String> {
        unimplemented!()
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
