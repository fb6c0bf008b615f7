//! The passes that make smaller variants of a case.
//!
//! Each variant is simpler than its case by construction. Where several elements would have the
//! same effect, the passes prefer one of them, so that one bug tends to end in one minimal case.

mod decisions;
mod expressions;
mod files;
mod graph;
mod kinds;
mod needed_features;
mod node_options;
mod offers;
mod passes;
mod scopes;
mod second_changes;
mod steps;
mod tidy;
mod triggers;

use crate::{Case, Features, Restrictions};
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
    Restrictions::NONE.shrink(case, features, still_fails)
}

impl Restrictions {
    /// As [`shrink_within`], for an engine with these restrictions.
    pub fn shrink(
        &self,
        case: Case,
        features: Features,
        still_fails: &mut dyn FnMut(&Case) -> bool,
    ) -> Case {
        let passes =
            CasePasses { has_keys: !self.ignores_keys, ..CasePasses::new(&case, features) };
        twinrun_core::shrink::shrink(passes, case, still_fails)
    }
}

/// The smaller variants of a case, biggest cuts first. Each is made when it is asked for.
pub fn variants(case: Case) -> impl Iterator<Item = Case> {
    Shrinker::new(CasePasses::new(&case, Features::all()), case)
}
