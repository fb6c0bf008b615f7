//! Escalations.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text};

use super::intents;
use crate::Key;

/// A thrown escalation. The record's key is the throw event's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EscalationRecord {
    /// The thrower's process instance.
    pub process_instance_key: Key,
    /// The escalation's code.
    pub escalation_code: Text,
    /// The event that threw it.
    pub throw_element_id: ElementId,
    /// The event that caught it.
    pub catch_element_id: Option<ElementId>,
}

intents! {
    /// The events of escalations. They change no state.
    pub enum EscalationEvent {
        /// The escalation was caught.
        Escalated(EscalationRecord),
        /// Nothing caught the escalation.
        NotEscalated(EscalationRecord),
    }
}
