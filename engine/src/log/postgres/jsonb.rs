//! JSON that survives a `JSONB` column.
//!
//! `JSONB` reorders keys and rewrites numbers, neither of which changes one of our values. But it
//! refuses NUL, so that is stored as `␀0`, and `␀` itself as `␀1`.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The text of a value, for a `JSONB` column.
pub(super) fn to_text(value: &impl Serialize) -> serde_json::Result<String> {
    let text = serde_json::to_string(value)?;
    if !text.contains("\\u0000") && !text.contains('␀') {
        return Ok(text);
    }
    // Splitting at escaped backslashes leaves only the escapes that are real.
    let escape = |part: &str| part.replace('␀', "␀1").replace("\\u0000", "␀0");
    Ok(text.split("\\\\").map(escape).collect::<Vec<_>>().join("\\\\"))
}

/// The value that [`to_text`] was given.
pub(super) fn from_text<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let text = text.replace("␀0", "\\u0000").replace("␀1", "␀");
    let mut reader = serde_json::Deserializer::from_str(&text);
    // A record wraps its variables in more levels than their own limit allows for. The server's
    // limit on nesting still applies.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
}

/// The value in a command or an event, which reads `{"VALUE_TYPE":{"INTENT":value}}` or, with no
/// value, `{"VALUE_TYPE":"INTENT"}`.
pub(super) fn to_payload(named: &impl Serialize) -> serde_json::Result<String> {
    let text = to_text(named)?;
    let value = text.splitn(3, ':').nth(2).and_then(|rest| rest.strip_suffix("}}"));
    Ok(value.unwrap_or("null").to_owned())
}

/// The command or event that [`to_payload`] was given.
pub(super) fn from_payload<T: DeserializeOwned>(
    (value_type, intent): (&str, &str),
    payload: &str,
) -> serde_json::Result<T> {
    from_text(&format!(r#"{{"{value_type}":{{"{intent}":{payload}}}}}"#))
}
