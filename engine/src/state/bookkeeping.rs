//! The families that the processing loop itself keeps.

use serde::{Deserialize, Serialize};

use super::{Table, families};
use crate::{Key, PartitionId, Position, Release};

families! {
    /// What the processing loop stores from each batch's header, and the banned instances.
    pub(crate) struct Bookkeeping {
        /// The highest key allocated so far.
        KEY highest_key: Table<(), Key>,
        /// The position of the last command that was read from the log and processed.
        LAST_PROCESSED last_processed: Table<(), Position>,
        /// The process instances that an unexpected error has stopped.
        BANNED_INSTANCE banned: Table<Key, ()>,
    }
}

/// The families that no event writes. They are not compared or rolled back.
#[derive(Clone, Debug, Default)]
pub(crate) struct Transient {
    /// `DEFAULT`: a leader's notes, each with a time. They may be lost at any moment.
    pub notes: Table<Note, i64>,
    /// `MIGRATIONS_STATE`: the release that last started on this state. Start-up writes it.
    pub migrated_by: Table<(), Release>,
}

/// What a leader notes for its sweeps. Losing a note may only make a sweep act sooner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Note {
    /// When a command with this key was last sent again to this partition.
    Resent(PartitionId, Key),
    /// A message subscription is to be closed. Only a planted fault notes this.
    #[cfg(feature = "faults")]
    Closing(Key),
}
