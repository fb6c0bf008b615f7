//! The shape of a generated stream, and the fields of its events.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use twinrun_core::Choices;

use super::{EarlierValue, field};
use crate::Emitted;

/// How many fields in a row may take their values from one another.
const MAX_EARLIER_DEPTH: usize = 8;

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
    /// `$stream_uuid` and `$item_uuid` stand for what they say, and `{"earlier": "Type.field"}`
    /// for that field of an earlier event. Anything else is itself.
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

impl Times {
    /// Whether a stream is whole without such an event.
    pub(crate) fn is_optional(self) -> bool {
        matches!(self, Times::Maybe | Times::Any)
    }
}

/// What the placeholders of one event stand for.
#[derive(Clone, Copy)]
pub(crate) struct Placeholders {
    pub stream: u32,
    pub item: Option<u32>,
    pub items: u32,
}

impl Placeholders {
    pub fn stream_name(stream: u32) -> String {
        format!("stream-{stream}")
    }

    pub fn stream_number(name: &str) -> Option<u32> {
        name.strip_prefix("stream-")?.parse().ok()
    }

    /// The value of a placeholder, if the text is one.
    pub fn value_of(self, text: &str) -> Option<Value> {
        let Placeholders { stream, item, items } = self;
        let uuid = |item: u32| format!("{stream:08x}-0000-4000-8000-{item:012x}");
        Some(match text {
            "$stream" => json!(Placeholders::stream_name(stream)),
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
        // It gets its value once the whole log is drawn.
        _ if EarlierValue::is_meant_by(fields) => *payload = Value::Null,
        (_, Some((min, max))) => {
            let span = max.abs_diff(min).min(u64::from(u32::MAX));
            *payload = json!(min.min(max) + choices.between(0, span as usize) as i64);
        }
        (Value::Array(options), _) => *payload = choices.pick(options).unwrap_or(fields).clone(),
        (Value::Object(fields), _) => draw_each(fields, payload, choices),
        (literal, _) => *payload = literal.clone(),
    }
}

fn draw_each(fields: &Map<String, Value>, payload: &mut Value, choices: &mut Choices) {
    if !payload.is_object() {
        *payload = json!({});
    }
    fields.iter().for_each(|(name, field)| draw(field, &mut payload[name], choices));
}

impl Shape {
    /// The part that has this type, with its index among the parts.
    pub(crate) fn part_of(&self, event_type: &str) -> Option<(usize, &Part)> {
        let mut parts = self.parts.iter().enumerate();
        parts.find(|(_, part)| part.events.iter().any(|name| name == event_type))
    }

    /// Values that stand for all that a field can have. There are none if the type has no such field.
    pub(crate) fn values_of(&self, event_type: &str, name: &str) -> Vec<Value> {
        self.values_within(MAX_EARLIER_DEPTH, event_type, name)
    }

    fn values_within(&self, depth: usize, event_type: &str, name: &str) -> Vec<Value> {
        let Some(EventType { fields, samples, .. }) = self.types.get(event_type) else {
            return Vec::new();
        };
        let Some(written) = field(fields, name) else {
            return samples.iter().filter_map(|sample| field(sample, name)).cloned().collect();
        };
        let bounds = ["min", "max"].map(|name| written.get(name).filter(|it| it.is_i64()));
        match (written, bounds) {
            _ if EarlierValue::is_meant_by(written) => {
                let value = EarlierValue::read(written).ok().filter(|_| depth > 0);
                let source = value.as_ref().and_then(|value| value.source(self));
                source.map_or(Vec::new(), |(source, name)| {
                    self.values_within(depth - 1, source, name)
                })
            }
            (_, [Some(min), Some(max)]) => vec![min.clone(), max.clone()],
            (Value::Array(options), _) if !options.is_empty() => options.clone(),
            _ => {
                let mut value = written.clone();
                Placeholders { stream: 1, item: Some(1), items: 1 }.fill(written, &mut value);
                vec![value]
            }
        }
    }

    /// Whether `later` cannot happen until `earlier` has been handled.
    pub(crate) fn causes(&self, earlier: &Emitted, later: &Emitted) -> bool {
        let Some((first, first_part)) = self.part_of(&earlier.event_type) else { return false };
        let is_same_item = earlier.item.zip(later.item).is_none_or(|(one, other)| one == other);
        match self.part_of(&later.event_type) {
            Some((_, part)) if !part.overtakes && self.names(earlier, later) => true,
            _ if earlier.stream != later.stream || first_part.times == Times::Any => false,
            Some((second, part)) => !part.overtakes && first < second && is_same_item,
            None => first == 0,
        }
    }

    /// The events of the stream with this number, in order.
    pub(crate) fn draw_stream(&self, stream: u32, choices: &mut Choices) -> Vec<Emitted> {
        let (fewest, most) = (*self.items.start(), *self.items.end());
        let items = fewest + choices.between(0, most.saturating_sub(fewest) as usize) as u32;
        let (mut events, mut unplaced) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let (start, count) = match part.times {
                Times::Once => (events.len(), 1),
                Times::PerItem => (events.len(), items as usize),
                Times::Maybe => (events.len(), usize::from(choices.chance(30))),
                Times::Any => (0, choices.small(3)),
            };
            for index in 0..count {
                let item = (part.times == Times::PerItem).then_some(index as u32 + 1);
                let placeholders = Placeholders { stream, item, items };
                let event_type = choices.pick(&part.events);
                let event = event_type.map(|name| self.draw_event(name, placeholders, choices));
                let list = if part.times == Times::Any { &mut unplaced } else { &mut events };
                if let Some(event) = event {
                    list.insert(choices.between(start.min(list.len()), list.len()), event);
                }
            }
        }
        for event in unplaced {
            events.insert(choices.between(events.len().min(1), events.len()), event);
        }
        events
    }

    /// An event of this type, whose fields that name earlier values are still null.
    pub(crate) fn draw_event(
        &self,
        event_type: &str,
        placeholders: Placeholders,
        choices: &mut Choices,
    ) -> Emitted {
        let mut payload = json!({});
        if let Some(EventType { fields, samples, .. }) = self.types.get(event_type) {
            payload = choices.pick(samples).cloned().unwrap_or(payload);
            if let Value::Object(by_name) = fields {
                draw_each(by_name, &mut payload, choices);
                placeholders.fill(fields, &mut payload);
            }
        }
        let stream = Placeholders::stream_name(placeholders.stream);
        Emitted { event_type: event_type.into(), stream, item: placeholders.item, payload }
    }
}
