//! What a leader has written and not committed, and what must wait for that commit.

use std::collections::VecDeque;

use crate::context::{InterPartitionCommand, Output};
use crate::log::{Batch, Epoch, Log, Snapshot, StoreError};
use crate::records::Response;
use crate::{Config, Fault, Position, RequestId};

/// What may leave a partition once its batches are committed.
#[derive(Debug, Default)]
pub struct Effects {
    /// Commands for other partitions.
    pub sends: VecDeque<InterPartitionCommand>,
    /// Answers to clients.
    pub responses: VecDeque<(RequestId, Response)>,
}

/// The tail of a leader's log. Each effect and the snapshot has the position that it waits for.
#[derive(Default)]
pub(super) struct Uncommitted {
    pub batches: Vec<Batch>,
    sends: VecDeque<(Position, InterPartitionCommand)>,
    responses: VecDeque<(Position, (RequestId, Response))>,
    snapshot: Option<(Position, Snapshot)>,
}

impl Uncommitted {
    /// Takes the effects of the batch that ends at this position.
    pub fn withhold(&mut self, output: &mut Output, end: Position) {
        output.sends.drain(..).for_each(|send| self.sends.push_back((end, send)));
        output.responses.drain(..).for_each(|answer| self.responses.push_back((end, answer)));
    }

    /// Keeps a snapshot back until all that it holds is committed. It replaces an older one.
    pub fn withhold_snapshot(&mut self, snapshot: Snapshot, config: &Config) {
        let last_processed = self.batches.iter().rfind(|it| it.header().source_position.is_some());
        let is_reset = config.faults.has(Fault::SnapshotOvertakesCommit)
            && last_processed.is_some_and(|batch| batch.events().next().is_none());
        let last_written = if is_reset { Position::START } else { snapshot.position() };
        self.snapshot = Some((last_written, snapshot));
    }

    pub fn has_sends(&self) -> bool {
        !self.sends.is_empty()
    }

    /// Appends the oldest batches to the log, and then saves a snapshot that waited for them.
    pub fn append(&mut self, count: usize, log: &Log, epoch: Epoch) -> Result<(), StoreError> {
        let count = count.min(self.batches.len());
        if count > 0 {
            log.store().append(epoch, &self.batches[..count])?;
            self.batches.drain(..count);
        }
        if let Some((position, snapshot)) = &self.snapshot
            && is_committed(&self.batches, *position)
        {
            log.store().save_snapshot(snapshot)?;
            self.snapshot = None;
        }
        Ok(())
    }

    /// Adds the effects of the committed batches to those given.
    pub fn release(&mut self, effects: &mut Effects) {
        let is_free = |position| is_committed(&self.batches, position);
        while let Some((_, send)) = self.sends.pop_front_if(|it| is_free(it.0)) {
            effects.sends.push_back(send);
        }
        while let Some((_, response)) = self.responses.pop_front_if(|it| is_free(it.0)) {
            effects.responses.push_back(response);
        }
    }

    /// Forgets the effects, and gives the newest batch.
    pub fn take_newest(&mut self) -> Option<Batch> {
        self.sends.clear();
        self.responses.clear();
        self.batches.pop()
    }
}

fn is_committed(uncommitted: &[Batch], position: Position) -> bool {
    uncommitted.first().is_none_or(|batch| position < batch.header().first_position)
}
