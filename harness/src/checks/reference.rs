//! `reference`: what the subject shows is an outcome that the reference model allows.

use twinrun_core::checks::{Check, Checked, Concern, name_of_step};
use twinrun_reference::{Defect, Mismatch, Verdict, defect_behind};

use super::{Bpmn, Engine, Trial, evidence};
use crate::{Failure, Halt};

pub(super) struct Reference;

impl Check<Bpmn> for Reference {
    fn name(&self) -> &'static str {
        "reference"
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    fn has_model(&self) -> bool {
        true
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut Engine) -> Result<Checked, Halt> {
        match super::verdict(trial) {
            Verdict::Allowed => Ok(Checked::Held),
            Verdict::Abstained { .. } => Ok(Checked::Abstained),
            Verdict::ShouldBeIdle { .. } => Ok(Checked::Nothing),
            Verdict::Mismatch(mismatch) if trial.declaration.has_zeebe_defects => {
                let profile = &trial.declaration.standard;
                match defect_behind(trial.case, &trial.run.transcript, profile, mismatch) {
                    Ok(defect) => Err(self.explain_defect(mismatch, defect).into()),
                    // The reference model follows only the newest release.
                    Err(_) if trial.case.settings.earlier_release => Ok(Checked::Abstained),
                    Err(unexplained) => Err(self.explain(&unexplained).into()),
                }
            }
            Verdict::Mismatch(mismatch) => Err(self.explain(mismatch).into()),
        }
    }
}

impl Reference {
    fn explain_defect(&self, mismatch: &Mismatch, defect: Defect) -> Failure {
        let Failure { step, mut details, .. } = self.explain(mismatch);
        details.push(defect.description());
        let headline =
            format!("Zeebe's defect {defect} shows after {}", name_of_step(mismatch.step));
        Failure { step, details, ..Failure::new(self.name(), defect.to_string(), headline) }
    }

    fn explain(&self, mismatch: &Mismatch) -> Failure {
        let Mismatch { step, aspect, rule, differences } = mismatch;
        let when = name_of_step(*step);
        let (rule, headline) = match rule {
            Some(rule) => {
                (rule.to_string(), format!("Camunda's rule {rule} is broken after {when}"))
            }
            None => (aspect.to_string(), format!("no allowed outcome matches after {when}")),
        };
        let details =
            differences.iter().flat_map(|it| evidence(&it.about, &it.expected, &it.actual));
        Failure::new(self.name(), rule, headline).after_step(*step).with_details(details)
    }
}
