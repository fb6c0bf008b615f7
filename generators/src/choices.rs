//! The choices of one case, weighted by its swarm.

use std::ops::{Deref, DerefMut};

use twinrun_bpmn::xml::Dialect;

use crate::swarm::Swarm;
use crate::{Feature, Features};

/// A [stream of choices](twinrun_core::Choices), and the swarm that says which features they use.
#[derive(Clone, Debug)]
pub struct Choices {
    stream: twinrun_core::Choices,
    swarm: Swarm,
    /// The dialect that the models are for.
    pub(crate) dialect: Dialect,
    /// Whether messages have correlation keys.
    pub(crate) has_keys: bool,
    /// Whether the case may use a costly feature.
    pub(crate) may_be_costly: bool,
    /// Whether it does.
    pub(crate) is_costly: bool,
}

impl Deref for Choices {
    type Target = twinrun_core::Choices;

    fn deref(&self) -> &Self::Target {
        &self.stream
    }
}

impl DerefMut for Choices {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stream
    }
}

impl Choices {
    /// The choices of the case with this number in this seed's sequence.
    pub fn seeded(seed: u64, number: u64) -> Self {
        Choices::new(twinrun_core::Choices::seeded(seed, number))
    }

    /// The choices that a fuzzer's input stands for.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Choices::new(twinrun_core::Choices::from_bytes(bytes))
    }

    fn new(stream: twinrun_core::Choices) -> Self {
        Choices {
            stream,
            swarm: Swarm::even(Features::all()),
            dialect: Dialect::Feel,
            has_keys: true,
            may_be_costly: true,
            is_costly: false,
        }
    }

    /// Draws this case's swarm: which of the `allowed` features it uses, and which it dwells on.
    pub fn draw_swarm(&mut self, allowed: Features) {
        self.swarm = Swarm::draw(self, allowed);
    }

    /// Uses all of these features evenly, and no other.
    pub fn use_features(&mut self, features: Features) {
        self.swarm = Swarm::even(features);
    }

    /// Uses all of these features often, and no other.
    pub(crate) fn dwell_on(&mut self, features: Features) {
        self.swarm = Swarm::dwelling_on(features);
    }

    /// Whether the subject has the feature, even if this case's swarm leaves it out.
    pub(crate) fn allows(&self, feature: Feature) -> bool {
        self.swarm.allows(feature)
    }

    /// Whether this case's swarm has the feature.
    pub(crate) fn has(&self, feature: Feature) -> bool {
        self.weight(feature, 1) > 0
    }

    /// A usual weight, as this case's swarm has it: nothing, the same, or a multiple.
    pub(crate) fn weight(&self, feature: Feature, usual: usize) -> usize {
        self.swarm.factor(feature) * usual
    }

    /// Whether to use a feature at a place where it is usually used `percent` times in 100.
    pub(crate) fn uses(&mut self, feature: Feature, percent: usize) -> bool {
        // The swarm multiplies the odds, so that the probability stays below one.
        let odds = self.weight(feature, percent);
        odds > 0 && self.chance(100 * odds / (odds + 100 - percent))
    }

    /// Whether this is one of the few cases that use a costly feature, whatever the swarm.
    pub(crate) fn seldom_uses(&mut self, feature: Feature, one_in: usize) -> bool {
        let uses = self.allows(feature) && self.below(one_in) == one_in / 2 && self.may_be_costly;
        self.is_costly |= uses;
        uses
    }

    /// One of the items, each with the feature that it needs and its usual weight.
    pub(crate) fn featured<T: Copy>(&mut self, items: &[(Feature, usize, T)]) -> Option<T> {
        let swarm = self.swarm;
        self.weighted(items.iter().map(|&(needs, usual, item)| (swarm.factor(needs) * usual, item)))
    }
}
