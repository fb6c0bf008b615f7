//! Finds bugs in event-sourced workflow engines: checks, runner, shrinker and corpus.

pub mod checks;
pub mod driver;
mod error;
mod failure;
pub mod subject;

pub use checks::Check;
pub use error::Error;
pub use failure::{Failure, Halt};
pub use subject::Subject;
pub use twinrun_bpmn as bpmn;
pub use twinrun_generators as generators;
