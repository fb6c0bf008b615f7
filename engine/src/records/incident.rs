//! Incidents: paths that stand still until someone resolves them.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::Text;

use super::{Owner, intents};
use crate::Key;

/// An incident.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct IncidentRecord {
    /// The kind of cause.
    pub error_type: ErrorType,
    /// The cause.
    pub error_message: Text,
    /// The job that the incident stops, if any.
    pub job_key: Key,
    /// The element instance that the incident stops.
    pub owner: Owner,
}

/// The kinds of incident, by Camunda's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorType {
    /// A job has no retries left.
    JobNoRetries,
    /// An execution listener's job has none.
    ExecutionListenerNoRetries,
    /// A task listener's job has none.
    TaskListenerNoRetries,
    /// The job of an ad-hoc subprocess has none.
    AdHocSubProcessNoRetries,
    /// A mapping failed.
    IoMappingError,
    /// No condition was true, and there is no default flow.
    ConditionError,
    /// An expression failed, or gave the wrong type.
    ExtractValueError,
    /// The called process is missing, or cannot be started.
    CalledElementError,
    /// Nothing caught an error.
    UnhandledErrorEvent,
    /// The records would not fit in a batch.
    MessageSizeExceeded,
    /// The called decision is not deployed.
    CalledDecisionError,
    /// The called decision failed.
    DecisionEvaluationError,
    /// A user task's form is not deployed.
    FormNotFound,
}

intents! {
    /// The commands of incidents. The record's key is the incident's.
    pub enum IncidentCommand {
        /// Resolves the incident, and tries again what it stopped.
        Resolve,
    }
}

intents! {
    /// The events of incidents.
    pub enum IncidentEvent {
        /// The path stands still.
        Created(Box<IncidentRecord>),
        /// The incident is gone.
        Resolved(Box<IncidentRecord>),
        /// The incident belongs to another definition.
        Migrated(Box<IncidentRecord>),
    }
}
