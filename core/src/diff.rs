//! Says how two states, or two texts, differ.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Failure;
use crate::log::{Explanation, State};

/// The most rows that a failure shows.
const MAX_ROWS: usize = 3;

/// How two states differ.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The first family in which they do.
    pub family: String,
    /// Every place in which they do: `FAMILY.field`, or `FAMILY` for a row that only one of them
    /// has or that has no fields.
    pub places: BTreeSet<String>,
    /// The first few rows, side by side.
    pub lines: Vec<String>,
}

impl Difference {
    /// Compares two states in all places but the `ignored` ones. `explain` gets the family and the
    /// key of each row that is shown.
    pub fn between(
        labels: [&str; 2],
        states: [&State; 2],
        ignored: &BTreeSet<String>,
        explain: &mut dyn FnMut(&str, &str) -> Explanation,
    ) -> Option<Difference> {
        let values = |family, key| states.map(|state| state.get(family, key));
        let mut rows = BTreeSet::new();
        let mut places = BTreeSet::new();
        for (family, key, _) in states[0].rows().chain(states[1].rows()) {
            for place in differing_places(family, values(family, key)) {
                if !ignored.contains(&place) {
                    rows.insert((family, key));
                    places.insert(place);
                }
            }
        }
        let mut lines = Vec::new();
        for &(family, key) in rows.iter().take(MAX_ROWS) {
            let explanation = explain(family, key);
            let subject = explanation.subject.clone().unwrap_or_else(|| match key.is_empty() {
                true => r#"row """#.to_owned(),
                false => format!("row {key}"),
            });
            lines.push(format!("{family}  {subject}").trim_end().to_owned());
            let values = values(family, key);
            let texts = [0, 1].map(|side| words(values[side], values[1 - side], &explanation));
            lines.extend(side_by_side(labels, [&texts[0], &texts[1]]));
            lines.extend(explanation.writer);
        }
        if rows.len() > MAX_ROWS {
            lines.push(format!("and {} more rows", rows.len() - MAX_ROWS));
        }
        rows.first().map(|&(family, _)| Difference { family: family.to_owned(), places, lines })
    }

    /// A failure of a check, whose rule is the first family that differs.
    pub fn into_failure(self, check: &str, headline: impl Into<String>) -> Failure {
        let failure = Failure::new(check, self.family, headline).with_details(self.lines);
        Failure { differs_in: self.places, ..failure }
    }
}

fn differing_places(family: &str, values: [Option<&Value>; 2]) -> Vec<String> {
    match values {
        [left, right] if left == right => Vec::new(),
        [Some(Value::Object(left)), Some(Value::Object(right))] => {
            let names = left.keys().chain(right.keys());
            let names = names.filter(|name| left.get(*name) != right.get(*name));
            names.map(|name| format!("{family}.{name}")).collect()
        }
        _ => vec![family.to_owned()],
    }
}

/// A value without the fields that it shares with the other.
fn words(value: Option<&Value>, other: Option<&Value>, explanation: &Explanation) -> String {
    match (value, other) {
        (None, _) => "absent".to_owned(),
        (Some(Value::Null), None) => "present".to_owned(),
        (Some(Value::Object(fields)), other) if !fields.is_empty() => {
            let has_other = other.is_some();
            let other = |name| other.and_then(|other| other.get(name));
            let is_telling = |&(name, field): &(_, &Value)| match other(name) {
                None => !field.is_null(),
                Some(other) => other != field,
            };
            let shown = fields.iter().filter(is_telling).map(|(name, field)| {
                format!("{name} {}", words(Some(field), other(name), explanation))
            });
            let mut shown: Vec<_> = shown.collect();
            if shown.is_empty() && has_other {
                let unshared = fields.keys().filter(|name| other(name).is_none());
                shown.extend(unshared.map(|name| format!("{name} null")));
            }
            if shown.is_empty() { "present".to_owned() } else { shown.join(", ") }
        }
        (Some(value), _) => explanation.words(value),
    }
}

/// The most characters of one line of evidence.
const MAX_LINE_CHARACTERS: usize = 110;

/// Two labelled lines. Where they are long, each shows the part in which they first differ.
pub fn side_by_side(labels: [&str; 2], texts: [&str; 2]) -> [String; 2] {
    let width = labels.map(str::len).into_iter().fold(0, usize::max);
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(a, b)| a == b).count();
    let is_long = texts.iter().any(|text| text.chars().count() > MAX_LINE_CHARACTERS);
    let skipped = if is_long { shared.saturating_sub(MAX_LINE_CHARACTERS / 2) } else { 0 };
    [0, 1].map(|side| {
        let mut rest = texts[side].chars().skip(skipped);
        let shown: String = rest.by_ref().take(MAX_LINE_CHARACTERS).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let (before, after) = (dots(skipped > 0), dots(rest.next().is_some()));
        format!("  {:width$}   {before}{shown}{after}", labels[side])
    })
}
