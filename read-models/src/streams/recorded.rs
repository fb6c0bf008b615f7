//! Which streams of a recorded log belong together.
//!
//! A post without its writer is no history that the application could have written. So a case that
//! has a stream also has each stream that it refers to.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use twinrun_core::Choices;

use super::{leaves, plain_text};
use crate::Emitted;

/// The most events in one case. With its other steps, it stays within the limit on a case's steps.
const MAX_EVENTS: usize = 4_000;

/// A field of one type of event.
type Field<'a> = (&'a str, String);

/// A text or a number in the log.
struct Mention<'a> {
    event: usize,
    field: Field<'a>,
    value: String,
    is_number: bool,
}

/// For each event, the other streams that it refers to.
///
/// A field holds ids if none of its values occurs there in two streams. An event refers to a stream
/// if it has a value that the stream had earlier in such a field.
fn references<'a>(log: &[&'a Emitted]) -> Vec<BTreeSet<&'a str>> {
    let mentions = mentions(log);
    let mut first_events = BTreeMap::<&str, BTreeMap<&Field, usize>>::new();
    let mut not_ids = BTreeSet::new();
    for Mention { event, field, value, .. } in &mentions {
        let first = *first_events.entry(value).or_default().entry(field).or_insert(*event);
        if log[first].stream != log[*event].stream {
            not_ids.insert(field);
        }
    }
    let sources = |mention: &Mention| -> BTreeMap<&Field, usize> {
        let all =
            first_events[mention.value.as_str()].iter().map(|(field, first)| (*field, *first));
        all.filter(|(field, first)| !not_ids.contains(field) && *first <= mention.event).collect()
    };

    // An amount may equal an id by chance, so numbers count only where all of a field's are such ids.
    let mut number_sources = BTreeMap::<&Field, BTreeMap<&Field, usize>>::new();
    for mention in mentions.iter().filter(|mention| mention.is_number) {
        let own = sources(mention);
        let shared = number_sources.entry(&mention.field).or_insert_with(|| own.clone());
        shared.retain(|field, _| own.contains_key(field));
    }

    let mut references = vec![BTreeSet::new(); log.len()];
    for mention in &mentions {
        for (field, first) in sources(mention) {
            let is_chance =
                mention.is_number && !number_sources[&mention.field].contains_key(field);
            if !is_chance && log[first].stream != log[mention.event].stream {
                references[mention.event].insert(log[first].stream.as_str());
            }
        }
    }
    references
}

fn mentions<'a>(log: &[&'a Emitted]) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    for (event, emitted) in log.iter().enumerate() {
        let stream = Value::from(emitted.stream.as_str());
        for (name, value) in leaves(&emitted.payload).into_iter().chain([(String::new(), &stream)])
        {
            if value.is_number() || value.as_str().is_some_and(|text| !text.is_empty()) {
                let field = (emitted.event_type.as_str(), name);
                let (value, is_number) = (plain_text(value), value.is_number());
                mentions.push(Mention { event, field, value, is_number });
            }
        }
    }
    mentions
}

/// Whether each event of `part` still follows all that it followed in the streams that it refers
/// to. `part` has a beginning of each stream of `whole`.
pub(crate) fn keeps_references(whole: &[&Emitted], part: &[&Emitted]) -> bool {
    let (mut kept, mut seen) = (BTreeMap::<&str, usize>::new(), BTreeMap::<&str, usize>::new());
    for event in part {
        *kept.entry(&event.stream).or_default() += 1;
    }
    whole.iter().zip(references(whole)).all(|(event, others)| {
        *seen.entry(&event.stream).or_default() += 1;
        let is_kept_so_far = |stream: &str| seen.get(stream) <= kept.get(stream);
        !is_kept_so_far(&event.stream) || others.into_iter().all(is_kept_so_far)
    })
}

/// The streams of a recorded log.
pub(crate) struct RecordedLog(BTreeMap<String, Stream>);

#[derive(Default)]
struct Stream {
    events: usize,
    refers_to: BTreeSet<String>,
}

impl RecordedLog {
    /// Refuses a log with a stream that no case could hold, since it would never be checked.
    pub fn new(log: &[Emitted]) -> Result<RecordedLog, String> {
        let mut streams = BTreeMap::<String, Stream>::new();
        for (event, others) in log.iter().zip(references(&Vec::from_iter(log))) {
            let stream = streams.entry(event.stream.clone()).or_default();
            stream.events += 1;
            stream.refers_to.extend(others.into_iter().map(str::to_owned));
        }
        let recorded = RecordedLog(streams);
        if log.len() > MAX_EVENTS
            && let Some(name) = recorded.0.keys().find(|it| recorded.closure(vec![it]).is_none())
        {
            return Err(format!(
                "the stream {name:?}, with those that it refers to, is over the limit of \
                 {MAX_EVENTS} events; use a shorter sample"
            ));
        }
        Ok(recorded)
    }

    /// These streams and all that they lead to, unless those have too many events.
    fn closure<'a>(&'a self, mut unvisited: Vec<&'a str>) -> Option<BTreeSet<&'a str>> {
        let (mut names, mut events) = (BTreeSet::new(), 0);
        while let Some(name) = unvisited.pop() {
            if names.insert(name) {
                events += self.0[name].events;
                if events > MAX_EVENTS {
                    return None;
                }
                unvisited.extend(self.0[name].refers_to.iter().map(String::as_str));
            }
        }
        Some(names)
    }

    /// Up to `count` whole streams of the log that this was made from, with those that they refer to.
    pub fn draw(&self, log: &[Emitted], count: usize, choices: &mut Choices) -> Vec<Emitted> {
        let mut names = BTreeSet::new();
        for event in (0..count).filter_map(|_| choices.pick(log)) {
            let wanted = names.iter().copied().chain([event.stream.as_str()]).collect();
            names = self.closure(wanted).unwrap_or(names);
        }
        log.iter().filter(|event| names.contains(event.stream.as_str())).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn event(event_type: &str, stream: &str, payload: Value) -> Emitted {
        Emitted { event_type: event_type.into(), stream: stream.into(), item: None, payload }
    }

    #[test]
    fn ids_are_references_and_shared_words_or_amounts_are_not() {
        let log = [
            event("Opened", "a", json!({ "id": 1, "currency": "EUR" })),
            event("Opened", "b", json!({ "id": 2, "currency": "EUR", "card": "x7" })),
            event("Paid", "c", json!({ "payer": 1, "amount": 2, "currency": "EUR" })),
            event("Paid", "d", json!({ "payer": 1, "amount": 70, "cards": ["x7"] })),
        ];
        let log = Vec::from_iter(&log);
        let found = references(&log);
        assert_eq!(found[..2], [BTreeSet::new(), BTreeSet::new()]);
        assert_eq!(found[2], BTreeSet::from(["a"]));
        assert_eq!(found[3], BTreeSet::from(["a", "b"]));
        assert!(keeps_references(&log, &[log[0], log[2]]));
        assert!(!keeps_references(&log, &[log[0], log[3]]));
    }
}
