//! `invariants`: the subject's state and records keep its own rules, after every step.

use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;

const NAME: &str = "invariants";

pub(super) struct Invariants;

impl<D: Domain> Check<D> for Invariants {
    fn name(&self) -> &'static str {
        NAME
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.audits
    }

    fn watch(
        &mut self,
        moment: D::Moment<'_>,
        subject: &mut D::Subject,
        run: &D::Run,
    ) -> Result<(), Halt> {
        D::audit(moment, subject, run)?
            .map_or(Ok(()), |violation| Err(violation.into_failure(NAME)))
    }

    fn judge(&mut self, _: &Trial<'_, D>, _: &mut D::Subject) -> Result<Checked, Halt> {
        Ok(Checked::Held)
    }
}
