//! Lets the workers run one statement at a time, as PostgreSQL's isolationtester does.
//!
//! A statement either ends or waits for another worker's lock. The server is asked which, so how
//! long anything takes never changes what happens.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use twinrun_core::Error;
use twinrun_postgres::{Connection, Sql};

use super::session::{Session, Work};
use super::turn::{Message, Order, Report, Turn};
use crate::case::WORKERS;
use crate::{SqlError, lock};

/// How long to wait for a report before asking the server for the reason. It only saves queries.
const REPORT_WAIT: Duration = Duration::from_millis(2);
const MAX_WAITS: usize = 30_000;
/// A worker waits for itself for a moment while one of its connections is being closed.
const MAX_WAITS_FOR_ITSELF: usize = 2_000;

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
    works: Sender<Work>,
    orders: Sender<Order>,
    turn: Arc<Turn>,
    state: State,
    /// The server's process in which it last waited for a lock.
    waiting_process: i32,
    /// Whether its current work has committed anything.
    has_committed: bool,
}

/// Work that has ended, and its worker's index.
pub struct Finished(pub usize, pub Result<(), SqlError>);

pub struct Conductor {
    workers: Vec<Worker>,
    /// The threads that have a user's program, which must end before the database does.
    program_threads: Vec<JoinHandle<()>>,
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
    /// Starts a thread for each worker, with the session that it gets for its index and its turn.
    pub(super) fn start(
        monitor: Connection,
        session_for: impl Fn(usize, Arc<Turn>) -> Result<Session, SqlError>,
    ) -> Result<Self, Error> {
        let (sender, reports) = channel();
        let mut conductor = Conductor {
            workers: Vec::new(),
            program_threads: Vec::new(),
            reports,
            monitor,
            finished: Vec::new(),
            has_committed: false,
            has_blocked: false,
        };
        for index in 0..WORKERS {
            let ((works, its_works), (orders, its_orders)) = (channel(), channel());
            let turn = Arc::new(Turn::new(index, its_orders, sender.clone()));
            let (session, its_turn) = (session_for(index, Arc::clone(&turn))?, Arc::clone(&turn));
            let has_program = matches!(session, Session::Program(_));
            let thread = std::thread::Builder::new()
                .spawn(move || session.serve(&its_turn, its_works))
                .map_err(|error| Error::Unusable(format!("cannot start a thread: {error}")))?;
            if has_program {
                conductor.program_threads.push(thread);
            }
            let (state, waiting_process, has_committed) = (State::Idle, 0, false);
            let worker = Worker { works, orders, turn, state, waiting_process, has_committed };
            conductor.workers.push(worker);
        }
        Ok(conductor)
    }

    /// Whether the worker's current work has committed anything.
    pub fn has_work_committed(&self, worker: usize) -> bool {
        self.workers[worker].has_committed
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
        self.workers[worker].has_committed = false;
        self.workers[worker].works.send(work).map_err(|_| lost())?;
        self.settle(worker)
    }

    /// Says what becomes of a held worker's statement.
    pub fn order(&mut self, worker: usize, order: Order) -> Result<(), Error> {
        self.workers[worker].orders.send(order).map_err(|_| lost())?;
        self.settle(worker)
    }

    /// Crashes whatever is still at work.
    pub fn abandon(&mut self) -> Result<(), Error> {
        while let Some(worker) = (0..WORKERS).find(|&worker| self.is_held(worker)) {
            self.order(worker, Order::Crash)?;
        }
        self.finished.clear();
        Ok(())
    }

    /// Returns once each worker is idle, held, or waiting for a held one, after this one was let go.
    fn settle(&mut self, worker: usize) -> Result<(), Error> {
        self.workers[worker].state = State::Running { blocker: None };
        let (mut cancelled, mut waits, mut waits_for_itself) = (None, 0, 0);
        while waits < MAX_WAITS {
            let running = |worker: &Worker| matches!(worker.state, State::Running { .. });
            if !self.workers.iter().any(running) {
                return Ok(());
            }
            if let Ok((index, report, has_committed)) = self.reports.recv_timeout(REPORT_WAIT) {
                self.has_committed |= has_committed;
                self.workers[index].has_committed |= has_committed;
                self.workers[index].state = match report {
                    Report::Held => State::Held,
                    Report::Finished(result) => {
                        self.finished.push(Finished(index, result));
                        State::Idle
                    }
                };
                continue;
            }
            // While a program runs no statement, its own time limit applies.
            if !self.find_blockers()? {
                continue;
            }
            waits += 1;
            let mut waiting = (0..WORKERS).filter(|&index| running(&self.workers[index]));
            if waiting.all(|index| self.next_to_move(index).is_some()) {
                self.has_blocked = true;
                return Ok(());
            }
            // The server would pick a deadlock's victim by a timer; this picks the one that closed it.
            let is_deadlocked = |&index: &usize| self.chain(index).skip(1).any(|it| it == index);
            let victim = std::iter::once(worker).chain(0..WORKERS).find(is_deadlocked);
            let Some(victim) = victim.filter(|_| victim != cancelled) else { continue };
            if self.chain(victim).nth(1) == Some(victim) {
                waits_for_itself += 1;
                if waits_for_itself == MAX_WAITS_FOR_ITSELF {
                    return self.cancel(victim).and(Err(Error::Unusable(WAITS_FOR_ITSELF.into())));
                }
                continue;
            }
            cancelled = Some(victim);
            self.cancel(victim)?;
        }
        Err(lost())
    }

    fn cancel(&mut self, worker: usize) -> Result<(), Error> {
        let Worker { turn, waiting_process, .. } = &self.workers[worker];
        turn.is_deadlock_victim.store(true, SeqCst);
        self.monitor.query("SELECT pg_cancel_backend($1)", &[waiting_process])?;
        Ok(())
    }

    /// Asks the server whose lock each running worker waits for. Says whether any may be in a statement.
    fn find_blockers(&mut self) -> Result<bool, Error> {
        let (mut indexes, mut process_ids) = (Vec::new(), Vec::new());
        for (index, worker) in self.workers.iter_mut().enumerate() {
            if let State::Running { blocker } = &mut worker.state {
                *blocker = None;
                for (id, _) in lock(&worker.turn.processes).iter().filter(|(_, runs)| **runs) {
                    indexes.push(index);
                    process_ids.push(*id);
                }
            }
        }
        if process_ids.is_empty() {
            return Ok(false);
        }
        let rows = self.monitor.query(
            "SELECT id, pg_blocking_pids(id) FROM unnest($1::int[]) WITH ORDINALITY AS worker (id, place)
             ORDER BY place",
            &[&process_ids],
        )?;
        for (index, row) in indexes.into_iter().zip(rows) {
            let blockers: Vec<i32> = row.get(1);
            let blocker = self.workers.iter().position(|worker| {
                lock(&worker.turn.processes).keys().any(|id| blockers.contains(id))
            });
            if blocker.is_some() {
                self.workers[index].state = State::Running { blocker };
                self.workers[index].waiting_process = row.get(0);
            }
        }
        Ok(true)
    }
}

impl Drop for Conductor {
    fn drop(&mut self) {
        // Without its senders, a held worker crashes and an idle one ends.
        self.workers.clear();
        self.program_threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

const WAITS_FOR_ITSELF: &str = "a handler waits on one connection for a lock that it holds on \
    another. If it runs the two transactions at once, run them in turn: the check holds one \
    statement of a worker at a time";

fn lost() -> Error {
    Error::Unusable("a handler neither ran a statement nor returned".into())
}
