//! A case that may be chosen, from its files to its last step.

use super::experience::{Experience, Lesson, Slot};
use crate::generate::draw_outline;
use crate::models::Files;
use crate::path::{self, PoolValues, Walk};
use crate::{Case, Choices, Options};

/// A chosen path goes on past its length until so many turns in a row have met nothing rare.
const PATIENCE_TURNS: usize = 6;
/// It goes on to this many steps at most. Later steps cost more than those of a new case find.
const MAX_STEPS: usize = 42;

/// A candidate's files, and what its path is drawn from.
pub(super) struct Draft {
    files: Files,
    length: usize,
    choices: Choices,
    values: PoolValues,
}

impl Draft {
    /// Draws files as large as those of the case with this number.
    pub fn new(mut choices: Choices, number: u64, options: &Options) -> Self {
        let (files, length) = draw_outline(&mut choices, number, options);
        Draft { files, length, choices, values: PoolValues }
    }
}

/// A path, and what it has met.
pub(super) struct Candidate<'a> {
    walk: Walk<'a>,
    met: Lesson,
    /// How many turns have gone by since it last met a rare situation for the first time.
    dull_turn_count: usize,
    experience: &'a Experience,
}

impl<'a> Candidate<'a> {
    /// Walks a path of the usual length.
    pub fn walk(draft: &'a mut Draft, experience: &'a Experience) -> Self {
        let Draft { files, length, choices, values } = draft;
        let walk = Walk::start(choices, files, values, *length, true);
        let mut candidate = Candidate { walk, met: Lesson::new(), dull_turn_count: 0, experience };
        while !candidate.walk.is_over() {
            candidate.turn();
        }
        candidate
    }

    /// The higher, the better. The few cases that are to be very long or wide come first: they are
    /// not after new situations, and must keep their share.
    pub fn rank(&self) -> (bool, u64) {
        (self.walk.choices().is_costly, self.experience.worth(&self.met))
    }

    /// Lets the path go on while it meets rare situations.
    pub fn finish(mut self) -> (Case, Lesson) {
        while self.dull_turn_count < PATIENCE_TURNS
            && self.walk.step_count() < MAX_STEPS
            && self.walk.extend()
        {
            self.turn();
        }
        let (mut case, choices) = self.walk.finish();
        path::lower_batch_bytes(choices, &mut case);
        (case, self.met)
    }

    fn turn(&mut self) {
        self.walk.turn();
        self.dull_turn_count += 1;
        // A turn after which the models never go idle is left out of the case.
        if !self.walk.goes_idle() {
            return;
        }
        for slot in self.walk.take_situations().into_iter().map(Slot::from) {
            if let Err(place) = self.met.binary_search(&slot) {
                self.met.insert(place, slot);
                if self.experience.is_rare(slot) {
                    self.dull_turn_count = 0;
                }
            }
        }
    }
}
