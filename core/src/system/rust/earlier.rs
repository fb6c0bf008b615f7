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
    fn rows(&self) -> State;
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

    fn rows(&self) -> State {
        json::rows(self)
    }
}

/// The earlier release.
pub(super) struct Earlier {
    pub start: fn() -> Box<dyn EarlierState>,
    /// The fields of the state that only one of the two releases has.
    unshared: BTreeSet<String>,
}

impl Earlier {
    pub fn of<Old: EventSourced, Current: EventSourced>() -> Self {
        let fields = |rows: State| rows.0.into_keys().collect::<BTreeSet<_>>();
        let unshared =
            &fields(json::rows(&Old::default())) ^ &fields(json::rows(&Current::default()));
        Earlier { start: || Box::new(Old::default()), unshared }
    }

    /// The rows that both releases can have.
    pub fn shared(&self, mut rows: State) -> State {
        rows.0.retain(|family, _| !self.unshared.contains(family) && family != json::UNSERIALIZED);
        rows
    }
}
