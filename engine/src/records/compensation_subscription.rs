//! Completed activities that can still be compensated.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;

use super::intents;
use crate::Key;

/// One completed run of an activity with a compensation boundary event.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompensationSubscriptionRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// The live scope that holds it: a scope that completes hands it to its parent.
    pub scope_key: Key,
    /// The boundary event, which names the activity and its handler.
    pub boundary_event_id: ElementId,
    /// The throw event that waits for its handler, if any.
    pub throw_event_instance_key: Key,
    /// The handler's instance or token, if any.
    pub handler_instance_key: Key,
}

intents! {
    /// The events of compensation subscriptions.
    pub enum CompensationSubscriptionEvent {
        /// The activity can be compensated.
        Created(CompensationSubscriptionRecord),
        /// A throw event has used it up, and waits for the handler.
        Triggered(CompensationSubscriptionRecord),
        /// The handler has ended, and the subscription is gone.
        Completed(CompensationSubscriptionRecord),
        /// The subscription is gone with its scope or its throw event.
        Deleted(CompensationSubscriptionRecord),
        /// The subscription belongs to another definition.
        Migrated(CompensationSubscriptionRecord),
    }
}
