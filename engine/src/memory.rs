//! What an engine holds beside its state.

use crate::definition_cache::DefinitionCache;

/// What one engine holds beside its state: caches. It is not rolled back, compared or put in a
/// snapshot, and it starts empty, so nothing that a client sees may depend on it.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    pub definitions: DefinitionCache,
}
