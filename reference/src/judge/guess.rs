//! Tries random variations of a segment's likely order, between stretches of the search.
//!
//! The search varies the last steps of a segment first, so it may never get to an early choice. A
//! guess varies all of them at once. It is an allowed order like any other, but guesses that do not
//! match prove nothing.

use super::segment::{Segment, SegmentState};
use crate::World;
use crate::observation::Sight;

/// The guesses in one pause of the search, which cost about half as much as the stretch before it.
const GUESSES_PER_PAUSE: usize = 25;
/// The guesses for one case.
const MAX_GUESSES: usize = 600;

pub(super) struct Guesser {
    dice: fastrand::Rng,
    guesses_left: usize,
}

impl Guesser {
    /// It makes the same guesses in every run.
    pub fn new() -> Self {
        Guesser { dice: fastrand::Rng::with_seed(0), guesses_left: MAX_GUESSES }
    }

    /// An outcome that is what the engine showed, if one of a few guesses has it.
    pub fn find(&mut self, start: &World, segment: &Segment, sight: Sight) -> Option<World> {
        for _ in 0..GUESSES_PER_PAUSE {
            self.guesses_left = self.guesses_left.checked_sub(1)?;
            let mut state = SegmentState::new(start.clone(), segment);
            if !state.play_at_random(segment, &mut self.dice) {
                // Each further order that never goes idle would cost as much.
                self.guesses_left = 0;
            } else if segment.matches(&state.world, sight) {
                return Some(state.world);
            }
        }
        None
    }
}
