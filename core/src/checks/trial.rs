//! A case, and what a subject did with it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::twin::Twin;
use super::{Capabilities, Domain, FreshProcess};
use crate::Halt;
use crate::log::History;

/// A case, and what a subject did with it.
pub struct Trial<'a, D: Domain> {
    /// The case.
    pub case: &'a D::Case,
    /// What the subject says of itself.
    pub declaration: &'a D::Declaration,
    /// What the subject can do.
    pub capabilities: Capabilities,
    /// What it did.
    pub run: D::Run,
    /// Whether a person wrote the case.
    pub is_written_by_hand: bool,
    pub(super) comparison: Comparison<'a>,
    pub(super) fresh_process: Option<&'a dyn FreshProcess>,
    /// Whether it is a generated case on its first run, and neither stored nor being shrunk.
    pub(super) is_generated: bool,
    /// Whether it goes without twins. That is settled before any check runs it again.
    pub(super) skips_twins: bool,
    pub(super) history: OnceCell<History>,
    pub(super) twin: OnceCell<(Twin<D>, History)>,
}

/// How states are compared.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    /// The places in which known bugs make states differ.
    pub ignored: &'a BTreeSet<String>,
    /// Whether digests are passed over, because they have differed for no cause that counts.
    pub needs_rows: bool,
}

impl<D: Domain> Trial<'_, D> {
    /// What the subject committed during the run. The first call must come before any check has
    /// changed the subject.
    pub fn history(&self, subject: &mut D::Subject) -> Result<&History, Halt> {
        once(&self.history, || {
            let history = D::log_of(subject)?.history()?;
            Ok(if self.comparison.needs_rows { history.without_digests() } else { history })
        })
    }

    /// A second run in which no leader crashes, with its history. It is made once.
    pub(super) fn twin_without_crashes(
        &self,
        subject: &mut D::Subject,
    ) -> Result<&(Twin<D>, History), Halt> {
        once(&self.twin, || Twin::drive_with_history(self, subject, D::crashes(self.case)))
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Halt>) -> Result<&T, Halt> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

/// A step in words. Step 0 is in no list of steps: it deploys the case's files.
pub fn name_of_step(step: usize) -> String {
    if step == 0 { "the deployment".to_owned() } else { format!("step {step}") }
}
