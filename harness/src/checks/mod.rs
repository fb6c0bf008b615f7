//! The checks, one a file.

mod cleanup;
pub(crate) mod compare;
mod expect;
mod failover;
mod invariants;
mod progress;
mod redelivery;
mod reference;
mod rejection;
mod replay;
mod rerun;
mod snapshot;
mod upgrade;

use std::cell::{Cell, OnceCell};

use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Role, Schedule};
use twinrun_generators::transcript::Happening;
use twinrun_reference::{Verdict, judge};

use crate::driver::{Moment, Run};
use crate::subject::log::History;
use crate::subject::{Declaration, Ticket};
use compare::Twin;

use crate::{Halt, Subject};

/// One property of a subject. A worker makes one value, and uses it for all its cases.
///
/// For each case, every check [watches](Check::watch) the run, then every check
/// [judges](Check::judge) its end, and then every check may [run again](Check::rerun). The first
/// failure ends the case.
pub trait Check {
    /// Its name in `--checks`, in failures and in counts.
    fn name(&self) -> &'static str;

    /// Whether this subject can be checked at all. If not, the check is reported as not run.
    fn supports(&self, _subject: &Declaration) -> bool {
        true
    }

    /// Follows the run. [`Moment::Start`] is the time to forget the previous case.
    fn watch(
        &mut self,
        _moment: Moment<'_>,
        _subject: &mut dyn Subject,
        _run: &Run,
    ) -> Result<(), Halt> {
        Ok(())
    }

    /// Judges the finished run, with the subject as the run left it. Returns whether the case
    /// gave it anything to check, here or while watching.
    fn judge(&mut self, _trial: &Trial<'_>, _subject: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Takes the subject through other cases, with [`Run::drive`], to compare. Returns whether it did.
    fn rerun(&mut self, _trial: &Trial<'_>, _subject: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(false)
    }
}

/// A case, and what a subject did with it.
pub struct Trial<'a> {
    /// The case.
    pub case: &'a Case,
    /// What the subject can do.
    pub declaration: &'a Declaration,
    /// What it did.
    pub run: Run,
    verdict: OnceCell<Verdict>,
    history: OnceCell<History>,
    twin: OnceCell<(Twin, History)>,
    next_ticket: Cell<usize>,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(case: &'a Case, declaration: &'a Declaration, run: Run) -> Self {
        let next_ticket = Cell::new(run.transcript.len());
        let (verdict, history, twin) = Default::default();
        Trial { case, declaration, run, verdict, history, twin, next_ticket }
    }

    /// The reference model's opinion of the run, worked out once.
    pub fn verdict(&self) -> &Verdict {
        let standard = &self.declaration.standard;
        self.verdict.get_or_init(|| judge(self.case, &self.run.transcript, standard))
    }

    /// What the subject committed during the run. The first call must come before any check has
    /// changed the subject.
    pub fn history(&self, subject: &mut dyn Subject) -> Result<&History, Halt> {
        once(&self.history, || compare::log_of(subject)?.history())
    }

    /// A ticket for a command that a check sends after the run.
    pub fn next_ticket(&self) -> Ticket {
        Ticket(self.next_ticket.replace(self.next_ticket.get() + 1))
    }

    /// Spends an injected error that no command has met, before a check sends its own.
    fn spend_injected_error(&self, subject: &mut dyn Subject) -> Result<(), Halt> {
        if self.run.transcript.iter().any(|entry| entry.happening == Happening::ErrorInjected) {
            let harmless = Command::DeleteDefinition { process: "".into(), version: None };
            subject.submit(self.next_ticket(), harmless, &[])?;
            subject.run(self.run.until_idle())?;
        }
        Ok(())
    }

    /// The steps at which a leader crashes.
    fn crashes(&self) -> impl Iterator<Item = usize> {
        use Schedule::{Failover, Restart};
        (1..).zip(&self.case.steps).filter_map(|(number, step)| match step.action {
            Action::Schedule(Failover { .. } | Restart { of: Role::Leader, .. }) => Some(number),
            _ => None,
        })
    }

    /// A second run in which no leader crashes, with its history, made once.
    fn twin_without_crashes(&self, subject: &mut dyn Subject) -> Result<&(Twin, History), Halt> {
        once(&self.twin, || Twin::drive_with_history(self, subject, self.crashes().collect()))
    }

    pub(crate) fn reference_abstained(&self) -> bool {
        matches!(self.verdict.get(), Some(Verdict::Abstained { .. }))
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Halt>) -> Result<&T, Halt> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// Our checks, in the order in which they judge: causes before their symptoms. `redelivery` and
/// `cleanup` change the subject, so they come last.
pub(crate) fn all() -> Vec<Box<dyn Check>> {
    vec![
        Box::new(invariants::Invariants),
        Box::new(replay::Replay),
        Box::new(upgrade::Upgrade),
        Box::new(snapshot::Snapshot),
        Box::new(failover::Failover),
        Box::new(progress::Progress),
        Box::new(expect::Expect),
        Box::new(reference::Reference),
        Box::new(rejection::Rejection),
        Box::new(rerun::Rerun),
        Box::new(redelivery::Redelivery),
        Box::new(cleanup::Cleanup),
    ]
}

/// Step 0 is in no list of steps: it deploys the case's files.
fn name_of_step(step: usize) -> String {
    if step == 0 { "the deployment".to_owned() } else { format!("step {step}") }
}
