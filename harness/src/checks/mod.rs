//! The checks, one a file.

mod cleanup;
mod expect;
mod invariants;
mod progress;
mod reference;

use std::cell::OnceCell;

use twinrun_generators::Case;
use twinrun_generators::reference::{Verdict, judge};

use crate::driver::{Moment, Run};
use crate::subject::{Declaration, Violation};
use crate::{Failure, Halt, Subject};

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

/// A case, and what a subject did with it.
pub struct Trial<'a> {
    /// The case.
    pub case: &'a Case,
    /// What the subject can do.
    pub declaration: &'a Declaration,
    /// What it did.
    pub run: Run,
    verdict: OnceCell<Verdict>,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(case: &'a Case, declaration: &'a Declaration, run: Run) -> Self {
        Trial { case, declaration, run, verdict: OnceCell::new() }
    }

    /// The reference model's opinion of the run, worked out once.
    pub fn verdict(&self) -> &Verdict {
        let standard = &self.declaration.standard;
        self.verdict.get_or_init(|| judge(self.case, &self.run.transcript, standard))
    }

    pub(crate) fn reference_abstained(&self) -> bool {
        matches!(self.verdict.get(), Some(Verdict::Abstained { .. }))
    }
}

/// Our checks, in the order in which they judge. `cleanup` changes the subject, so it comes last.
pub(crate) fn all() -> Vec<Box<dyn Check>> {
    vec![
        Box::new(invariants::Invariants),
        Box::new(progress::Progress),
        Box::new(expect::Expect),
        Box::new(reference::Reference),
        Box::new(cleanup::Cleanup),
    ]
}

impl Violation {
    fn into_failure(self, check: &dyn Check) -> Halt {
        Failure::new(check.name(), self.rule, self.headline).with_details(self.details).into()
    }
}
