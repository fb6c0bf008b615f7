//! Feeding a handler from a log, so that each event takes effect once.

use std::collections::BTreeMap;

use twinrun_postgres::transaction;

use crate::checkpoint::Checkpoint;
use crate::{Error, Event, Fault, Faults, Handler, Sql};

/// A log that a [`Reader`] can follow.
pub trait Source: Send {
    /// Reads about `limit` events after the position `after`, which has been committed as handled.
    fn read(
        &mut self,
        sql: &mut dyn Sql,
        after: i64,
        limit: usize,
        now_ms: i64,
    ) -> Result<Page, Error>;
}

/// A stretch of a log.
#[derive(Clone, Debug)]
pub struct Page {
    /// The events, in order.
    pub events: Vec<Event>,
    /// No other event will ever appear at or before this position.
    pub end: i64,
    /// Whether no position after `end` has been taken.
    pub is_last: bool,
}

/// What one poll did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The checkpoint moved, and there is more: poll again at once.
    Advanced,
    /// Every event in the log has been handled.
    CaughtUp,
    /// The next position belongs to a writer that has not finished.
    Waiting,
    /// Another node holds the claim.
    NotOwner,
}

impl Progress {
    /// What a poll did that began at this checkpoint, and has handled all of the page.
    pub(crate) fn after(page: &Page, checkpoint: i64) -> Progress {
        match page {
            Page { is_last: true, .. } => Progress::CaughtUp,
            Page { end, .. } if *end > checkpoint => Progress::Advanced,
            _ => Progress::Waiting,
        }
    }
}

/// Follows a [`Source`] and commits each batch's rows together with the checkpoint.
///
/// Any number of nodes may poll under one name. One holds the claim; if it stalls for longer than
/// [`claim_ms`](Reader::claim_ms), another takes over, and the first one's batch is rolled back.
/// An event that the handler can never apply goes to `projection_dead_letter` and is skipped.
pub struct Reader<S, H> {
    checkpoint: Checkpoint,
    source: S,
    handler: H,
    /// The most events in one transaction: 500 unless changed.
    pub batch_size: usize,
    /// How long a claim lasts after a poll: 30 seconds unless changed.
    pub claim_ms: i64,
    faults: Faults,
}

/// Why a batch was rolled back, where that is not simply an error.
enum RollbackCause {
    Refused { position: i64 },
    ClaimLost,
}

impl<S: Source, H: Handler> Reader<S, H> {
    /// A reader for the checkpoint `name`. `owner` tells this node from the others.
    pub fn new(name: &str, owner: &str, source: S, handler: H) -> Self {
        let (checkpoint, faults) = (Checkpoint::new(name, owner), Faults::default());
        Reader { checkpoint, source, handler, batch_size: 500, claim_ms: 30_000, faults }
    }

    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        Reader { faults, ..self }
    }

    /// Handles the next batch. Call it outside any transaction; after an error, call it again.
    pub fn poll(&mut self, sql: &mut dyn Sql, now_ms: i64) -> Result<Progress, Error> {
        let Some(checkpoint) = self.checkpoint.claim(sql, now_ms, self.claim_ms)? else {
            return Ok(Progress::NotOwner);
        };
        let mut page = self.source.read(sql, checkpoint, self.batch_size.max(1), now_ms)?;
        if self.faults.has(Fault::UnwantedEventNeverAcknowledged)
            && let Some(unrouted) = page.events.iter().position(|event| !self.handler.wants(event))
        {
            (page.end, page.is_last) = (page.events[unrouted].position - 1, false);
            page.events.truncate(unrouted);
        }
        if page.end > checkpoint && !self.commit(sql, checkpoint, &page.events, page.end)? {
            return Ok(Progress::NotOwner);
        }
        Ok(Progress::after(&page, checkpoint))
    }

    /// Goes back to the start of the log, to rebuild a read model. Call it outside any transaction.
    ///
    /// It deletes this reader's checkpoint and dead letters, and calls [`Handler::clear`]. Tables
    /// that the handler does not clear must have been made anew.
    pub fn rewind(&self, sql: &mut dyn Sql) -> Result<(), Error> {
        transaction(sql, |sql| {
            // The checkpoint goes first, so that no batch in flight can commit after the clearing.
            self.checkpoint.delete(sql)?;
            self.handler.clear(sql)
        })
    }

    /// Commits events and moves the checkpoint to `end`. Each event that can never be applied
    /// becomes a dead letter. Returns whether the claim was still this node's.
    fn commit(
        &mut self,
        sql: &mut dyn Sql,
        checkpoint: i64,
        events: &[Event],
        end: i64,
    ) -> Result<bool, Error> {
        let mut refused = BTreeMap::new();
        // Each further round leaves out one more event, so the number of events bounds the loop.
        loop {
            let mut cause = None;
            let in_autocommit = self.faults.has(Fault::CheckpointCommitsApart);
            let mut write =
                |sql: &mut dyn Sql| self.write(sql, checkpoint, events, end, &refused, &mut cause);
            let written = if in_autocommit { write(sql) } else { transaction(sql, write) };
            let Err(error) = written else { return Ok(true) };
            self.handler.discard();
            let position = match cause {
                Some(RollbackCause::Refused { position }) => position,
                Some(RollbackCause::ClaimLost) => return Ok(false),
                None if !error.is_caused_by_data() => return Err(error),
                // An error from `flush` or from a deferred constraint names no event. The batch is
                // halved until only one event can be its cause.
                None => {
                    let mut suspects = events.iter().filter(|event| {
                        self.handler.wants(event) && !refused.contains_key(&event.position)
                    });
                    match (suspects.next(), suspects.next()) {
                        (None, _) => return Err(error),
                        (Some(only), None) => only.position,
                        _ => return self.commit_in_halves(sql, checkpoint, events, end),
                    }
                }
            };
            refused.insert(position, error.to_string());
        }
    }

    fn commit_in_halves(
        &mut self,
        sql: &mut dyn Sql,
        checkpoint: i64,
        events: &[Event],
        end: i64,
    ) -> Result<bool, Error> {
        let (first, second) = events.split_at(events.len() / 2);
        let middle = first.last().map_or(checkpoint, |event| event.position);
        Ok(self.commit(sql, checkpoint, first, middle)? && self.commit(sql, middle, second, end)?)
    }

    fn write(
        &mut self,
        sql: &mut dyn Sql,
        checkpoint: i64,
        events: &[Event],
        end: i64,
        refused: &BTreeMap<i64, String>,
        cause: &mut Option<RollbackCause>,
    ) -> Result<(), Error> {
        for event in events {
            if let Some(error) = refused.get(&event.position) {
                self.checkpoint.add_dead_letter(sql, event.position, error)?;
            } else if self.handler.wants(event) {
                self.handler.handle(sql, event).inspect_err(|error| {
                    let position = event.position;
                    *cause =
                        error.is_caused_by_data().then_some(RollbackCause::Refused { position });
                })?;
            }
        }
        self.handler.flush(sql)?;
        // The row is locked last, so that a node stalled in a handler does not block a takeover.
        if !self.checkpoint.advance(sql, checkpoint, end, self.faults)? {
            *cause = Some(RollbackCause::ClaimLost);
            return Err(Error::new("another node has taken the claim"));
        }
        Ok(())
    }
}
