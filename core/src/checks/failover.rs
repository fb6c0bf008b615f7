//! `failover`: a promoted or restarted engine has the state of the last committed entry, and goes
//! on as a twin that never stopped.

use super::replica::Witness;
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;
use crate::log::Recovery;

const WITNESS: Witness = Witness { check: "failover", who: "the new leader", label: "new leader" };

#[derive(Default)]
pub(super) struct Failover {
    /// Whether the subject showed a new leader's state in the current case.
    has_compared_state: bool,
}

impl<D: Domain> Check<D> for Failover {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn concern(&self) -> Concern {
        Concern::Takeover
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.restarts
    }

    fn expected_within(&self) -> Option<u64> {
        Some(super::MANY_CASES)
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        let has_log = trial.capabilities.has_log;
        self.has_compared_state =
            has_log && WITNESS.judge_reported(Recovery::TookOver, trial, subject)?;
        Ok(Checked::held_if(self.has_compared_state))
    }

    fn rerun(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        // Without such a state, the twin is all that this check has.
        let skips_twin = trial.skips_twins && self.has_compared_state;
        if skips_twin || !D::has_crashed(&trial.run) || D::gave_up(&trial.run) {
            return Ok(Checked::Nothing);
        }
        let (twin, _) = trial.twin_without_crashes(subject)?;
        twin.judge(trial, subject, |difference| {
            let headline = "after a crash, the engine differs from a twin that never stopped";
            difference.into_failure(WITNESS.check, headline.to_owned(), ["crashed", "twin"])
        })
    }
}
