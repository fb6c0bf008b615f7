//! The limit on the values that a model builds.
//!
//! Values share memory, so a loop can double one in each lap at no cost, until something compares
//! or hashes it. An engine stops such a loop when a record no longer fits in a batch. The reference
//! model does not know how an engine encodes its records, so it gives up instead.

use std::cell::Cell;

use twinrun_bpmn::Value;

use super::World;
use crate::case::Settings;

/// The limit in a walk through generated models, whose cases must be quick to run.
pub(super) const MAX_GENERATED_BYTES: usize = 64 << 10;
/// The limit however large a batch may be.
const MAX_BYTES: u32 = 64 << 20;
/// Comparing, hashing and dropping a value all recurse.
const MAX_DEPTH: usize = 512;

#[derive(Clone, Debug)]
pub(super) struct ValueLimit {
    pub max_bytes: usize,
    is_passed: Cell<bool>,
    most_parts: Cell<usize>,
}

/// The size of a value if nothing in it were shared.
#[derive(Default)]
struct Size {
    /// The value itself, and the items and fields at every level.
    parts: usize,
    /// One for each part, and the text. No encoding takes fewer.
    bytes: usize,
}

impl Size {
    /// Adds a value. False as soon as the sum passes `max_bytes`, or the value nests too deeply.
    fn add(&mut self, value: &Value, depth: usize, max_bytes: usize) -> bool {
        self.parts += 1;
        self.bytes += 1 + if let Value::String(text) = value { text.len() } else { 0 };
        if self.bytes > max_bytes || depth > MAX_DEPTH {
            return false;
        }
        match value {
            Value::List(items) => items.iter().all(|item| self.add(item, depth + 1, max_bytes)),
            Value::Object(fields) => fields.iter().all(|(name, field)| {
                self.bytes += name.len();
                self.add(field, depth + 1, max_bytes)
            }),
            _ => true,
        }
    }
}

impl ValueLimit {
    /// A lowered limit on batches does not lower this one, as the judge makes up for it otherwise.
    pub fn new(settings: Settings) -> Self {
        let usual_bytes = Settings::default().batch_limit_bytes;
        ValueLimit {
            max_bytes: settings.batch_limit_bytes.clamp(usual_bytes, MAX_BYTES) as usize,
            is_passed: Cell::new(false),
            most_parts: Cell::new(0),
        }
    }

    /// The bytes of these values together, unless they pass the limit.
    fn measure<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Option<usize> {
        let mut size = Size::default();
        if !values.into_iter().all(|value| size.add(value, 0, self.max_bytes)) {
            self.is_passed.set(true);
            return None;
        }
        self.most_parts.set(self.most_parts.get().max(size.parts));
        Some(size.bytes)
    }
}

impl World {
    /// Whether a step has built a value that is too large. What the world shows then says nothing
    /// about an engine. It takes no more steps, and is never idle again.
    pub fn has_oversized_value(&self) -> bool {
        self.value_limit.is_passed.get()
    }

    /// The items and fields in the largest value that it has measured.
    pub(crate) fn most_value_parts(&self) -> usize {
        self.value_limit.most_parts.get()
    }

    /// A value that a step has built. If it is too large, null lets the step come to its end.
    pub(crate) fn within_limit(&self, value: Value) -> Value {
        self.value_limit.measure([&value]).map_or(Value::Null, |_| value)
    }

    /// The same for an item that a scope is about to put in its output collection.
    ///
    /// Measuring the list for each item would take quadratic time. So it is measured only for an
    /// item that takes more than an even share of the limit. The other items can take a list past
    /// the limit, but only by a small factor.
    pub(crate) fn item_within_limit(
        &self,
        list: Option<&Value>,
        place: usize,
        item: Value,
    ) -> Value {
        let Some(Value::List(items)) = list else { return item };
        let limit = &self.value_limit;
        let others = items.iter().take(place).chain(items.iter().skip(place + 1));
        let fits = limit.measure([&item]).is_some_and(|bytes| {
            bytes <= limit.max_bytes / (items.len() + 1)
                || limit.measure(others.chain([&item])).is_some()
        });
        if fits { item } else { Value::Null }
    }
}
