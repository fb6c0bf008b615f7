//! `redelivery`: what the subject promises to take once, and gets twice, takes effect once.

use super::{Capabilities, Check, Checked, Concern, Domain, Repeat, Trial};
use crate::{Failure, Halt};

const NAME: &str = "redelivery";

pub(super) struct Redelivery;

impl<D: Domain> Check<D> for Redelivery {
    fn name(&self) -> &'static str {
        NAME
    }

    fn concern(&self) -> Concern {
        Concern::Aftermath
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.deduplicates
    }

    fn expected_within(&self) -> Option<u64> {
        Some(super::VERY_MANY_CASES)
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        let repeats = D::repeats(trial, subject)?;
        let checked = Checked::held_if(!repeats.is_empty());
        for Repeat { rule, what, change } in repeats {
            if let Some(change) = change {
                let headline = format!("{what}, delivered again, took effect again");
                let failure = change.into_failure(NAME, headline, ["before", "after"]);
                return Err(Failure { rule, ..failure }.into());
            }
        }
        Ok(checked)
    }
}
