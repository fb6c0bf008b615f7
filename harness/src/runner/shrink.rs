//! Shrinks a case while its check and broken rule stay the same.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::search::{CaseKind, Search};
use crate::{Error, Failure, Signature, Tally};

/// A minimal case, and how it fails.
pub struct Shrunk<C> {
    /// The case.
    pub case: C,
    /// How it fails.
    pub failure: Failure,
    /// Its signature.
    pub signature: Signature,
}

/// Shrinks a case that fails in this way. Once `interrupt` is set, it returns what it has.
pub fn shrink<S: Search>(
    search: &S,
    worker: &mut S::Worker,
    case: S::Case,
    failure: Failure,
    interrupt: &AtomicBool,
) -> Result<Shrunk<S::Case>, Error> {
    let mut examine = |case: &S::Case| {
        let found = search.examine(worker, case, Some(&failure.check), &mut Tally::discarded())?;
        Ok(found.filter(|found| found.is_like(&failure)))
    };
    let mut latest = None;
    let mut error: Option<Error> = None;
    let mut is_cut_short = false;
    let case = search.shrink(case, &mut |variant| {
        is_cut_short = is_cut_short || interrupt.load(Ordering::Relaxed);
        if is_cut_short || error.is_some() {
            return false;
        }
        let found = examine(variant).unwrap_or_else(|cause| {
            error = Some(cause);
            None
        });
        found.map(|found| latest = Some(found)).is_some()
    });
    if let Some(error) = error {
        return Err(error);
    }
    let failure = latest.unwrap_or(failure);
    let signature = match is_cut_short {
        true => Signature::unshrunk(&failure),
        false => Signature::new(&failure, &case.kinds()),
    };
    Ok(Shrunk { case, failure, signature })
}
