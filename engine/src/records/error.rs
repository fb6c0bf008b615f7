//! Unexpected errors.

use serde::{Deserialize, Serialize};

use super::intents;
use crate::{Key, Position};

/// An unexpected error in a process instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ErrorRecord {
    /// The instance.
    pub process_instance_key: Key,
    /// The command that began the batch in which it happened.
    pub error_event_position: Position,
}

intents! {
    /// The events of unexpected errors.
    pub enum ErrorEvent {
        /// The instance is banned.
        Created(ErrorRecord),
    }
}
