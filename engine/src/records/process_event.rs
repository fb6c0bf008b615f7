//! Triggers that an element instance has taken, and not yet acted on.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Variables};

use super::intents;
use crate::Key;

/// A trigger, with its payload.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessEventRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// The element instance that took it.
    pub scope_key: Key,
    /// The event that it is for, or the instance's own element.
    pub target_element_id: ElementId,
    /// What it does to the instance.
    pub effect: Effect,
    /// Its payload.
    pub variables: Variables,
}

/// What a trigger does to the instance that takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Effect {
    /// It is written when the instance completes. Boundary events can still interrupt.
    Result,
    /// It is the event that the instance waited for, which then takes no other.
    Caught,
    /// It names the start event at which the scope begins.
    Start,
    /// It terminates the instance, and then starts a boundary event.
    Boundary,
    /// It interrupts the scope, and then starts an event subprocess.
    EventSubProcess,
}

intents! {
    /// The events of triggers.
    pub enum ProcessEventEvent {
        /// The trigger is pending, at most until its instance is gone.
        Triggering(ProcessEventRecord),
        /// It was passed on to its target.
        Triggered(ProcessEventRecord),
    }
}
