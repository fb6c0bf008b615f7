//! A worker's thread and connection. It runs a statement only when it is told to.

use std::sync::mpsc::{Receiver, Sender, channel};

use twinrun_core::panics;
use twinrun_postgres::{Parameters, Row, Sql};

use crate::SqlError;
use crate::clock::{ClockedConnection, Control};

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

/// A report, from the worker with this index, and whether it has committed since its last report.
pub(super) type Message = (usize, Report, bool);

/// The connection that a handler is given. Each statement waits in it for its order.
struct Gate {
    index: usize,
    connection: ClockedConnection,
    orders: Receiver<Order>,
    reports: Sender<Message>,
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
    connection: ClockedConnection,
    reports: Sender<Message>,
) -> std::io::Result<Sender<Order>> {
    let (sender, orders) = channel();
    let gate =
        Gate { index, connection, orders, reports, has_committed: false, has_crashed: false };
    std::thread::Builder::new().spawn(move || gate.serve())?;
    Ok(sender)
}

impl Gate {
    fn serve(mut self) {
        while let Ok(Order::Start(work)) = self.orders.recv() {
            let mut result = without_panic(|| work(&mut self));
            if std::mem::take(&mut self.has_crashed) || self.connection.is_in_transaction() {
                let unfinished = result.and(Err(SqlError::new("it left a transaction open")));
                result = self.connection.abandon().and(unfinished);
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
        let control = Control::of(statement);
        // No other worker can tell when a transaction began, so holding it there would add nothing.
        if !self.has_crashed && !matches!(control, Some(Control::Begin | Control::SetTransaction)) {
            self.report(Report::Held);
            self.has_crashed = !matches!(self.orders.recv(), Ok(Order::Proceed));
        }
        if self.has_crashed {
            return Err(SqlError::disconnected("the worker crashed"));
        }
        let result = self.connection.query(statement, parameters);
        self.has_committed |= result.is_ok()
            && !self.connection.is_in_transaction()
            && control != Some(Control::Rollback);
        result
    }
}
