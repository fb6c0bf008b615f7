//! What a subject was asked and what it showed, in order: all that the reference model sees.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Variables};

use crate::case::{Command, Label, Target};
use crate::observation::Observation;

/// One thing that happened. The engine may have done any amount of work between two entries.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TranscriptEntry {
    /// The step that it belongs to, from 1; 0 is the implied deployment.
    pub step: usize,
    /// What happened.
    pub happening: Happening,
}

/// The kinds of [`TranscriptEntry`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    /// A command was queued. A step with no target leaves no entry.
    Sent {
        /// The command.
        command: Command<Target>,
        /// The reply that it got, then or later; `None` if it never got one.
        reply: Option<Reply>,
    },
    /// The clock moved.
    Clock {
        /// The new time.
        now_ms: i64,
    },
    /// An error was injected, so one later command may be rejected with `PROCESSING_ERROR`.
    ErrorInjected,
    /// The engine went idle. `completed` and `results` cover the time since it last did.
    Idle(Observation),
    /// The engine did not go idle within its budget. Nothing follows.
    NeverIdle,
}

/// An engine's answer to a command.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// It took effect.
    Accepted,
    /// These jobs were handed out, in any order.
    Jobs(Vec<ActivatedJob>),
    /// It was refused.
    Rejected(RejectionType),
}

/// A job as a worker gets it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActivatedJob {
    /// Its root instance.
    pub instance: Label,
    /// Its element.
    pub element: ElementId,
    /// The variables that it was given.
    pub variables: Variables,
}

/// Why a command was refused, by Camunda's names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum RejectionType {
    /// The command itself is wrong.
    InvalidArgument,
    /// What it names does not exist.
    NotFound,
    /// What it would make exists.
    AlreadyExists,
    /// What it names is not in a state to take it.
    InvalidState,
    /// The engine failed while processing it.
    ProcessingError,
    /// Its records would not fit in a batch.
    ExceededBatchRecordSize,
}
