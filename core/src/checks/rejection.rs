//! `rejection`: leaving out a rejected client command changes no later observation.

use super::twin::Twin;
use super::{Check, Checked, Concern, Domain, Trial, name_of_step};
use crate::Halt;

const NAME: &str = "rejection";

pub(super) struct Rejection;

impl<D: Domain> Check<D> for Rejection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn concern(&self) -> Concern {
        Concern::Twins
    }

    /// A subject need never reject a command.
    fn expected_within(&self) -> Option<u64> {
        None
    }

    fn rerun(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        if trial.skips_twins || D::gave_up(&trial.run) {
            return Ok(Checked::Nothing);
        }
        let omitted = D::rejected_steps(&trial.run);
        if omitted.is_empty() {
            return Ok(Checked::Nothing);
        }
        let twin = Twin::drive(trial, subject, omitted)?;
        twin.judge(trial, subject, |difference| {
            let earlier = twin.omitted.range(..=difference.step()).map(|&step| name_of_step(step));
            let steps = earlier.collect::<Vec<_>>().join(", ");
            let headline = format!("a rejected command left a trace (left out: {steps})");
            difference.into_failure(NAME, headline, ["with it", "without"])
        })
    }
}
