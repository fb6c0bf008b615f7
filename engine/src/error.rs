//! What can stop an engine, or a call to it.

use crate::log::{StoreError, Undecodable};
use crate::records::Rejection;
use crate::{Position, Release};

/// Why a call to an engine failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The command was refused. The engine carries on.
    #[error("the command was rejected with {0}")]
    Rejected(#[from] Rejection),
    /// The log's store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A snapshot cannot be read.
    #[error("the snapshot cannot be read: {0}")]
    Snapshot(Undecodable),
    /// A newer release took the snapshot.
    #[error("the snapshot is from a newer release ({0:?}); upgrade this engine")]
    NewerSnapshot(Release),
    /// Replay met an event that only a newer release can apply, and stopped before its batch.
    #[error(
        "the event {value_type} {intent} at position {position} is in version {version}, \
         which this release cannot apply; upgrade this engine"
    )]
    UnknownVersion {
        /// The event's position.
        position: Position,
        /// Its value type.
        value_type: &'static str,
        /// Its intent.
        intent: &'static str,
        /// Its version.
        version: u8,
    },
    /// The engine still had work when its budget ran out.
    #[error("the engine did not go idle within its budget; a model may loop without waiting")]
    NeverIdle,
    /// The engine went idle without answering the command.
    #[error("the command got no response; its partition may be paused")]
    Unanswered,
}

impl Error {
    pub(crate) fn damaged(position: Position, cause: impl ToString) -> Self {
        StoreError::Damaged { position, cause: cause.to_string() }.into()
    }
}
