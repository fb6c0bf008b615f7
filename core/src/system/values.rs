//! The values that the fields of a system's commands are known to take.
//!
//! The shrinker puts only these into a command, so that it stays one that the generator could draw.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::Command;
use super::generate::is_id;
use super::step::to_line;

/// For each field, as the command's name and a path, its values from the smallest.
#[derive(Default)]
pub(super) struct Values(BTreeMap<String, Vec<Value>>);

/// A field of a command, at any depth.
pub(super) struct Field {
    /// Where it is in the command's line, as a JSON pointer.
    pub pointer: String,
    /// The same for all items of a list, and led by the command's name.
    pub key: String,
    pub value: Value,
}

impl Values {
    pub fn of<C: Command>(commands: impl IntoIterator<Item = C>) -> Self {
        let mut values = BTreeMap::<_, Vec<_>>::new();
        for line in commands.into_iter().filter_map(|command| to_line(&command).ok()) {
            for Field { key, value, .. } in fields(&line) {
                values.entry(key).or_default().push(value);
            }
        }
        for seen in values.values_mut() {
            seen.sort_by(by_size);
            seen.dedup();
        }
        Values(values)
    }

    /// Whether a field is known to take a value as small as this one. An id takes whichever one
    /// the thing that it names has.
    pub fn spans(&self, field: &Field, value: &Value) -> bool {
        let smallest = self.0.get(&field.key).and_then(|seen| seen.first());
        field.key.rsplit('/').next().is_some_and(is_id)
            || smallest.is_some_and(|smallest| by_size(smallest, value).is_le())
    }

    /// Smaller values for a field: the smallest first, and then ever nearer ones. A list is also
    /// tried without each item, if shorter ones are known.
    pub fn smaller(&self, field: &Field) -> Vec<Value> {
        let seen = self.0.get(&field.key).map_or(&[][..], Vec::as_slice);
        let seen = &seen[..seen.partition_point(|it| by_size(it, &field.value).is_lt())];
        let gaps = std::iter::successors(Some(seen.len()), |gap| Some(gap / 2));
        let mut smaller: Vec<_> =
            gaps.take_while(|&gap| gap > 0).map(|gap| seen[seen.len() - gap].clone()).collect();
        if let Value::Array(items) = &field.value
            && seen.iter().filter_map(Value::as_array).any(|it| it.len() < items.len())
        {
            let without = |gone| [&items[..gone], &items[gone + 1..]].concat().into();
            smaller.extend((0..items.len()).map(without));
        }
        smaller
    }
}

/// The fields of a command's line, each before those inside it.
pub(super) fn fields(line: &Map<String, Value>) -> Vec<Field> {
    let name = line.get("do").and_then(Value::as_str).unwrap_or_default();
    let root = Field { pointer: String::new(), key: name.to_owned(), value: line.clone().into() };
    let mut fields = inner_fields(&root);
    fields.retain(|field| field.pointer != "/do");
    let mut next = 0;
    while let Some(field) = fields.get(next) {
        fields.extend(inner_fields(field));
        next += 1;
    }
    fields
}

fn inner_fields(Field { pointer, key, value }: &Field) -> Vec<Field> {
    let inner = |step: &str, key_step: &str, value: &Value| Field {
        pointer: child(pointer, step),
        key: format!("{key}/{key_step}"),
        value: value.clone(),
    };
    match value {
        Value::Object(entries) => entries.iter().map(|(name, it)| inner(name, name, it)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| inner(&at.to_string(), "*", it)).collect()
        }
        _ => Vec::new(),
    }
}

/// The JSON pointer of what is inside a value under this name or index.
pub(super) fn child(pointer: &str, name: &str) -> String {
    format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// Numbers come by their distance from zero, and all else by the length of its text.
fn by_size(left: &Value, right: &Value) -> Ordering {
    let size = |value: &Value| match value {
        Value::Null => (0, 0.0),
        Value::Bool(flag) => (1, f64::from(u8::from(*flag))),
        Value::Number(number) => (2, number.as_f64().unwrap_or_default().abs()),
        other => (3, other.to_string().len() as f64),
    };
    let ((left_kind, left_size), (right_kind, right_size)) = (size(left), size(right));
    (left_kind.cmp(&right_kind).then(left_size.total_cmp(&right_size)))
        .then_with(|| left.to_string().cmp(&right.to_string()))
}
