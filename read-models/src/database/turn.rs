//! Where a worker waits for the conductor, whether its statements come from Rust or through the proxy.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, Sender};

use crate::{SqlError, lock};

/// What becomes of a statement that is held.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Proceed,
    /// Its connection breaks, and the worker lives on.
    Disconnect,
    /// It fails, as does every later statement of this work.
    Crash,
}

pub(super) enum Report {
    /// It waits to run its next statement.
    Held,
    Finished(Result<(), SqlError>),
}

/// A report, from the worker with this index, and whether it has committed since its last report.
pub(super) type Message = (usize, Report, bool);

/// What one worker and the conductor know of each other.
pub(crate) struct Turn {
    index: usize,
    orders: Mutex<Receiver<Order>>,
    reports: Sender<Message>,
    has_committed: AtomicBool,
    has_crashed: AtomicBool,
    /// The server's process of each of its connections, and whether that may be in a statement.
    pub processes: Mutex<BTreeMap<i32, bool>>,
    /// Whether the conductor has cancelled its statement to break a deadlock.
    pub is_deadlock_victim: AtomicBool,
}

impl Turn {
    pub(super) fn new(index: usize, orders: Receiver<Order>, reports: Sender<Message>) -> Turn {
        Turn {
            index,
            orders: Mutex::new(orders),
            reports,
            has_committed: AtomicBool::new(false),
            has_crashed: AtomicBool::new(false),
            processes: Mutex::default(),
            is_deadlock_victim: AtomicBool::new(false),
        }
    }

    /// Holds the caller until the case lets it go on.
    pub fn wait(&self) -> Order {
        let orders = lock(&self.orders);
        if self.has_crashed() {
            return Order::Crash;
        }
        self.report(Report::Held);
        let order = orders.recv().unwrap_or(Order::Crash);
        self.has_crashed.store(order == Order::Crash, SeqCst);
        order
    }

    pub fn has_crashed(&self) -> bool {
        self.has_crashed.load(SeqCst)
    }

    pub fn note_commit(&self) {
        self.has_committed.store(true, SeqCst);
    }

    pub(super) fn finish(&self, result: Result<(), SqlError>) {
        self.has_crashed.store(false, SeqCst);
        self.report(Report::Finished(result));
    }

    fn report(&self, report: Report) {
        // If the conductor is gone, so are its orders, and the next wait for one is a crash.
        let _ = self.reports.send((self.index, report, self.has_committed.swap(false, SeqCst)));
    }
}
