//! One whole case: swarm, models, settings and a path.

use arbitrary::{Arbitrary, Unstructured};

use crate::models::Files;
use crate::path::{self, PoolValues};
use crate::{Case, Choices, Features, models};

/// From this number on, cases grow no larger.
const FULL_GROWN: u64 = 1 << 20;

/// A fuzzer and a property test get cases as large as the case with this number.
pub(crate) const USUAL_NUMBER: u64 = 1 << 10;

/// What the generator may use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The features that the subject has and the user wants.
    pub features: Features,
}

impl Default for Options {
    fn default() -> Self {
        Options { features: Features::all() }
    }
}

/// The case with this number in this seed's sequence. Later numbers give larger cases, up to a
/// bound.
pub fn generate(seed: u64, number: u64, options: &Options) -> Case {
    from_choices(&mut Choices::seeded(seed, number), number, options)
}

/// The case that a fuzzer's input stands for. Every input is a valid case.
pub fn from_bytes(bytes: &[u8], options: &Options) -> Case {
    from_choices(&mut Choices::from_bytes(bytes), USUAL_NUMBER, options)
}

/// The generator behind [`generate`], [`from_bytes`] and the proptest strategy.
pub(crate) fn from_choices(choices: &mut Choices, number: u64, options: &Options) -> Case {
    let (files, length) = draw_outline(choices, number, options);
    let mut case = path::walk(choices, files, &mut PoolValues, length);
    path::lower_batch_bytes(choices, &mut case);
    case
}

/// Draws a case's swarm, and gives its files and about how many steps it has.
pub(crate) fn draw_outline(
    choices: &mut Choices,
    number: u64,
    options: &Options,
) -> (Files, usize) {
    choices.draw_swarm(options.features);
    let size = choices.between(12, 20 + growth(number));
    let files = models::generate(choices, size);
    (files, choices.between(12, 18 + growth(number)))
}

fn growth(number: u64) -> usize {
    (number.min(FULL_GROWN) + 1).ilog2() as usize
}

/// Takes all of the input, with every feature on.
impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(from_bytes(input.bytes(input.len())?, &Options::default()))
    }
}
