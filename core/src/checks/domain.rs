//! What the checks need to know of a kind of system.

use std::collections::BTreeSet;

use super::{RunDifference, Trial};
use crate::log::Log;
use crate::search::CaseKind;
use crate::{Error, Halt, Violation};

/// A kind of system, such as BPMN engines or aggregates: how a case is run on a subject, and what
/// the case's steps mean for recovery. Steps count from 1.
pub trait Domain: Sized + 'static {
    /// Its kind of case.
    type Case: CaseKind;
    /// A system under test.
    type Subject: ?Sized;
    /// What a subject says of itself, for the domain's own checks.
    type Declaration;
    /// What a subject was asked and what it showed.
    type Run;
    /// A point in a run at which checks may look.
    type Moment<'a>: Copy;

    /// How often both runs must agree with themselves before a twin's difference is believed.
    const CONFIRMATIONS: usize = 1;

    /// Resets the subject and takes it through the case, without the actions of the `omitted` steps.
    fn drive(
        subject: &mut Self::Subject,
        case: &Self::Case,
        omitted: &BTreeSet<usize>,
        watcher: &mut Watcher<'_, Self>,
    ) -> Result<Self::Run, Halt>;

    /// Only resets the subject, so that it can start replicas for a case with these settings.
    fn reset(
        subject: &mut Self::Subject,
        settings: &<Self::Case as CaseKind>::Settings,
    ) -> Result<(), Halt>;

    /// The subject's log, if it keeps one.
    fn log(subject: &mut Self::Subject) -> Option<&mut dyn Log>;

    /// The subject's log. A subject without one is an error.
    fn log_of(subject: &mut Self::Subject) -> Result<&mut dyn Log, Halt> {
        Self::log(subject).ok_or_else(|| Error::Unusable("the subject has no log".into()).into())
    }

    /// Has the next run happen in another process, if the subject has one.
    fn begin_twin(subject: &mut Self::Subject);

    /// What passed between the subject and twinrun since its reset, to keep beside a failure.
    fn transcript(subject: &mut Self::Subject) -> Option<String>;

    /// The first of its own invariants that the subject breaks, if this is a moment to ask.
    fn audit(
        moment: Self::Moment<'_>,
        subject: &mut Self::Subject,
        run: &Self::Run,
    ) -> Result<Option<Violation>, Halt>;

    /// Whether the run ended early, because the subject never went idle.
    fn gave_up(_run: &Self::Run) -> bool {
        false
    }

    /// Whether a leader did crash in the run. A subject may decline to.
    fn has_crashed(run: &Self::Run) -> bool;

    /// The steps at which a leader is to crash.
    fn crashes(case: &Self::Case) -> BTreeSet<usize>;

    /// The steps after which the leader has a state that it recovered: crashes and upgrades.
    fn takeovers(case: &Self::Case) -> BTreeSet<usize>;

    /// The case without the steps after the first `count`.
    fn first_steps(case: &Self::Case, count: usize) -> Self::Case;

    /// Whether the subject starts the case as its earlier release.
    fn starts_as_earlier_release(case: &Self::Case) -> bool;

    /// The steps whose commands were rejected, and that can be left out with no right to matter.
    fn rejected_steps(run: &Self::Run) -> BTreeSet<usize>;

    /// Where a twin first shows something else than the run, apart from the steps that it omitted.
    fn difference(
        run: &Self::Run,
        twin: &Self::Run,
        omitted: &BTreeSet<usize>,
    ) -> Option<RunDifference>;

    /// What was delivered a second time, in the run or now, up to the first that changed something.
    fn repeats(trial: &Trial<'_, Self>, subject: &mut Self::Subject) -> Result<Vec<Repeat>, Halt>;
}

/// Called at every moment of a run.
pub type Watcher<'a, D> = dyn FnMut(
        <D as Domain>::Moment<'_>,
        &mut <D as Domain>::Subject,
        &<D as Domain>::Run,
    ) -> Result<(), Halt>
    + 'a;

/// What a subject can do, as far as it decides which checks can run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// It keeps a log, and has a replica.
    pub has_log: bool,
    /// It has invariants of its own.
    pub audits: bool,
    /// It can say what it still stores once all is deleted.
    pub reports_leftovers: bool,
    /// It takes snapshots.
    pub snapshots: bool,
    /// Its leader can crash, and be restarted or replaced.
    pub restarts: bool,
    /// It can run as its earlier release.
    pub upgrades: bool,
    /// It promises that something which is delivered twice takes effect once.
    pub deduplicates: bool,
}

/// Something that a subject got for the second time.
pub struct Repeat {
    /// Its kind, as a fixed word.
    pub rule: String,
    /// What it is, such as `a message with an id`.
    pub what: String,
    /// How what the subject shows has changed, if it has.
    pub change: Option<RunDifference>,
}
