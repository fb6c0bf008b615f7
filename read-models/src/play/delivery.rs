//! Delivers events in the orders that the contract allows.
//!
//! A step never breaks a promise. If its event may not be delivered yet, whatever must come first
//! is finished first. So any list of steps is a valid schedule, and any step can be shrunk away.

use twinrun_core::Halt;

use super::errors::{CANCELLED, handler_failure, kind_of};
use super::{EVENT_INTERVAL_MS, Play, Task};
use crate::case::WORKERS;
use crate::clock::happened_ms;
use crate::{Emitted, Event, Promise, Shape, SqlError};

/// How often an event is tried once it has the database to itself.
const ATTEMPTS: usize = 3;

/// An event in the log, and how far its delivery is.
pub(super) struct Logged {
    pub emitted: Emitted,
    pub event: Event,
    ordering_key: Option<String>,
    /// The moment at which a worker was first given it.
    pub first_given_at: Option<u64>,
    /// The moment at which it was first committed.
    pub first_handled_at: Option<u64>,
    /// Whether it is still to be delivered, for the first time or again.
    is_owed: bool,
    /// The errors of its handler since it became owed.
    errors: Vec<SqlError>,
}

impl Logged {
    pub fn is_handled(&self) -> bool {
        self.first_handled_at.is_some()
    }

    /// A failure of its handler, with the last error as the evidence.
    fn failure(&self, check: &str, rule: &str, what_happens: &str) -> Halt {
        let headline = format!("{} {what_happens}", self.emitted);
        let details = self.errors.last().map(|error| match error.code() {
            CANCELLED => format!("{error} (a deadlock, or over the limit on a statement's time)"),
            _ => error.to_string(),
        });
        handler_failure(check, rule, &self.emitted.event_type, headline)
            .with_details(details)
            .into()
    }
}

impl Play<'_> {
    /// Puts an event at the end of the log.
    pub(super) fn append(&mut self, emitted: Emitted) {
        self.now_ms += EVENT_INTERVAL_MS;
        let event = self.event_of(&emitted);
        self.database.clock.advance_to(happened_ms(&event));
        let ordering_key = self.contract.delivery.key_of(&emitted);
        self.log.push(Logged {
            emitted,
            event,
            ordering_key,
            first_given_at: None,
            first_handled_at: None,
            is_owed: true,
            errors: Vec::new(),
        });
    }

    pub(super) fn event_of(&self, emitted: &Emitted) -> Event {
        Event {
            position: self.log.len() as i64 + 1,
            stream: emitted.stream.clone(),
            event_type: emitted.event_type.clone(),
            timestamp_ms: self.now_ms,
            payload: emitted.payload.clone(),
        }
    }

    /// Hands an event to a worker, which is held before its first statement.
    pub(super) fn deliver(&mut self, index: usize, worker: usize) -> Result<(), Halt> {
        for earlier in 0..index {
            let (before, after) = (&self.log[earlier], &self.log[index]);
            let is_cause = |shape: &Shape| shape.causes(&before.emitted, &after.emitted);
            if self.share_key(earlier, index)
                || !before.is_handled() && self.contract.shape().is_some_and(is_cause)
            {
                self.complete(earlier, worker)?;
            }
        }
        self.finish(worker)?;
        let moment = self.next_moment();
        self.log[index].first_given_at.get_or_insert(moment);
        let (event, isolation) = (self.log[index].event.clone(), self.contract.delivery.isolation);
        self.begin(worker, Task::Deliver { index }, |play| {
            play.nodes[worker].deliver(event, isolation)
        })
    }

    fn share_key(&self, one: usize, other: usize) -> bool {
        let key = &self.log[one].ordering_key;
        key.is_some() && *key == self.log[other].ordering_key
    }

    /// Finishes the workers that have an event for which this holds.
    fn finish_deliveries(&mut self, matches: impl Fn(&Self, usize) -> bool) -> Result<(), Halt> {
        for worker in 0..WORKERS {
            if matches!(self.tasks[worker], Some(Task::Deliver { index }) if matches(self, index)) {
                self.finish(worker)?;
            }
        }
        Ok(())
    }

    /// Delivers an event again. Returns whether it is in the log, and the promise allows that.
    pub(super) fn redeliver(&mut self, name: &Emitted, worker: usize) -> Result<bool, Halt> {
        let repeats =
            self.contract.delivery.promise == Promise::AtLeastOnce && !self.played.has_reader;
        let index = self.log.iter().rposition(|logged| logged.emitted.is_like(name));
        let Some(index) = index.filter(|_| repeats) else { return Ok(false) };
        self.finish(worker)?;
        self.finish_deliveries(|play, other| play.share_key(index, other))?;
        // An ordered consumer that goes back to an offset gets the later events again too.
        let goes_back = !self.projection.acknowledges_each_event();
        for later in index..self.log.len() {
            if later == index || goes_back && self.share_key(index, later) {
                self.log[later].is_owed = true;
                self.log[later].errors.clear();
            }
        }
        self.deliver(index, worker).map(|()| true)
    }

    /// Delivers an event until it is acknowledged.
    pub(super) fn complete(&mut self, index: usize, worker: usize) -> Result<(), Halt> {
        self.finish_deliveries(|_, other| other == index)?;
        for attempt in 0..=ATTEMPTS {
            if !self.log[index].is_owed {
                return Ok(());
            }
            // It may have failed because an earlier event was missing, or another transaction was in its way.
            if attempt == 1 {
                self.finish_all()?;
                (0..index).try_for_each(|earlier| self.complete(earlier, worker))?;
            }
            self.deliver(index, worker)?;
            self.finish(worker)?;
        }
        let logged = &mut self.log[index];
        match (logged.is_owed, logged.is_handled()) {
            (false, _) => Ok(()),
            // With a limit on retries the repeat is given up in the end, and nothing is lost.
            (true, true) if self.projection.retries().is_some() => {
                logged.is_owed = false;
                Ok(())
            }
            (true, true) => {
                Err(logged.failure("redelivery", "refused", "fails for ever when it comes again"))
            }
            (true, false) => {
                Err(logged.failure("progress", "refused", "fails however often it is tried"))
            }
        }
    }

    /// Takes note of how a delivery ended. There is no error after a crash or a disconnect, which
    /// use up no retry.
    pub(super) fn end_delivery(
        &mut self,
        index: usize,
        worker: usize,
        result: Result<(), Option<SqlError>>,
    ) -> Result<(), Halt> {
        let moment = self.next_moment();
        let has_it =
            |task: &Task| matches!(task, Task::Deliver { index: other } if *other == index);
        let is_last_copy = !self.tasks.iter().flatten().any(has_it);
        let logged = &mut self.log[index];
        logged.is_owed = result.is_err();
        match result {
            Ok(()) => {
                if self.projection.handler().wants(&logged.event) {
                    self.played.exercised.extend(["rebuild", "progress"]);
                    if logged.is_handled() {
                        self.played.exercised.insert("redelivery");
                    }
                }
                let position = self.nodes[worker].appended_at();
                logged.event.position = position.unwrap_or(logged.event.position);
                logged.first_handled_at.get_or_insert(moment);
                logged.errors.clear();
            }
            Err(Some(error)) => {
                let kind = format!("{} ({})", logged.emitted.event_type, kind_of(&error));
                // While another worker has a copy of the event, that one decides its fate.
                if is_last_copy {
                    logged.errors.push(error);
                }
                match self.projection.retries().filter(|&it| logged.errors.len() > it as usize) {
                    None => self.played.retried_errors.push(kind),
                    Some(_) if logged.is_handled() => {
                        logged.is_owed = false;
                        self.played.exercised.insert("redelivery");
                    }
                    Some(retries) => {
                        let what_happens =
                            format!("is lost: its handler fails, and retries = {retries}");
                        return Err(logged.failure("progress", "lost", &what_happens));
                    }
                }
            }
            Err(None) => {}
        }
        Ok(())
    }
}
