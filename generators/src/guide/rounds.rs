//! Which cases learn from which.
//!
//! A case learns only from earlier rounds, so the cases of a round can be made in any order and on
//! any thread. Rounds grow with their numbers, and only a sample of a large round teaches. So a
//! shard, which must make the teachers of the other shards too, makes some thousands of cases more.

/// The first rounds have this many cases each.
const FIRST_SIZE: u64 = 4;
/// Rounds double in size after so many.
const ROUNDS_A_SIZE: u64 = 8;
/// The most cases of a round that teach.
const MAX_TEACHERS: u64 = 64;

/// The number of rounds. The last has no end.
pub(super) const COUNT: usize = 160;

/// The number of a round's first case.
fn start(round: usize) -> u64 {
    let (doublings, place) = (round as u64 / ROUNDS_A_SIZE, round as u64 % ROUNDS_A_SIZE);
    1 + FIRST_SIZE * (((ROUNDS_A_SIZE + place) << doublings) - ROUNDS_A_SIZE)
}

/// The round of the case with this number.
pub(super) fn of(number: u64) -> usize {
    (1..COUNT).take_while(|&round| start(round) <= number).count()
}

/// The numbers of the cases of a round that later rounds learn from.
pub(super) fn teachers(round: usize) -> impl Iterator<Item = u64> {
    (start(round)..start(round + 1)).take(MAX_TEACHERS as usize)
}

#[cfg(test)]
mod tests {
    use super::{COUNT, of, teachers};

    #[test]
    fn a_teacher_is_in_its_own_round_and_a_long_run_has_few() {
        for round in 0..COUNT {
            assert!(teachers(round).all(|number| of(number) == round));
        }
        let before = |number| (0..of(number)).flat_map(teachers).count();
        assert_eq!([before(1), before(5), before(2_000_000)], [0, 4, 6_560]);
        assert_eq!(of(u64::MAX), COUNT - 1);
    }
}
