//! JSON that survives a `JSONB` column.
//!
//! `JSONB` reorders keys and rewrites numbers, neither of which changes one of our values. But it
//! refuses NUL, so that is stored as `␀0`, and `␀` itself as `␀1`.

use serde::Deserialize;
use serde_json::Value;

/// The text of a value, for a `JSONB` column.
pub(super) fn to_text(value: &Value) -> String {
    let text = value.to_string();
    if !text.contains("\\u0000") && !text.contains('␀') {
        return text;
    }
    // Splitting at escaped backslashes leaves only the escapes that are real.
    let escape = |part: &str| part.replace('␀', "␀1").replace("\\u0000", "␀0");
    text.split("\\\\").map(escape).collect::<Vec<_>>().join("\\\\")
}

/// The value that [`to_text`] was given.
pub(super) fn from_text(text: &str) -> serde_json::Result<Value> {
    let text = text.replace("␀0", "\\u0000").replace("␀1", "␀");
    let mut reader = serde_json::Deserializer::from_str(&text);
    // A record wraps its variables in more levels than their own limit allows for. The server's
    // limit on nesting still applies.
    reader.disable_recursion_limit();
    Value::deserialize(&mut reader)
}
