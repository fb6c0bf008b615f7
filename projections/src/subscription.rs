//! Feeding a handler from a log event by event, so that each takes effect at least once.

use std::collections::BTreeSet;

use twinrun_postgres::transaction;

use crate::checkpoint::Checkpoint;
use crate::{Error, Event, Fault, Faults, Handler, Page, Progress, Source, Sql};

/// Follows a [`Source`], and handles each event in a transaction of its own.
///
/// An event that fails waits in memory for the next poll, with the later events of its stream,
/// while the page's other streams go on. The checkpoint is written apart from the rows, so the
/// handler must be safe to repeat. Claims and dead letters are as for a [`Reader`](crate::Reader).
pub struct Subscription<S, H> {
    checkpoint: Checkpoint,
    source: S,
    handler: H,
    /// The most events that are read at once: 500 unless changed.
    pub page_size: usize,
    /// How long a claim lasts after a poll: 30 seconds unless changed.
    pub claim_ms: i64,
    /// The checkpoint that this node last wrote, and what is left to retry of the page after it.
    retries: Option<(i64, Page)>,
    faults: Faults,
}

impl<S: Source, H: Handler> Subscription<S, H> {
    /// A subscription with the checkpoint `name`. `owner` tells this node from the others.
    pub fn new(name: &str, owner: &str, source: S, handler: H) -> Self {
        Subscription {
            checkpoint: Checkpoint::new(name, owner),
            source,
            handler,
            page_size: 500,
            claim_ms: 30_000,
            retries: None,
            faults: Faults::default(),
        }
    }

    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        Subscription { faults, ..self }
    }

    /// Handles the events that wait for a retry, or else the next page. If one fails, its error
    /// is returned after the others have been handled. Call it outside any transaction.
    pub fn poll(&mut self, sql: &mut dyn Sql, now_ms: i64) -> Result<Progress, Error> {
        let Some(checkpoint) = self.checkpoint.claim(sql, now_ms, self.claim_ms)? else {
            return Ok(Progress::NotOwner);
        };
        let mut page = match self.retries.take() {
            // The log may have grown since that page was read.
            Some((written, page)) if written == checkpoint => Page { is_last: false, ..page },
            _ => self.source.read(sql, checkpoint, self.page_size.max(1), now_ms)?,
        };
        let (mut first_error, mut waiting_streams) = (None, BTreeSet::new());
        page.events.retain(|event| {
            if !waiting_streams.contains(&event.stream)
                && let Err(error) = self.acknowledge(sql, event)
            {
                waiting_streams.insert(event.stream.clone());
                first_error.get_or_insert(error);
            }
            waiting_streams.contains(&event.stream)
        });
        let is_done =
            page.events.is_empty() || self.faults.has(Fault::CheckpointOverlooksRetryQueue);
        let end = if is_done { page.end } else { checkpoint };
        if end > checkpoint && !self.checkpoint.advance(sql, checkpoint, end, self.faults)? {
            return Ok(Progress::NotOwner);
        }
        match first_error {
            None => Ok(Progress::after(&page, checkpoint)),
            Some(error) => {
                self.retries = Some((end, page));
                Err(error)
            }
        }
    }

    /// Handles an event, or makes it a dead letter if it can never be applied.
    fn acknowledge(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), Error> {
        if !self.handler.wants(event) {
            return Ok(());
        }
        let handled = transaction(sql, |sql| {
            self.handler.handle(sql, event).and_then(|()| self.handler.flush(sql))
        });
        match handled.inspect_err(|_| self.handler.discard()) {
            Err(error) if error.is_caused_by_data() => {
                self.checkpoint.add_dead_letter(sql, event.position, &error.to_string())
            }
            other => other,
        }
    }
}
