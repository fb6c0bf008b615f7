//! Conditional events that wait for variables to change.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;

use super::{Owner, intents};

/// A subscription to a condition, which is in the model.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConditionalSubscriptionRecord {
    /// The subscription's event.
    pub catch_event_id: ElementId,
    /// The element instance that waits for it, or the definition that it starts.
    pub owner: Owner,
}

intents! {
    /// The commands of conditional subscriptions. The record's key is the subscription's.
    pub enum ConditionalSubscriptionCommand {
        /// Triggers the event, whose condition was true.
        Trigger(Box<ConditionalSubscriptionRecord>),
    }
}

intents! {
    /// The events of conditional subscriptions.
    pub enum ConditionalSubscriptionEvent {
        /// The subscription is open.
        Created(Box<ConditionalSubscriptionRecord>),
        /// The subscription triggered its event, and stays open.
        Triggered(Box<ConditionalSubscriptionRecord>),
        /// The subscription is closed.
        Deleted(Box<ConditionalSubscriptionRecord>),
        /// The subscription belongs to another definition.
        Migrated(Box<ConditionalSubscriptionRecord>),
    }
}
