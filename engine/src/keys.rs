//! The numbers that name things: keys, positions, partitions and requests.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! number {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number! {
    /// An entity's id: its partition times 2^51, plus a counter that only rises.
    Key(i64)
}
number! {
    /// A record's place in its partition's log, from 1.
    #[derive(Default)]
    Position(u64)
}
number! {
    /// A partition, from 1.
    PartitionId(u32)
}
number! {
    /// Pairs a client's command with its response.
    RequestId(u64)
}

const COUNTER_BITS: u32 = 51;

impl Key {
    /// No entity.
    pub const NONE: Key = Key(-1);

    /// The key just below the first that a partition allocates.
    pub(crate) fn base(partition: PartitionId) -> Key {
        Key(i64::from(partition.0) << COUNTER_BITS)
    }

    /// The partition that allocated the key. A negative key gives partition 0, which does not
    /// exist.
    pub fn partition(self) -> PartitionId {
        PartitionId((self.0.max(0) >> COUNTER_BITS) as u32)
    }

    /// The key without its partition.
    pub fn counter(self) -> i64 {
        self.0 & ((1 << COUNTER_BITS) - 1)
    }

    /// The key, unless it is [`Key::NONE`].
    pub fn some(self) -> Option<Key> {
        (self != Key::NONE).then_some(self)
    }
}

impl Default for Key {
    fn default() -> Self {
        Key::NONE
    }
}

impl Position {
    /// Before the first record.
    pub const START: Position = Position(0);

    /// The position this many records later.
    pub fn plus(self, records: u64) -> Position {
        Position(self.0.saturating_add(records))
    }
}

impl PartitionId {
    /// The partition where deployments enter and start timers live.
    pub const FIRST: PartitionId = PartitionId(1);

    /// Every partition of a cluster of this size.
    pub fn all(partitions: u32) -> impl Iterator<Item = PartitionId> {
        (1..=partitions).map(PartitionId)
    }

    /// The partition that holds the messages with this correlation key.
    pub(crate) fn of_correlation_key(key: &str, partitions: u32) -> PartitionId {
        let step = |hash: i32, byte: u8| hash.wrapping_mul(31).wrapping_add(i32::from(byte as i8));
        PartitionId(key.bytes().fold(0, step).unsigned_abs() % partitions + 1)
    }
}
