//! A system's earlier release, whose types are its own. It shares only JSON with the current one.

use std::collections::BTreeSet;

use serde_json::Value;

use super::in_process::{process, replay};
use super::{EventSourced, json};
use crate::Halt;
use crate::log::State;
use crate::system::Reply;

/// A state of the earlier release.
pub(super) trait EarlierState {
    /// Processes a command of the current release. One that it cannot read, it rejects.
    fn process(&mut self, command: Value) -> Result<Reply, Halt>;
    fn replay(&mut self, events: &[u8]) -> Result<(), String>;
    fn json(&self) -> Value;
}

impl<Old: EventSourced> EarlierState for Old {
    fn process(&mut self, command: Value) -> Result<Reply, Halt> {
        match serde_json::from_value(command) {
            Ok(command) => process(self, command),
            Err(_) => Ok(Reply::Rejected("the earlier release has no such command".to_owned())),
        }
    }

    fn replay(&mut self, events: &[u8]) -> Result<(), String> {
        replay(self, events)
    }

    fn json(&self) -> Value {
        json::of_state(self)
    }
}

/// The earlier release.
pub(super) struct Earlier {
    pub start: fn() -> Box<dyn EarlierState>,
    /// What each release makes of a state's JSON, if it can read it.
    readings: [fn(&Value) -> Option<Value>; 2],
    /// The outermost fields that only one of the two releases has.
    unshared: BTreeSet<String>,
}

impl Earlier {
    pub fn of<Old: EventSourced, Current: EventSourced>() -> Self {
        let fields = |json| json::rows_of(json).0.into_keys().collect::<BTreeSet<_>>();
        let unshared = &fields(Old::default().json()) ^ &fields(Current::default().json());
        let readings = [read_and_written::<Old>, read_and_written::<Current>];
        Earlier { start: || Box::new(Old::default()), readings, unshared }
    }

    /// The rows of either release's state, without the fields that the other one lacks. JSON does
    /// not tell a struct's fields from a map's keys, but a type drops the fields that it lacks.
    pub fn shared(&self, mut state: Value) -> State {
        for reading in self.readings.map(|read| read(&state)).iter().flatten() {
            keep_fields_of(reading, &mut state);
        }
        let mut rows = json::rows_of(state);
        rows.0.retain(|family, _| !self.unshared.contains(family));
        rows
    }
}

fn read_and_written<S: EventSourced>(state: &Value) -> Option<Value> {
    json::canonical(&S::deserialize(state).ok()?).ok()
}

fn keep_fields_of(reading: &Value, state: &mut Value) {
    match (reading, state) {
        (Value::Object(kept), Value::Object(fields)) => fields
            .retain(|name, field| kept.get(name).map(|kept| keep_fields_of(kept, field)).is_some()),
        (Value::Array(kept), Value::Array(items)) => {
            kept.iter().zip(items).for_each(|(kept, item)| keep_fields_of(kept, item));
        }
        _ => {}
    }
}
