//! Shrinks a case while its check and broken rule stay the same.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::search::{CaseKind, Search};
use crate::{Error, Failure, Repeats, Signature, Tally};

/// A failure that shows in so many runs in a row is taken to show every time.
const STEADY_RUNS: u32 = 4;
/// Any other is counted over so many.
const COUNTED_RUNS: u32 = 20;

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
    let mut tester =
        Tester { search, worker, failure, interrupt, is_cut_short: false, error: None };
    let before = tester.count_repeats(&case);
    let never_repeated = before.is_some_and(|repeats| repeats.failed == 1);
    let tries = before.map_or(1, |repeats| (2 * repeats.of).div_ceil(repeats.failed));
    let (case, repeats) = if never_repeated {
        (case, before)
    } else {
        let case = search.shrink(case, &mut |variant| (0..tries).any(|_| tester.fails(variant)));
        let repeats = tester.count_repeats(&case);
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
        Signature::new(&failure, &["seen-once"].into())
    } else {
        Signature::new(&failure, &case.kinds())
    };
    Ok(Shrunk { case, failure, signature })
}

struct Tester<'a, S: Search> {
    search: &'a S,
    worker: &'a mut S::Worker,
    /// The latest that was seen.
    failure: Failure,
    interrupt: &'a AtomicBool,
    is_cut_short: bool,
    error: Option<Error>,
}

impl<S: Search> Tester<'_, S> {
    fn fails(&mut self, case: &S::Case) -> bool {
        self.is_cut_short |= self.interrupt.load(Ordering::Relaxed);
        if self.is_cut_short || self.error.is_some() {
            return false;
        }
        let check = Some(self.failure.check.as_str());
        match self.search.examine(self.worker, case, check, &mut Tally::discarded()) {
            Ok(Some(failure)) if failure.is_like(&self.failure) => {
                self.failure = failure;
                return true;
            }
            Ok(_) => {}
            Err(error) => self.error = Some(error),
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
