//! Tracking jobs of many items in one table, with no saga.

#[cfg(feature = "engine")]
mod engine_feed;
mod handler;
mod job;
mod table;

#[cfg(feature = "engine")]
pub use engine_feed::{EngineFeed, MULTI_INSTANCE, cancel_instance};
pub use handler::{JobEvent, JobHandler};
pub use job::{Job, JobKey, NewJob, Status};
pub use table::{Jobs, Marked};

/// Creates `job_state`, its ledger `job_item` and `job_tombstone`, unless they exist.
pub const SCHEMA: &str = include_str!("schema.sql");
