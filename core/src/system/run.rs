//! Takes a system through the steps of a case.

use std::collections::BTreeSet;

use super::{Reply, Schedule, Step, SystemCase, SystemSubject};
use crate::clock::START_MS;
use crate::{Failure, Halt};

/// What a system has done with a case so far.
pub struct Run<S: SystemSubject> {
    /// One for each step.
    pub(super) outcomes: Vec<Outcome<S>>,
    pub(super) has_crashed: bool,
}

/// What came of one step.
pub(super) struct Outcome<S: SystemSubject> {
    /// Absent unless a command was sent.
    pub reply: Option<Reply>,
    pub view: S::View,
    /// Whether the step found anything to do.
    pub has_acted: bool,
    pub now_ms: i64,
}

impl<S: SystemSubject> Outcome<S> {
    /// Whether its step acted, and was no rejected command. A repeat is meant to be rejected.
    pub fn took_effect(&self, step: &Step<S::Command>) -> bool {
        let is_rejected =
            matches!((step, &self.reply), (Step::Command(_), Some(Reply::Rejected(_))));
        self.has_acted && !is_rejected
    }
}

/// Carries out steps, and remembers what later steps refer to.
pub(super) struct Driver<C> {
    now_ms: i64,
    /// The accepted commands that must take effect only once, oldest first.
    repeatable: Vec<C>,
}

impl<C: Clone> Driver<C> {
    pub fn new() -> Self {
        Driver { now_ms: START_MS, repeatable: Vec::new() }
    }

    /// Gives the reply, if the step sends a command, and whether it found anything to do.
    pub fn take<S: SystemSubject<Command = C>>(
        &mut self,
        subject: &mut S,
        step: &Step<C>,
    ) -> Result<(Option<Reply>, bool), Halt> {
        Ok(match *step {
            Step::Command(ref command) => {
                let reply = subject.submit(command)?;
                if matches!(reply, Reply::Accepted(_)) && subject.is_repeatable(command) {
                    self.repeatable.push(command.clone());
                }
                (Some(reply), true)
            }
            Step::Schedule(Schedule::Repeat { nth }) => {
                let nth = (nth as usize).checked_rem(self.repeatable.len());
                let command = nth.and_then(|nth| self.repeatable.iter().nth_back(nth));
                (command.map(|command| subject.submit(command)).transpose()?, command.is_some())
            }
            Step::Schedule(Schedule::Advance { ms }) => {
                self.now_ms += i64::from(ms);
                (None, subject.set_clock(self.now_ms).map(|()| true)?)
            }
            Step::Schedule(Schedule::Generate { .. }) => (None, false),
            Step::Schedule(schedule) => (None, subject.schedule(schedule)?),
        })
    }
}

impl<S: SystemSubject> Run<S> {
    /// Resets the subject and takes it through the whole case, with no watcher.
    pub(super) fn of(subject: &mut S, case: &SystemCase<S::Command>) -> Result<Self, Halt> {
        Run::drive(subject, case, &BTreeSet::new(), &mut |_, _| Ok(()))
    }

    /// Resets the subject and takes it through the case, but for the `omitted` steps. The watcher
    /// is called after each step.
    pub(super) fn drive(
        subject: &mut S,
        case: &SystemCase<S::Command>,
        omitted: &BTreeSet<usize>,
        watcher: &mut dyn FnMut(&mut S, &Self) -> Result<(), Halt>,
    ) -> Result<Self, Halt> {
        let (mut run, mut driver) = (Run::new(), Driver::new());
        subject.reset(case.settings)?;
        for (number, step) in (1..).zip(&case.steps) {
            let step = Some(step).filter(|_| !omitted.contains(&number));
            let taken = run.take(&mut driver, subject, step).and_then(|()| watcher(subject, &run));
            taken.map_err(|halt| match halt {
                Halt::Failed(failure) => Failure { step: Some(number), ..*failure }.into(),
                error => error,
            })?;
        }
        Ok(run)
    }

    pub(super) fn new() -> Self {
        Run { outcomes: Vec::new(), has_crashed: false }
    }

    /// Carries out the next step, unless it is left out, and notes what came of it.
    pub(super) fn take(
        &mut self,
        driver: &mut Driver<S::Command>,
        subject: &mut S,
        step: Option<&Step<S::Command>>,
    ) -> Result<(), Halt> {
        let (reply, has_acted) = step.map_or(Ok((None, false)), |it| driver.take(subject, it))?;
        self.has_crashed |= has_acted && matches!(step, Some(Step::Schedule(it)) if is_crash(*it));
        let view = subject.view()?;
        self.outcomes.push(Outcome { reply, view, has_acted, now_ms: driver.now_ms });
        Ok(())
    }
}

pub(super) fn is_crash(schedule: Schedule) -> bool {
    matches!(schedule, Schedule::Restart {} | Schedule::Failover {})
}
