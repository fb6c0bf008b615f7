//! The lifecycle of element instances, and the tokens between them.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{ElementId, Variables};

use super::{ElementType, EventType, intents};
use crate::Key;

/// An element instance. The record's key is the instance's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessInstanceRecord {
    /// The id of the element instance's process.
    pub bpmn_process_id: ElementId,
    /// The version of the element instance's process.
    pub version: u32,
    /// The definition of the element instance's process.
    pub process_definition_key: Key,
    /// The process instance that it lies in, or is.
    pub process_instance_key: Key,
    /// The element instance's element.
    pub element_id: ElementId,
    /// The scope that it lies in; none for a process instance.
    pub flow_scope_key: Key,
    /// The kind of element.
    pub bpmn_element_type: ElementType,
    /// The kind of event definition.
    pub bpmn_event_type: EventType,
    /// The process instance that called its own, if any.
    pub parent_process_instance_key: Key,
    /// The call activity that called its process instance, if any.
    pub parent_element_instance_key: Key,
}

/// The element instance that a job, timer, incident or the like belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    /// The id of the element instance's process.
    pub bpmn_process_id: ElementId,
    /// The definition of the element instance's process.
    pub process_definition_key: Key,
    /// Its process instance.
    pub process_instance_key: Key,
    /// The element instance's element.
    pub element_id: ElementId,
    /// The element instance's key.
    pub element_instance_key: Key,
}

/// A token that was sent along a sequence flow.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SequenceFlowRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// The flow.
    pub element_id: ElementId,
    /// The scope that holds the token.
    pub flow_scope_key: Key,
    /// Where the flow leads.
    pub target_element_id: ElementId,
    /// What becomes of the token there.
    pub arrival: Arrival,
}

/// What becomes of a token at the end of its flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Arrival {
    /// The token becomes the element instance with this key.
    Activates(Key),
    /// The token waits at a parallel join.
    ParallelJoin,
    /// The token waits at an inclusive join.
    InclusiveJoin,
}

/// A token that came by no flow. The record's key is that of the instance that it will become.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// The element to activate.
    pub element_id: ElementId,
    /// The scope that holds the token.
    pub flow_scope_key: Key,
    /// The payload of the event that triggered an event subprocess, or the locals that a
    /// modification gives.
    pub variables: Variables,
}

/// An execution listener whose job is done. The record's key is the element instance's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExecutionListenerRecord {
    /// What the listener listened to.
    pub event: ListenerEvent,
    /// The listener's place among the element's listeners to that event, from 0.
    pub index: u32,
    /// The result of the listener's job.
    pub variables: Variables,
}

/// One chunk of the work on a scope's children. The record's key is the scope's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessInstanceBatchRecord {
    /// The process instance.
    pub process_instance_key: Key,
    /// Where the chunk begins: the number of children queued so far, or the lowest key left to
    /// terminate.
    pub index: i64,
}

intents! {
    /// The commands of element instances.
    pub enum ProcessInstanceCommand {
        /// Turns a token into an element instance.
        ActivateElement(ProcessInstanceRecord),
        /// Completes an element instance.
        CompleteElement(ProcessInstanceRecord),
        /// Terminates an element instance.
        TerminateElement(ProcessInstanceRecord),
        /// Cancels the root process instance with the command's key.
        Cancel,
        /// Goes on after an execution listener.
        CompleteExecutionListener(ExecutionListenerRecord),
        /// Turns a token into an element instance, whose locals are the token's variables.
        ActivateWithLocals(ProcessInstanceRecord),
    }
}

intents! {
    /// The events of element instances.
    pub enum ProcessInstanceEvent {
        /// The instance exists, and has used up its tokens.
        ElementActivating(ProcessInstanceRecord),
        /// The instance does its work, or waits.
        ElementActivated(ProcessInstanceRecord),
        /// The instance's work is done.
        ElementCompleting(ProcessInstanceRecord),
        /// The instance is gone, and its path goes on.
        ElementCompleted(ProcessInstanceRecord),
        /// The instance was stopped, and has dropped its tokens.
        ElementTerminating(ProcessInstanceRecord),
        /// The instance is gone.
        ElementTerminated(ProcessInstanceRecord),
        /// The instance belongs to another definition.
        ElementMigrated(ProcessInstanceRecord),
        /// A token is on its way along a flow.
        SequenceFlowTaken(SequenceFlowRecord),
        /// A token is on its way to an element, by no flow.
        ActivationQueued(TokenRecord),
        /// The scope has dropped its tokens, and its children may do nothing more.
        ScopeInterrupted(ProcessInstanceRecord),
        /// The scope has dropped the tokens at its joins, which a migration then sends anew.
        JoinsEmptied(ProcessInstanceRecord),
        /// A modification has opened a scope again that an event subprocess had interrupted.
        ScopeReopened(ProcessInstanceRecord),
    }
}

intents! {
    /// The commands that spread the work on many children over several batches.
    pub enum ProcessInstanceBatchCommand {
        /// Queues the children of a parallel multi-instance body.
        Activate(ProcessInstanceBatchRecord),
        /// Queues the termination of a scope's children.
        Terminate(ProcessInstanceBatchRecord),
    }
}

impl ProcessInstanceRecord {
    /// The instance directly above it: its scope, or the call activity of a called process.
    pub fn parent_key(&self) -> Option<Key> {
        self.flow_scope_key.some().or(self.parent_element_instance_key.some())
    }

    /// How other records name the instance with this value and key.
    pub(crate) fn owner(&self, key: Key) -> Owner {
        Owner {
            bpmn_process_id: self.bpmn_process_id.clone(),
            process_definition_key: self.process_definition_key,
            process_instance_key: self.process_instance_key,
            element_id: self.element_id.clone(),
            element_instance_key: key,
        }
    }
}

impl Owner {
    /// The element instance; for a subscription of a process's start event, the definition.
    pub(crate) fn key(&self) -> Key {
        self.element_instance_key.some().unwrap_or(self.process_definition_key)
    }
}
