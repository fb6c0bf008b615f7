//! Multi-instance bodies.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::Value;

use super::intents;
use crate::Key;

/// The items of a multi-instance body. The record's key is the body's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MultiInstanceRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// The items.
    pub input_collection: Arc<Vec<Value>>,
    /// Whether the body's children run one after another.
    pub is_sequential: bool,
}

intents! {
    /// The events of multi-instance bodies.
    pub enum MultiInstanceEvent {
        /// The items are fixed for the life of the body.
        InputCollectionEvaluated(MultiInstanceRecord),
    }
}
