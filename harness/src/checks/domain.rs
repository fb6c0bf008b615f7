//! BPMN engines as one kind of event-sourced system, for the checks that all kinds share.

use std::collections::BTreeSet;

use twinrun_core::checks::{Capabilities, Domain, Repeat, RunDifference, Watcher, name_of_step};
use twinrun_generators::case::{Action, Role, Schedule, Settings};
use twinrun_generators::transcript::{Happening, Reply};
use twinrun_generators::{Case, Feature, Features};

use super::{Trial, facts, rejected_steps, repeats};
use crate::driver::{Moment, Run};
use crate::subject::log::Log;
use crate::subject::{Declaration, Violation};
use crate::{Halt, Subject};

/// An audit reads the whole state. After this many steps, one that leaves the subject busy is
/// audited only if its number is a power of two, so that building up a large state stays linear.
const STEPS_ALWAYS_AUDITED: usize = 1_000;

/// Engines that run BPMN models.
pub struct Bpmn;

/// A subject, as the checks hold it.
pub(crate) type Engine = dyn Subject;

impl Domain for Bpmn {
    type Case = Case;
    type Subject = Engine;
    type Declaration = Declaration;
    type Run = Run;
    type Moment<'a> = Moment<'a>;

    fn drive(
        subject: &mut Engine,
        case: &Case,
        omitted: &BTreeSet<usize>,
        watcher: &mut Watcher<'_, Self>,
    ) -> Result<Run, Halt> {
        Run::drive_without(subject, case, omitted, watcher)
    }

    fn reset(subject: &mut Engine, settings: &Settings) -> Result<(), Halt> {
        subject.reset(settings)
    }

    fn log(subject: &mut Engine) -> Option<&mut dyn Log> {
        subject.log()
    }

    fn begin_twin(subject: &mut Engine) {
        subject.begin_twin();
    }

    fn transcript(subject: &mut Engine) -> Option<String> {
        subject.transcript()
    }

    fn audit(
        moment: Moment<'_>,
        subject: &mut Engine,
        run: &Run,
    ) -> Result<Option<Violation>, Halt> {
        let is_due =
            run.idle().is_some() || run.step <= STEPS_ALWAYS_AUDITED || run.step.is_power_of_two();
        if !matches!(moment, Moment::After(_)) || !is_due {
            return Ok(None);
        }
        let Some(mut violation) = subject.audit()? else { return Ok(None) };
        // A list of steps does not show a rejection, and a minimal case has one only if it matters.
        let rejections = run.commands().filter_map(|(step, _, reply)| match reply {
            Some(Reply::Rejected(kind)) => {
                Some(format!("{} was rejected with {kind}", name_of_step(step)))
            }
            _ => None,
        });
        violation.details.extend(rejections.last());
        Ok(Some(violation))
    }

    fn gave_up(run: &Run) -> bool {
        run.gave_up()
    }

    fn has_crashed(run: &Run) -> bool {
        run.has_crashed
    }

    fn crashes(case: &Case) -> BTreeSet<usize> {
        choices(case, is_crash)
    }

    fn takeovers(case: &Case) -> BTreeSet<usize> {
        choices(case, |choice| is_crash(choice) || choice == Schedule::Upgrade {})
    }

    fn first_steps(case: &Case, count: usize) -> Case {
        case.first_steps(count)
    }

    fn starts_as_earlier_release(case: &Case) -> bool {
        case.settings.earlier_release
    }

    fn rejected_steps(run: &Run) -> BTreeSet<usize> {
        rejected_steps::omissible(&run.transcript)
    }

    fn difference(run: &Run, twin: &Run, omitted: &BTreeSet<usize>) -> Option<RunDifference> {
        let kept = run.transcript.iter().filter(|entry| {
            !(matches!(entry.happening, Happening::Sent { .. } | Happening::ErrorInjected)
                && omitted.contains(&entry.step))
        });
        facts::first_difference(kept, twin.transcript.iter())
    }

    fn repeats(trial: &Trial<'_>, subject: &mut Engine) -> Result<Vec<Repeat>, Halt> {
        repeats::deliver_again(trial, subject)
    }
}

/// Whether a choice makes a leader crash.
pub(crate) fn is_crash(choice: Schedule) -> bool {
    matches!(choice, Schedule::Failover { .. } | Schedule::Restart { of: Role::Leader, .. })
}

fn choices(case: &Case, is_wanted: impl Fn(Schedule) -> bool) -> BTreeSet<usize> {
    let steps = (1..).zip(&case.steps);
    let wanted = steps.filter(|(_, it)| matches!(it.action, Action::Schedule(it) if is_wanted(it)));
    wanted.map(|(number, _)| number).collect()
}

/// What a subject can do, and the part of that which cases with these features use.
pub(crate) fn capabilities(subject: &Declaration, generated: Features) -> [Capabilities; 2] {
    use Feature::*;
    let with = |features: Features| Capabilities {
        has_log: subject.has_log,
        audits: subject.audits,
        reports_leftovers: subject.reports_leftovers,
        snapshots: features.has(Snapshot),
        restarts: features.has(Restart) || features.has(Failover),
        upgrades: features.has(Upgrade),
        deduplicates: features.has(RepeatedSend) || features.has(MessageId),
    };
    let has_all = |features: [Feature; 3]| features.into_iter().all(|it| generated.has(it));
    let deduplicates = has_all([RepeatedSend, Partitions, MessageEvent])
        || has_all([MessageId, MessageBuffer, MessageEvent]);
    [with(subject.features), Capabilities { deduplicates, ..with(generated) }]
}
