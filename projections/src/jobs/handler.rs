//! The events that feed `job_state`, and their handler.

use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::VariantNames;

use super::{JobKey, Jobs, Marked, NewJob};
use crate::{Error, Event, Handler, Sql};

/// An event about a job. The variant's name is the event's type, and its fields are the payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "event_type", content = "payload")]
pub enum JobEvent {
    /// See [`Jobs::create`].
    JobCreated(NewJob),
    /// See [`Jobs::mark_completed`].
    ItemCompleted {
        /// The job.
        #[serde(flatten)]
        key: JobKey,
        /// Tells the job's items apart.
        item_id: String,
    },
    /// See [`Jobs::mark_failed`].
    ItemFailed {
        /// The job.
        #[serde(flatten)]
        key: JobKey,
        /// Tells the job's items apart.
        item_id: String,
    },
    /// See [`Jobs::close`].
    JobClosed(JobKey),
    /// See [`Jobs::delete`].
    JobDeleted(JobKey),
}

impl JobEvent {
    /// The event to append or deliver. Its stream is the job's correlation id.
    pub fn to_event(&self, position: i64, timestamp_ms: i64) -> Event {
        let mut tagged = json!(self);
        let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
        Event {
            position,
            stream: text(&tagged["payload"]["correlation_id"]),
            event_type: text(&tagged["event_type"]),
            timestamp_ms,
            payload: tagged["payload"].take(),
        }
    }
}

/// Keeps `job_state` from [`JobEvent`]s.
///
/// Events may be repeated, and a job's items may arrive in any order and in parallel. An item or a
/// close that arrives before its job is an error: a broker delivers it again, and a
/// [`Reader`](crate::Reader) keeps it as a dead letter.
#[derive(Clone, Copy, Debug, Default)]
pub struct JobHandler(pub Jobs);

impl Handler for JobHandler {
    fn wants(&self, event: &Event) -> bool {
        JobEvent::VARIANTS.contains(&event.event_type.as_str())
    }

    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), Error> {
        let (JobHandler(jobs), at_ms) = (*self, event.timestamp_ms);
        let tagged = json!({ "event_type": event.event_type, "payload": event.payload });
        let parsed = JobEvent::deserialize(tagged)
            .map_err(|error| Error::new(format!("malformed {}: {error}", event.event_type)))?;
        let marked = match &parsed {
            JobEvent::JobCreated(job) => return jobs.create(sql, job, at_ms).map(drop),
            JobEvent::JobClosed(key) => return jobs.close(sql, key, at_ms),
            JobEvent::JobDeleted(key) => return jobs.delete(sql, key, at_ms),
            JobEvent::ItemCompleted { key, item_id } => {
                jobs.mark_completed(sql, key, item_id, at_ms)
            }
            JobEvent::ItemFailed { key, item_id } => jobs.mark_failed(sql, key, item_id, at_ms),
        };
        match marked? {
            Marked::NoSuchJob => Err(Error::new(format!("job {} does not exist", event.stream))),
            Marked::Counted(_) | Marked::Ignored => Ok(()),
        }
    }
}
