//! An embeddable event-sourced workflow engine with Camunda 8 semantics.

mod appliers;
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
mod memory;
mod partition;
mod processors;
pub mod records;
pub mod state;
mod sweeps;

pub use cluster::{Engine, Observer};
pub use config::{Config, Release};
pub use context::Parcel;
pub use error::Error;
pub use faults::{Fault, Faults};
pub use keys::{Key, PartitionId, Position, RequestId};
pub use log::Log;
pub use partition::{Effects, Follower, Leader, Replayer, Reprocessor};
pub use sweeps::Sweep;
