//! A worker's thread, and where its handlers run: on a connection of ours, or in a user's program.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use twinrun_core::panics;
use twinrun_postgres::{Parameters, Row, Sql};

use super::turn::{Order, Turn};
use crate::clock::ClockedConnection;
use crate::program::Program;
use crate::transaction_control::Control;
use crate::{SqlError, lock};

/// Where handlers run.
pub(crate) enum Host<'a> {
    Sql(&'a mut dyn Sql),
    Program(&'a mut Program),
}

/// What a worker is given to do.
pub(crate) type Work = Box<dyn FnOnce(Host<'_>) -> Result<(), SqlError> + Send>;

pub(super) enum Session {
    Gate(Box<Gate>),
    Program(Box<Program>),
}

impl Session {
    /// Does each piece of work, until their sender is dropped.
    pub fn serve(mut self, turn: &Turn, works: Receiver<Work>) {
        for work in works {
            turn.finish(match &mut self {
                Session::Gate(gate) => gate.run(work),
                Session::Program(program) => without_panic(|| work(Host::Program(program))),
            });
        }
    }
}

/// Runs a user's code. A panic in it is an error like any other.
pub fn without_panic(work: impl FnOnce() -> Result<(), SqlError>) -> Result<(), SqlError> {
    panics::catch(work).unwrap_or_else(|panic| {
        Err(SqlError::new(format!("{}: {}", panic.headline, panic.details.join(" "))))
    })
}

/// The connection that a handler in Rust is given. Each statement waits in it for its order.
pub(super) struct Gate {
    connection: ClockedConnection,
    turn: Arc<Turn>,
    /// Whether the connection broke in a transaction that the handler has not yet given up.
    is_broken: bool,
}

impl Gate {
    pub fn new(mut connection: ClockedConnection, turn: Arc<Turn>) -> Result<Gate, SqlError> {
        let process_id = connection.plain.query("SELECT pg_backend_pid()", &[])?[0].get(0);
        lock(&turn.processes).insert(process_id, true);
        Ok(Gate { connection, turn, is_broken: false })
    }

    fn run(&mut self, work: Work) -> Result<(), SqlError> {
        self.is_broken = false;
        let result = without_panic(|| work(Host::Sql(self)));
        if self.turn.has_crashed() || self.connection.is_in_transaction() {
            let unfinished = result.and(Err(SqlError::new("it left a transaction open")));
            return self.connection.abandon().and(unfinished);
        }
        result
    }
}

impl Sql for Gate {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, SqlError> {
        let control = Control::of_text(statement);
        let ends_transaction = matches!(control, Some(Control::Commit | Control::Rollback));
        let order = match control {
            _ if self.turn.has_crashed() => Order::Crash,
            _ if self.is_broken => Order::Disconnect,
            // No other worker can tell when a transaction began, so holding it there would add nothing.
            Some(Control::Begin | Control::SetTransaction) => Order::Proceed,
            _ => self.turn.wait(),
        };
        match order {
            Order::Proceed => {}
            Order::Crash => return Err(SqlError::disconnected("the worker crashed")),
            // As with a pool, the statement after the broken transaction gets a new connection.
            Order::Disconnect => {
                let is_in_transaction = self.is_broken || self.connection.is_in_transaction();
                self.is_broken = is_in_transaction && !ends_transaction;
                self.connection.abandon()?;
                return Err(SqlError::disconnected("the connection broke"));
            }
        }
        let result = self.connection.query(statement, parameters);
        if result.is_ok()
            && !self.connection.is_in_transaction()
            && control != Some(Control::Rollback)
        {
            self.turn.note_commit();
        }
        result
    }
}
