//! `invariants`: the subject's state and records keep its own rules, after every step.

use twinrun_generators::transcript::Reply;

use super::{Check, Trial, name_of_step};
use crate::driver::{Moment, Run};
use crate::subject::Declaration;
use crate::{Halt, Subject};

/// An audit reads the whole state. After this many steps, one that leaves the subject busy is
/// audited only if its number is a power of two, so that building up a large state stays linear.
const STEPS_ALWAYS_AUDITED: usize = 1_000;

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
        run: &Run,
    ) -> Result<(), Halt> {
        let Moment::After(_) = moment else { return Ok(()) };
        if run.idle().is_none() && run.step > STEPS_ALWAYS_AUDITED && !run.step.is_power_of_two() {
            return Ok(());
        }
        let Some(mut violation) = subject.audit()? else { return Ok(()) };
        // A list of steps does not show it, and a minimal case has one only if it matters.
        let rejections = run.commands().filter_map(|(step, _, reply)| match reply {
            Some(Reply::Rejected(kind)) => {
                Some(format!("{} was rejected with {kind}", name_of_step(step)))
            }
            _ => None,
        });
        violation.details.extend(rejections.last());
        Err(violation.into_failure(self.name()))
    }

    fn judge(&mut self, _: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(true)
    }
}
