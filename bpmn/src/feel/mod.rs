//! FEEL expressions: parsing, evaluation and printing.
//!
//! ```
//! use twinrun_bpmn::{Expression, Value};
//!
//! let total = Expression::parse("= sum(for n in 1..count return n * 0.1)")?;
//! let variable = |name: &str| (name == "count").then_some(Value::Int(4));
//! assert_eq!(total.evaluate(&variable, 0)?, Value::Int(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod datum;
mod evaluator;
mod functions;
pub(crate) mod juel;
mod number;
mod operators;
mod parser;
mod printer;
mod scanner;
mod syntax;
mod temporal;
mod temporal_text;
mod unary_tests;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub(crate) use datum::{Body, Datum, Entries, ForeignBody, Function};
pub(crate) use evaluator::{Evaluated, Evaluator};
pub use number::Number;
pub(crate) use operators::same;
pub use syntax::{LoopKind, Operator, Syntax};
use temporal::Temporal;
pub use unary_tests::UnaryTests;

pub use crate::xml::Dialect;
use crate::{Text, Value};

/// How deep a syntax tree may be. Each operator of a chain counts as a level.
const MAX_NESTING: usize = 256;
/// How deep a value may be: less than the 128 levels that a JSON reader accepts.
const MAX_VALUE_DEPTH: usize = 100;
/// Stands in for Camunda's limit of five seconds, which would not be repeatable.
const MAX_WORK_STEPS: u64 = 2_000_000;

/// An attribute's value: FEEL if it starts with `=`, else static text. Cheap to clone.
#[derive(Clone)]
pub struct Expression {
    source: Text,
    parsed: Option<Arc<Parsed>>,
    is_instant: bool,
}

struct Parsed {
    syntax: Syntax,
    camunda_error: Option<SyntaxError>,
    variable_names: OnceLock<Vec<Text>>,
}

/// Why an expression does not parse.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(String);

/// A failed `assert()`, or more work than one evaluation may do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvaluationError(pub(crate) String);

impl Expression {
    /// Reads an attribute's value.
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        // A modeler leaves `=` in a field for FEEL that is empty, and Zeebe takes that for text.
        if !source.starts_with('=') || source == "=" {
            return Ok(Expression::text(source));
        }
        let (syntax, camunda_error) = parser::parse(source)?;
        let parsed = Parsed { syntax, camunda_error, variable_names: OnceLock::new() };
        Ok(Expression { source: source.into(), parsed: Some(Arc::new(parsed)), is_instant: false })
    }

    /// Static text, which must not be FEEL.
    pub fn text(text: &str) -> Self {
        Expression { source: text.into(), parsed: None, is_instant: false }
    }

    /// The same, as a timer or a due date. There Zeebe takes a date and time without a zone as UTC,
    /// while it refuses a string without one, and a result does not show which of them it was.
    pub fn into_instant(self) -> Self {
        Expression { is_instant: true, ..self }
    }

    /// The attribute's value, with its `=` if it has one.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The text, if this is not FEEL.
    pub fn as_static(&self) -> Option<&str> {
        self.parsed.is_none().then_some(&self.source)
    }

    /// Why Camunda does not parse it, although its meaning is plain, as that of `a < b = c` is.
    /// The deployment rules refuse it; a stored file that has it still opens.
    pub fn camunda_error(&self) -> Option<&SyntaxError> {
        self.parsed.as_ref()?.camunda_error.as_ref()
    }

    /// The syntax tree, if this is FEEL.
    pub fn syntax(&self) -> Option<&Syntax> {
        self.parsed.as_ref().map(|parsed| &parsed.syntax)
    }

    /// Evaluates it. Static text gives a string; dates and durations give ISO 8601 strings.
    pub fn evaluate(
        &self,
        variable: &dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Result<Value, EvaluationError> {
        match self.syntax() {
            None => Ok(Value::String(self.source.clone())),
            Some(Syntax::Name(name)) if name != Syntax::INPUT => {
                Ok(variable(name).unwrap_or_default())
            }
            Some(syntax) => {
                let mut evaluator = Evaluator::new(&self.source, variable, now_ms);
                let result = evaluator.evaluate(syntax)?;
                match result.as_temporal() {
                    Some(Temporal::Local(local)) if self.is_instant => {
                        Ok(format!("{local}Z").as_str().into())
                    }
                    _ => evaluator.store(&result),
                }
            }
        }
    }

    /// Evaluates it as a part of something larger, with that evaluator's names and budget.
    pub(crate) fn evaluate_with<'s>(
        &'s self,
        evaluator: &mut Evaluator<'s>,
    ) -> Evaluated<Datum<'s>> {
        match self.syntax() {
            Some(syntax) => evaluator.evaluate(syntax),
            None => Ok(Datum::String(self.source.clone())),
        }
    }

    /// The variables that it reads, each once.
    pub fn variable_names(&self) -> &[Text] {
        self.parsed.as_ref().map_or(&[], |parsed| {
            parsed.variable_names.get_or_init(|| parsed.syntax.free_names().into_iter().collect())
        })
    }

    /// The functions that it calls and that neither it nor Camunda has for such arguments.
    /// Each such call gives null.
    pub fn unknown_calls(&self) -> Vec<Text> {
        self.syntax().map_or_else(Vec::new, functions::unknown_calls)
    }

    /// The variable, if the whole expression is a plain name or a path that starts at one.
    pub fn root_name(&self) -> Option<&Text> {
        self.syntax()?.root_name()
    }

    /// The expression in another language, if it can be said there.
    ///
    /// Both agree wherever each variable exists and each operand has the type that its operator
    /// expects. Variables are plain names. FEEL is printed as it was written.
    pub fn print(&self, dialect: Dialect) -> Option<String> {
        let print = |syntax: &Syntax| match dialect.stands_alone() {
            true => juel::print(syntax),
            false => printer::print(syntax, dialect),
        };
        match (dialect, self.syntax()) {
            (Dialect::Feel, _) => Some(self.source.to_string()),
            (_, Some(syntax)) => print(syntax),
            (_, None) => print(&Syntax::String(self.source.clone())),
        }
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
