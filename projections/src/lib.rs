//! Read models over an event log in PostgreSQL: job tracking, checkpoints, sweeper and lease.
//!
//! A [`Reader`] takes events from a [`Source`] and gives them to a [`Handler`], whose rows commit
//! together with the reader's checkpoint. [`jobs::JobHandler`] is the handler that keeps
//! `job_state`, and a [`Sweeper`] times out the jobs that are stuck there. A [`Subscription`] feeds
//! a handler event by event instead, and at least once.
//!
//! Nothing here reads a clock or starts a thread: the caller passes the time and owns the loop.
//!
//! ```no_run
//! use twinrun_postgres::Server;
//! use twinrun_projections::jobs::{JobHandler, JobKey, Jobs};
//! use twinrun_projections::{EventTable, Progress, Reader, SCHEMA};
//!
//! # let now_ms = 0;
//! let mut sql = "postgres://localhost/shop".parse::<Server>()?.connect()?;
//! sql.script(SCHEMA)?;
//! let mut reader = Reader::new("jobs", "node-1", EventTable::default(), JobHandler::default());
//! while reader.poll(&mut sql, now_ms)? == Progress::Advanced {}
//! let job = Jobs::default().get(&mut sql, &JobKey::new("import", "batch-7"))?;
//! # Ok::<(), twinrun_postgres::Error>(())
//! ```

mod checkpoint;
mod event;
mod event_table;
mod faults;
pub mod jobs;
mod lease;
mod reader;
mod stream_totals;
mod subscription;
mod sweeper;

pub use event::{Event, Handler};
pub use event_table::EventTable;
pub use faults::{Fault, Faults};
pub use lease::Lease;
pub use reader::{Page, Progress, Reader, Source};
pub use stream_totals::StreamTotals;
pub use subscription::Subscription;
pub use sweeper::{Sweep, Sweeper};
pub use twinrun_postgres::{Error, Sql};

/// Creates every table of this crate that does not exist yet.
pub const SCHEMA: &str = concat!(include_str!("jobs/schema.sql"), include_str!("schema.sql"));

/// Creates the tables of [`Reader`], [`Subscription`], [`EventTable`], [`StreamTotals`] and
/// [`Lease`] only.
pub const READER_SCHEMA: &str = include_str!("schema.sql");
