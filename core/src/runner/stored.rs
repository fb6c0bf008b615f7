//! Runs stored cases.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Found, Summary, now};
use crate::corpus::{CASE_FILE, Status, Stored, folder_of, is_fatal, read_header};
use crate::search::{CaseKind, Focus, Scope, Search};
use crate::{Error, Failure, Tally};

/// Runs the cases in these folders. Whatever their status, one that fails is a failure.
pub fn repro<S: Search>(
    search: &S,
    paths: &[PathBuf],
    interrupt: &AtomicBool,
) -> Result<Summary, Error> {
    crate::stack::with_room(|| repro_here(search, paths, interrupt))
}

fn repro_here<S: Search>(
    search: &S,
    paths: &[PathBuf],
    interrupt: &AtomicBool,
) -> Result<Summary, Error> {
    let start = now();
    let mut worker = search.worker(0)?;
    let scope = search.scope(&worker);
    let mut tally = Tally::default();
    let mut failures = Vec::new();
    let (mut seed, mut cases) = (0, 0);
    for folder in paths.iter().take_while(|_| !interrupt.load(Relaxed)).map(|it| folder_of(it)) {
        cases += 1;
        let stored = Stored::<S::Case>::read(&folder)?;
        seed = stored.header.origin.map_or(seed, |origin| origin.seed);
        if let Some(failure) = reproduce(search, &mut worker, &stored, &mut tally)? {
            failures.push(Found::new(&stored, &failure, Some(folder)));
        }
    }
    let (seconds, interrupted) = (start.elapsed().as_secs_f64(), cases < paths.len() as u64);
    Ok(Summary { seed, cases, seconds, failures, interrupted, ..Summary::new(&scope, tally) })
}

/// Runs a stored case with every check. If it still breaks the rule that it records, that is the
/// failure, though another check may notice first. One that failed only at times gets many tries.
pub fn reproduce<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    stored: &Stored<S::Case>,
    tally: &mut Tally,
) -> Result<Option<Failure>, Error> {
    let repeats = stored.header.failure.as_ref().and_then(|recorded| recorded.repeats);
    let mut failure = search.examine(worker, &stored.case, Focus::ALL, tally)?;
    let mut runs = 1;
    while failure.is_none() && repeats.is_some_and(|repeats| runs < repeats.runs_to_clear()) {
        failure = search.examine(worker, &stored.case, Focus::ALL, &mut Tally::discarded())?;
        runs += 1;
    }
    let Some(failure) = failure.map(|failure| Failure { repeats, ..failure }) else {
        return Ok(None);
    };
    let Some(recorded) = stored.header.failure.as_ref().filter(|it| !it.is_like(&failure)) else {
        return Ok(Some(failure));
    };
    let again = search.examine(
        worker,
        &stored.case,
        Focus::ALL.on(&recorded.check),
        &mut Tally::discarded(),
    )?;
    Ok(Some(again.filter(|again| again.is_like(recorded)).unwrap_or(failure)))
}

/// What came of a corpus case.
pub(super) enum Replayed {
    /// It is of another kind, for another subject, or gone.
    Foreign,
    Passed,
    NoLongerFailing(PathBuf),
    Known(Found),
    Failed(Found),
}

pub(super) fn replay<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    scope: &Scope,
    folder: &Path,
) -> Result<Replayed, Error> {
    let stored = match read_own::<S::Case>(scope, folder) {
        Ok(Some(stored)) => stored,
        // A run that shares the corpus may have taken it away since it was listed.
        Err(error) if folder.join(CASE_FILE).exists() => return Err(error),
        Ok(None) | Err(_) => return Ok(Replayed::Foreign),
    };
    let header = &stored.header;
    let recorded = header.failure.as_ref();
    let can_fail_as_recorded = header.faults.iter().all(|fault| scope.faults.contains(fault))
        && recorded.is_none_or(|failure| scope.checks.contains(&failure.check.as_str()));
    let should_fail = header.status != Status::Fixed && can_fail_as_recorded;
    // A case that hangs or aborts would end this run too. Only `repro` runs it, until it is fixed.
    let failure = match recorded.filter(|failure| should_fail && is_fatal(failure)) {
        Some(fatal) => Some(fatal.clone()),
        None => reproduce(search, worker, &stored, &mut Tally::discarded())?,
    };
    let Some(failure) = failure else {
        return Ok(match should_fail {
            true => Replayed::NoLongerFailing(folder.to_owned()),
            false => Replayed::Passed,
        });
    };
    let found = Found::new(&stored, &failure, Some(folder.to_owned()));
    let is_as_recorded = recorded.is_none_or(|recorded| recorded.is_like(&failure));
    let is_known = header.status == Status::Known && should_fail && is_as_recorded;
    Ok(if is_known { Replayed::Known(found) } else { Replayed::Failed(found) })
}

/// The case in a folder, unless it is of another kind or for another subject.
fn read_own<C: CaseKind>(scope: &Scope, folder: &Path) -> Result<Option<Stored<C>>, Error> {
    let (kind, header) = read_header(folder)?;
    let is_own = kind == C::KIND && header.subject.is_none_or(|subject| subject == scope.subject);
    is_own.then(|| Stored::read(folder)).transpose()
}
