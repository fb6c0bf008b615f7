//! The source of every choice that a generator makes.

use fastrand::Rng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A stream of choices: a fuzzer's bytes while they last, then a seeded PRNG. Every stream is
/// valid, so a generator never has to reject one.
#[derive(Clone, Debug)]
pub struct Choices {
    bytes: std::vec::IntoIter<u8>,
    random: Rng,
}

impl Choices {
    /// The stream for the case with this number in this seed's sequence.
    pub fn seeded(seed: u64, number: u64) -> Self {
        Choices::new(xxh3_64_with_seed(&number.to_le_bytes(), seed), &[])
    }

    /// The stream that a fuzzer's input stands for. The first eight bytes seed the choices after
    /// the input's end, so that a short input is a whole case and a mutation keeps that tail.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (seed, rest) = bytes.split_at(bytes.len().min(8));
        Choices::new(xxh3_64_with_seed(seed, 0), rest)
    }

    fn new(seed: u64, bytes: &[u8]) -> Self {
        Choices { bytes: Vec::from(bytes).into_iter(), random: Rng::with_seed(seed) }
    }

    /// A number from 0 to `bound - 1`; 0 if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        if bound <= 1 {
            return 0;
        }
        if self.bytes.len() == 0 {
            return self.random.u64(..bound as u64) as usize;
        }
        // As few bytes as will do, so that one mutated byte changes one choice.
        let width = (bound - 1).ilog2() as usize / 8 + 1;
        let bytes = self.bytes.by_ref().take(width);
        let fraction = bytes.fold(0, |sum, byte| sum << 8 | u128::from(byte));
        ((fraction * bound as u128) >> (8 * width)) as usize
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high.saturating_sub(low) + 1)
    }

    /// A number from 0 to `high`, the lower the likelier.
    pub fn small(&mut self, high: usize) -> usize {
        self.between(0, high).min(self.between(0, high))
    }

    /// True in `percent` of 100 choices.
    pub fn chance(&mut self, percent: usize) -> bool {
        percent > 0 && self.below(100) + percent >= 100
    }

    /// One of the items, if there are any.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// One of a fixed list of items.
    pub fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// One of the items that an iterator gives, if it gives any.
    pub fn among<I: Iterator + Clone>(&mut self, mut items: I) -> Option<I::Item> {
        items.nth(self.below(items.clone().count()))
    }

    /// One of the items, in proportion to its weight; `None` if no item has any.
    pub fn weighted<T>(&mut self, items: impl Iterator<Item = (usize, T)> + Clone) -> Option<T> {
        let mut point = self.below(items.clone().map(|(weight, _)| weight).sum());
        for (weight, item) in items {
            if point < weight {
                return Some(item);
            }
            point -= weight;
        }
        None
    }
}
