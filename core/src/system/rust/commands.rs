//! The three ways to draw a Rust system's commands.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::EventSourced;
use crate::{Choices, Error};

/// The commands that are made as small as they get, and the steps on the way that are kept of each.
const SMALL_COMMANDS: u64 = 200;
const MAX_SIMPLIFICATIONS: usize = 200;
/// The most bytes that one command is made from.
const COMMAND_BYTES: usize = 64;

/// A source of commands.
pub(super) trait Commands<S: EventSourced> {
    /// Whether it looks at the state.
    fn sees_state(&self) -> bool {
        false
    }

    fn draw(&self, state: &S, choices: &mut Choices) -> Result<Option<S::Command>, Error>;

    /// Commands with values as small as it gives.
    fn small(&self) -> Vec<S::Command>;
}

pub(super) struct FromStrategy<T>(pub T);

impl<S: EventSourced, T: Strategy<Value = S::Command>> Commands<S> for FromStrategy<T> {
    fn draw(&self, _: &S, choices: &mut Choices) -> Result<Option<S::Command>, Error> {
        Ok(Some(tree(&self.0, choices)?.current()))
    }

    fn small(&self) -> Vec<S::Command> {
        simplified(&self.0)
    }
}

pub(super) struct FromState<S, T>(pub fn(&S) -> T);

impl<S: EventSourced, T: Strategy<Value = S::Command>> Commands<S> for FromState<S, T> {
    fn sees_state(&self) -> bool {
        true
    }

    fn draw(&self, state: &S, choices: &mut Choices) -> Result<Option<S::Command>, Error> {
        Ok(Some(tree(&self.0(state), choices)?.current()))
    }

    fn small(&self) -> Vec<S::Command> {
        simplified(&self.0(&S::default()))
    }
}

fn tree<T: Strategy>(strategy: &T, choices: &mut Choices) -> Result<T::Tree, Error> {
    let seed = [choices.below(usize::MAX), choices.below(usize::MAX)];
    let seed = seed.map(|half| (half as u64).to_le_bytes());
    let random = TestRng::from_seed(RngAlgorithm::XorShift, seed.as_flattened());
    let config = Config { failure_persistence: None, ..Config::default() };
    let tree = strategy.new_tree(&mut TestRunner::new_with_rng(config, random));
    tree.map_err(|reason| Error::Unusable(format!("the strategy gives no command: {reason}")))
}

/// Every value on the way from some drawn ones to the smallest.
fn simplified<T: Strategy>(strategy: &T) -> Vec<T::Value> {
    let mut values = Vec::new();
    for number in 0..SMALL_COMMANDS {
        let Ok(mut tree) = tree(strategy, &mut Choices::seeded(0, number)) else { continue };
        for _ in 0..MAX_SIMPLIFICATIONS {
            if !tree.simplify() {
                break;
            }
            values.push(tree.current());
        }
    }
    values
}

pub(super) struct FromBytes;

impl<S: EventSourced> Commands<S> for FromBytes
where
    S::Command: for<'a> arbitrary::Arbitrary<'a>,
{
    /// Even bytes would make every number huge, so most commands get only a few that are not zero.
    fn draw(&self, _: &S, choices: &mut Choices) -> Result<Option<S::Command>, Error> {
        let percent = choices.one_of([5, 15, 40, 100]);
        Ok(from_bytes(choices, percent, 256))
    }

    fn small(&self) -> Vec<S::Command> {
        let draw = |number| from_bytes(&mut Choices::seeded(0, number), 5, 4);
        (0..10 * SMALL_COMMANDS).filter_map(draw).collect()
    }
}

/// A value from bytes below a bound, of which only this share is drawn at all. The first four are
/// always drawn in full, since an enum takes its variant from them.
fn from_bytes<C: for<'a> arbitrary::Arbitrary<'a>>(
    choices: &mut Choices,
    percent: usize,
    bound: usize,
) -> Option<C> {
    let bytes: [u8; COMMAND_BYTES] = std::array::from_fn(|at| match at {
        0..4 => choices.below(256) as u8,
        // The first field's lowest byte is drawn too, so that it is seldom zero.
        _ if at == 4 || choices.chance(percent) => choices.below(bound) as u8,
        _ => 0,
    });
    C::arbitrary(&mut arbitrary::Unstructured::new(&bytes)).ok()
}
