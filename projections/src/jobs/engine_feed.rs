//! Jobs from the engine's log: a multi-instance body is a job, and its children are the items.

use std::collections::BTreeSet;

use serde_json::json;
use twinrun_engine::log::Batch;
use twinrun_engine::records::{self, ElementType, MultiInstanceEvent, ProcessInstanceEvent};
use twinrun_engine::{Engine, Key, Log, Observer, Position};

use super::{Job, JobEvent, JobKey, NewJob};
use crate::{Error, Event, Page, Source, Sql};

/// The [`JobKey::job_type`] of a multi-instance body. Its correlation id is the body's key.
pub const MULTI_INSTANCE: &str = "multi-instance";

/// One partition's log as a [`Source`] of [`JobEvent`]s.
///
/// A child that completes is a completed item, and one that is terminated a failed item. When the
/// body ends, the job is closed. From its first read on, the log is not compacted past its
/// checkpoint.
pub struct EngineFeed {
    log: Log,
    name: String,
    held: Option<i64>,
}

fn failed(error: impl ToString) -> Error {
    Error::new(error.to_string())
}

fn key_of(body: Key) -> JobKey {
    JobKey::new(MULTI_INSTANCE, body.to_string())
}

impl EngineFeed {
    /// Follows a log, to which the read model is known by `name`.
    pub fn new(log: &Log, name: &str) -> Self {
        EngineFeed { log: log.clone(), name: name.into(), held: None }
    }
}

impl Source for EngineFeed {
    fn read(&mut self, sql: &mut dyn Sql, after: i64, limit: usize, _: i64) -> Result<Page, Error> {
        let (store, position) = (self.log.store(), Position(after as u64));
        // The read comes first, so that a checkpoint from which nothing can be read does not hold
        // compaction back.
        let batches = store.read(position, limit).map_err(failed)?;
        if self.held != Some(after) {
            store.save_checkpoint(&self.name, position).map_err(failed)?;
            self.held = Some(after);
        }
        let end = batches.last().map_or(position, Batch::last_position);
        let mut events = Vec::new();
        batches.iter().try_for_each(|batch| translate(batch, &mut events))?;

        // Any element that ends might be an item. Only the stored jobs say which scopes are
        // multi-instance bodies.
        let scopes: Vec<_> = events.iter().map(|event| &event.stream).collect();
        let known = sql.query(
            "SELECT correlation_id FROM job_tombstone WHERE job_type = $1 AND correlation_id = ANY ($2)",
            &[&MULTI_INSTANCE, &scopes],
        )?;
        let mut bodies: BTreeSet<String> = known.iter().map(|row| row.get(0)).collect();
        bodies.extend(
            events.iter().filter(|it| it.event_type == "JobCreated").map(|it| it.stream.clone()),
        );
        events.retain(|event| bodies.contains(&event.stream));
        Ok(Page { events, end: end.0 as i64, is_last: end >= store.end().map_err(failed)? })
    }
}

fn translate(batch: &Batch, events: &mut Vec<Event>) -> Result<(), Error> {
    use ProcessInstanceEvent::{ElementCompleted, ElementTerminated};
    for decoded in batch.events() {
        let (position, record) = decoded.map_err(failed)?;
        let item_id = record.key.to_string();
        let event = match record.event() {
            Some(records::Event::MultiInstance(MultiInstanceEvent::InputCollectionEvaluated(
                body,
            ))) => JobEvent::JobCreated(NewJob {
                key: key_of(record.key),
                owner_id: body.process_instance_key.to_string(),
                total_items: body.input_collection.len().try_into().map_err(failed)?,
                metadata: json!({ "isSequential": body.is_sequential }),
            }),
            Some(records::Event::ProcessInstance(event)) => match event {
                ElementCompleted(it) | ElementTerminated(it)
                    if it.bpmn_element_type == ElementType::MultiInstanceBody =>
                {
                    JobEvent::JobClosed(key_of(record.key))
                }
                ElementCompleted(it) => {
                    JobEvent::ItemCompleted { key: key_of(it.flow_scope_key), item_id }
                }
                ElementTerminated(it) => {
                    JobEvent::ItemFailed { key: key_of(it.flow_scope_key), item_id }
                }
                _ => continue,
            },
            _ => continue,
        };
        events.push(event.to_event(position.0 as i64, batch.header().timestamp_ms));
    }
    Ok(())
}

/// The time-out command for a stuck job from an [`EngineFeed`]: cancels the root process instance
/// that its body lies in. If the body has ended meanwhile, it does nothing.
pub fn cancel_instance<O: Observer>(engine: &mut Engine<O>, job: &Job) -> Result<(), Error> {
    let body = job.key.correlation_id.parse().ok().filter(|_| job.key.job_type == MULTI_INSTANCE);
    let body = Key(body.ok_or_else(|| Error::new("the job is no multi-instance body"))?);
    let body = engine.leaders().iter().find_map(|leader| leader.state().element_instance(body));
    let root = std::iter::successors(body, |instance| instance.parent()).last().map(|it| it.key);
    root.map_or(Ok(()), |root| engine.cancel_instance(root).map_err(failed))
}
