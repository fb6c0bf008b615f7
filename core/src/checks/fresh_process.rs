//! How the checks reach replicas in a process that has never processed a command.

use std::hash::Hasher;
use std::sync::Arc;

use serde_json::Value;

use crate::Halt;
use crate::log::{History, Log};

/// One generated case in this many is replayed there too.
const ONE_IN: u64 = 8;

/// A process that has replicas of the subject, and nothing else of it.
pub trait FreshProcess: Send + Sync {
    /// Starts it, unless that was tried before. Says whether it runs the subject with this name.
    fn start(&self, subject: &str) -> bool;

    /// Lends its log, ready for a case with these settings. Only `work` can use it meanwhile.
    fn with_log(
        &self,
        settings: &Value,
        work: &mut dyn FnMut(&mut (dyn Log + 'static)) -> Result<(), Halt>,
    ) -> Result<(), Halt>;
}

/// A worker's subject, as either side of a [`FreshProcess`] needs it.
pub trait Replicas {
    /// Has `replay` use this process too, unless the subject's replicas run elsewhere anyway.
    fn use_fresh_process(&mut self, process: Arc<dyn FreshProcess>);

    /// Resets the subject with a case's settings, and has it process nothing.
    fn reset(&mut self, settings: Value) -> Result<(), Halt>;

    /// The subject's log, if it keeps one.
    fn log(&mut self) -> Option<&mut dyn Log>;
}

/// Whether a case is in the sample. Its log decides, so that every run takes the same cases.
pub(super) fn is_sampled(history: &History) -> bool {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    history.logs.iter().flatten().for_each(|entry| hasher.write(&entry.bytes));
    hasher.finish().is_multiple_of(ONE_IN)
}
