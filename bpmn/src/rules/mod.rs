//! The deployment rules.

use crate::{Definitions, Refusal};

/// Checks every deployment rule that a graph can break.
pub fn check(_definitions: &Definitions) -> Result<(), Refusal> {
    unimplemented!()
}
