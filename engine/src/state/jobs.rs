//! Jobs, and the indexes by which workers and sweeps find them.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::Text;

use super::families;
use crate::Key;
use crate::records::JobRecord;

families! {
    /// The jobs that are not yet done.
    pub(crate) struct Jobs {
        /// Each job.
        JOBS jobs: Table<Key, Job>,
        /// The job of each element instance that has one.
        JOB_BY_ELEMENT by_element: Table<Key, Key>,
        /// The activatable jobs by type. Since version 2 of `JOB CREATED` a new job's entry holds
        /// its process instance, so that a banned one is passed over without reading the job.
        JOB_ACTIVATABLE activatable: Table<(Text, Key), Option<Key>>,
        /// The activated jobs by deadline.
        JOB_DEADLINES deadlines: Table<(i64, Key), ()>,
        /// The jobs in backoff by its end.
        JOB_BACKOFF backoffs: Table<(i64, Key), ()>,
    }
}

/// A job.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The job's state.
    pub state: JobState,
    /// The job's other fields.
    pub value: Box<JobRecord>,
}

/// The states of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JobState {
    /// The job can be handed out.
    Activatable,
    /// A worker holds the job.
    Activated {
        /// Until when.
        deadline_ms: i64,
    },
    /// The job failed with retries left, and waits.
    Backoff {
        /// Until when.
        until_ms: i64,
    },
    /// The job has no retries left, or is too large to hand out.
    Failed,
    /// The job threw an error that nothing caught.
    ErrorThrown,
}

impl Jobs {
    /// An element instance's job, and its key.
    pub fn of_element(&self, element_key: Key) -> Option<(Key, &Job)> {
        let key = *self.by_element.get(&element_key)?;
        Some((key, self.jobs.get(&key)?))
    }
}
