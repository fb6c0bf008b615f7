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
mod cargo_test;
pub mod checks;
pub mod corpus;
pub mod describe;
pub mod driver;
mod error;
mod failure;
mod harness;
pub mod input;
mod kinds;
mod panics;
pub mod playback;
mod process_case;
#[cfg(feature = "postgres")]
pub mod projection;
#[cfg(unix)]
pub mod protocol;
pub mod runner;
pub mod screen;
pub mod search;
mod signature;
pub mod stack;
#[cfg(feature = "builtin")]
pub mod stores;
pub mod subject;
mod tally;

pub use cargo_test::test;
pub use checks::Check;
pub use error::Error;
pub use failure::{Failure, Halt, Repeats};
pub use harness::{Harness, Worker};
pub use signature::Signature;
pub use subject::Subject;
pub use tally::{Histogram, Tally};
pub use twinrun_bpmn as bpmn;
pub use twinrun_generators as generators;
