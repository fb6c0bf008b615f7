//! The shape of a generated stream, and the fields of its events.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Value, json};
use twinrun_core::Choices;

use crate::Emitted;

/// What a stream looks like, such as one create, N items and one outcome for each.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The types of event, by name.
    pub types: BTreeMap<String, EventType>,
    /// A stream's parts, in order. A type belongs to one part.
    pub parts: Vec<Part>,
    /// How many items a stream has.
    pub items: RangeInclusive<u32>,
}

/// What the events of one type hold.
#[derive(Clone, Debug, Default)]
pub struct EventType {
    /// An object of fields. A list stands for one of its elements, and `{"min": 1, "max": 9}` for
    /// a whole number. `$stream`, `$item`, `$items`, `$stream_number`, `$item_number`,
    /// `$stream_uuid` and `$item_uuid` stand for what they say; anything else is itself.
    pub fields: Value,
    /// Payloads to start from, if there are any.
    pub samples: Vec<Value>,
    /// Whether the handlers must fail on it. It is generated only for a reader, which skips it.
    pub is_malformed: bool,
}

/// One part of a stream.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// Each of its events has one of these types.
    pub events: Vec<String>,
    /// How many events it has.
    #[serde(default)]
    pub times: Times,
    /// Whether its events may be handled before those of earlier parts, where the ordering key
    /// allows. Otherwise they do not happen until those have been handled.
    #[serde(default)]
    pub overtakes: bool,
}

/// How many events a part has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Times {
    /// One.
    #[default]
    Once,
    /// One for each item.
    PerItem,
    /// One or none.
    Maybe,
    /// A few or none, anywhere after the stream's first event.
    Any,
}

/// The value at a name such as `order.id`.
pub(crate) fn field<'a>(payload: &'a Value, name: &str) -> Option<&'a Value> {
    payload.get(name).or_else(|| name.split('.').try_fold(payload, |value, key| value.get(key)))
}

/// What the placeholders of one event stand for.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub stream: u32,
    pub item: Option<u32>,
    pub items: u32,
}

impl Place {
    pub fn stream_name(stream: u32) -> String {
        format!("stream-{stream}")
    }

    pub fn stream_number(name: &str) -> Option<u32> {
        name.strip_prefix("stream-")?.parse().ok()
    }

    /// The value of a placeholder, if the text is one.
    pub fn value_of(self, text: &str) -> Option<Value> {
        let Place { stream, item, items } = self;
        let uuid = |item: u32| format!("{stream:08x}-0000-4000-8000-{item:012x}");
        Some(match text {
            "$stream" => json!(Place::stream_name(stream)),
            "$stream_number" => json!(stream),
            "$stream_uuid" => json!(uuid(0)),
            "$item" => json!(item.map(|item| format!("item-{stream}.{item}"))),
            "$item_number" => json!(item),
            "$item_uuid" => json!(item.map(uuid)),
            "$items" => json!(items),
            _ => return None,
        })
    }

    /// Writes the placeholders among `fields` into a payload.
    pub fn fill(self, fields: &Value, payload: &mut Value) {
        match (fields, payload) {
            (Value::String(text), payload) => {
                *payload = self.value_of(text).unwrap_or_else(|| payload.take());
            }
            (Value::Object(fields), Value::Object(payload)) => {
                for (name, value) in payload {
                    fields.get(name).inspect(|field| self.fill(field, value));
                }
            }
            _ => {}
        }
    }
}

/// Draws the lists and ranges among `fields` into a payload.
fn draw(fields: &Value, payload: &mut Value, choices: &mut Choices) {
    let bound = |name| fields.get(name).and_then(Value::as_i64);
    match (fields, bound("min").zip(bound("max"))) {
        (_, Some((min, max))) => {
            let span = max.abs_diff(min).min(u64::from(u32::MAX));
            *payload = json!(min.min(max) + choices.between(0, span as usize) as i64);
        }
        (Value::Array(options), _) => *payload = choices.pick(options).unwrap_or(fields).clone(),
        (Value::Object(fields), _) => {
            if !payload.is_object() {
                *payload = json!({});
            }
            fields.iter().for_each(|(name, field)| draw(field, &mut payload[name], choices));
        }
        (literal, _) => *payload = literal.clone(),
    }
}

impl Shape {
    /// The part that has this type, with its place among the parts.
    pub(crate) fn part_of(&self, event_type: &str) -> Option<(usize, &Part)> {
        let mut parts = self.parts.iter().enumerate();
        parts.find(|(_, part)| part.events.iter().any(|name| name == event_type))
    }

    /// Whether `later` cannot happen until `earlier`, of the same stream, has been handled.
    pub(crate) fn causes(&self, earlier: &Emitted, later: &Emitted) -> bool {
        let Some((first, first_part)) = self.part_of(&earlier.event_type) else { return false };
        let is_same_item = earlier.item.zip(later.item).is_none_or(|(one, other)| one == other);
        match self.part_of(&later.event_type) {
            _ if earlier.stream != later.stream || first_part.times == Times::Any => false,
            Some((second, part)) => !part.overtakes && first < second && is_same_item,
            None => first == 0,
        }
    }

    /// The events of the stream with this number, in order.
    pub(crate) fn draw_stream(&self, stream: u32, choices: &mut Choices) -> Vec<Emitted> {
        let (fewest, most) = (*self.items.start(), *self.items.end());
        let items = fewest + choices.between(0, most.saturating_sub(fewest) as usize) as u32;
        let (mut events, mut strays) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let (start, count) = match part.times {
                Times::Once => (events.len(), 1),
                Times::PerItem => (events.len(), items as usize),
                Times::Maybe => (events.len(), usize::from(choices.chance(30))),
                Times::Any => (0, choices.small(3)),
            };
            for index in 0..count {
                let item = (part.times == Times::PerItem).then_some(index as u32 + 1);
                let event = self.draw_event(part, Place { stream, item, items }, choices);
                let list = if part.times == Times::Any { &mut strays } else { &mut events };
                if let Some(event) = event {
                    list.insert(choices.between(start.min(list.len()), list.len()), event);
                }
            }
        }
        for stray in strays {
            events.insert(choices.between(events.len().min(1), events.len()), stray);
        }
        events
    }

    fn draw_event(&self, part: &Part, place: Place, choices: &mut Choices) -> Option<Emitted> {
        let event_type = choices.pick(&part.events)?.clone();
        let mut payload = json!({});
        if let Some(EventType { fields, samples, .. }) = self.types.get(&event_type) {
            payload = choices.pick(samples).cloned().unwrap_or(payload);
            if fields.is_object() {
                draw(fields, &mut payload, choices);
                place.fill(fields, &mut payload);
            }
        }
        let stream = Place::stream_name(place.stream);
        Some(Emitted { event_type, stream, item: place.item, payload })
    }
}
