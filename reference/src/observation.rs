//! What an engine shows of itself, in words that any engine can use.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{ElementId, Text, Variables};

use crate::case::{Label, is_default};

/// An engine's own name for an element instance, job, incident or user task. Older things have
/// lower handles. Handles only aim commands: no check compares them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Handle(pub i64);

/// An engine's live instances, and what has happened since it was last observed.
/// The order of every list is free.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Observation {
    /// The live root instances.
    pub instances: Vec<Instance>,
    /// One entry for each element instance that completed since the last observation. Processes,
    /// multi-instance bodies and their children each count; an ad-hoc subprocess's inner scopes
    /// and whatever was terminated do not.
    pub completed: Vec<(Label, ElementId)>,
    /// The root variables of each awaited instance that completed since the last observation.
    #[serde(skip_serializing_if = "is_default")]
    pub results: Vec<(Label, Variables)>,
    /// Whether the engine has banned an instance after an unexpected error.
    #[serde(skip_serializing_if = "is_default")]
    pub has_ban: bool,
}

impl Observation {
    /// Every live element instance.
    pub fn all_active(&self) -> impl Iterator<Item = &Active> {
        self.instances.iter().flat_map(|instance| instance.root.subtree())
    }
}

/// A live root instance.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    /// The label that it was created with, or [`Label::started_by_event`].
    pub label: Label,
    /// The process instance.
    pub root: Active,
}

/// A live element instance. A token that waits at a join is not one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Active {
    /// Its element, or its process id. A multi-instance body shares the id with its children, and
    /// an ad-hoc subprocess with its inner scopes.
    pub element: ElementId,
    /// The definition's version, for a process instance; else 0.
    #[serde(skip_serializing_if = "is_default")]
    pub version: u32,
    /// Its local variables.
    #[serde(skip_serializing_if = "is_default")]
    pub variables: Variables,
    /// Its job, which may be a listener's.
    #[serde(skip_serializing_if = "is_default")]
    pub job: Option<Job>,
    /// Its native user task.
    #[serde(skip_serializing_if = "is_default")]
    pub user_task: Option<Box<UserTask>>,
    /// Its incidents, its job's included.
    #[serde(skip_serializing_if = "is_default")]
    pub incidents: Vec<Incident>,
    /// Its open subscriptions: its own, and those of its boundary events, its event subprocesses
    /// or the events after it, if it is an event-based gateway.
    #[serde(skip_serializing_if = "is_default")]
    pub awaits: Vec<Awaited>,
    /// The element instances directly in it; for a call activity, the called process instance.
    #[serde(skip_serializing_if = "is_default")]
    pub children: Vec<Active>,
    /// Its handle.
    pub handle: Handle,
}

impl Active {
    /// This instance and all inside it, each before its children.
    pub fn subtree(&self) -> impl Iterator<Item = &Active> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children.iter().rev());
            Some(next)
        })
    }
}

/// A job.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Job {
    /// Its type.
    pub job_type: Text,
    /// The event that it listens to, if it is a listener's.
    #[serde(skip_serializing_if = "is_default")]
    pub listener: Option<ListenerEvent>,
    /// Its state.
    pub state: JobState,
    /// Its retries.
    pub retries: i32,
    /// Its handle.
    pub handle: Handle,
}

/// The states of a job.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// It can be handed out.
    #[default]
    Activatable,
    /// A worker holds it.
    Activated {
        /// Until when.
        deadline_ms: i64,
    },
    /// It failed with retries left, and waits.
    Backoff {
        /// Until when.
        until_ms: i64,
    },
    /// It failed with no retries left.
    Failed,
    /// It threw an error that nothing caught.
    ErrorThrown,
}

/// A native user task, without the changes that listeners have yet to approve.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserTask {
    /// The transition that waits for listeners, if any.
    pub transition: Option<ListenerEvent>,
    /// Its assignee; empty for none.
    pub assignee: Text,
    /// Its candidate users.
    pub candidate_users: Vec<Text>,
    /// Its candidate groups.
    pub candidate_groups: Vec<Text>,
    /// Its due date; empty for none.
    pub due_date: Text,
    /// Its follow-up date; empty for none.
    pub follow_up_date: Text,
    /// Its priority.
    pub priority: i32,
    /// Its handle.
    pub handle: Handle,
}

/// An incident.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Incident {
    /// Its type.
    pub error_type: ErrorType,
    /// Its handle.
    #[serde(default)]
    pub handle: Handle,
}

/// The types of incident, by Camunda's names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorType {
    /// A task's job failed with no retries left.
    JobNoRetries,
    /// So did an execution listener's.
    ExecutionListenerNoRetries,
    /// So did a task listener's.
    TaskListenerNoRetries,
    /// So did an ad-hoc subprocess's.
    AdHocSubProcessNoRetries,
    /// A mapping failed.
    IoMappingError,
    /// No condition was true, and there is no default flow.
    ConditionError,
    /// An expression failed, or gave the wrong type.
    ExtractValueError,
    /// The called process is missing or cannot be started.
    CalledElementError,
    /// The called decision is not deployed.
    CalledDecisionError,
    /// The called decision failed.
    DecisionEvaluationError,
    /// The form that a user task links to is not deployed.
    FormNotFound,
    /// Nothing caught an error.
    UnhandledErrorEvent,
    /// A record would be too big for a batch.
    MessageSizeExceeded,
    /// Any other.
    Unknown,
}

/// An open subscription. Errors, escalations and compensation need none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Awaited {
    /// The event or receive task; for an event subprocess, its start event.
    pub element: ElementId,
    /// What it waits for.
    pub event: AwaitedEvent,
}

/// What a subscription waits for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AwaitedEvent {
    /// A timer.
    Timer {
        /// When it is next due.
        due_ms: i64,
    },
    /// A message.
    Message {
        /// Its name.
        name: Text,
        /// Its correlation key.
        key: Text,
    },
    /// A signal.
    Signal {
        /// Its name.
        name: Text,
    },
    /// A condition.
    Condition,
}

/// How much of an [`Observation`] an engine fills in. The reference model compares only that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sight {
    /// The whole tree, and versions. Without it, a root's children are just the tasks that wait
    /// for a client, at any depth, each with a job or user task that carries only a handle.
    pub scopes: bool,
    /// Variables: each scope's, or without `scopes` the root's.
    pub variables: bool,
    /// The details of jobs, user tasks and incidents, open subscriptions, awaited results, the jobs
    /// in a reply and the types of rejections. It needs `scopes`.
    pub details: bool,
    /// Every completed element. Without it, only tasks (not their multi-instance bodies), end
    /// events without a definition, and root processes.
    pub all_completed: bool,
}

impl Sight {
    /// Everything.
    pub const FULL: Sight =
        Sight { scopes: true, variables: true, details: true, all_completed: true };
}
