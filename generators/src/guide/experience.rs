//! How often earlier cases have met each situation.

use twinrun_reference::Situation;

/// A situation is rare if at most one case in so many has met it.
const RARE_ONE_IN: usize = 8;
/// What a situation is worth that no case has met.
const NEW_WORTH: u64 = 1 << 24;

/// Where a situation is counted. There are some ten thousand situations, so few share a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot(u16);

impl From<Situation> for Slot {
    fn from(situation: Situation) -> Self {
        Slot(situation.0 as u16)
    }
}

/// What one case met, in order and each once.
pub(super) type Lesson = Vec<Slot>;

/// What many cases met.
#[derive(Clone)]
pub(super) struct Experience {
    case_count: usize,
    /// How many of the cases met each slot. A count that is full stays so.
    counts: Vec<u8>,
}

impl Default for Experience {
    fn default() -> Self {
        Experience { case_count: 0, counts: vec![0; 1 << u16::BITS] }
    }
}

impl Experience {
    /// The same with these lessons learnt.
    pub fn after<'a>(&self, lessons: impl Iterator<Item = &'a Lesson>) -> Self {
        let mut next = self.clone();
        for lesson in lessons {
            next.case_count += 1;
            for &Slot(slot) in lesson {
                let count = &mut next.counts[usize::from(slot)];
                *count = count.saturating_add(1);
            }
        }
        next
    }

    /// What a case is worth. A new situation counts most, one that was met once a quarter of that,
    /// and one that was met twice a ninth. One that is not rare counts nothing, so where nothing
    /// is rare any more, cases come as the generator draws them.
    pub fn worth(&self, met: &Lesson) -> u64 {
        let rare = met.iter().filter(|&&slot| self.is_rare(slot));
        rare.map(|&slot| NEW_WORTH / (u64::from(self.count(slot)) + 1).pow(2)).sum()
    }

    pub fn is_rare(&self, slot: Slot) -> bool {
        let count = self.count(slot);
        count < u8::MAX && usize::from(count) * RARE_ONE_IN <= self.case_count
    }

    fn count(&self, Slot(slot): Slot) -> u8 {
        self.counts[usize::from(slot)]
    }
}
