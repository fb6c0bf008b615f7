//! `reference`: what the subject shows is an outcome that the reference model allows.

use twinrun_reference::{Mismatch, Verdict};

use super::{Check, Trial, name_of_step};
use crate::{Failure, Halt, Subject};

const MOST_DIFFERENCES: usize = 4;

pub(super) struct Reference;

impl Check for Reference {
    fn name(&self) -> &'static str {
        "reference"
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        match trial.verdict() {
            Verdict::Allowed => Ok(true),
            Verdict::Abstained { .. } | Verdict::ShouldBeIdle { .. } => Ok(false),
            Verdict::Mismatch(mismatch) => Err(self.explain(mismatch).into()),
        }
    }
}

impl Reference {
    fn explain(&self, mismatch: &Mismatch) -> Failure {
        let Mismatch { step, aspect, rule, differences } = mismatch;
        let when = name_of_step(*step);
        let (rule, headline) = match rule {
            Some(rule) => {
                (rule.to_string(), format!("Camunda's rule {rule} is broken after {when}"))
            }
            None => (aspect.to_string(), format!("no allowed outcome matches after {when}")),
        };
        let mut details = Vec::new();
        for difference in differences.iter().take(MOST_DIFFERENCES) {
            details.push(difference.about.clone());
            details.push(format!("  expected   {}", difference.expected));
            details.push(format!("  engine     {}", difference.actual));
        }
        if differences.len() > MOST_DIFFERENCES {
            details.push(format!("and {} more", differences.len() - MOST_DIFFERENCES));
        }
        let step = Some(*step).filter(|step| *step > 0);
        Failure { step, details, ..Failure::new(self.name(), rule, headline) }
    }
}
