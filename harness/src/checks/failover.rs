//! `failover`: a promoted or restarted engine has the state of the last committed entry, and goes
//! on as a twin that never stopped.

use twinrun_generators::Feature;

use super::compare::Witness;
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::subject::log::Recovery;
use crate::{Halt, Subject};

const WITNESS: Witness = Witness { check: "failover", who: "the new leader", label: "new leader" };

pub(super) struct Failover;

impl Check for Failover {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.features.has(Feature::Restart) || subject.features.has(Feature::Failover)
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(trial.declaration.has_log
            && WITNESS.judge_sightings(Recovery::TookOver, trial, subject)?)
    }

    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        if trial.crashes().next().is_none() || trial.run.gave_up() {
            return Ok(false);
        }
        let (twin, _) = trial.twin_without_crashes(subject)?;
        let Some(divergence) = twin.blames_omissions(trial, subject)? else { return Ok(true) };
        let headline = "after a crash, the engine differs from a twin that never stopped";
        Err(divergence.into_failure(self.name(), headline.to_owned(), ["crashed", "twin"]).into())
    }
}
