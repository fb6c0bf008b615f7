//! What a world has met, so that a search can prefer cases that meet something new.
//!
//! Noting a situation must change nothing else. So this module reads instances only through
//! `untraced`, and asks about no rule or defect.

mod commands;
mod elements;
mod events;
mod facts;
mod steps;

use std::cell::RefCell;
use std::hash::Hash;

pub(crate) use facts::Count;

use crate::case::Label;
use crate::world::{World, digest};

/// A kind of step together with a few facts about the state that it met, such as "a termination
/// finds a user task whose listener runs".
///
/// It is a hash that is the same in every run. It depends on no id, name or value, and counts only
/// to none, one and many, so situations can be compared across cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Situation(pub u64);

/// What a world keeps while it notes situations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    met: RefCell<Vec<Situation>>,
    /// What clients have done to each root instance that its own model could not.
    operations: Vec<(Label, Operation)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    StartedAtElement,
    Modified,
    Migrated,
}

impl World {
    /// From now on, notes the situations that its steps and commands meet.
    ///
    /// A clone starts with a copy of the notes and keeps its own from there, so looking ahead in a
    /// clone adds nothing here. Of a rejected command, only the rejection's situations remain.
    pub fn note_situations(&mut self) {
        self.notes.get_or_insert_default();
    }

    /// Hands over the situations that were met since the last call, sorted and each once.
    pub fn take_situations(&mut self) -> Vec<Situation> {
        let Some(notes) = &mut self.notes else { return Vec::new() };
        let met = notes.met.get_mut();
        met.sort_unstable();
        met.dedup();
        // This keeps the list's room for the next situations.
        let taken = met.clone();
        met.clear();
        taken
    }

    pub(crate) fn notes_situations(&self) -> bool {
        self.notes.is_some()
    }

    /// Notes one situation. Several small ones tell more than their product, which is rare by
    /// chance alone.
    #[inline]
    pub(crate) fn meet(&self, topic: &'static str, facts: impl Hash) {
        if let Some(notes) = &self.notes {
            notes.met.borrow_mut().push(Situation(digest((topic, facts))));
        }
    }
}
