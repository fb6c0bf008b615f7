//! What a client asks of whole process instances: to create, modify and migrate them.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Variables};

use super::{Selector, intents};
use crate::{Key, RequestId};

/// A request for a new instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Creation {
    /// The instance's definition.
    pub definition: Selector,
    /// The instance's first variables.
    pub variables: Variables,
    /// The elements to start at, in place of the start event.
    pub start_instructions: Vec<ElementId>,
    /// Whether the client is also to get its variables when it completes.
    pub await_result: bool,
}

/// An instance that a client created. The record's key is the instance's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreationRecord {
    /// The instance's definition.
    pub process_definition_key: Key,
    /// The request that awaits its result, if any.
    pub awaited_by: Option<RequestId>,
}

/// Changes to the process instance with the record's key, all or none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Modification {
    /// What to activate, in order.
    pub activate: Vec<Activation>,
    /// The element instances to terminate.
    pub terminate: Vec<Key>,
}

/// One element that a modification activates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activation {
    /// The element.
    pub element_id: ElementId,
    /// The instance of a scope around it, below which every scope is to be new.
    pub ancestor_scope_key: Option<Key>,
    /// The variables to set first, each set in the element, in a scope around it or, with none, in
    /// the process.
    pub variables: Vec<(Option<ElementId>, Variables)>,
}

/// A move of the process instance with the record's key to another definition.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Migration {
    /// The definition to move to.
    pub target: Selector,
    /// Each element of the instance's definition with the one that it becomes.
    pub mappings: Vec<(ElementId, ElementId)>,
}

/// Variables to test the conditional start events with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ConditionalEvaluation {
    /// The variables, which each new instance starts with.
    pub variables: Variables,
}

intents! {
    /// The commands that create instances.
    pub enum CreationCommand {
        /// Creates one.
        Create(Box<Creation>),
    }
}

intents! {
    /// The events of instances that clients create.
    pub enum CreationEvent {
        /// The instance is about to start.
        Created(CreationRecord),
    }
}

intents! {
    /// The events of awaited results. The record's key is the process instance's.
    pub enum ResultEvent {
        /// The instance completes with these variables.
        Completed(Variables),
        /// The instance was terminated, so there is no result.
        Canceled,
    }
}

intents! {
    /// The commands that modify instances.
    pub enum ModificationCommand {
        /// Modifies one.
        Modify(Modification),
    }
}

intents! {
    /// The events of modifications.
    pub enum ModificationEvent {
        /// The modification's activations are queued, and its terminations are done.
        Modified(Modification),
    }
}

intents! {
    /// The commands that migrate instances.
    pub enum MigrationCommand {
        /// Migrates one.
        Migrate(Box<Migration>),
    }
}

intents! {
    /// The events of migrations.
    pub enum MigrationEvent {
        /// The instance belongs to the target, which is named by its key.
        Migrated(Box<Migration>),
    }
}

intents! {
    /// The commands that test conditional start events.
    pub enum ConditionalEvaluationCommand {
        /// Starts an instance for each one that holds.
        Evaluate(ConditionalEvaluation),
    }
}

intents! {
    /// The events of testing conditional start events.
    pub enum ConditionalEvaluationEvent {
        /// These process instances were started.
        Evaluated(Vec<Key>),
    }
}
