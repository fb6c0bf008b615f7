//! A worker's thread and connection. It runs a statement only when it is told to.

use std::sync::mpsc::{Receiver, Sender, channel};

use twinrun_core::panics;
use twinrun_postgres::{Connection, Parameters, Row, Sql};

use crate::SqlError;

/// What a worker is given to do.
pub type Work = Box<dyn FnOnce(&mut dyn Sql) -> Result<(), SqlError> + Send>;

pub(super) enum Order {
    Start(Work),
    Proceed,
    Crash,
}

pub(super) enum Report {
    /// It waits to run its next statement.
    Held,
    Finished(Result<(), SqlError>),
}

/// A report, from the worker with this index, and whether it has committed since its last.
pub(super) type Message = (usize, Report, bool);

struct Gate {
    index: usize,
    connection: Connection,
    orders: Receiver<Order>,
    reports: Sender<Message>,
    is_in_transaction: bool,
    has_committed: bool,
    has_crashed: bool,
}

/// Runs a user's code. A panic in it is an error like any other.
pub fn without_panic(work: impl FnOnce() -> Result<(), SqlError>) -> Result<(), SqlError> {
    panics::catch(work).unwrap_or_else(|panic| {
        Err(SqlError::new(format!("{}: {}", panic.headline, panic.details.join(" "))))
    })
}

/// Starts the thread, which ends when the sender of its orders is dropped.
pub(super) fn spawn(
    index: usize,
    connection: Connection,
    reports: Sender<Message>,
) -> std::io::Result<Sender<Order>> {
    let (sender, orders) = channel();
    let (is_in_transaction, has_committed, has_crashed) = (false, false, false);
    let gate =
        Gate { index, connection, orders, reports, is_in_transaction, has_committed, has_crashed };
    std::thread::Builder::new().spawn(move || gate.serve())?;
    Ok(sender)
}

impl Gate {
    fn serve(mut self) {
        while let Ok(Order::Start(work)) = self.orders.recv() {
            let mut result = without_panic(|| work(&mut self));
            // To the server this is what a lost connection is, at a fraction of a new one's cost.
            if std::mem::take(&mut self.has_crashed) | std::mem::take(&mut self.is_in_transaction) {
                let undo = "ROLLBACK; SELECT pg_advisory_unlock_all(); DISCARD TEMP";
                let unfinished = result.and(Err(SqlError::new("it left a transaction open")));
                result = self.connection.script(undo).and(unfinished);
            }
            self.report(Report::Finished(result));
        }
    }

    fn report(&mut self, report: Report) {
        // If the conductor is gone, so are its orders, and the next wait for one ends the thread.
        let _ = self.reports.send((self.index, report, std::mem::take(&mut self.has_committed)));
    }
}

impl Sql for Gate {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, SqlError> {
        let begins_with = |words: &str| {
            let start = statement.trim_start().get(..words.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(words))
        };
        let begins = begins_with("BEGIN") || begins_with("START TRANSACTION");
        let rolls_back = statement.trim().eq_ignore_ascii_case("ROLLBACK");
        // Nobody else can tell when a transaction began, so holding it there would add nothing.
        if !self.has_crashed && !begins && !begins_with("SET TRANSACTION") {
            self.report(Report::Held);
            self.has_crashed = !matches!(self.orders.recv(), Ok(Order::Proceed));
        }
        if self.has_crashed {
            return Err(SqlError::disconnected("the worker crashed"));
        }
        let result = self.connection.query(statement, parameters);
        self.is_in_transaction &= !rolls_back && !begins_with("COMMIT");
        self.is_in_transaction |= begins;
        self.has_committed |= !self.is_in_transaction && !rolls_back && result.is_ok();
        result
    }
}
