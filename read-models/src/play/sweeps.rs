//! A sweeper's runs: what they send, and whether they write rows themselves.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use twinrun_core::{Error, Failure, Halt};

use super::errors::is_conflict;
use super::{Play, Task};
use crate::case::WORKERS;
use crate::streams::{Placeholders, plain_text};
use crate::{Emitted, SqlError, lock};

/// What a sweep has sent so far.
#[derive(Default)]
pub(super) struct Outbox {
    pub events: Vec<Emitted>,
    /// Whether it has begun to send, and must therefore still have its lease.
    pub is_sending: bool,
}

/// A sweep that is under way.
pub(super) struct RunningSweep {
    pub now_ms: i64,
    pub sent: Arc<Mutex<Outbox>>,
    began_at: u64,
    has_written: bool,
}

/// A sweep that has ended.
pub(crate) struct Sweep {
    pub node: String,
    pub now_ms: i64,
    /// The moments at which it began and ended.
    pub span: RangeInclusive<u64>,
    /// Whether it ran to its end, with no error and no crash.
    pub is_complete: bool,
}

impl Play<'_> {
    pub(super) fn begin_sweep(&mut self, worker: usize) -> Result<(), Halt> {
        self.finish(worker)?;
        let sent = Arc::<Mutex<Outbox>>::default();
        let (now_ms, began_at) = (self.now_ms, self.next_moment());
        let sweep = RunningSweep { now_ms, sent: Arc::clone(&sent), began_at, has_written: false };
        self.begin(worker, Task::Sweep(sweep), |play| play.nodes[worker].sweep(play.now_ms, sent))
    }

    /// Takes note of how a sweep ended. After a crash or a disconnect there is no error.
    pub(super) fn end_sweep(
        &mut self,
        worker: usize,
        sweep: RunningSweep,
        result: Result<(), Option<SqlError>>,
        is_interrupted: bool,
    ) {
        if sweep.has_written {
            let (node, span) =
                (self.nodes[worker].name.clone(), sweep.began_at..=self.next_moment());
            let is_complete = result.is_ok() && !is_interrupted;
            self.played.writing_sweeps.push(Sweep {
                node,
                now_ms: sweep.now_ms,
                span,
                is_complete,
            });
        }
        match result {
            Ok(()) => {
                for sent in std::mem::take(&mut lock(&sweep.sent).events) {
                    self.append_sent(sent);
                }
            }
            Err(Some(error)) if !is_conflict(&error) => {
                let failure = Failure::new("progress", "sweeper", "the sweeper fails");
                self.note(failure.with_details([error.to_string()]));
            }
            Err(_) => {}
        }
    }

    /// Appends an event that a sweeper sent. It may name its stream by `$stream_number` or `$stream_uuid`.
    fn append_sent(&mut self, mut sent: Emitted) {
        let mut numbers = self
            .log
            .iter()
            .filter_map(|logged| Placeholders::stream_number(&logged.emitted.stream));
        let named = numbers.find(|&stream| {
            let placeholders = Placeholders { stream, item: None, items: 0 };
            let names = ["$stream_number", "$stream_uuid"].map(|it| placeholders.value_of(it));
            names.iter().flatten().any(|name| plain_text(name) == sent.stream)
        });
        sent.stream = named.map_or(sent.stream, Placeholders::stream_name);
        if self.projection.handler().wants(&self.event_of(&sent)) {
            self.played.coverage.insert("time-out");
            self.append(sent);
        }
    }

    /// Gives a worker an order, and notes each sweep that changed the committed rows meanwhile.
    pub(super) fn watching_sweeps(
        &mut self,
        worker: usize,
        order: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // A sweep that waits for a lock may be let go by another worker's statement.
        let may_move = |&other: &usize| {
            self.notes_writing_sweeps
                && matches!(self.tasks[other], Some(Task::Sweep(_)))
                && (other == worker || self.database.conductor.is_waiting(other))
        };
        let sweepers: Vec<usize> = (0..WORKERS).filter(may_move).collect();
        if sweepers.is_empty() {
            return order(self);
        }
        let before = self.database.rows_unless_locked()?;
        order(self)?;
        if before.is_none() || before != self.database.rows_unless_locked()? {
            for other in sweepers {
                if let Some(Task::Sweep(sweep)) = &mut self.tasks[other] {
                    sweep.has_written |= !self.database.conductor.is_waiting(other);
                }
            }
        }
        Ok(())
    }
}
