//! Variables.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{Text, Value, Variables};

use super::intents;
use crate::Key;

/// A variable. The record's key is the variable's, which an update keeps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariableRecord {
    /// The variable's name.
    pub name: Text,
    /// The variable's value.
    pub value: Value,
    /// The element instance that holds it.
    pub scope_key: Key,
    /// The process instance.
    pub process_instance_key: Key,
}

/// A client's write to the element instance with the record's key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariableDocumentRecord {
    /// What to write.
    pub variables: Variables,
    /// Whether the write is local, not propagating.
    pub local: bool,
}

intents! {
    /// The events of variables. They go with their scope, without an event.
    pub enum VariableEvent {
        /// The scope has a new variable.
        Created(VariableRecord),
        /// The variable has another value.
        Updated(VariableRecord),
        /// One item of a list has another value.
        ItemUpdated(VariableItemRecord),
        /// A list has one more item, at its end.
        ItemAppended(VariableItemRecord),
    }
}

/// One item of a list, so that filling a long list does not log it once for each item.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariableItemRecord {
    /// The variable that holds the list.
    pub name: Text,
    /// The item's place, from 0.
    pub index: u32,
    /// The item.
    pub value: Value,
    /// The element instance that holds the variable.
    pub scope_key: Key,
    /// The process instance.
    pub process_instance_key: Key,
}

intents! {
    /// The commands that set variables.
    pub enum VariableDocumentCommand {
        /// Sets variables.
        Update(VariableDocumentRecord),
    }
}

intents! {
    /// The events of setting variables.
    pub enum VariableDocumentEvent {
        /// They are set.
        Updated(VariableDocumentRecord),
    }
}
