//! Finds bugs in any event-sourced system: recovery checks, runner, shrinker and corpus.
//!
//! To test an aggregate, implement [`system::EventSourced`] and give a [`system::System`] of it to
//! [`test()`]. This crate knows no BPMN and no database. Another kind of system joins it by
//! implementing [`search::Search`], and gets ordered parallel runs, shrinking and a corpus.

pub mod archive;
mod cargo_test;
pub mod checks;
mod choices;
pub mod clock;
pub mod corpus;
mod cut;
pub mod diff;
mod error;
mod failure;
pub mod input;
pub mod log;
pub mod output;
pub mod panics;
pub mod playback;
#[cfg(unix)]
pub mod protocol;
pub mod runner;
pub mod screen;
pub mod search;
pub mod shrink;
mod signature;
pub mod stack;
pub mod system;
mod tally;

pub use cargo_test::test;
pub use choices::Choices;
pub use error::Error;
pub use failure::{Failure, Halt, Repeats, Violation};
pub use signature::Signature;
pub use tally::{Histogram, Tally};

/// A short string that is cheap to clone.
pub type Text = smol_str::SmolStr;
