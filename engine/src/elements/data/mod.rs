//! Expressions, variables and mappings.

pub(super) mod expressions;
pub(super) mod mappings;
pub(crate) mod variables;
