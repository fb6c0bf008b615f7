//! The seam between the runner and a kind of case.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::checks::{Replicas, TWINS_ONE_IN};
use crate::playback::Playback;
use crate::{Choices, Error, Failure, Tally, Text};

/// A way to make, check and shrink cases. The runner, signatures and the corpus need no more.
pub trait Search: Sync {
    /// The kind of case.
    type Case: CaseKind;
    /// What one thread keeps between cases: a subject, connections.
    type Worker;

    /// How many cases [`test`](crate::test()) generates by default.
    const CASES_IN_A_TEST: u64 = 500;
    /// Whether all that a run could execute is the user's own code, so that a test names what it missed.
    const MISSES_MATTER: bool = false;

    /// Makes the worker with this number, from 0.
    fn worker(&self, number: usize) -> Result<Self::Worker, Error>;

    /// What is tested, and what can be checked and covered.
    fn scope(&self, worker: &Self::Worker) -> Scope;

    /// The case with this number, from 1, in this seed's sequence.
    fn generate(&self, seed: u64, number: u64) -> Self::Case;

    /// Why the subject cannot run a stored case, if it cannot.
    fn refusal(&self, _worker: &Self::Worker, _case: &Self::Case) -> Option<String> {
        None
    }

    /// Runs the checks and returns the first failure.
    fn examine(
        &self,
        worker: &mut Self::Worker,
        case: &Self::Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error>;

    /// An earlier failure of which this one may be only a symptom, with the case that shows it.
    fn cause(
        &self,
        _worker: &mut Self::Worker,
        _case: &Self::Case,
        _failure: &Failure,
    ) -> Result<Option<(Self::Case, Failure)>, Error> {
        Ok(None)
    }

    /// Starts afresh any other process that this failure may depend on. Says whether there is one.
    fn renew(&self, _worker: &mut Self::Worker, _failure: &Failure) -> Result<bool, Error> {
        Ok(false)
    }

    /// The worker's subject, if it may have replicas that a fresh process could run.
    fn replicas<'w>(&self, _worker: &'w mut Self::Worker) -> Option<&'w mut dyn Replicas> {
        None
    }

    /// What the subject does with a case, for a report.
    fn play(
        &self,
        _worker: &mut Self::Worker,
        _case: &Self::Case,
    ) -> Result<Option<Playback>, Error> {
        Ok(None)
    }

    /// The smallest variant of the case that still fails.
    fn shrink(
        &self,
        case: Self::Case,
        still_fails: &mut dyn FnMut(&Self::Case) -> bool,
    ) -> Self::Case;

    /// A feature without which no generated case fails as this known one does.
    fn feature_to_avoid(&self, _case: &Self::Case, _failure: &Failure) -> Option<String> {
        None
    }

    /// Removes what would outlive the process, which is about to exit because a case hangs.
    fn before_exit(&self) {}
}

/// What the caller of [`Search::examine`] wants to learn.
#[derive(Clone, Copy, Debug)]
pub struct Focus<'a> {
    /// The one check that the caller cares for. The others may be left out.
    pub only: Option<&'a str>,
    /// Known failures that the case shows, and that are to be looked past. The places in which
    /// their states differ are not compared, and the checks that they spoil are left out.
    pub past: &'a [Failure],
    /// Whether a person wrote the case, so that each of its steps is meant to do something.
    pub is_written_by_hand: bool,
    /// Whether the case may go without twins, if a check has compared it with a model.
    pub may_skip_twins: bool,
}

impl<'a> Focus<'a> {
    /// Every check, on a generated case.
    pub const ALL: Focus<'static> =
        Focus { only: None, past: &[], is_written_by_hand: false, may_skip_twins: false };

    /// What a run asks of the case with this number in this seed's sequence.
    pub fn of_generated(seed: u64, number: u64) -> Focus<'static> {
        let has_twins = number == 1 || Choices::seeded(!seed, number).below(TWINS_ONE_IN) == 0;
        Focus { may_skip_twins: !has_twins, ..Focus::ALL }
    }

    /// The same, for one check alone.
    #[must_use]
    pub fn on(self, check: &'a str) -> Self {
        Focus { only: Some(check), ..self }
    }
}

/// The kinds of element and step in a case, each a short word.
pub type Kinds = BTreeSet<Text>;

/// What a search tests.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The subject's name. A stored case is replayed only on the subject that it names.
    pub subject: String,
    /// The planted faults that are on.
    pub faults: Vec<String>,
    /// The checks that run.
    pub checks: Vec<&'static str>,
    /// The checks that were wanted, but that the subject cannot support.
    pub checks_not_run: Vec<&'static str>,
    /// The checks that must have had something to check once a run has this many cases.
    pub expected_within: BTreeMap<&'static str, u64>,
    /// Everything that a run could execute.
    pub coverage: BTreeSet<String>,
}

/// A kind of case: how it is measured, told and stored.
pub trait CaseKind: Clone + Send + Sync + Sized {
    /// Its `kind` in `case.json`.
    const KIND: &'static str;
    /// The extensions of the files beside `case.json` that belong to a case that names none.
    const FILE_EXTENSIONS: &'static [&'static str] = &[];
    /// Its `settings` in `case.json`.
    type Settings: Serialize + DeserializeOwned + Default;
    /// One of its `steps` in `case.json`.
    type Step: Serialize + DeserializeOwned;

    /// How big it is.
    fn size(&self) -> Size;

    /// The kinds of element and step in it that go into the signature of this failure.
    fn kinds(&self, failure: &Failure) -> Kinds;

    /// Those kinds, and the ones that it has only as means to bring them about. A part of the case
    /// may need any of these.
    fn kinds_with_means(&self, failure: &Failure) -> Kinds {
        self.kinds(failure)
    }

    /// The kind that shrinking may put in the place of this one.
    fn simpler_kind(_kind: &str) -> Option<&'static str> {
        None
    }

    /// Whether a kind has much code of its own in any subject, and the shrinker can nearly always
    /// take it out if it does not matter. One that stays is a sign of another bug.
    fn is_weighty(_kind: &str) -> bool {
        false
    }

    /// What goes wrong in a failure, as far as that stays the same for one bug in any case.
    fn symptom(failure: &Failure) -> (&str, &str) {
        (&failure.check, &failure.rule)
    }

    /// The case without the steps after the one at which this failure showed, if there are such.
    fn up_to(&self, _failure: &Failure) -> Option<Self> {
        None
    }

    /// The case in words: sections such as `model` and `steps`, each with its lines.
    fn describe(&self) -> Vec<(&'static str, Vec<String>)>;

    /// The log in words, if the case itself says what it holds. A report shows it.
    fn describe_log(&self) -> Vec<String> {
        Vec::new()
    }

    /// What is written to its folder.
    fn to_parts(&self) -> Parts<Self>;

    /// The same without what takes long to make, such as diagrams.
    fn to_bare_parts(&self) -> Parts<Self> {
        self.to_parts()
    }

    /// Makes it from what was read from this folder.
    fn from_parts(parts: Parts<Self>, folder: &Path) -> Result<Self, Error>;
}

/// What a case's folder holds.
pub struct Parts<C: CaseKind> {
    /// Its settings.
    pub settings: C::Settings,
    /// Its steps.
    pub steps: Vec<C::Step>,
    /// The files beside `case.json`, by name.
    pub files: Vec<(String, Vec<u8>)>,
}

/// How big a case is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Size {
    /// Its flow nodes.
    pub elements: usize,
    /// Its steps.
    pub steps: usize,
}
