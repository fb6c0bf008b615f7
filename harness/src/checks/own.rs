//! A check of a user's own.

use twinrun_core::checks::{self as shared, Checked, Concern};

use super::{Bpmn, Engine, Trial};
use crate::driver::{Moment, Run};
use crate::subject::Declaration;
use crate::{Halt, Subject};

/// One property of a subject. A worker makes one value, and uses it for all its cases.
///
/// For each case, every check [watches](Check::watch) the run, then every check
/// [judges](Check::judge) its end, and then every check may [run again](Check::rerun). The first
/// failure ends the case.
pub trait Check {
    /// Its name in `--checks`, in failures and in counts.
    fn name(&self) -> &'static str;

    /// Whether this subject can be checked at all. If not, the check is reported as not run.
    fn supports(&self, _subject: &Declaration) -> bool {
        true
    }

    /// Follows the run. [`Moment::Start`] is the time to forget the previous case.
    fn watch(
        &mut self,
        _moment: Moment<'_>,
        _subject: &mut dyn Subject,
        _run: &Run,
    ) -> Result<(), Halt> {
        Ok(())
    }

    /// Judges the finished run, with the subject as the run left it. Returns whether the case
    /// gave it anything to check, here or while watching.
    fn judge(&mut self, _trial: &Trial<'_>, _subject: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(false)
    }

    /// Takes the subject through other cases, with [`Run::drive`], to compare. Returns whether it did.
    fn rerun(&mut self, _trial: &Trial<'_>, _subject: &mut dyn Subject) -> Result<bool, Halt> {
        Ok(false)
    }
}

/// A user's check among ours.
pub(crate) struct Own {
    check: Box<dyn Check>,
    is_supported: bool,
}

impl Own {
    pub fn new(check: Box<dyn Check>, subject: &Declaration) -> Self {
        Own { is_supported: check.supports(subject), check }
    }
}

impl shared::Check<Bpmn> for Own {
    fn name(&self) -> &'static str {
        self.check.name()
    }

    fn concern(&self) -> Concern {
        Concern::Own
    }

    fn supports(&self, _: &shared::Capabilities) -> bool {
        self.is_supported
    }

    /// Only its author knows how rare the cases are that it is about.
    fn expected_within(&self) -> Option<u64> {
        None
    }

    fn watch(&mut self, moment: Moment<'_>, subject: &mut Engine, run: &Run) -> Result<(), Halt> {
        self.check.watch(moment, subject, run)
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut Engine) -> Result<Checked, Halt> {
        self.check.judge(trial, subject).map(Checked::held_if)
    }

    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut Engine) -> Result<Checked, Halt> {
        self.check.rerun(trial, subject).map(Checked::held_if)
    }
}
