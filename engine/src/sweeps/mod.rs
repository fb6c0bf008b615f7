//! Sweeps: the periodic checkers through which time enters, as commands.

mod due;
mod messages;
mod resends;

use crate::context::InterPartitionCommand;
use crate::records::Command;
use crate::state::{Note, State, Table};
use crate::{Config, Fault, Key, PartitionId};

/// The periodic checkers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sweep {
    /// Triggers due timers.
    Timers,
    /// Times out activated jobs.
    JobTimeouts,
    /// Ends backoffs.
    JobBackoffs,
    /// Expires messages.
    Messages,
    /// Sends again what has not been acknowledged in time.
    Resends,
}

impl Sweep {
    /// Every sweep, in the order in which an idle engine runs them.
    pub const ALL: [Sweep; 5] =
        [Sweep::Resends, Sweep::Timers, Sweep::JobTimeouts, Sweep::JobBackoffs, Sweep::Messages];

    /// Whether the tables that the sweep reads hold anything. Most sweeps end here.
    pub(crate) fn may_find(self, state: &State) -> bool {
        match self {
            Sweep::Timers => !state.timers.due_dates.is_empty(),
            Sweep::JobTimeouts => !state.jobs.deadlines.is_empty(),
            Sweep::JobBackoffs => !state.jobs.backoffs.is_empty(),
            Sweep::Messages => !state.messages.deadlines.is_empty(),
            Sweep::Resends => resends::may_find(state),
        }
    }

    pub(crate) fn run(self, sweeper: &mut Sweeper) {
        match self {
            Sweep::Timers => due::timers(sweeper),
            Sweep::JobTimeouts => due::job_timeouts(sweeper),
            Sweep::JobBackoffs => due::job_backoffs(sweeper),
            Sweep::Messages => messages::expire(sweeper),
            Sweep::Resends => resends::resend(sweeper),
        }
    }
}

/// What a sweep can see and do.
pub(crate) struct Sweeper<'a> {
    pub state: &'a State,
    /// The leader's notes, which are taken out of `state` while the sweep runs.
    pub notes: &'a mut Table<Note, i64>,
    pub config: &'a Config,
    pub now_ms: i64,
    /// Whether to resend all that is unacknowledged, as if every retry interval had passed.
    pub ignores_retry_interval: bool,
    /// The key and intent of each command that an earlier sweep queued, and that still waits,
    /// sorted.
    pub queued: &'a [(Key, &'static str)],
    pub sends: Vec<InterPartitionCommand>,
}

impl Sweeper<'_> {
    /// Whether an earlier sweep's command with this key and intent still waits in the log.
    pub fn is_queued(&self, key: Key, command: &Command) -> bool {
        self.queued.binary_search(&(key, command.intent())).is_ok()
    }

    /// Writes a command to this partition's log.
    pub fn command(&mut self, key: Key, command: impl Into<Command>) {
        self.send(self.config.partition, key, command);
    }

    /// Sends a command to a partition, which may be this one.
    pub fn send(&mut self, to: PartitionId, key: Key, command: impl Into<Command>) {
        self.sends.push(InterPartitionCommand {
            from: self.config.partition,
            to,
            key,
            command: command.into(),
        });
    }

    /// Whether a fault is planted.
    pub fn fault(&self, fault: Fault) -> bool {
        self.config.faults.has(fault)
    }
}
