//! Shrinks a case while its check and broken rule stay the same.

use std::sync::atomic::{AtomicBool, Ordering};

use super::known::have_same_symptom;
use crate::search::{CaseKind, Focus, Kinds, Search, Size};
use crate::{Error, Failure, Repeats, Signature, Tally};

/// A failure that shows in so many runs in a row is taken to show every time.
const STEADY_RUNS: u32 = 4;
/// Any other is counted over so many.
const COUNTED_RUNS: u32 = 20;
/// How often shrinking may move on to another rule of the same check.
const MAX_MOVES: usize = 3;

/// A minimal case, and how it fails.
pub struct Shrunk<C> {
    /// The case.
    pub case: C,
    /// How it fails.
    pub failure: Failure,
    /// Its signature.
    pub signature: Signature,
}

/// Shrinks a case that fails in this way. If it fails only at times, each variant gets several
/// tries. Once `interrupt` is set, it returns what it has.
pub fn shrink<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    case: S::Case,
    failure: Failure,
    interrupt: &AtomicBool,
) -> Result<Shrunk<S::Case>, Error> {
    shrink_until(search, worker, (case, failure), false, &|| interrupt.load(Ordering::Relaxed))
}

/// As [`shrink`]. One symptom often breaks several rules of a check. So with `may_change_rule`, if a
/// part of the minimal case has its symptom under another rule, shrinking goes on from that part.
pub(super) fn shrink_until<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    (case, failure): (S::Case, Failure),
    may_change_rule: bool,
    must_stop: &dyn Fn() -> bool,
) -> Result<Shrunk<S::Case>, Error> {
    let mut tester = Tester {
        search,
        worker,
        size: case.size(),
        kinds: case.kinds_with_means(&failure),
        past: failure.past.clone(),
        failure,
        neighbour: None,
        must_stop,
        is_cut_short: false,
        error: None,
    };
    // The first tries are the dearest, and most of their steps come after the failure.
    let case = case.up_to(&tester.failure).filter(|start| tester.fails(start)).unwrap_or(case);
    let before = tester.count_repeats(&case);
    let never_repeated = before.is_some_and(|repeats| repeats.failed == 1);
    let tries = before.map_or(1, |repeats| (2 * repeats.of).div_ceil(repeats.failed));
    let (case, repeats) = if never_repeated {
        (case, before)
    } else {
        let mut case = tester.shrink(case, tries);
        let repeats = tester.count_repeats(&case);
        if may_change_rule && before.is_none() && repeats.is_none() {
            for _ in 0..MAX_MOVES {
                let Some(part) = tester.move_on() else { break };
                case = part;
            }
        }
        (case, repeats)
    };
    if let Some(error) = tester.error {
        return Err(error);
    }
    let playback =
        if tester.is_cut_short { None } else { search.play(tester.worker, &case)?.map(Box::new) };
    let failure =
        Failure { repeats: repeats.filter(|_| !tester.is_cut_short), playback, ..tester.failure };
    let signature = if tester.is_cut_short {
        Signature::unshrunk(&failure)
    } else if never_repeated {
        Signature::seen_once(&failure)
    } else {
        Signature::new(&failure, &case.kinds(&failure))
    };
    Ok(Shrunk { case, failure, signature })
}

struct Tester<'a, S: Search> {
    search: &'a S,
    worker: &'a mut S::Worker,
    /// The latest that was seen.
    failure: Failure,
    /// The known failures that every variant is followed past.
    past: Vec<Failure>,
    /// The size and the kinds of the case that showed it.
    size: Size,
    kinds: Kinds,
    /// The first variant of that case that has no other kinds, and its symptom under another rule.
    neighbour: Option<(S::Case, Failure)>,
    must_stop: &'a dyn Fn() -> bool,
    is_cut_short: bool,
    error: Option<Error>,
}

impl<S: Search> Tester<'_, S> {
    fn shrink(&mut self, case: S::Case, tries: u32) -> S::Case {
        let search = self.search;
        search.shrink(case, &mut |variant| (0..tries).any(|_| self.fails(variant)))
    }

    /// The neighbour of a minimal case, shrunk. With `None`, that case and its failure stand.
    fn move_on(&mut self) -> Option<S::Case> {
        if self.is_cut_short {
            return None;
        }
        let (part, failure) = self.neighbour.take()?;
        (self.size, self.kinds) = (part.size(), part.kinds_with_means(&failure));
        let left = std::mem::replace(&mut self.failure, failure);
        let part = self.shrink(part, 1);
        let is_steady = self.count_repeats(&part).is_none();
        if std::mem::take(&mut self.is_cut_short) || !is_steady {
            self.failure = left;
            return None;
        }
        Some(part)
    }

    fn fails(&mut self, case: &S::Case) -> bool {
        self.is_cut_short |= (self.must_stop)();
        if self.is_cut_short || self.error.is_some() {
            return false;
        }
        let focus = Focus {
            only: Some(&self.failure.check),
            past: &self.past,
            is_written_by_hand: self.failure.is_of_expectation(),
            ..Focus::ALL
        };
        let failure = match self.search.examine(self.worker, case, focus, &mut Tally::discarded()) {
            Ok(Some(failure)) if failure.check == self.failure.check => failure,
            Ok(_) => return false,
            Err(error) => {
                self.error = Some(error);
                return false;
            }
        };
        let kinds = case.kinds_with_means(&self.failure);
        if failure.is_like(&self.failure) {
            // The last changes only tidy, and leave a neighbour as near as it was.
            if (case.size(), &kinds) != (self.size, &self.kinds) {
                self.neighbour = None;
            }
            (self.size, self.kinds, self.failure) = (case.size(), kinds, failure);
            return true;
        }
        if self.neighbour.is_none()
            && kinds.is_subset(&self.kinds)
            && have_same_symptom::<S::Case>(&self.failure, &failure)
        {
            self.neighbour = Some((case.clone(), failure));
        }
        false
    }

    /// How often a case that has just failed fails, that run included; `None` for every time.
    fn count_repeats(&mut self, case: &S::Case) -> Option<Repeats> {
        let mut repeats = Repeats { failed: 1, of: 1 };
        while repeats.of < COUNTED_RUNS {
            if repeats.failed == STEADY_RUNS && repeats.of == STEADY_RUNS {
                return None;
            }
            repeats.failed += u32::from(self.fails(case));
            repeats.of += 1;
        }
        Some(repeats)
    }
}
