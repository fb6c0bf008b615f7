//! An embeddable event-sourced workflow engine with Camunda 8 semantics.
//!
//! An [`Engine`] processes commands and writes a [`Log`]. A [`Follower`] gets only the log's bytes,
//! and reaches the same state:
//!
//! ```
//! use twinrun_engine::{Config, Engine, Follower, Log, Variables};
//!
//! let log = Log::in_memory();
//! let mut engine = Engine::start(&log)?;
//! let mut follower = Follower::start(&log, Config::default())?;
//!
//! engine.deploy("order.bpmn", std::fs::read("examples/order.bpmn")?)?;
//! engine.create_instance("order", Variables::new())?;
//! let (job, _) = engine.activate_jobs("charge", 1, 60_000)?[0];
//! engine.complete_job(job, Variables::from([("paid".into(), true.into())]))?;
//!
//! follower.catch_up()?;
//! assert_eq!(engine.state().diff(follower.state()), []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Nothing happens by itself: there is no thread, and the clock moves when it is told to.

mod appliers;
mod audit;
#[cfg(feature = "checks")]
mod checks;
mod cluster;
mod config;
mod context;
mod definition_cache;
mod elements;
mod encoding;
mod error;
mod faults;
mod keys;
pub mod log;
mod parsed_files;
mod partition;
mod processors;
pub mod records;
pub mod state;
mod sweeps;

pub use audit::{Audit, Violation};
pub use cluster::{Engine, Observer};
pub use config::{Config, Release};
pub use context::InterPartitionCommand;
pub use error::Error;
pub use faults::{Fault, Faults};
pub use keys::{Key, PartitionId, Position, RequestId};
pub use log::Log;
pub use parsed_files::ParsedFiles;
pub use partition::{Effects, Follower, Leader, Replayer, Reprocessor};
pub use sweeps::Sweep;
pub use twinrun_bpmn::{Value, Variables};
