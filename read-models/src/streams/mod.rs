//! Where a case's events come from, and which of them depend on which.

mod earlier_values;
mod recorded;
mod shape;

pub(crate) use earlier_values::EarlierValue;
pub(crate) use recorded::{RecordedLog, keeps_references};
use serde_json::Value;
pub(crate) use shape::Placeholders;
pub use shape::{EventType, Part, Shape, Times};

/// The value at a name such as `order.id`.
pub(crate) fn field<'a>(payload: &'a Value, name: &str) -> Option<&'a Value> {
    payload.get(name).or_else(|| name.split('.').try_fold(payload, |value, key| value.get(key)))
}

/// Each value in a payload that is neither a list nor an object, with the name of its field.
pub(crate) fn leaves(payload: &Value) -> Vec<(String, &Value)> {
    let (mut leaves, mut unvisited) = (Vec::new(), vec![(String::new(), payload)]);
    while let Some((path, value)) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items.iter().map(|it| (path.clone(), it))),
            Value::Object(fields) => {
                unvisited.extend(fields.iter().map(|(name, it)| (format!("{path}.{name}"), it)));
            }
            leaf => leaves.push((path, leaf)),
        }
    }
    leaves
}

/// A value as text, without the quotes of a JSON string.
pub(crate) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
