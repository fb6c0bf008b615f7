//! The passes that make smaller variants of a case.
//!
//! Each variant is simpler than its case by construction, and what can be said in several ways
//! moves towards one of them. So one bug tends to end in one minimal case.

mod companions;
mod expressions;
mod files;
mod graph;
mod kinds;
mod offers;
mod passes;
mod scopes;
mod steps;
mod tidy;
mod trimmings;
mod within;

use crate::{Case, Features};
pub(crate) use passes::CasePasses;
use twinrun_core::shrink::Shrinker;

/// The smallest variant of `case` that was found to still fail. Bounded and deterministic.
pub fn shrink(case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
    shrink_within(case, Features::all(), still_fails)
}

/// As [`shrink`], for a subject that has only these features. No variant brings in another.
pub fn shrink_within(
    case: Case,
    features: Features,
    still_fails: &mut dyn FnMut(&Case) -> bool,
) -> Case {
    twinrun_core::shrink::shrink(CasePasses::new(&case, features), case, still_fails)
}

/// The smaller variants of a case, biggest cuts first. Each is made when it is asked for.
pub fn variants(case: Case) -> impl Iterator<Item = Case> {
    Shrinker::new(CasePasses::new(&case, Features::all()), case)
}
