//! Expressions, variables and mappings.

pub(super) mod expressions;
mod mapping_context;
pub(super) mod mappings;
pub(crate) mod variables;
