//! The store that keeps a log in memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Batch, Epoch, Snapshot, Store, StoreError};
use crate::Position;

/// Keeps a log in memory.
#[derive(Debug, Default)]
pub(super) struct MemoryStore(Mutex<Contents>);

#[derive(Debug, Default)]
struct Contents {
    epoch: Epoch,
    batches: VecDeque<Batch>,
    compacted: Position,
    end: Position,
    snapshot: Option<Snapshot>,
    checkpoints: BTreeMap<String, Position>,
}

impl MemoryStore {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn count_through(&self, position: Position) -> usize {
        self.batches.partition_point(|batch| batch.last_position() <= position)
    }
}

impl Store for MemoryStore {
    fn begin_epoch(&self) -> Result<Epoch, StoreError> {
        let mut contents = self.contents();
        contents.epoch.0 += 1;
        Ok(contents.epoch)
    }

    fn append(&self, epoch: Epoch, batches: &[Batch]) -> Result<(), StoreError> {
        let mut contents = self.contents();
        contents.end = StoreError::check_append(contents.epoch, contents.end, epoch, batches)?;
        batches.iter().for_each(|batch| contents.batches.push_back(batch.clone()));
        Ok(())
    }

    fn read(&self, after: Position, limit: usize) -> Result<Vec<Batch>, StoreError> {
        let contents = self.contents();
        if after < contents.compacted {
            return Err(StoreError::Compacted { through: contents.compacted });
        }
        Ok(contents.batches.range(contents.count_through(after)..).take(limit).cloned().collect())
    }

    fn end(&self) -> Result<Position, StoreError> {
        Ok(self.contents().end)
    }

    fn save_snapshot(&self, snapshot: &Snapshot) -> Result<(), StoreError> {
        let kept = &mut self.contents().snapshot;
        if kept.as_ref().is_none_or(|kept| kept.position() <= snapshot.position()) {
            *kept = Some(snapshot.clone());
        }
        Ok(())
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, StoreError> {
        Ok(self.contents().snapshot.clone())
    }

    fn save_checkpoint(&self, reader: &str, position: Position) -> Result<(), StoreError> {
        self.contents().checkpoints.insert(reader.to_owned(), position);
        Ok(())
    }

    fn lowest_checkpoint(&self) -> Result<Option<Position>, StoreError> {
        Ok(self.contents().checkpoints.values().min().copied())
    }

    fn compact(&self, through: Position) -> Result<(), StoreError> {
        let contents = &mut *self.contents();
        let count = contents.count_through(through);
        if let Some(last) = contents.batches.drain(..count).next_back() {
            contents.compacted = last.last_position();
        }
        Ok(())
    }
}
