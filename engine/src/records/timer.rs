//! Timers.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;

use super::{Owner, intents};

/// A timer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TimerRecord {
    /// When the timer is due, in milliseconds since the epoch.
    pub due_date: i64,
    /// The timer's event.
    pub target_element_id: ElementId,
    /// How often the timer still fires, this time included; `None` is endless.
    pub repetitions: Option<u32>,
    /// The element instance that waits for it, or the definition that it starts.
    pub owner: Owner,
}

intents! {
    /// The commands of timers. The record's key is the timer's.
    pub enum TimerCommand {
        /// Fires the timer, if it is due.
        Trigger,
    }
}

intents! {
    /// The events of timers.
    pub enum TimerEvent {
        /// The timer is set.
        Created(Box<TimerRecord>),
        /// The timer fired, and is gone. A cycle goes on as a new timer.
        Triggered(Box<TimerRecord>),
        /// The timer is gone.
        Canceled(Box<TimerRecord>),
        /// The timer belongs to another definition.
        Migrated(Box<TimerRecord>),
    }
}
