//! Long rows of blocks of one kind, on which an engine's work may grow much faster than the model.

use super::builder::{Block, Builder, OpenEnds, Place};
use crate::Feature::{self, *};

/// One process in so many begins with a row.
const ONE_IN: usize = 150;

/// The room of each block, which leaves a gateway's branches short.
const BLOCK_ROOM: usize = 3;

impl<'a> Builder<'a> {
    /// Seldom adds a row, which does not count against the size of the model.
    pub fn row(&mut self, place: Place, mut open_ends: OpenEnds) -> OpenEnds {
        if place.depth > 0 || !self.choices.seldom_uses(LongModel, ONE_IN) {
            return open_ends;
        }
        let blocks: [(Feature, usize, Block<'a>); 5] = [
            (ExclusiveGateway, 3, Self::exclusive_block),
            (ParallelGateway, 1, Self::parallel_block),
            (InclusiveGateway, 1, Self::inclusive_block),
            (SubProcess, 1, Self::sub_process),
            (UndefinedTask, 1, Self::task),
        ];
        let Some(block) = self.choices.featured(&blocks) else { return open_ends };
        // The row goes on after each block, so no branch may end the path.
        let place = Place { is_awaited: true, ..place };
        for _ in 0..self.choices.between(12, 36) {
            if open_ends.is_empty() {
                break;
            }
            let before = self.process.nodes.len();
            open_ends = block(self, place, open_ends, BLOCK_ROOM);
            self.room += self.process.nodes.len() - before;
        }
        open_ends
    }
}
