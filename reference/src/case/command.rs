//! What a client can ask of an engine.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::Label;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A client command, valid or not. In a case `T` is a [`Target`](super::Target); a subject gets
/// the [`Handle`](crate::observation::Handle) that the target resolved to.
#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
#[serde(tag = "do", rename_all = "snake_case", deny_unknown_fields)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
pub enum Command<T> {
    /// Deploys files of the case, all or none.
    Deploy {
        /// Their names.
        files: Vec<Text>,
    },
    /// Deletes one version of a process.
    DeleteDefinition {
        /// The process id.
        process: ElementId,
        /// The version; the newest when absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<u32>,
    },
    /// Creates an instance.
    Create {
        /// What later steps call it.
        instance: Label,
        /// The process id.
        process: ElementId,
        /// The version; the newest when absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<u32>,
        /// Its first variables.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
        /// Start instructions: the elements to start at, in place of the start event.
        #[serde(default, skip_serializing_if = "is_default")]
        start_at: Vec<ElementId>,
        /// Whether the caller awaits the instance's variables at its end.
        #[serde(default, skip_serializing_if = "is_default")]
        await_result: bool,
    },
    /// Cancels a process instance.
    Cancel {
        /// The process instance.
        at: T,
    },
    /// Hands out jobs of one type.
    ActivateJobs {
        /// The job type.
        job_type: Text,
        /// The most jobs to hand out.
        max: u32,
        /// How long the worker holds them.
        timeout_ms: i64,
        /// The variables to fetch; all when empty.
        #[serde(default, skip_serializing_if = "is_default")]
        fetch: Vec<Text>,
    },
    /// Completes a job.
    CompleteJob {
        /// The job.
        at: T,
        /// Its result variables.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
        /// What a task listener or an ad-hoc worker decides.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        result: Option<Box<JobResult>>,
    },
    /// Fails a job.
    FailJob {
        /// The job.
        at: T,
        /// The retries that remain.
        retries: i32,
        /// How long until it can be handed out again.
        #[serde(default, skip_serializing_if = "is_default")]
        backoff_ms: i64,
        /// Variables that become the task's locals.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Throws a BPMN error from a job.
    ThrowError {
        /// The job.
        at: T,
        /// The error code.
        code: Text,
        /// The error's payload.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Changes a job's retries, its time-out or both.
    UpdateJob {
        /// The job.
        at: T,
        /// The new retries.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        retries: Option<i32>,
        /// The new time-out, from now.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timeout_ms: Option<i64>,
    },
    /// Resolves an incident.
    ResolveIncident {
        /// The incident.
        at: T,
    },
    /// Sets variables on an element instance.
    SetVariables {
        /// The element instance.
        at: T,
        /// The variables.
        variables: Variables,
        /// Whether the write is local, not propagating.
        #[serde(default, skip_serializing_if = "is_default")]
        local: bool,
    },
    /// Publishes a message.
    PublishMessage {
        /// Its name.
        name: Text,
        /// Its correlation key.
        #[serde(default)]
        key: Text,
        /// How long it stays buffered.
        #[serde(default, skip_serializing_if = "is_default")]
        time_to_live_ms: i64,
        /// Its id; empty for none.
        #[serde(default, skip_serializing_if = "is_default")]
        id: Text,
        /// Its payload.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Publishes a message unbuffered, and is rejected if nothing takes it.
    CorrelateMessage {
        /// Its name.
        name: Text,
        /// Its correlation key.
        #[serde(default)]
        key: Text,
        /// Its payload.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Broadcasts a signal.
    BroadcastSignal {
        /// Its name.
        name: Text,
        /// Its payload.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Starts every process whose conditional start event holds for these variables.
    EvaluateConditions {
        /// The variables, which a new instance starts with.
        variables: Variables,
    },
    /// Assigns or claims a native user task.
    AssignUserTask {
        /// The user task.
        at: T,
        /// The assignee; empty to unassign.
        assignee: Text,
        /// Whether it is a claim, which is refused if someone else has the task.
        #[serde(default, skip_serializing_if = "is_default")]
        claim: bool,
    },
    /// Updates a native user task. The assignee in `changes` is ignored.
    UpdateUserTask {
        /// The user task.
        at: T,
        /// What changes.
        changes: Box<UserTaskChanges>,
    },
    /// Completes a native user task.
    CompleteUserTask {
        /// The user task.
        at: T,
        /// Its result variables.
        #[serde(default, skip_serializing_if = "is_default")]
        variables: Variables,
    },
    /// Activates elements in an ad-hoc subprocess.
    ActivateAdHoc {
        /// The ad-hoc subprocess's instance.
        at: T,
        /// The elements.
        elements: Vec<ElementId>,
    },
    /// Activates and terminates elements of a process instance, all or none.
    Modify {
        /// The process instance.
        at: T,
        /// What to activate.
        #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
        activate: Vec<Activation<T>>,
        /// The element instances to terminate.
        #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
        terminate: Vec<T>,
    },
    /// Moves a process instance to another definition.
    Migrate {
        /// The process instance.
        at: T,
        /// The target's process id.
        process: ElementId,
        /// The target's version; the newest when absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<u32>,
        /// Which element becomes which.
        mappings: Vec<ElementMapping>,
    },
}

/// A job's result beyond its variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobResult {
    /// A task listener denies the transition.
    Deny,
    /// A task listener corrects the user task.
    Correct(UserTaskChanges),
    /// An ad-hoc subprocess's worker decides.
    AdHoc(AdHocResult),
}

/// What the worker of an ad-hoc subprocess decides. Activating and completing at once is invalid.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AdHocResult {
    /// The elements to activate.
    pub activate: Vec<ElementId>,
    /// Whether the subprocess is done.
    pub complete: bool,
    /// Whether to terminate what still runs, when it is done.
    pub cancel_remaining: bool,
}

/// Changes to a user task. What is absent stays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserTaskChanges {
    /// The assignee.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Text>,
    /// The candidate users.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate_users: Option<Vec<Text>>,
    /// The candidate groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate_groups: Option<Vec<Text>>,
    /// The due date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due_date: Option<Text>,
    /// The follow-up date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follow_up_date: Option<Text>,
    /// The priority, from 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i32>,
}

/// One activation of a modification.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "T: Deserialize<'de>"))]
pub struct Activation<T> {
    /// The element to activate.
    pub element: ElementId,
    /// The scope instance to activate it under, where several would do.
    #[serde(default = "Option::default", skip_serializing_if = "Option::is_none")]
    pub ancestor: Option<T>,
    /// Variables to set first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<ScopedVariables>,
}

/// Variables that a modification sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScopedVariables {
    /// The enclosing scope that they are local to; the process when absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<ElementId>,
    /// The variables.
    pub variables: Variables,
}

/// One mapping of a migration.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ElementMapping {
    /// The element in the instance's definition.
    pub source: ElementId,
    /// The element in the target definition.
    pub target: ElementId,
}
