//! A Rust value as JSON that is the same for equal values, and a state as rows.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::log::State;

/// The family of a state that has no named fields.
const WHOLE_STATE: &str = "state";
/// The family of what a state has and its JSON lacks.
pub(super) const UNSERIALIZED: &str = "unserialized";

/// A value's JSON, with the items of its sets in order. A `HashSet` writes them in any order.
pub(super) fn canonical<T: Serialize + DeserializeOwned>(value: &T) -> serde_json::Result<Value> {
    let mut json = serde_json::to_value(value)?;
    let mut lists = Vec::new();
    find_lists(&json, String::new(), &mut lists);
    for pointer in lists {
        if is_set::<T>(&json, &pointer)
            && let Some(Value::Array(items)) = json.pointer_mut(&pointer)
        {
            items.sort_by_cached_key(Value::to_string);
        }
    }
    Ok(json)
}

/// The pointer of each list with several items, inner ones first.
fn find_lists(json: &Value, pointer: String, lists: &mut Vec<String>) {
    let mut enter = |step: &str, inner| {
        let step = step.replace('~', "~0").replace('/', "~1");
        find_lists(inner, format!("{pointer}/{step}"), lists);
    };
    match json {
        Value::Object(fields) => fields.iter().for_each(|(name, inner)| enter(name, inner)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, inner)| enter(&at.to_string(), inner));
            if items.len() > 1 {
                lists.push(pointer);
            }
        }
        _ => {}
    }
}

/// JSON does not tell a set from a list, but a set drops an item that it is given twice.
fn is_set<T: Serialize + DeserializeOwned>(json: &Value, pointer: &str) -> bool {
    let mut doubled = json.clone();
    if let Some(Value::Array(items)) = doubled.pointer_mut(pointer) {
        items.push(items[0].clone());
    }
    let doubled_bytes = doubled.to_string().len();
    let again = serde_json::from_value::<T>(doubled).and_then(|it| serde_json::to_string(&it));
    again.is_ok_and(|again| again.len() < doubled_bytes)
}

/// A state's rows. Each of its fields is a family, and a field that is a map has a row an entry.
pub(super) fn rows<S: Serialize + DeserializeOwned + PartialEq + Debug>(state: &S) -> State {
    let mut rows = State::default();
    let json = canonical(state).unwrap_or_else(|_| debug_lines(state).join(" ").into());
    if let Ok(again) = serde_json::from_value::<S>(json.clone())
        && again != *state
    {
        let mut lost = debug_lines(state);
        for kept in debug_lines(&again) {
            lost.iter().position(|line| *line == kept).map(|at| lost.remove(at));
        }
        rows.insert(UNSERIALIZED, "", lost.join(", "));
    }
    let Value::Object(fields) = json else {
        rows.insert(WHOLE_STATE, "", json);
        return rows;
    };
    for (family, field) in fields {
        match field {
            Value::Object(entries) => drop(rows.0.insert(family, entries.into_iter().collect())),
            other => rows.insert(&family, "", other),
        }
    }
    rows
}

/// A value's `Debug` text, a field a line. They are sorted, since a hash map's come in any order.
fn debug_lines(value: &impl Debug) -> Vec<String> {
    let text = format!("{value:#?}");
    let mut lines: Vec<_> =
        text.lines().map(|it| it.trim().trim_end_matches(',').to_owned()).collect();
    lines.sort();
    lines
}
