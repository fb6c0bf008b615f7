//! What a system must offer to be tested, in this process or in another.

use super::{Command, Schedule, Settings};
use crate::checks::Fact;
use crate::log::{Bytes, Log};
use crate::{Choices, Halt, Violation};

/// A system under test. One value serves one worker for many cases.
pub trait SystemSubject: 'static {
    /// Its commands.
    type Command: Command;
    /// What it shows of itself after a step. Twins must show the same.
    type View: PartialEq;

    /// What it can do.
    fn declaration(&self) -> Declaration;

    /// Forgets everything, and sets the clock to [`START_MS`](crate::clock::START_MS).
    fn reset(&mut self, settings: Settings) -> Result<(), Halt>;

    /// A command to send next, if there is one. It depends on nothing but the choices and, if
    /// [`Declaration::draws_from_state`], on the commands since the reset.
    fn draw(&mut self, choices: &mut Choices) -> Result<Option<Self::Command>, Halt>;

    /// Commands with values as small as it takes, for the shrinker to borrow those from.
    fn small_commands(&mut self) -> Vec<Self::Command> {
        Vec::new()
    }

    /// Whether it runs in another process, where a case takes far longer.
    fn is_remote(&self) -> bool {
        false
    }

    /// Processes a command.
    fn submit(&mut self, command: &Self::Command) -> Result<Reply, Halt>;

    /// Whether this command must take effect only once, however often it is delivered.
    fn is_repeatable(&self, command: &Self::Command) -> bool;

    /// Moves its clock forward.
    fn set_clock(&mut self, now_ms: i64) -> Result<(), Halt>;

    /// Carries out a `replay`, `snapshot`, `restart`, `failover` or `upgrade`, and says whether
    /// there was anything to do.
    fn schedule(&mut self, schedule: Schedule) -> Result<bool, Halt>;

    /// What it shows now.
    fn view(&mut self) -> Result<Self::View, Halt>;

    /// A view in words. Views that differ only where it does not matter give the same facts.
    fn facts(view: &Self::View) -> Vec<Fact>;

    /// A reply in words, under the same rule.
    fn reply_in_words(reply: &Reply) -> String;

    /// The first of its own invariants that it breaks. It is asked after every step.
    fn audit(&mut self) -> Result<Option<Violation>, Halt>;

    /// Its log, if it keeps one.
    fn log(&mut self) -> Option<&mut dyn Log>;

    /// From now on its log's states hold only what a later build must replay alike.
    fn begin_archive(&mut self) {}

    /// Has the next reset, and the run after it, happen in another process, if it has one.
    fn begin_twin(&mut self) {}

    /// Starts the process of its replicas and twins afresh, and says whether it has one.
    fn renew(&mut self) -> Result<bool, Halt> {
        Ok(false)
    }

    /// What passed between it and twinrun since the reset. It is kept beside a failing case.
    fn transcript(&mut self) -> Option<String> {
        None
    }
}

/// What a system can do. Cases stay within it, and a check that needs more is not run.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// Its name, which stored cases record.
    pub name: String,
    /// The names of the [schedules](Schedule) that it can follow, such as `restart`.
    pub schedules: Vec<String>,
    /// Whether it has invariants of its own.
    pub audits: bool,
    /// Whether the commands that it draws depend on its state, so that it must run to draw them.
    pub draws_from_state: bool,
    /// The most steps of a usual case, if that is not 20.
    pub usual_steps: Option<usize>,
    /// The checks whose rule it does not promise. They run only if the user names them.
    pub skipped_checks: Vec<String>,
    /// Whether an archive keeps every case, and not only those that have something new.
    pub archives_every_case: bool,
}

impl Declaration {
    pub(super) fn has(&self, schedule: &str) -> bool {
        self.schedules.iter().any(|name| name == schedule)
    }
}

/// A system's answer to a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It was accepted, with this result, such as the events that it gave.
    Accepted(Bytes),
    /// It was rejected, for this reason.
    Rejected(String),
}
