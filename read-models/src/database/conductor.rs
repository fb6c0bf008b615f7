//! Lets the workers run one statement at a time, as PostgreSQL's isolationtester does.
//!
//! A statement either ends or waits for another worker's lock. The server is asked which, so how
//! long anything takes never changes what happens.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use twinrun_core::Error;
use twinrun_postgres::{Connection, Sql};

use super::session::{self, Message, Order, Report, Work};
use crate::SqlError;
use crate::case::WORKERS;
use crate::clock::{Clock, ClockedConnection};

/// How long to wait for a report before asking the server for the reason. It only saves queries.
const REPORT_WAIT: Duration = Duration::from_millis(2);
const MAX_WAITS: usize = 30_000;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle,
    Held,
    /// It is in a statement. Between two orders, that statement waits for a lock.
    Running {
        /// The worker that holds the lock.
        blocker: Option<usize>,
    },
}

struct Worker {
    orders: Sender<Order>,
    process_id: i32,
    state: State,
}

/// Work that has ended, and its worker's index.
pub struct Finished(pub usize, pub Result<(), SqlError>);

pub struct Conductor {
    workers: Vec<Worker>,
    reports: Receiver<Message>,
    monitor: Connection,
    /// The work that has ended since this was last emptied.
    pub finished: Vec<Finished>,
    /// Whether anything was committed since this was last cleared.
    pub has_committed: bool,
    /// Whether a statement waited for a lock since this was last cleared.
    pub has_blocked: bool,
}

impl Conductor {
    pub(super) fn start(
        connect: impl Fn() -> Result<Connection, SqlError>,
        clock: &Clock,
    ) -> Result<Self, Error> {
        let (sender, reports) = channel();
        let mut workers = Vec::new();
        for index in 0..WORKERS {
            let mut connection = connect()?;
            let process_id = connection.query("SELECT pg_backend_pid()", &[])?[0].get(0);
            let connection = ClockedConnection::new(connection, clock);
            let orders = session::spawn(index, connection, sender.clone())
                .map_err(|error| Error::Unusable(format!("cannot start a thread: {error}")))?;
            workers.push(Worker { orders, process_id, state: State::Idle });
        }
        let (monitor, finished) = (connect()?, Vec::new());
        Ok(Conductor {
            workers,
            reports,
            monitor,
            finished,
            has_committed: false,
            has_blocked: false,
        })
    }

    pub fn is_idle(&self) -> bool {
        self.workers.iter().all(|worker| worker.state == State::Idle)
    }

    pub fn is_held(&self, worker: usize) -> bool {
        self.workers[worker].state == State::Held
    }

    /// Whether its statement waits for another worker's lock.
    pub fn is_waiting(&self, worker: usize) -> bool {
        matches!(self.workers[worker].state, State::Running { .. })
    }

    /// The held worker that must move for this one to go on: itself, or the one that it waits for.
    pub fn next_to_move(&self, worker: usize) -> Option<usize> {
        self.chain(worker).find(|&worker| self.is_held(worker))
    }

    /// This worker, the one that it waits for, the one that that waits for, and so on.
    fn chain(&self, worker: usize) -> impl Iterator<Item = usize> {
        let blocker = |&worker: &usize| match self.workers[worker].state {
            State::Running { blocker } => blocker,
            State::Idle | State::Held => None,
        };
        std::iter::successors(Some(worker), blocker).take(WORKERS + 1)
    }

    /// Gives an idle worker something to do, and holds it before its first statement.
    pub fn assign(&mut self, worker: usize, work: Work) -> Result<(), Error> {
        self.order(worker, Order::Start(work))
    }

    /// Lets a held worker run one statement.
    pub fn proceed(&mut self, worker: usize) -> Result<(), Error> {
        self.order(worker, Order::Proceed)
    }

    /// Ends a held worker's work and rolls it back.
    pub fn crash(&mut self, worker: usize) -> Result<(), Error> {
        self.order(worker, Order::Crash)
    }

    /// Crashes whatever is still at work.
    pub fn abandon(&mut self) -> Result<(), Error> {
        while let Some(worker) = (0..WORKERS).find(|&worker| self.is_held(worker)) {
            self.crash(worker)?;
        }
        self.finished.clear();
        Ok(())
    }

    /// Gives an order, and returns once each worker is idle, held, or waiting for a held one.
    fn order(&mut self, worker: usize, order: Order) -> Result<(), Error> {
        let lost = || Error::Unusable("a handler neither ran a statement nor returned".into());
        self.workers[worker].orders.send(order).map_err(|_| lost())?;
        self.workers[worker].state = State::Running { blocker: None };
        let mut cancelled = None;
        for _ in 0..MAX_WAITS {
            let running = |worker: &Worker| matches!(worker.state, State::Running { .. });
            if !self.workers.iter().any(running) {
                return Ok(());
            }
            if let Ok((index, report, has_committed)) = self.reports.recv_timeout(REPORT_WAIT) {
                self.has_committed |= has_committed;
                self.workers[index].state = match report {
                    Report::Held => State::Held,
                    Report::Finished(result) => {
                        self.finished.push(Finished(index, result));
                        State::Idle
                    }
                };
                continue;
            }
            self.find_blockers()?;
            let mut waiting = (0..WORKERS).filter(|&index| running(&self.workers[index]));
            if waiting.all(|index| self.next_to_move(index).is_some()) {
                self.has_blocked = true;
                return Ok(());
            }
            // The server would pick a deadlock's victim by a timer; this picks the one that closed it.
            let is_deadlocked = |&index: &usize| self.chain(index).skip(1).any(|it| it == index);
            let victim = std::iter::once(worker).chain(0..WORKERS).find(is_deadlocked);
            if let Some(victim) = victim.filter(|_| victim != cancelled) {
                cancelled = Some(victim);
                self.monitor
                    .query("SELECT pg_cancel_backend($1)", &[&self.workers[victim].process_id])?;
            }
        }
        Err(lost())
    }

    fn find_blockers(&mut self) -> Result<(), Error> {
        let process_ids: Vec<i32> = self.workers.iter().map(|worker| worker.process_id).collect();
        let rows = self.monitor.query(
            "SELECT pg_blocking_pids(id) FROM unnest($1::int[]) WITH ORDINALITY AS worker (id, place)
             ORDER BY place",
            &[&process_ids],
        )?;
        for (worker, row) in self.workers.iter_mut().zip(rows) {
            if let State::Running { blocker } = &mut worker.state {
                let blockers: Vec<i32> = row.get(0);
                *blocker = process_ids.iter().position(|id| blockers.contains(id));
            }
        }
        Ok(())
    }
}
