//! Finds bugs in event-sourced workflow engines: checks, runner, shrinker and corpus.
//!
//! Implement [`Subject`] for your engine. A [`Harness`] then generates BPMN models and paths
//! through them, runs every [check](checks) that the subject supports, shrinks what fails and keeps
//! it in a corpus:
//!
//! ```
//! use twinrun::Harness;
//! use twinrun::builtin::BuiltIn;
//! use twinrun::runner::{Plan, run};
//!
//! let harness = Harness::new(BuiltIn::new);
//! let summary = run(&harness, &Plan { cases: Some(20), ..Plan::new(7) })?;
//! assert_eq!((summary.cases, summary.failures.len()), (20, 0));
//! # Ok::<(), twinrun::Error>(())
//! ```
//!
//! In a `#[test]`, call [`test()`] in place of `run`: it panics with each failure on one screen.
//! Your own engine needs none of this crate's default features.

pub mod archive;
#[cfg(feature = "builtin")]
pub mod builtin;
pub mod checks;
pub use twinrun_generators::case::describe;
pub mod driver;
mod executed;
mod harness;
pub mod playback;
#[cfg(feature = "postgres")]
pub mod projection;
#[cfg(unix)]
pub mod protocol;
#[cfg(feature = "builtin")]
pub mod stores;
pub mod subject;
#[cfg(feature = "user-models")]
pub mod user_models;

pub use checks::Check;
pub use harness::{Harness, Worker};
pub use subject::Subject;
pub use twinrun_bpmn as bpmn;
use twinrun_core::panics;
pub use twinrun_core::system::{BySerde, EventSourced, Rejection, System, now_ms};
pub use twinrun_core::{
    Error, Failure, Halt, Histogram, Repeats, Signature, Tally, corpus, input, output, runner,
    screen, search, stack, test,
};
pub use twinrun_generators as generators;
