//! Checks a read model's handlers on a real PostgreSQL server.
//!
//! The check generates streams of events and delivers them over several connections, holding each
//! statement back until the case lets it run. It repeats deliveries and crashes workers, as far as
//! the [`Contract`] allows, and compares the rows with those of a rebuild from the log.
//!
//! A TOML file is an [`SqlProjection`], whether its handlers are SQL or a program in any language.
//! Handlers in Rust implement [`Projection`].
//!
//! ```no_run
//! use twinrun_read_models::{ProjectionCheck, SqlProjection};
//!
//! let projection = SqlProjection::read("job_state.toml".as_ref())?;
//! let server = std::env::var("DATABASE_URL")?.parse()?;
//! twinrun_read_models::test(&ProjectionCheck::new(projection, server), "corpus");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod check;
mod clock;
mod contract;
mod database;
mod generate;
mod job_tracking;
mod judge;
mod lexer;
mod play;
mod program;
mod shrink;
mod sql;
mod streams;
mod transaction_control;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use case::{Emitted, ProjectionCase};
pub use check::ProjectionCheck;
pub use contract::{Assertion, Contract, Delivery, Isolation, Promise, Streams, Sweeping, When};
pub use job_tracking::JobTracking;
pub use program::HandlerCommand;
pub use sql::{EngineLogs, SqlProjection};
pub use streams::{EventType, Part, Shape, Times};
pub use twinrun_core::{Error, Failure, corpus, runner, test};
pub use twinrun_postgres::{Connection, Error as SqlError, Server, Sql};
pub use twinrun_projections::{Event, Fault, Faults, Handler};

/// A read model under test.
pub trait Projection: Send + Sync {
    /// Its events, what their delivery promises, and what must hold of its rows.
    fn contract(&self) -> &Contract;

    /// Makes its tables in an empty scratch database.
    fn create_schema(&self, connection: &mut Connection) -> Result<(), SqlError>;

    /// A handler as a process has it when it starts. Each worker gets one, and another after a crash.
    fn handler(&self) -> Box<dyn Handler>;

    /// How often an event is tried again after its handler has failed, before it is given up and
    /// lost. `None` means until it succeeds.
    fn retries(&self) -> Option<u32> {
        None
    }

    /// Whether each event is acknowledged by itself, so that it may come again alone. Otherwise a
    /// consumer goes back to an offset, and the later events with its ordering key come again too.
    fn acknowledges_each_event(&self) -> bool {
        false
    }

    /// The program that has its handlers and its sweeper, if they are not in Rust. The
    /// [`handler`](Projection::handler) is then only asked which events it wants.
    fn program(&self) -> Option<&HandlerCommand> {
        None
    }

    /// One run of its sweeper on the node with this name, if [`Contract::sweeping`] says that it
    /// has one. Each event that is sent and that the handler wants joins the log.
    fn sweep(
        &self,
        _sql: &mut dyn Sql,
        _node: &str,
        _now_ms: i64,
        _send: &mut dyn FnMut(Emitted),
    ) -> Result<(), SqlError> {
        Ok(())
    }
}

/// Locks a mutex even if a handler panicked while it held it: that panic is reported as its error.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
