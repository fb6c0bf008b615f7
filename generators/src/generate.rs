//! One whole case: swarm, models, settings and a path.

use crate::{Case, Features};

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
pub fn generate(_seed: u64, _number: u64, _options: &Options) -> Case {
    unimplemented!()
}
