//! A row of `job_state`.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use twinrun_postgres::{Row, from_timestamp};

use crate::Error;

/// What identifies a job. A key is used once, and cannot be used again after its job is deleted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobKey {
    /// The kind of work, such as `import`.
    pub job_type: String,
    /// Tells the jobs of one type apart.
    pub correlation_id: String,
}

impl JobKey {
    /// The key with these parts.
    pub fn new(job_type: impl Into<String>, correlation_id: impl Into<String>) -> Self {
        JobKey { job_type: job_type.into(), correlation_id: correlation_id.into() }
    }
}

/// What a job is created with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewJob {
    /// The job's key.
    #[serde(flatten)]
    pub key: JobKey,
    /// Whom the job belongs to. From the engine's log, the key of its process instance.
    pub owner_id: String,
    /// How many items the job has. With none it is complete at once.
    pub total_items: i32,
    /// Anything else to keep with it.
    #[serde(default)]
    pub metadata: serde_json::Value,
}

/// How far a job is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    /// Some item has no outcome yet.
    InProgress,
    /// Every item completed.
    Completed,
    /// Every item has an outcome, and at least one failed.
    CompletedWithErrors,
}

/// A job as it is stored. Every field follows from the events alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// A UUID derived from the key.
    pub id: String,
    /// The job's key.
    pub key: JobKey,
    /// Whom the job belongs to.
    pub owner_id: String,
    /// How many items the job has.
    pub total_items: i32,
    /// How many of them completed.
    pub completed_items: i32,
    /// How many of them failed.
    pub failed_items: i32,
    /// How far the job is.
    pub status: Status,
    /// What the job was created with.
    pub metadata: serde_json::Value,
    /// The time of the job's first event.
    pub created_at_ms: i64,
    /// The latest time among its events.
    pub updated_at_ms: i64,
    /// The same time, once the job has ended.
    pub completed_at_ms: Option<i64>,
    /// How many times the job has changed.
    pub version: i64,
}

impl Job {
    /// Reads a row of `SELECT id::text AS id_text, *`.
    pub(super) fn from_row(row: &Row) -> Result<Job, Error> {
        let status: &str = row.try_get("status")?;
        let completed_at: Option<SystemTime> = row.try_get("completed_at")?;
        Ok(Job {
            id: row.try_get("id_text")?,
            key: JobKey {
                job_type: row.try_get("job_type")?,
                correlation_id: row.try_get("correlation_id")?,
            },
            owner_id: row.try_get("owner_id")?,
            total_items: row.try_get("total_items")?,
            completed_items: row.try_get("completed_items")?,
            failed_items: row.try_get("failed_items")?,
            status: status.parse().map_err(|_| Error::new(format!("unknown status {status}")))?,
            metadata: row.try_get("metadata")?,
            created_at_ms: from_timestamp(row.try_get("created_at")?),
            updated_at_ms: from_timestamp(row.try_get("updated_at")?),
            completed_at_ms: completed_at.map(from_timestamp),
            version: row.try_get("version")?,
        })
    }
}
