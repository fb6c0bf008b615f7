//! What FEEL's built-in functions ask of their arguments.

use twinrun_bpmn::Value;

use super::pattern;
use super::shape::{Shape, ValueType, as_number};

/// The longest string that is made to meet a comparison of its length.
const MAX_TEXT_LENGTH: usize = 10_000;

/// A counter such as `n + 1` into `n` would shift its own literals for ever, so only a few are
/// kept.
pub(super) fn numbers(shape: &Shape, convert: impl Fn(f64) -> f64) -> Shape {
    let numbers: Vec<_> =
        shape.numbers().map(convert).filter(|number| number.is_finite()).collect();
    Shape::among(ValueType::Number, numbers.into_iter().take(4).map(Value::from))
}

/// What a built-in function wants at this place, given what is asked of its result and what its
/// other argument holds.
pub(super) fn parameter(function: &str, place: usize, result: &Shape, other: Shape) -> Shape {
    let lengths = || result.numbers().map(|length| length as usize);
    let text_or = |value_type: ValueType| {
        Shape::among(
            value_type,
            result.literals.iter().filter(|it| as_number(it).is_none()).cloned(),
        )
    };
    match (function, place) {
        ("not", _) => Shape::boolean(),
        ("is defined", _) => Shape::from(&Value::Null),
        ("get or else" | "assert" | "fromAi", 0) | ("get or else", 1) => result.clone(),
        ("assert", 1) => Shape::boolean(),
        ("string", _) => match result.value_type {
            ValueType::Digits => {
                let numbers = result.literals.iter().filter_map(|literal| match literal {
                    Value::String(digits) => digits.parse::<f64>().ok().map(Value::from),
                    _ => None,
                });
                Shape::among(ValueType::Number, numbers)
            }
            _ => Shape { literals: result.literals.clone(), ..Shape::default() },
        },
        ("number", 0) => {
            let numbers =
                Shape::among(ValueType::Unknown, result.numbers().map(Value::from)).plain_values();
            let texts = numbers
                .iter()
                .filter_map(as_number)
                .map(|number| number.to_string().as_str().into());
            Shape::among(ValueType::Digits, texts)
        }
        ("date", 0) => text_or(ValueType::Date),
        ("time", 0) => text_or(ValueType::Time),
        ("date and time", 0) => text_or(ValueType::DateTime),
        ("duration", 0) => text_or(ValueType::Duration),
        ("from json", 0) => ValueType::Json.into(),
        ("string length", 0) => {
            let lengths = lengths().flat_map(|length| [length, length.saturating_add(1)]);
            let lengths = lengths.chain([0]).filter(|&length| length <= MAX_TEXT_LENGTH);
            Shape::among(ValueType::Text, lengths.map(|length| "a".repeat(length).as_str().into()))
        }
        ("is blank", 0) => Shape::among(ValueType::Text, ["".into()]),
        ("matches", 0) => {
            let patterns = other.literals.iter().filter_map(|literal| match literal {
                Value::String(text) => pattern::example(text),
                _ => None,
            });
            Shape::among(ValueType::Text, patterns.map(|text| text.as_str().into()))
        }
        ("contains" | "starts with" | "ends with" | "matches", _) => {
            Shape::among(ValueType::Text, other.literals)
        }
        (
            "upper case" | "lower case" | "trim" | "substring" | "replace" | "split" | "extract",
            0,
        )
        | ("substring before" | "substring after" | "to base64", 0) => text_or(ValueType::Text),
        ("count", 0) => Shape { lengths: lengths().collect(), ..Shape::list(Shape::default()) },
        ("is empty", 0) => Shape { lengths: [1].into(), ..Shape::list(Shape::default()) },
        ("list contains" | "index of", 0) => Shape::list(other),
        ("list contains" | "index of", 1) => other.as_item(),
        ("all" | "any" | "and" | "or", 0) => Shape::list(Shape::boolean()),
        ("sum" | "product" | "mean" | "median" | "min" | "max" | "stddev" | "mode", _) => {
            let number = numbers(result, |number| number);
            if place == 0 && other == Shape::default() { Shape::list(number) } else { number }
        }
        ("string join", 0) => Shape::list(ValueType::Text.into()),
        (
            "append" | "reverse" | "sort" | "sublist" | "remove" | "distinct values" | "flatten",
            0,
        )
        | ("concatenate" | "union", _) => Shape::list(result.as_item()),
        ("append", _) => result.as_item(),
        ("get value", 0) => match other.literals.first() {
            Some(Value::String(key)) => Shape::object(key, result.clone()),
            _ => Shape::object("a", result.clone()),
        },
        ("context put" | "get entries", 0) | ("context merge", _) if result.fields.is_empty() => {
            Shape::object("a", Shape::default())
        }
        ("context put", 0) | ("context merge", _) => result.clone(),
        ("abs" | "floor" | "ceiling" | "decimal" | "modulo" | "sqrt" | "odd" | "even", _)
        | ("round up" | "round down" | "round half up" | "round half down", _) => {
            numbers(result, |number| number)
        }
        ("substring" | "sublist" | "remove" | "date", _) => ValueType::Number.into(),
        _ => Shape::default(),
    }
}
