//! Evaluating expressions in a scope, to the type that the model needs.

use twinrun_bpmn::{Expression, Text, Value, Variables};

use crate::Key;
use crate::context::Context;
use crate::elements::Failure;
use crate::records::ErrorType;
use crate::state::State;

/// Evaluates expressions with the variables that one element instance sees.
#[derive(Clone, Copy)]
pub(crate) struct Evaluator<'a> {
    state: &'a State,
    scope_key: Key,
    now_ms: i64,
    shadowing: Option<&'a Variables>,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context, scope_key: Key) -> Self {
        Evaluator { state: context.state(), scope_key, now_ms: context.now_ms(), shadowing: None }
    }

    /// An evaluator in which these names hide the variables of the same name.
    pub fn with(self, shadowing: &'a Variables) -> Self {
        Evaluator { shadowing: Some(shadowing), ..self }
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        let shadow = self.shadowing.and_then(|names| names.get(name)).cloned();
        shadow.or_else(|| self.state.variable(self.scope_key, name))
    }

    pub fn value(&self, expression: &Expression) -> Result<Value, Failure> {
        evaluate(expression, &|name| self.variable(name), self.now_ms)
    }

    pub fn text(&self, expression: &Expression) -> Result<Text, Failure> {
        as_text(expression, self.value(expression)?)
    }

    pub fn boolean(&self, expression: &Expression) -> Result<bool, Failure> {
        match self.value(expression)? {
            Value::Bool(value) => Ok(value),
            other => Err(wrong_type(expression, "a boolean", &other)),
        }
    }

    /// A number or static digits, cut to a whole number.
    pub fn whole_number(&self, expression: &Expression) -> Result<i32, Failure> {
        let value = self.value(expression)?;
        let number = match &value {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(number.0),
            _ => expression.as_static().and_then(|digits| digits.trim().parse().ok()),
        };
        number.map(|number| number as i32).ok_or_else(|| wrong_type(expression, "a number", &value))
    }
}

pub(crate) fn evaluate(
    expression: &Expression,
    variable: &dyn Fn(&str) -> Option<Value>,
    now_ms: i64,
) -> Result<Value, Failure> {
    expression.evaluate(variable, now_ms).map_err(|error| {
        Failure::new(ErrorType::ExtractValueError, format!("`{expression}` failed: {error}"))
    })
}

pub(crate) fn as_text(expression: &Expression, value: Value) -> Result<Text, Failure> {
    match value {
        Value::String(text) => Ok(text),
        other => Err(wrong_type(expression, "a string", &other)),
    }
}

pub(crate) fn wrong_type(expression: &Expression, expected: &str, value: &Value) -> Failure {
    // The value itself may be as large as a batch.
    let actual = match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Float(_) => "a number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Object(_) => "an object",
    };
    let message = format!("`{expression}` must give {expected}, but gave {actual}");
    Failure::new(ErrorType::ExtractValueError, message)
}
