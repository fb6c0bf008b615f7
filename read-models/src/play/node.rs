//! What one worker keeps in memory until it crashes, and the work that it can be given.

use std::sync::{Arc, Mutex};

use twinrun_postgres::transaction;
use twinrun_projections::{EventTable, Progress, Reader, StreamTotals, Subscription};

use super::sweeps::Outbox;
use crate::case::Settings;
use crate::database::{Host, Work};
use crate::{Event, Faults, Handler, Isolation, Projection, Sql, SqlError, lock};

/// Handles one event. A handler in Rust gets a transaction for it; a program opens its own.
pub fn apply(
    handler: &mut dyn Handler,
    host: Host<'_>,
    event: &Event,
    isolation: Isolation,
) -> Result<(), SqlError> {
    match host {
        _ if !handler.wants(event) => Ok(()),
        Host::Program(program) => program.handle(event),
        Host::Sql(sql) => isolation
            .around(sql, |sql| handler.handle(sql, event).and_then(|()| handler.flush(sql)))
            .inspect_err(|_| handler.discard()),
    }
}

type Poll = Box<dyn FnMut(&mut dyn Sql, i64) -> Result<Progress, SqlError> + Send>;

enum Memory {
    Direct(Box<dyn Handler>),
    Reading { poll: Poll, last_poll: Result<Progress, SqlError>, appended_at: i64 },
}

pub(super) struct Node {
    pub name: String,
    projection: Arc<dyn Projection>,
    /// Its memory, and whether it has had any work yet.
    state: Arc<Mutex<(Memory, bool)>>,
}

impl Node {
    pub fn start(
        projection: &Arc<dyn Projection>,
        worker: usize,
        settings: Settings,
        faults: Faults,
    ) -> Node {
        let (name, handler) = (format!("worker-{}", worker + 1), projection.handler());
        let source = EventTable::default().with_faults(faults);
        let reading =
            |poll| Memory::Reading { poll, last_poll: Ok(Progress::Waiting), appended_at: 0 };
        let memory = match settings.reader_batch {
            None => Memory::Direct(handler),
            Some(page_size) if settings.subscribes => {
                let mut subscription =
                    Subscription::new("check", &name, source, handler).with_faults(faults);
                subscription.page_size = page_size;
                reading(Box::new(move |sql, now_ms| subscription.poll(sql, now_ms)))
            }
            Some(batch_size) => {
                // The totals show an event that is handled twice, even where the handler hides it.
                let handler = StreamTotals::new(handler).with_faults(faults);
                let mut reader = Reader::new("check", &name, source, handler).with_faults(faults);
                reader.batch_size = batch_size;
                reading(Box::new(move |sql, now_ms| reader.poll(sql, now_ms)))
            }
        };
        let state = Arc::new(Mutex::new((memory, false)));
        Node { name, projection: Arc::clone(projection), state }
    }

    /// Work on its memory. Before the first, a program forgets what it had from an earlier node.
    fn work(
        &self,
        work: impl FnOnce(&mut Memory, Host<'_>) -> Result<(), SqlError> + Send + 'static,
    ) -> Work {
        let (state, name) = (Arc::clone(&self.state), self.name.clone());
        Box::new(move |mut host| {
            let (memory, has_worked) = &mut *lock(&state);
            if let (Host::Program(program), false) = (&mut host, *has_worked) {
                program.become_node(&name);
            }
            *has_worked = true;
            work(memory, host)
        })
    }

    /// Handles the event or, where there is a reader, appends it.
    pub fn deliver(&self, event: Event, isolation: Isolation) -> Work {
        self.work(move |memory, host| match memory {
            Memory::Direct(handler) => apply(handler.as_mut(), host, &event, isolation),
            Memory::Reading { appended_at, .. } => {
                let append = |sql: &mut dyn Sql| EventTable::default().append(sql, &event);
                *appended_at = transaction(for_reader(host)?, append)?;
                Ok(())
            }
        })
    }

    pub fn abandon(&self, timestamp_ms: i64) -> Work {
        let (stream, event_type, payload) = Default::default();
        let event = Event { position: 0, stream, event_type, timestamp_ms, payload };
        self.work(move |_, host| {
            let sql = for_reader(host)?;
            sql.query("BEGIN", &[])?;
            EventTable::default().append(sql, &event)?;
            sql.query("ROLLBACK", &[]).map(drop)
        })
    }

    pub fn poll(&self, now_ms: i64) -> Work {
        self.work(move |memory, host| match memory {
            Memory::Direct(_) => Ok(()),
            Memory::Reading { poll, last_poll, .. } => {
                *last_poll = poll(for_reader(host)?, now_ms);
                last_poll.clone().map(drop)
            }
        })
    }

    pub fn sweep(&self, now_ms: i64, outbox: Arc<Mutex<Outbox>>) -> Work {
        let (projection, name) = (Arc::clone(&self.projection), self.name.clone());
        let send = {
            let outbox = Arc::clone(&outbox);
            move |event| {
                let mut outbox = lock(&outbox);
                outbox.events.push(event);
                outbox.is_sending = true;
            }
        };
        self.work(move |_, host| match host {
            Host::Sql(sql) => projection.sweep(sql, &name, now_ms, &mut { send }),
            // A program may run statements after it has given up its lease, so it is only sure
            // to need the lease while it is held in a send.
            Host::Program(program) => program.sweep(now_ms, &mut |event, hold| {
                send(event);
                hold();
                lock(&outbox).is_sending = false;
            }),
        })
    }

    /// The position that the table gave to its last append. The worker must be idle.
    pub fn appended_at(&self) -> Option<i64> {
        match lock(&self.state).0 {
            Memory::Direct(_) => None,
            Memory::Reading { appended_at, .. } => Some(appended_at),
        }
    }

    /// What its last poll gave. The worker must be idle.
    pub fn last_poll(&self) -> Result<Progress, SqlError> {
        match &lock(&self.state).0 {
            Memory::Direct(_) => Ok(Progress::CaughtUp),
            Memory::Reading { last_poll, .. } => last_poll.clone(),
        }
    }
}

fn for_reader(host: Host<'_>) -> Result<&mut dyn Sql, SqlError> {
    match host {
        Host::Sql(sql) => Ok(sql),
        Host::Program(_) => Err(SqlError::disconnected("a program cannot be fed through a reader")),
    }
}
