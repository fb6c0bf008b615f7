//! Work on its way to the other partitions.

use super::families;
use crate::Key;
use crate::records::{Channel, Distributed};

families! {
    /// What this partition distributes, and how far it has got with what the others do.
    pub(crate) struct Distributions {
        /// Each distribution that a receiver has yet to acknowledge.
        COMMAND_DISTRIBUTION_RECORD records: Table<Key, Box<Distributed>>,
        /// Those distributions by receiver and queue, in the order in which they are to arrive.
        QUEUED_DISTRIBUTION queued: Table<(Channel, Key), ()>,
        /// The last distribution received, by origin and queue. Any that is not newer is a repeat.
        RECEIVED_DISTRIBUTION received: Table<Channel, Key>,
    }
}

impl Distributions {
    /// The one distribution of a channel that may be on its way, and its key.
    pub fn head(&self, channel: Channel) -> Option<(Key, &Distributed)> {
        let (&(_, key), _) = self.queued.prefix(channel).next()?;
        Some((key, self.records.get(&key)?))
    }
}
