//! A Rust value as JSON that is the same for equal values, and a state as rows.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::log::State;
use crate::system::values::child;

/// The family of a state that has no named fields.
const WHOLE_STATE: &str = "state";
/// Leads the family of a field that a state has and its JSON loses.
pub(super) const UNSERIALIZED: &str = "unserialized-";
/// The `Debug` lines of a collection with one item, which can have only one order.
const MAX_LINES_IN_ORDER: usize = 3;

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
    let mut enter = |step: &str, inner| find_lists(inner, child(&pointer, step), lists);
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

/// A state's JSON, or its `Debug` text if it has no form in JSON.
pub(super) fn of_state<S: Serialize + DeserializeOwned + Debug>(state: &S) -> Value {
    canonical(state).unwrap_or_else(|_| sorted_lines(&format!("{state:#?}")).join(" ").into())
}

/// A state's rows, with one for each field that its JSON loses.
pub(super) fn rows<S: Serialize + DeserializeOwned + PartialEq + Debug>(state: &S) -> State {
    let json = of_state(state);
    let again = S::deserialize(&json).ok().filter(|again| again != state);
    let mut rows = rows_of(json);
    if let Some(again) = again {
        let kept = debug_fields(&again);
        for (name, text) in debug_fields(state) {
            let lines = sorted_lines(&text);
            if kept.get(&name).is_none_or(|kept| sorted_lines(kept) != lines) {
                // A hash map prints in any order, so only what is short is shown as it stands.
                let shown =
                    if lines.len() <= MAX_LINES_IN_ORDER { trimmed_lines(&text) } else { lines };
                rows.insert(&format!("{UNSERIALIZED}{name}"), "", shown.concat());
            }
        }
    }
    rows
}

/// Each field of a state is a family, and a field that is a map has a row for each entry.
pub(super) fn rows_of(state: Value) -> State {
    let mut rows = State::default();
    let Value::Object(fields) = state else {
        rows.insert(WHOLE_STATE, "", state);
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

/// The `Debug` text of each of a struct's fields, by name.
fn debug_fields(value: &impl Debug) -> BTreeMap<String, String> {
    let mut fields = BTreeMap::<_, String>::new();
    let mut name = WHOLE_STATE;
    let text = format!("{value:#?}");
    for line in text.lines() {
        let field = line.strip_prefix("    ").filter(|it| !it.starts_with(' '));
        let (its_name, rest) = field.and_then(|it| it.split_once(": ")).unwrap_or((name, line));
        name = its_name;
        if line != "}" {
            *fields.entry(name.to_owned()).or_default() += &format!("{rest}\n");
        }
    }
    fields
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.trim_end().trim_end_matches(',').lines().map(str::trim).collect()
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines = trimmed_lines(text);
    lines.sort_unstable();
    lines
}
