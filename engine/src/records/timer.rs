//! Timers.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;

use super::{Owner, intents};

/// A timer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimerRecord {
    /// When it is due, in milliseconds since the epoch.
    pub due_date: i64,
    /// Its event.
    pub target_element_id: ElementId,
    /// How often it still fires, this time included; `None` is endless.
    pub repetitions: Option<u32>,
    /// The element instance that waits for it, or the definition that it starts.
    pub owner: Owner,
}

intents! {
    /// The commands of timers. The record's key is the timer's.
    pub enum TimerCommand {
        /// Fires it, if it is due.
        Trigger,
    }
}

intents! {
    /// The events of timers.
    pub enum TimerEvent {
        /// It is set.
        Created(Box<TimerRecord>),
        /// It fired, and is gone. A cycle goes on as a new timer.
        Triggered(Box<TimerRecord>),
        /// It is gone.
        Canceled(Box<TimerRecord>),
        /// It belongs to another definition.
        Migrated(Box<TimerRecord>),
    }
}
