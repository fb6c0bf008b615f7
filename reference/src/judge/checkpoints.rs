//! Which worlds on a path the judge keeps for backing up.
//!
//! A world grows with the case, so one for each step would take memory in the square of its length.
//! The judge keeps the latest ones, every second of those before, then every fourth, and so on. It
//! gets any other world back by playing the same steps again from the last one that it kept.

/// How many of the latest worlds are all kept. Each doubling of the path keeps half as many more.
const RECENT_WORLDS: usize = 32;

/// The places whose worlds are dropped when a path reaches `place`. The first is never among them.
pub(super) fn dropped_at(place: usize) -> impl Iterator<Item = usize> {
    (0..usize::BITS)
        .map_while(move |zeros| Some((zeros, place.checked_sub(RECENT_WORLDS << zeros)?)))
        .filter(|(zeros, earlier)| earlier.trailing_zeros() == *zeros)
        .map(|(_, earlier)| earlier)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_long_path_keeps_its_first_world_its_latest_and_few_others() {
        let mut kept = BTreeSet::new();
        for place in 0..RECENT_WORLDS << 10 {
            kept.insert(place);
            for earlier in dropped_at(place) {
                assert!(earlier > 0 && place - earlier >= RECENT_WORLDS);
                kept.remove(&earlier);
            }
        }
        assert!(kept.len() <= 7 * RECENT_WORLDS, "{}", kept.len());
    }
}
