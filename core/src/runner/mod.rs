//! Runs a search over all cores: the corpus first, then generated cases.

mod findings;
mod guard;
mod known;
mod plan;
mod sample;
mod shrink;
mod start;
mod stored;
mod summary;
mod workers;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use plan::{Plan, Shard};
pub use shrink::{Shrunk, shrink};
pub use start::run;
pub use stored::{is_known, refusal, repro, reproduce};
pub use summary::{Found, Summary};

/// The real time, for a run's time limit and its figures. No case depends on it.
#[expect(clippy::disallowed_methods)]
fn now() -> std::time::Instant {
    std::time::Instant::now()
}

/// A thread that panicked ends the run anyway, so what it left behind does not matter.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
