//! Any event-sourced system: commands of its own, a processor and an applier.
//!
//! In Rust, implement [`EventSourced`] and test a [`System`] of it. A system in another process is a
//! [`SystemSubject`] too, and gets the same cases, checks and shrinking from a [`SystemSearch`].

mod archive;
mod case;
mod checks;
mod generate;
#[cfg(unix)]
mod remote;
mod run;
mod rust;
#[cfg(unix)]
mod schema;
mod search;
mod shrink;
mod step;
mod subject;
mod values;

pub use case::{Settings, SystemCase};
pub use checks::Systems;
#[cfg(unix)]
pub use remote::{RemoteSystem, self_test};
pub use rust::{BySerde, EventSourced, InProcess, Rejection, System, now_ms};
pub use search::{SystemSearch, SystemWorker};
pub use step::{Command, Role, Schedule, Step};
pub use subject::{Declaration, Reply, SystemSubject};
