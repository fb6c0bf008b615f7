//! What a place that keeps a log must do.

use super::{Batch, Snapshot};
use crate::Position;

/// A leader's term. Each is higher than the one before, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Epoch(pub u64);

/// Keeps one partition's committed batches, its newest snapshot and its readers' checkpoints.
///
/// A store sees only what is to be committed: a leader holds what it has merely written.
pub trait Store: Send + Sync {
    /// Deposes the leader, if there is one, and gives its successor's epoch.
    fn begin_epoch(&self) -> Result<Epoch, StoreError>;

    /// Commits batches, each all or nothing, and returns once they are durable.
    /// [`StoreError::check_append`] says what it must refuse.
    fn append(&self, epoch: Epoch, batches: &[Batch]) -> Result<(), StoreError>;

    /// Up to `limit` batches, from the first that ends after a position; none only if there are
    /// none. It fails with [`StoreError::Compacted`] if one of them has been cut.
    fn read(&self, after: Position, limit: usize) -> Result<Vec<Batch>, StoreError>;

    /// The position of the last record ever committed, whether or not it has been cut.
    fn end(&self) -> Result<Position, StoreError>;

    /// Keeps a snapshot in place of the one that it has, unless that is at a later position.
    fn save_snapshot(&self, snapshot: &Snapshot) -> Result<(), StoreError>;

    /// The snapshot that the store keeps.
    fn snapshot(&self) -> Result<Option<Snapshot>, StoreError>;

    /// Notes how far a read model has got, so that compaction spares the rest.
    fn save_checkpoint(&self, reader: &str, position: Position) -> Result<(), StoreError>;

    /// The checkpoint of the slowest read model.
    fn lowest_checkpoint(&self) -> Result<Option<Position>, StoreError>;

    /// Cuts batches that end at or before a position. It may keep some of them.
    fn compact(&self, through: Position) -> Result<(), StoreError>;
}

/// Why a store could not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// Another leader has begun.
    #[error("the leader of epoch {} is deposed by that of epoch {}", .epoch.0, .current.0)]
    Deposed {
        /// The epoch of the leader that tried to append.
        epoch: Epoch,
        /// The newest epoch.
        current: Epoch,
    },
    /// A batch does not begin where the log ends.
    #[error("a batch begins at position {first}, but the log ends at position {end}")]
    OutOfOrder {
        /// The batch's first position.
        first: Position,
        /// The log's last position.
        end: Position,
    },
    /// What was asked for has been cut.
    #[error("the log is compacted through position {through}; start from its snapshot")]
    Compacted {
        /// The last position that was cut.
        through: Position,
    },
    /// What is stored is not what was written.
    #[error("the log is damaged at position {position}: {cause}")]
    Damaged {
        /// The first position that cannot be read.
        position: Position,
        /// What is wrong there.
        cause: String,
    },
    /// The disk or the server failed.
    #[error("{0}")]
    Unavailable(String),
}

impl StoreError {
    /// Refuses an append by a deposed leader, or one that leaves a gap or an overlap. Otherwise
    /// gives the log's new end.
    pub fn check_append(
        current: Epoch,
        end: Position,
        epoch: Epoch,
        batches: &[Batch],
    ) -> Result<Position, StoreError> {
        if epoch != current {
            return Err(StoreError::Deposed { epoch, current });
        }
        batches.iter().try_fold(end, |end, batch| match batch.header().first_position {
            first if first == end.plus(1) => Ok(batch.last_position()),
            first => Err(StoreError::OutOfOrder { first, end }),
        })
    }
}
