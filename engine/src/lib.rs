//! An embeddable event-sourced workflow engine with Camunda 8 semantics.

mod appliers;
mod config;
mod context;
mod encoding;
mod faults;
mod keys;
mod memory;
mod processors;
pub mod records;
pub mod state;
mod sweeps;

pub use config::{Config, Release};
pub use faults::{Fault, Faults};
pub use keys::{Key, PartitionId, Position, RequestId};
pub use sweeps::Sweep;
