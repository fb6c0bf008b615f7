//! How an engine is set up.

use serde::{Deserialize, Serialize};

use crate::{Faults, PartitionId};

/// How an engine is set up. None of it is stored, so replay must not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// The partition that the engine serves.
    pub partition: PartitionId,
    /// How many partitions the cluster has.
    pub partitions: u32,
    /// The most commands in one batch, the first included.
    pub batch_limit: u32,
    /// The most bytes in one batch.
    pub batch_limit_bytes: usize,
    /// The release that the engine runs as.
    pub release: Release,
    /// The bugs that are planted in it.
    pub faults: Faults,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            partition: PartitionId::FIRST,
            partitions: 1,
            batch_limit: 100,
            batch_limit_bytes: 4 << 20,
            release: Release::Current,
            faults: Faults::default(),
        }
    }
}

/// The releases that an engine can run as, so that upgrades can be tested.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Release {
    /// A stand-in for an older release, which lacks one applier version and one parser rule.
    Earlier,
    /// The release of this build.
    #[default]
    Current,
}
