//! `progress`: the subject goes idle, answers every command, and bans nothing without cause.

use twinrun_generators::reference::Verdict;
use twinrun_generators::transcript::Happening;

use super::{Check, Trial};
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
}
