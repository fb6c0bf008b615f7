//! Signals, and the events that wait for them.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::{Owner, intents};

/// A signal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignalRecord {
    /// The signal's name.
    pub signal_name: Text,
    /// The signal's payload.
    pub variables: Variables,
}

/// An event that waits for a name alone: a signal event, or a process's message start event.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NameSubscriptionRecord {
    /// The name of the signal or message.
    pub name: Text,
    /// The event.
    pub catch_event_id: ElementId,
    /// The element instance that waits, or the definition that it starts.
    pub owner: Owner,
}

intents! {
    /// The commands of signals.
    pub enum SignalCommand {
        /// Triggers every event that waits for it, on every partition.
        Broadcast(SignalRecord),
    }
}

intents! {
    /// The events of signals.
    pub enum SignalEvent {
        /// The signal has reached this partition.
        Broadcasted(SignalRecord),
    }
}

intents! {
    /// The events of signal subscriptions. The record's key is the subscription's.
    pub enum SignalSubscriptionEvent {
        /// The subscription is open.
        Created(Box<NameSubscriptionRecord>),
        /// The subscription is closed.
        Deleted(Box<NameSubscriptionRecord>),
        /// The subscription belongs to another definition.
        Migrated(Box<NameSubscriptionRecord>),
    }
}
