//! What one worker keeps in memory until it crashes, and the work that it can be given.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use twinrun_postgres::transaction;
use twinrun_projections::{EventTable, Progress, Reader, StreamTotals};

use crate::database::Work;
use crate::{Emitted, Event, Faults, Handler, Isolation, Projection, Sql, SqlError};

/// Locks a mutex even if a handler panicked while it held it: that panic is reported as its error.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Handles one event in a transaction of its own.
pub fn apply(
    handler: &mut dyn Handler,
    sql: &mut dyn Sql,
    event: &Event,
    isolation: Isolation,
) -> Result<(), SqlError> {
    if !handler.wants(event) {
        return Ok(());
    }
    let result =
        isolation.around(sql, |sql| handler.handle(sql, event).and_then(|()| handler.flush(sql)));
    result.inspect_err(|_| handler.discard())
}

enum Memory {
    Direct(Box<dyn Handler>),
    Reading {
        reader: Box<Reader<EventTable, StreamTotals>>,
        last_poll: Result<Progress, SqlError>,
        appended_at: i64,
    },
}

pub(super) struct Node {
    pub name: String,
    projection: Arc<dyn Projection>,
    memory: Arc<Mutex<Memory>>,
}

impl Node {
    pub fn start(
        projection: &Arc<dyn Projection>,
        worker: usize,
        reader_batch: Option<usize>,
        faults: Faults,
    ) -> Node {
        let name = format!("worker-{}", worker + 1);
        let memory = match reader_batch {
            None => Memory::Direct(projection.handler()),
            Some(batch_size) => {
                // The totals show an event that is handled twice, even where the handler hides it.
                let handler = StreamTotals::new(projection.handler()).with_faults(faults);
                let source = EventTable::default().with_faults(faults);
                let mut reader =
                    Box::new(Reader::new("check", &name, source, handler).with_faults(faults));
                reader.batch_size = batch_size;
                Memory::Reading { reader, last_poll: Ok(Progress::Waiting), appended_at: 0 }
            }
        };
        Node { name, projection: Arc::clone(projection), memory: Arc::new(Mutex::new(memory)) }
    }

    /// Handles the event or, where there is a reader, appends it.
    pub fn deliver(&self, event: Event, isolation: Isolation) -> Work {
        let memory = Arc::clone(&self.memory);
        Box::new(move |sql| match &mut *lock(&memory) {
            Memory::Direct(handler) => apply(handler.as_mut(), sql, &event, isolation),
            Memory::Reading { appended_at, .. } => {
                *appended_at = transaction(sql, |sql| EventTable::default().append(sql, &event))?;
                Ok(())
            }
        })
    }

    pub fn abandon(&self, timestamp_ms: i64) -> Work {
        let (stream, event_type, payload) = Default::default();
        let event = Event { position: 0, stream, event_type, timestamp_ms, payload };
        Box::new(move |sql| {
            sql.query("BEGIN", &[])?;
            EventTable::default().append(sql, &event)?;
            sql.query("ROLLBACK", &[]).map(drop)
        })
    }

    pub fn poll(&self, now_ms: i64) -> Work {
        let memory = Arc::clone(&self.memory);
        Box::new(move |sql| match &mut *lock(&memory) {
            Memory::Direct(_) => Ok(()),
            Memory::Reading { reader, last_poll, .. } => {
                *last_poll = reader.poll(sql, now_ms);
                last_poll.clone().map(drop)
            }
        })
    }

    pub fn sweep(&self, now_ms: i64, sent: Arc<Mutex<Vec<Emitted>>>) -> Work {
        let (projection, name) = (Arc::clone(&self.projection), self.name.clone());
        Box::new(move |sql| {
            projection.sweep(sql, &name, now_ms, &mut |event| lock(&sent).push(event))
        })
    }

    /// The position that the table gave to its last append. The worker must be idle.
    pub fn appended_at(&self) -> Option<i64> {
        match *lock(&self.memory) {
            Memory::Direct(_) => None,
            Memory::Reading { appended_at, .. } => Some(appended_at),
        }
    }

    /// What its last poll gave. The worker must be idle.
    pub fn last_poll(&self) -> Result<Progress, SqlError> {
        match &*lock(&self.memory) {
            Memory::Direct(_) => Ok(Progress::CaughtUp),
            Memory::Reading { last_poll, .. } => last_poll.clone(),
        }
    }
}
