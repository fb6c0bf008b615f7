//! Saying in which rows two states differ.

use std::collections::BTreeSet;

use serde_json::Value;

use super::side_by_side;
use crate::subject::log::{Entry, Explanation, Log, State};

/// The most rows that a failure shows.
const MOST_ROWS: usize = 3;

/// The first family that differs and the lines that show how; `None` for equal states.
pub(crate) fn difference(
    log: &mut dyn Log,
    entries: &[Entry],
    labels: [&str; 2],
    states: [&State; 2],
) -> Option<(String, Vec<String>)> {
    let differing: BTreeSet<_> = (states[0].rows().chain(states[1].rows()))
        .map(|(family, key, _)| (family, key))
        .filter(|(family, key)| states[0].get(family, key) != states[1].get(family, key))
        .collect();
    let mut lines = Vec::new();
    for &(family, key) in differing.iter().take(MOST_ROWS) {
        let explanation = log.explain(entries, family, key);
        let subject = explanation.subject.clone().unwrap_or_else(|| format!("row {key}"));
        lines.push(format!("{family}  {subject}").trim_end().to_owned());
        let values = states.map(|state| state.get(family, key));
        let texts = [0, 1].map(|side| words(values[side], values[1 - side], &explanation));
        lines.extend(side_by_side(labels, [&texts[0], &texts[1]]));
        lines.extend(explanation.writer);
    }
    if differing.len() > MOST_ROWS {
        lines.push(format!("and {} more rows", differing.len() - MOST_ROWS));
    }
    differing.first().map(|&(family, _)| (family.to_owned(), lines))
}

/// A value without the fields that it shares with the other.
fn words(value: Option<&Value>, other: Option<&Value>, explanation: &Explanation) -> String {
    match (value, other) {
        (None, _) => "absent".to_owned(),
        (Some(Value::Null), None) => "present".to_owned(),
        (Some(Value::Object(fields)), other) if !fields.is_empty() => {
            let other = |name| other.and_then(|other| other.get(name));
            let is_telling = |&(name, field): &(_, &Value)| match other(name) {
                None => !field.is_null(),
                Some(other) => other != field,
            };
            let shown = fields.iter().filter(is_telling).map(|(name, field)| {
                format!("{name} {}", words(Some(field), other(name), explanation))
            });
            let shown = shown.collect::<Vec<_>>().join(", ");
            if shown.is_empty() { "present".to_owned() } else { shown }
        }
        (Some(value), _) => explanation.words(value),
    }
}
