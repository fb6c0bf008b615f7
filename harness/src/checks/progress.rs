//! `progress`: the subject goes idle, answers every command, and bans or refuses nothing without cause.

use std::collections::BTreeSet;
use std::iter::once;

use twinrun_core::checks::{Check, Checked, Concern, Domain};
use twinrun_core::diff::side_by_side;
use twinrun_generators::Feature;
use twinrun_generators::case::{Command, Label, Target};
use twinrun_generators::observation::{ErrorType, Observation};
use twinrun_generators::transcript::{Happening, RejectionType, Reply, TranscriptEntry};
use twinrun_reference::{Defect, Verdict, defect_behind_breakdown};

use super::{Bpmn, Engine, Trial};
use crate::driver::Run;
use crate::{Failure, Halt};

/// The most elements of an endless loop that a failure names.
const MAX_NAMED_ELEMENTS: usize = 4;

pub(super) struct Progress;

impl Check<Bpmn> for Progress {
    fn name(&self) -> &'static str {
        "progress"
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut Engine) -> Result<Checked, Halt> {
        let fail = |step: usize, rule, headline: &str, [expected, actual]: [&str; 2]| {
            let evidence = side_by_side(["expected", "engine"], [expected, actual]);
            let subject = format!("after step {step}");
            Failure { step: Some(step), ..Failure::new(self.name(), rule, headline) }
                .with_details(once(subject).chain(evidence))
        };
        let break_down = |failure: Failure| {
            let Some(defect) = defect_behind(trial) else { return Err(failure.into()) };
            let headline = format!("Zeebe's defect {defect} shows: {}", failure.headline);
            let named = Failure { rule: defect.to_string(), headline, ..failure };
            Err(named.with_details([defect.description()]).into())
        };
        for entry in &trial.run.transcript {
            match &entry.happening {
                Happening::ErrorInjected => break,
                Happening::Idle(observation) if observation.has_ban => {
                    let headline = "an instance was banned, with no error injected";
                    let evidence = ["every instance can go on", "has given up on an instance"];
                    return break_down(fail(entry.step, "ban", headline, evidence));
                }
                _ => {}
            }
        }
        if trial.run.gave_up() {
            let Verdict::ShouldBeIdle { step } = super::verdict(trial) else {
                return Ok(Checked::Abstained);
            };
            if !subject.confirms_giving_up()? {
                return Ok(Checked::Abstained);
            }
            let headline = "the engine never goes idle, though the reference model does";
            let evidence = ["nothing left to do", &endless_work(&subject.observe()?)];
            return break_down(fail(*step, "idle", headline, evidence));
        }
        match first_unanswered(&trial.run) {
            Some(step) => {
                let evidence = ["a reply to its command", "has given none"];
                Err(fail(step, "reply", "a command was never answered", evidence).into())
            }
            None => Ok(Checked::Held),
        }
    }

    /// The reference model excuses whatever follows a refusal for size, so that needs a cause:
    /// with no limit, the case must write an entry that comes near the limit.
    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut Engine) -> Result<Checked, Halt> {
        let can_lift =
            trial.declaration.has_log && trial.declaration.features.has(Feature::BatchBytes);
        let refusal = trial.run.transcript.iter().find(|entry| can_lift && is_too_large(entry));
        let Some(refusal) = refusal else { return Ok(Checked::Nothing) };
        let mut unlimited = trial.case.clone();
        unlimited.settings.batch_limit_bytes = u32::MAX;
        Run::drive(subject, &unlimited, &mut |_, _, _| Ok(()))?;
        let logs = Bpmn::log_of(subject)?.history()?.logs;
        // Later checks reprocess the case's log under the subject's settings.
        subject.reset(&trial.case.settings)?;
        let most_bytes = logs.iter().flatten().map(|entry| entry.bytes.len()).fold(0, usize::max);
        if most_bytes >= trial.case.settings.batch_limit_bytes as usize / 4 {
            return Ok(Checked::Held);
        }
        let headline = format!(
            "something is too large for a batch, though none needs over {most_bytes} bytes"
        );
        Err(Failure { step: Some(refusal.step), ..Failure::new(self.name(), "size", headline) }
            .into())
    }
}

/// What an engine that never goes idle is doing, as far as it shows that.
fn endless_work(observation: &Observation) -> String {
    let mut seen = BTreeSet::new();
    let again = observation.completed.iter().filter(|&completion| !seen.insert(completion));
    let repeated = BTreeSet::from_iter(again.map(|(_, element)| element.as_str()));
    let named = Vec::from_iter(repeated.into_iter().take(MAX_NAMED_ELEMENTS)).join(", ");
    match named.is_empty() {
        true => "still at work when its budget of steps ends".to_owned(),
        false => format!("completes {named} again and again"),
    }
}

/// The defect of Zeebe's that explains a ban or an endless run, if the subject has those.
fn defect_behind(trial: &Trial<'_>) -> Option<Defect> {
    let profile = trial.declaration.has_zeebe_defects.then_some(&trial.declaration.standard)?;
    defect_behind_breakdown(trial.case, &trial.run.transcript, profile)
}

/// The step of the first command that has no reply and no excuse. An engine may drop the commands
/// of a banned instance without a word, and each injected error bans at most one instance.
fn first_unanswered(run: &Run) -> Option<usize> {
    let injections = run.transcript.iter().filter(|it| it.happening == Happening::ErrorInjected);
    let mut banned = BTreeSet::new();
    let unanswered = run.commands().filter(|(.., reply)| reply.is_none());
    unanswered.map(|(step, command, _)| (step, instance_of(command))).find_map(
        |(step, instance)| {
            let next_look = run.observations().find(|(later, _)| *later >= step);
            // A result is awaited for as long as its instance lives.
            let last_look = run.observations().next_back().filter(|_| instance.1);
            let has_ban = next_look.into_iter().chain(last_look).any(|(_, now)| now.has_ban);
            let Some(label) = instance.0.filter(|_| has_ban) else { return Some(step) };
            banned.insert(label);
            (banned.len() > injections.clone().count()).then_some(step)
        },
    )
}

/// The instance that a command is for, and whether its reply waits for that instance's end.
fn instance_of(command: &Command<Target>) -> (Option<Label>, bool) {
    match command {
        Command::Create { instance, await_result, .. } => (Some(instance.clone()), *await_result),
        _ => (command.targets().into_iter().next().map(|target| target.instance), false),
    }
}

fn is_too_large(entry: &TranscriptEntry) -> bool {
    match &entry.happening {
        Happening::Sent { reply, .. } => {
            *reply == Some(Reply::Rejected(RejectionType::ExceededBatchRecordSize))
        }
        Happening::Idle(now) => (now.all_active().flat_map(|active| &active.incidents))
            .any(|incident| incident.error_type == ErrorType::MessageSizeExceeded),
        _ => false,
    }
}
