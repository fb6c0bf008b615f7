//! `progress`: the subject goes idle, answers every command, and bans or refuses nothing without cause.

use twinrun_generators::Feature;
use twinrun_generators::observation::{Active, ErrorType};
use twinrun_generators::transcript::{Happening, RejectionType, Reply, TranscriptEntry};
use twinrun_reference::Verdict;

use super::compare::log_of;
use super::{Check, Trial};
use crate::driver::Run;
use crate::{Failure, Halt, Subject};

pub(super) struct Progress;

impl Check for Progress {
    fn name(&self) -> &'static str {
        "progress"
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        let fail = |step, rule, headline| {
            Err(Failure { step: Some(step), ..Failure::new(self.name(), rule, headline) }.into())
        };
        for entry in &trial.run.transcript {
            match &entry.happening {
                Happening::ErrorInjected => break,
                Happening::Idle(observation) if observation.has_ban => {
                    return fail(
                        entry.step,
                        "ban",
                        "an instance was banned, with no error injected",
                    );
                }
                _ => {}
            }
        }
        if trial.run.gave_up() {
            let Verdict::ShouldBeIdle { step } = trial.verdict() else { return Ok(false) };
            return fail(
                *step,
                "idle",
                "the engine never goes idle, though the reference model does",
            );
        }
        // Commands for a banned instance are dropped without a word.
        let has_ban = trial.run.observations().any(|(_, observation)| observation.has_ban);
        match trial.run.commands().find(|(_, _, reply)| reply.is_none()) {
            Some((step, ..)) if !has_ban => fail(step, "reply", "a command was never answered"),
            _ => Ok(true),
        }
    }

    /// The reference model excuses whatever follows a refusal for size, so that needs a cause:
    /// with no limit, the case must write an entry that comes near the limit.
    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let can_lift =
            trial.declaration.has_log && trial.declaration.features.has(Feature::BatchBytes);
        let refusal = trial.run.transcript.iter().find(|entry| can_lift && is_too_large(entry));
        let Some(refusal) = refusal else { return Ok(false) };
        let mut unlimited = trial.case.clone();
        unlimited.settings.batch_limit_bytes = u32::MAX;
        Run::drive(subject, &unlimited, &mut |_, _, _| Ok(()))?;
        let logs = log_of(subject)?.history()?.logs;
        // Later checks reprocess the case's log under the subject's settings.
        subject.reset(&trial.case.settings)?;
        let most_bytes = logs.iter().flatten().map(|entry| entry.bytes.len()).fold(0, usize::max);
        if most_bytes >= trial.case.settings.batch_limit_bytes as usize / 4 {
            return Ok(true);
        }
        let headline = format!(
            "something is too large for a batch, though none needs over {most_bytes} bytes"
        );
        Err(Failure { step: Some(refusal.step), ..Failure::new(self.name(), "size", headline) }
            .into())
    }
}

fn is_too_large(entry: &TranscriptEntry) -> bool {
    fn has_incident(active: &Active) -> bool {
        active.incidents.iter().any(|it| it.error_type == ErrorType::MessageSizeExceeded)
            || active.children.iter().any(has_incident)
    }
    match &entry.happening {
        Happening::Sent { reply, .. } => {
            *reply == Some(Reply::Rejected(RejectionType::ExceededBatchRecordSize))
        }
        Happening::Idle(now) => now.instances.iter().any(|it| has_incident(&it.root)),
        _ => false,
    }
}
