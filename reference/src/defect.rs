//! Zeebe's bugs, which the reference model plays only when it is asked to.

use enumflags2::{BitFlags, bitflags};

use crate::World;

/// A bug of Zeebe 8.10.0. Its known case is `corpus/zeebe-NAME`.
#[bitflags]
#[repr(u32)]
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumIter,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Defect {
    /// An inclusive join waits for ever when the branch that it waits for takes another way
    /// (camunda/camunda#19460).
    InclusiveJoinHangs,
    /// An inclusive join that gets two tokens on one flow fires once, and the other token stays
    /// (camunda/camunda#19464).
    InclusiveJoinSurplusToken,
}

/// A set of defects. See [`Rules`](crate::rule::Rules) for the second parameter.
pub(crate) type Defects = BitFlags<Defect, u32>;

impl Defect {
    /// Every defect.
    pub fn all() -> impl Iterator<Item = Defect> {
        <Defect as strum::IntoEnumIterator>::iter()
    }

    /// What goes wrong, in one sentence.
    pub fn description(self) -> String {
        let lines = strum::EnumMessage::get_documentation(&self).unwrap_or_default();
        lines.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl World {
    /// From now on, goes wrong as Zeebe does in these ways, and takes steps in Zeebe's order.
    ///
    /// The two defects of inclusive joins have one cause, so they take effect only together.
    pub fn play_defects(&mut self, defects: impl IntoIterator<Item = Defect>) {
        self.defects = defects.into_iter().collect();
        self.has_zeebes_order = true;
    }

    /// The defects that have made this world differ from a sound engine's.
    pub fn defects_played(&self) -> Vec<Defect> {
        self.defects_played.get().iter().collect()
    }

    pub(crate) fn has_defect(&self, defect: Defect) -> bool {
        self.defects.contains(defect)
    }

    /// Whether to go wrong in this way. Ask only where that makes a difference, as it is noted.
    pub(crate) fn plays(&self, defect: Defect) -> bool {
        self.defects_played.set(self.defects_played.get() | (self.defects & defect));
        self.has_defect(defect)
    }
}
