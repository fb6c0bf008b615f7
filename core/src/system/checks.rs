//! Any system as a [`Domain`] of the shared checks, and the two small checks that it adds.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use super::run::{Outcome, Run, is_crash};
use super::{Declaration, Reply, Schedule, Settings, Step, SystemCase, SystemSubject};
use crate::checks::{Check, Checked, Concern, Domain, Repeat, RunDifference, Trial, Watcher};
use crate::log::Log;
use crate::{Failure, Halt, Violation};

/// The systems whose subjects are of the type `S`.
pub struct Systems<S>(PhantomData<S>);

impl<S: SystemSubject> Domain for Systems<S> {
    type Case = SystemCase<S::Command>;
    type Subject = S;
    type Declaration = Declaration;
    type Run = Run<S>;
    /// The only moment is the one after each step.
    type Moment<'a> = ();

    /// Runs are cheap, and one hash set of two items agrees with itself every other time.
    const CONFIRMATIONS: usize = 8;

    fn drive(
        subject: &mut S,
        case: &Self::Case,
        omitted: &BTreeSet<usize>,
        watcher: &mut Watcher<'_, Self>,
    ) -> Result<Run<S>, Halt> {
        Run::drive(subject, case, omitted, &mut |subject, run| watcher((), subject, run))
    }

    fn reset(subject: &mut S, settings: &Settings) -> Result<(), Halt> {
        subject.reset(*settings)
    }

    fn log(subject: &mut S) -> Option<&mut dyn Log> {
        subject.log()
    }

    fn begin_twin(subject: &mut S) {
        subject.begin_twin();
    }

    fn transcript(subject: &mut S) -> Option<String> {
        subject.transcript()
    }

    fn audit((): (), subject: &mut S, _: &Run<S>) -> Result<Option<Violation>, Halt> {
        subject.audit()
    }

    fn has_crashed(run: &Run<S>) -> bool {
        run.has_crashed
    }

    fn crashes(case: &Self::Case) -> BTreeSet<usize> {
        case.schedules().filter(|(_, it)| is_crash(*it)).map(|(number, _)| number).collect()
    }

    fn takeovers(case: &Self::Case) -> BTreeSet<usize> {
        let takeovers =
            case.schedules().filter(|(_, it)| is_crash(*it) || *it == Schedule::Upgrade {});
        takeovers.map(|(number, _)| number).collect()
    }

    fn first_steps(case: &Self::Case, count: usize) -> Self::Case {
        case.first_steps(count)
    }

    fn starts_as_earlier_release(case: &Self::Case) -> bool {
        case.settings.earlier_release
    }

    fn rejected_steps(run: &Run<S>) -> BTreeSet<usize> {
        let steps = (1..).zip(&run.outcomes);
        let rejected = steps.filter(|(_, it)| matches!(it.reply, Some(Reply::Rejected(_))));
        rejected.map(|(number, _)| number).collect()
    }

    fn difference(run: &Run<S>, twin: &Run<S>, omitted: &BTreeSet<usize>) -> Option<RunDifference> {
        (1..).zip(run.outcomes.iter().zip(&twin.outcomes)).find_map(|(step, (ours, theirs))| {
            let replies =
                [ours, theirs].map(|it| it.reply.as_ref().filter(|_| !omitted.contains(&step)));
            if replies[0] == replies[1] && ours.view == theirs.view {
                return None;
            }
            let facts = |outcome: &Outcome<S>, reply: Option<&Reply>| {
                let mut facts = S::facts(&outcome.view);
                let words = reply.map(|it| format!("step {step}: {}", S::reply_in_words(it)));
                facts.extend(words.map(|words| ("reply".into(), words)));
                facts
            };
            RunDifference::between(step, [facts(ours, replies[0]), facts(theirs, replies[1])])
        })
    }

    fn repeats(trial: &Trial<'_, Self>, _: &mut S) -> Result<Vec<Repeat>, Halt> {
        let outcomes = &trial.run.outcomes;
        let steps = trial.case.schedules().filter(|(step, schedule)| {
            matches!(schedule, Schedule::Repeat { .. }) && outcomes[step - 1].has_acted
        });
        let repeat = |(step, _): (usize, _)| {
            // A repeat that acts has a command before it.
            let views = [&outcomes[step - 2].view, &outcomes[step - 1].view];
            let has_changed = views[0] != views[1];
            let change = has_changed.then(|| RunDifference::between(step, views.map(S::facts)));
            Repeat { rule: "command".into(), what: "a command".into(), change: change.flatten() }
        };
        Ok(steps.map(repeat).collect())
    }
}

/// The checks that systems get besides the shared ones.
pub(super) fn own<S: SystemSubject>() -> Vec<Box<dyn Check<Systems<S>>>> {
    vec![Box::new(Progress), Box::new(Expect)]
}

/// `progress`: the system answers every command. A panic, a crash or a hang ends the run before any
/// check judges it, and is a failure of this one.
struct Progress;

impl<S: SystemSubject> Check<Systems<S>> for Progress {
    fn name(&self) -> &'static str {
        "progress"
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    fn judge(&mut self, trial: &Trial<'_, Systems<S>>, _: &mut S) -> Result<Checked, Halt> {
        Ok(Checked::held_if(trial.run.outcomes.iter().any(|outcome| outcome.reply.is_some())))
    }
}

/// `expect`: in a case that a person wrote, each step does something, and some command is accepted.
struct Expect;

impl<S: SystemSubject> Check<Systems<S>> for Expect {
    fn name(&self) -> &'static str {
        "expect"
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    fn expected_within(&self) -> Option<u64> {
        None
    }

    fn judge(&mut self, trial: &Trial<'_, Systems<S>>, _: &mut S) -> Result<Checked, Halt> {
        if !trial.is_written_by_hand {
            return Ok(Checked::Nothing);
        }
        let mut replies = trial.run.outcomes.iter().filter_map(|outcome| outcome.reply.as_ref());
        if let Some(last) = replies.clone().next_back()
            && replies.all(|reply| matches!(reply, Reply::Rejected(_)))
        {
            let failure = Failure::new("expect", "accepted", "no command of the case is accepted");
            return Err(failure.with_details([S::reply_in_words(last)]).into());
        }
        let Some(index) = trial.run.outcomes.iter().position(|it| !it.has_acted) else {
            return Ok(Checked::Held);
        };
        let (step, words) = (index + 1, Step::describe(&trial.case.steps[index]));
        let failure =
            Failure::new("expect", "no-target", format!("step {step} has nothing to act on"));
        Err(Failure { step: Some(step), ..failure.with_details([words]) }.into())
    }
}
