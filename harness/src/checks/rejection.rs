//! `rejection`: leaving out a rejected client command changes no later observation.

use std::collections::BTreeSet;

use twinrun_generators::transcript::{Happening, RejectionType, Reply, TranscriptEntry};

use super::compare::Twin;
use super::{Check, Trial, name_of_step};
use crate::{Halt, Subject};

pub(super) struct Rejection;

impl Check for Rejection {
    fn name(&self) -> &'static str {
        "rejection"
    }

    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let omitted = omissible_steps(&trial.run.transcript);
        if omitted.is_empty() || trial.run.gave_up() {
            return Ok(false);
        }
        let twin = Twin::drive(trial, subject, omitted)?;
        let Some(divergence) = twin.blames_omissions(trial, subject)? else { return Ok(true) };
        let earlier = twin.omitted.range(..=divergence.step()).map(|&step| name_of_step(step));
        let steps = earlier.collect::<Vec<_>>().join(", ");
        let headline = format!("a rejected command left a trace (left out: {steps})");
        Err(divergence.into_failure(self.name(), headline, ["with it", "without"]).into())
    }
}

/// The rejected commands that an idle engine took alone. One that raced took a turn from others,
/// so that leaving it out could rightly decide the race another way.
fn omissible_steps(transcript: &[TranscriptEntry]) -> BTreeSet<usize> {
    use Happening::{ErrorInjected, Idle, Sent};
    let mut steps = BTreeSet::new();
    let at = |index: Option<usize>| transcript.get(index?).map(|it| (it.step, &it.happening));
    for (index, TranscriptEntry { step, happening }) in transcript.iter().enumerate() {
        let Sent { reply: Some(Reply::Rejected(kind)), .. } = happening else { continue };
        let is_idle_at = |index, step| matches!(at(index), Some((it, Idle(_))) if it == step);
        let was_idle = index == 0 || is_idle_at(index.checked_sub(1), step.wrapping_sub(1));
        if !was_idle || !is_idle_at(Some(index + 1), *step) {
            continue;
        }
        // An injected error must go with its command, or it would strike the next. So would an
        // earlier one that it replaced.
        match (kind, at(index.checked_sub(2))) {
            (RejectionType::ProcessingError, Some((injection, ErrorInjected)))
                if is_idle_at(index.checked_sub(3), injection.wrapping_sub(1))
                    && !has_unspent_injection(&transcript[..index - 2]) =>
            {
                steps.extend([injection, *step]);
            }
            (RejectionType::ProcessingError, _) => {}
            _ => steps.extend([*step]),
        }
    }
    steps
}

/// Whether no command has been sent since the last injected error.
fn has_unspent_injection(transcript: &[TranscriptEntry]) -> bool {
    let newest_first = transcript.iter().rev().map(|entry| &entry.happening);
    let mut since_command = newest_first.take_while(|it| !matches!(it, Happening::Sent { .. }));
    since_command.any(|it| matches!(it, Happening::ErrorInjected))
}
