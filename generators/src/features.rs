//! The parts of BPMN and of an engine's API that a case can use.

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

/// Something that the generator can leave out: for swarm testing, because a subject lacks it, or
/// because a user switched it off. None start and end events and sequence flows are always on.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    /// Service tasks, completed as jobs.
    ServiceTask,
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u128);

impl Features {
    /// Every feature.
    pub fn all() -> Self {
        Feature::iter().collect()
    }

    /// Whether the set has this feature.
    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 == 1
    }

    /// The set without this feature.
    pub fn without(self, feature: Feature) -> Self {
        Features(self.0 & !(1 << feature as u32))
    }

    /// Its features, in order.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::iter().filter(move |&feature| self.has(feature))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        Features(features.into_iter().fold(0, |bits, feature| bits | 1 << feature as u32))
    }
}
