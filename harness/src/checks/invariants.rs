//! `invariants`: the subject's state and records keep its own rules, after every step.

use super::{Check, Trial};
use crate::driver::{Moment, Run};
use crate::subject::Declaration;
use crate::{Halt, Subject};

pub(super) struct Invariants;

impl Check for Invariants {
    fn name(&self) -> &'static str {
        "invariants"
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.audits
    }

    fn watch(
        &mut self,
        moment: Moment<'_>,
        subject: &mut dyn Subject,
        _: &Run,
    ) -> Result<(), Halt> {
        let Moment::After(_) = moment else { return Ok(()) };
        subject.audit()?.map_or(Ok(()), |violation| Err(violation.into_failure(self)))
    }

    fn judge(&mut self, _: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(true)
    }
}
