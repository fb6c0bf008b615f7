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
    /// The event that the trigger is for, or the instance's own element.
    pub target_element_id: ElementId,
    /// What the trigger does to the instance.
    pub effect: Effect,
    /// The trigger's payload.
    pub variables: Variables,
}

/// What a trigger does to the instance that takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Effect {
    /// The trigger is written when the instance completes. Boundary events can still interrupt.
    Result,
    /// The trigger is the event that the instance waited for, which then takes no other.
    Caught,
    /// The trigger names the start event at which the scope begins.
    Start,
    /// The trigger terminates the instance, and then starts a boundary event.
    Boundary,
    /// The trigger interrupts the scope, and then starts an event subprocess.
    EventSubProcess,
    /// A client has canceled the process instance, whose termination is queued.
    Cancel,
}

intents! {
    /// The events of triggers.
    pub enum ProcessEventEvent {
        /// The trigger is pending, at most until its instance is gone.
        Triggering(ProcessEventRecord),
        /// The trigger was passed on to its target.
        Triggered(ProcessEventRecord),
    }
}
