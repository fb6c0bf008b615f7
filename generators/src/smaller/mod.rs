//! Smaller variants of a case, and the search among them.

use crate::Case;

/// The smallest variant of `case` that was found to still fail. Bounded and deterministic.
pub fn shrink(_case: Case, _still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
    unimplemented!()
}
