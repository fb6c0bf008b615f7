//! Jobs, and handing them out to workers.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{ElementId, Text, Variables};

use super::{Owner, UserTaskChanges, intents};
use crate::Key;

/// A job.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobRecord {
    /// What kind of worker it is for.
    #[serde(rename = "type")]
    pub job_type: Text,
    /// What the job does for its element.
    pub job_kind: JobKind,
    /// How often the job may still fail.
    pub retries: i32,
    /// The worker that last got it.
    pub worker: Text,
    /// For how many milliseconds that worker got it.
    pub timeout: Option<i64>,
    /// When a worker's hold on it ends.
    pub deadline: Option<i64>,
    /// When the job's backoff ends.
    pub recurring_time: Option<i64>,
    /// The error that the job threw.
    pub error_code: Text,
    /// The event that caught that error.
    pub catch_event_id: Option<ElementId>,
    /// Why the job last failed.
    pub error_message: Text,
    /// The model's headers.
    pub custom_headers: Vec<(Text, Text)>,
    /// What the job's worker was given or gave back. The state keeps none.
    pub variables: Variables,
    /// The job's element instance.
    pub owner: Owner,
}

/// What a job does for its element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobKind {
    /// The element's own work.
    #[default]
    BpmnElement,
    /// An execution listener or a task listener.
    Listener {
        /// What it listens to.
        event: ListenerEvent,
        /// Its place among the listeners to that event, from 0.
        index: u32,
    },
    /// It decides what an ad-hoc subprocess does next.
    AdHocSubProcess,
}

/// A worker's report of success.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobCompletion {
    /// The job's result.
    pub variables: Variables,
    /// What a task listener or the worker of an ad-hoc subprocess decides.
    pub result: Option<Box<JobResult>>,
}

/// A job's result beyond its variables. One that is for another kind of job is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobResult {
    /// A task listener denies the transition.
    Deny,
    /// A task listener corrects the user task.
    Correct(UserTaskChanges),
    /// The worker of an ad-hoc subprocess decides.
    AdHoc(AdHocResult),
}

/// What the worker of an ad-hoc subprocess decides: to activate or to complete, not both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdHocResult {
    /// The elements to activate.
    pub activate: Vec<ElementId>,
    /// Whether the subprocess is done.
    pub complete: bool,
    /// Whether to terminate what still runs, as it completes or before it activates elements.
    pub cancel_remaining: bool,
}

/// A worker's report of failure.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobFailure {
    /// The retries that remain.
    pub retries: i32,
    /// How long until the job can be handed out again.
    pub backoff_ms: i64,
    /// What went wrong.
    pub error_message: Text,
    /// Variables that become the element's locals.
    pub variables: Variables,
}

/// A worker's BPMN error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobError {
    /// The error's code.
    pub error_code: Text,
    /// What went wrong.
    pub error_message: Text,
    /// The error's payload.
    pub variables: Variables,
}

/// Changes to a job. What is absent stays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobChanges {
    /// The job's retries.
    pub retries: Option<i32>,
    /// The job's time-out, from now.
    pub timeout_ms: Option<i64>,
}

/// A worker's request for jobs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobActivation {
    /// The type of job.
    #[serde(rename = "type")]
    pub job_type: Text,
    /// The worker's name.
    pub worker: Text,
    /// The most jobs to hand out.
    pub max_jobs: u32,
    /// How long the worker holds them.
    pub timeout_ms: i64,
    /// The variables to fetch; all when empty.
    pub fetch: Vec<Text>,
}

/// The jobs that a worker got.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobBatchRecord {
    /// Their type.
    #[serde(rename = "type")]
    pub job_type: Text,
    /// Each with its key, its deadline and its variables.
    pub jobs: Vec<(Key, JobRecord)>,
}

intents! {
    /// The commands of jobs. The record's key is the job's.
    pub enum JobCommand {
        /// Completes the job.
        Complete(JobCompletion),
        /// Fails the job.
        Fail(JobFailure),
        /// Throws a BPMN error from it.
        ThrowError(JobError),
        /// Changes the job's retries or its time-out.
        Update(JobChanges),
        /// Takes the job back from a worker whose deadline has passed.
        TimeOut,
        /// Ends the job's backoff.
        RecurAfterBackoff,
    }
}

intents! {
    /// The events of jobs. Each holds the job as it is afterwards.
    pub enum JobEvent {
        /// The job can be handed out.
        Created(Box<JobRecord>),
        /// The job is done, and gone.
        Completed(Box<JobRecord>),
        /// The job can be handed out again, now or after a backoff, unless it has no retries.
        Failed(Box<JobRecord>),
        /// The job threw an error. It stays only if nothing catches that.
        ErrorThrown(Box<JobRecord>),
        /// The job's worker has lost it.
        TimedOut(Box<JobRecord>),
        /// The job's backoff is over.
        RecurredAfterBackoff(Box<JobRecord>),
        /// The job has other retries or another deadline.
        Updated(Box<JobRecord>),
        /// The job was canceled before it was done.
        Canceled(Box<JobRecord>),
        /// The job belongs to another definition.
        Migrated(Box<JobRecord>),
    }
}

intents! {
    /// The commands that hand out jobs.
    pub enum JobBatchCommand {
        /// Hands out jobs of one type.
        Activate(JobActivation),
    }
}

intents! {
    /// The events of handing out jobs.
    pub enum JobBatchEvent {
        /// A worker holds the jobs.
        Activated(JobBatchRecord),
    }
}
