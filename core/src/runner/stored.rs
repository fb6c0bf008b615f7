//! Runs stored cases.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::known::{KnownBug, KnownBugs, Needs};
use super::{Found, Summary, now};
use crate::corpus::{CASE_FILE, Corpus, Header, Status, Stored, folder_of, is_fatal, read_header};
use crate::search::{CaseKind, Focus, Scope, Search};
use crate::{Error, Failure, Tally};

/// How many other failures a stored case is followed past, to see the one that it records.
const MAX_FAILURES_PASSED: usize = 4;
/// A failure that depends on the process, as the order of a hash set does, shows in at least half
/// of all processes. It counts as gone only once it has not shown in this many more.
const FRESH_PROCESSES: usize = 7;

/// Runs the cases in these folders, until `interrupt` is set. Whatever their status, one that fails
/// is a failure.
pub fn repro<S: Search>(
    search: &S,
    paths: &[PathBuf],
    interrupt: &AtomicBool,
) -> Result<Summary, Error> {
    crate::stack::with_room(|| {
        let start = now();
        let mut worker = search.worker(0)?;
        let mut tally = Tally::default();
        let mut summary = Summary::default();
        let outcome = paths.iter().try_for_each(|path| {
            summary.interrupted |= interrupt.load(Relaxed);
            if summary.interrupted {
                return Ok(());
            }
            let folder = folder_of(path);
            let stored = Stored::<S::Case>::read(&folder)?;
            if let Some(cause) = refusal(search, &worker, &stored) {
                summary.refused.push((folder, cause));
                return Ok(());
            }
            let failure = match reproduce(search, &mut worker, &stored, &mut tally) {
                Err(Error::Unsupported(cause)) => {
                    summary.refused.push((folder, cause));
                    return Ok(());
                }
                reproduced => reproduced?,
            };
            summary.failures.extend(failure.map(|it| Found::new(&stored, &it, Some(folder))));
            summary.cases += 1;
            summary.seed = stored.header.origin.map_or(summary.seed, |origin| origin.seed);
            Ok(())
        });
        // Stored cases are not drawn to serve every check.
        let scope = Scope { expected_within: Default::default(), ..search.scope(&worker) };
        let Summary { seed, cases, interrupted, failures, refused, .. } = summary;
        let (seconds, figures) = (start.elapsed().as_secs_f64(), Summary::new(&scope, tally));
        let summary = Summary { seed, cases, seconds, interrupted, failures, refused, ..figures };
        summary.ending_with(outcome.err())
    })
}

/// Runs a stored case with every check. If it still breaks the rule that it records, that is the
/// failure, though another may show first. One that failed only at times gets many tries.
pub fn reproduce<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    stored: &Stored<S::Case>,
    tally: &mut Tally,
) -> Result<Option<Failure>, Error> {
    let Stored { header, case } = stored;
    let focus = Focus { is_written_by_hand: is_written_by_hand(header), ..Focus::ALL };
    let repeats = header.failure.as_ref().and_then(|recorded| recorded.repeats);
    let mut first_tally = Tally { is_discarded: tally.is_discarded, ..Tally::default() };
    let mut failure = search.examine(worker, case, focus, &mut first_tally)?;
    if let Some((cause, _)) = first_tally.unsupported.pop_first() {
        return Err(Error::Unsupported(cause));
    }
    tally.merge(first_tally);
    for _ in 1..repeats.map_or(0, |repeats| repeats.runs_to_clear()) {
        if failure.is_none() {
            failure = search.examine(worker, case, focus, &mut Tally::discarded())?;
        }
    }
    if let Some(recorded) = header.failure.as_ref().filter(|_| header.status != Status::Fixed) {
        for _ in 0..FRESH_PROCESSES {
            if failure.is_none() && search.renew(worker, recorded)? {
                failure = search.examine(worker, case, focus, &mut Tally::discarded())?;
            }
        }
    }
    let Some(first) = failure else { return Ok(None) };
    let as_recorded = match &header.failure {
        Some(recorded) if !recorded.is_like(&first) => {
            look_for(search, worker, case, focus, recorded)?
        }
        _ => None,
    };
    Ok(Some(Failure { repeats, ..as_recorded.unwrap_or(first) }))
}

/// The failure like `wanted`, if the case shows it to its own check, perhaps behind others.
fn look_for<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    case: &S::Case,
    focus: Focus<'_>,
    wanted: &Failure,
) -> Result<Option<Failure>, Error> {
    let mut past = Vec::new();
    while past.len() <= MAX_FAILURES_PASSED {
        let focus = Focus { past: &past, ..focus.on(&wanted.check) };
        match search.examine(worker, case, focus, &mut Tally::discarded())? {
            Some(failure) if failure.is_like(wanted) => {
                return Ok(Some(Failure { past, ..failure }));
            }
            Some(mut other) => {
                other.differs_in.retain(|place| !wanted.differs_in.contains(place));
                past.push(other);
            }
            None => break,
        }
    }
    Ok(None)
}

/// Why the subject cannot run a case. A case that has failed on this very subject is never refused.
pub fn refusal<S: Search>(
    search: &S,
    worker: &S::Worker,
    stored: &Stored<S::Case>,
) -> Option<String> {
    let cause = search.refusal(worker, &stored.case)?;
    let found_on = stored.header.subject.as_ref().filter(|_| stored.header.failure.is_some());
    found_on.is_none_or(|name| *name != search.scope(worker).subject).then_some(cause)
}

/// twinrun gives each case that it writes an origin or a failure. Only what a person expects can
/// make a case fail `expect`.
fn is_written_by_hand(header: &Header) -> bool {
    header.origin.is_none() && header.failure.as_ref().is_none_or(Failure::is_of_expectation)
}

/// Whether the failure of a minimal case is one of a corpus's known bugs.
pub fn is_known<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    corpus: &Corpus,
    minimal: &S::Case,
    failure: &Failure,
) -> Result<bool, Error> {
    let (scope, mut bugs) = (search.scope(worker), Vec::new());
    for folder in known_cases(&corpus.accepted()?) {
        if let Some(case) = CorpusCase::read(search, &scope, &folder)? {
            bugs.extend(case.known_bug(worker)?.map(|(bug, _)| bug));
        }
    }
    Ok(KnownBugs(bugs).explain(&Needs::of(minimal, failure), failure))
}

/// The folders whose cases are accepted as known bugs.
pub(super) fn known_cases(folders: &[PathBuf]) -> Vec<PathBuf> {
    let is_known = |it: &&PathBuf| read_header(it).is_ok_and(|(_, it)| it.status == Status::Known);
    folders.iter().filter(is_known).cloned().collect()
}

/// A known bug, and its entry in a summary.
pub(super) type Known<C> = (KnownBug<C>, Found);

/// What came of a corpus case.
pub(super) enum Replayed {
    /// It is gone, or has had its turn.
    Nothing,
    /// It is of another kind, or for another subject.
    Foreign,
    /// The subject cannot run it, for this reason.
    Refused(PathBuf, String),
    Passed,
    NoLongerFailing(PathBuf),
    Known(Found),
    Failed(Found),
}

/// A corpus case that is for a run's subject.
pub(super) struct CorpusCase<'a, S: Search> {
    search: &'a S,
    folder: &'a Path,
    stored: Stored<S::Case>,
    /// Whether it is pending or known, and all that its failure needs is on.
    should_fail: bool,
    /// Whether the faults that it was found with are planted.
    has_faults: bool,
}

impl<'a, S: Search> CorpusCase<'a, S> {
    /// The case in a folder, unless it is of another kind, for another subject, or gone.
    pub fn read(search: &'a S, scope: &Scope, folder: &'a Path) -> Result<Option<Self>, Error> {
        let read = read_header(folder).and_then(|(kind, header)| {
            let is_own = header.subject.is_none_or(|subject| subject == scope.subject);
            (is_own && kind == S::Case::KIND).then(|| Stored::read(folder)).transpose()
        });
        let stored = match read {
            Ok(Some(stored)) => stored,
            // A run that shares the corpus may have taken it away since it was listed.
            Err(error) if folder.join(CASE_FILE).exists() => return Err(error),
            Ok(None) | Err(_) => return Ok(None),
        };
        let Header { status, faults, failure, .. } = &stored.header;
        let has_faults = faults.iter().all(|fault| scope.faults.contains(fault));
        let should_fail = *status != Status::Fixed
            && has_faults
            && failure.as_ref().is_none_or(|failure| scope.checks.contains(&&*failure.check));
        Ok(Some(CorpusCase { search, folder, stored, should_fail, has_faults }))
    }

    /// The known bug that it shows, if it is known and fails as it records. Where its own check is
    /// off, what another check sees in this minimal case is taken for the same bug.
    pub fn known_bug(self, worker: &mut S::Worker) -> Result<Option<Known<S::Case>>, Error> {
        let recorded = self.stored.header.failure.as_ref();
        if !self.has_faults || refusal(self.search, worker, &self.stored).is_some() {
            return Ok(None);
        }
        let recorded = recorded.filter(|it| self.should_fail || it.is_of_expectation());
        let is_as_recorded = |new: &Failure| {
            recorded.is_none_or(|old| old.is_like(new) || (old.is_endless() && new.is_endless()))
        };
        let failure = match self.failure(worker) {
            Err(Error::Unsupported(_)) => None,
            failure => failure?.filter(is_as_recorded),
        };
        Ok(failure.map(|failure| {
            let found = self.found(&failure);
            (KnownBug::new(self.stored.case.clone(), failure, recorded), found)
        }))
    }

    /// Runs it, and looks past the known bugs that show in any case at all.
    pub fn replay(
        &self,
        worker: &mut S::Worker,
        known: &KnownBugs<S::Case>,
    ) -> Result<Replayed, Error> {
        let Stored { header, case } = &self.stored;
        if let Some(cause) = refusal(self.search, worker, &self.stored) {
            return Ok(Replayed::Refused(self.folder.to_owned(), cause));
        }
        let everywhere = known.0.iter().filter(|bug| bug.trigger.is_empty());
        let past: Vec<_> = everywhere.map(|bug| bug.failure.clone()).collect();
        let is_recorded = |it: &Failure| header.failure.as_ref().is_some_and(|old| old.is_like(it));
        let mut failure = match self.failure(worker) {
            Err(Error::Unsupported(cause)) => {
                return Ok(Replayed::Refused(self.folder.to_owned(), cause));
            }
            failure => failure?,
        };
        if failure.as_ref().is_some_and(|failure| {
            !is_recorded(failure)
                && known.with_symptom_of(failure).any(|(_, bug)| bug.trigger.is_empty())
        }) {
            let focus =
                Focus { past: &past, is_written_by_hand: is_written_by_hand(header), ..Focus::ALL };
            failure = self.search.examine(worker, case, focus, &mut Tally::discarded())?;
        }
        Ok(match failure {
            Some(failure) => Replayed::Failed(self.found(&failure)),
            None if self.should_fail => Replayed::NoLongerFailing(self.folder.to_owned()),
            None => Replayed::Passed,
        })
    }

    /// A case that hangs or aborts would end this run too. Only `repro` runs it, until it is fixed.
    fn failure(&self, worker: &mut S::Worker) -> Result<Option<Failure>, Error> {
        match self.stored.header.failure.as_ref().filter(|it| self.should_fail && is_fatal(it)) {
            Some(fatal) => Ok(Some(fatal.clone())),
            None => reproduce(self.search, worker, &self.stored, &mut Tally::discarded()),
        }
    }

    fn found(&self, failure: &Failure) -> Found {
        Found::new(&self.stored, failure, Some(self.folder.to_owned()))
    }
}
