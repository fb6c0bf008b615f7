//! One partition's engines: the leader, which processes commands, and followers, which replay.

mod follower;
mod leader;
mod processing;
mod replayer;
mod reprocess;
mod uncommitted;

pub use follower::Follower;
pub use leader::Leader;
pub use replayer::Replayer;
pub use reprocess::Reprocessor;
pub use uncommitted::Effects;

use crate::Config;
use crate::appliers::Applier;
use crate::definition_cache::DefinitionCache;
use crate::records::{Body, Record};
use crate::state::State;

/// The records that buffers have room for at first.
const USUAL_BATCH_RECORDS: usize = 64;

/// The part that a leader and a follower have in common. A promoted follower keeps it.
#[derive(Debug)]
struct StateMachine {
    config: Config,
    /// Boxed, since it is several kilobytes and an engine is moved often.
    state: Box<State>,
    definition_cache: DefinitionCache,
    now_ms: i64,
}

impl StateMachine {
    /// Applies a record, if it is an event.
    fn apply(&mut self, record: &Record) {
        if let Body::Event { event, version } = &record.body {
            Applier::new(
                &mut self.state,
                &mut self.definition_cache,
                &self.config,
                *version,
                self.now_ms,
            )
            .apply(record.key, event);
        }
    }
}
