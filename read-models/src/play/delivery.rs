//! Delivers events in the orders that the contract allows.
//!
//! A step never breaks a promise. If its event may not be delivered yet, whatever must come first
//! is finished first. So any list of steps is a valid schedule, and any step can be shrunk away.

use twinrun_core::{Failure, Halt};

use super::{EVENT_INTERVAL_MS, Logged, Play, Task};
use crate::case::WORKERS;
use crate::shape::Place;
use crate::{Emitted, Event, Promise, Shape, SqlError};

/// How often an event is tried once it has the database to itself.
const ATTEMPTS: usize = 3;

impl Play<'_> {
    /// Puts an event at the end of the log.
    pub(super) fn append(&mut self, emitted: Emitted) {
        self.now_ms += EVENT_INTERVAL_MS;
        let event = self.event_of(&emitted);
        let ordering_key = self.contract.delivery.key_of(&emitted);
        self.log.push(Logged {
            emitted,
            event,
            ordering_key,
            is_handled: false,
            is_owed: true,
            error: None,
        });
    }

    fn event_of(&self, emitted: &Emitted) -> Event {
        Event {
            position: self.log.len() as i64 + 1,
            stream: emitted.stream.clone(),
            event_type: emitted.event_type.clone(),
            timestamp_ms: self.now_ms,
            payload: emitted.payload.clone(),
        }
    }

    /// Appends what a sweeper sent, which may name its stream as any of the stream's fields do.
    pub(super) fn append_sent(&mut self, mut sent: Emitted) {
        let numbers = self.log.iter().filter_map(|it| Place::stream_number(&it.emitted.stream));
        let mut places = numbers.map(|stream| Place { stream, item: None, items: 0 });
        let named = places.find(|place| {
            let mut names =
                ["$stream_number", "$stream_uuid"].iter().filter_map(|it| place.value_of(it));
            names.any(|name| name.to_string().trim_matches('"') == sent.stream)
        });
        sent.stream = named.map_or(sent.stream, |place| Place::stream_name(place.stream));
        if self.projection.handler().wants(&self.event_of(&sent)) {
            self.played.coverage.insert("time-out");
            self.append(sent);
        }
    }

    /// Hands an event to a worker, which is held before its first statement.
    pub(super) fn deliver(&mut self, index: usize, worker: usize) -> Result<(), Halt> {
        for earlier in 0..index {
            let (before, after) = (&self.log[earlier], &self.log[index]);
            let is_cause = |shape: &Shape| shape.causes(&before.emitted, &after.emitted);
            if self.share_key(earlier, index)
                || !before.is_handled && self.contract.shape().is_some_and(is_cause)
            {
                self.complete(earlier, worker)?;
            }
        }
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

    /// Says whether the promise allows it.
    pub(super) fn redeliver(&mut self, name: &Emitted, worker: usize) -> Result<bool, Halt> {
        let repeats =
            self.contract.delivery.promise == Promise::AtLeastOnce && self.reader_batch.is_none();
        let index = self.log.iter().rposition(|logged| logged.emitted.is_like(name));
        let Some(index) = index.filter(|_| repeats) else { return Ok(false) };
        self.finish(worker)?;
        self.finish_deliveries(|play, other| play.share_key(index, other))?;
        // An ordered consumer goes back to an offset, and so gets the later events again too.
        for later in index..self.log.len() {
            self.log[later].is_owed |= later == index || self.share_key(index, later);
        }
        self.deliver(index, worker).map(|()| true)
    }

    /// Sees to it that an event is acknowledged.
    pub(super) fn complete(&mut self, index: usize, worker: usize) -> Result<(), Halt> {
        self.finish_deliveries(|_, other| other == index)?;
        for attempt in 0..=ATTEMPTS {
            if !self.log[index].is_owed {
                return Ok(());
            }
            // It may have failed for want of an earlier event, or by meeting another transaction.
            if attempt == 1 {
                self.finish_all()?;
                (0..index).try_for_each(|earlier| self.complete(earlier, worker))?;
            }
            self.deliver(index, worker)?;
            self.finish(worker)?;
        }
        let Logged { emitted, is_handled, is_owed, error, .. } = &self.log[index];
        let failure = match (is_owed, is_handled) {
            (false, _) => return Ok(()),
            (true, true) => Failure::new(
                "redelivery",
                "refused",
                format!("{emitted} fails for ever when it comes again"),
            ),
            (true, false) => Failure::new(
                "progress",
                "refused",
                format!("{emitted} fails however often it is tried"),
            ),
        };
        Err(failure.with_details(error.iter().map(SqlError::to_string)).into())
    }

    pub(super) fn acknowledge(
        &mut self,
        index: usize,
        worker: usize,
        result: Result<(), SqlError>,
    ) {
        let logged = &mut self.log[index];
        if result.is_ok() {
            logged.event.position =
                self.nodes[worker].appended_at().unwrap_or(logged.event.position);
            logged.is_handled = true;
        }
        logged.is_owed = result.is_err();
        logged.error = result.err();
    }
}
