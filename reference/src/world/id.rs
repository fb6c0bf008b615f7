//! Names for the things in a world.

use std::hash::{BuildHasher, Hash};

use crate::observation::Handle;

/// The name of an element instance, job, incident, subscription, message or queued step.
///
/// It derives from the step that made the thing, not from a counter, so two orders of independent
/// steps lead to the same world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub u64);

impl Id {
    /// Names nothing.
    pub const NONE: Id = Id(0);

    pub fn of(origin: impl Hash) -> Id {
        Id(digest(origin))
    }

    /// Names the condition that this scope has no child left.
    pub fn emptied(self) -> Id {
        Id(!self.0)
    }
}

/// An id, and an age that orders things of the same kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    pub id: Id,
    pub age: Handle,
}

/// A hash that is the same in every run.
pub(crate) fn digest(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// A hash that ignores the order of its parts.
pub(crate) fn unordered(parts: impl IntoIterator<Item = impl Hash>) -> u64 {
    parts.into_iter().fold(0, |sum, part| sum.wrapping_add(digest(part)))
}
