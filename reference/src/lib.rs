//! The reference model: a plain token game that says what an engine may show.

pub mod case;
mod commands;
mod defect;
mod elements;
mod events;
mod judge;
pub mod observation;
mod play;
pub mod recording;
mod rule;
mod situations;
pub mod transcript;
mod world;

use std::collections::BTreeSet;

pub use defect::Defect;
pub use judge::{defect_behind, defect_behind_breakdown, judge};
pub use play::{Played, first_incident, has_stuck_join};
pub use rule::Rule;
pub use situations::Situation;
pub use world::{Definition, World};

use crate::observation::Sight;

/// What a subject shows, and which of Camunda's rules it does not promise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConformanceProfile {
    /// What it shows.
    pub sight: Sight,
    /// The rules that it does not promise.
    pub waived: BTreeSet<Rule>,
}

/// The reference model's opinion of a transcript.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Everything shown is allowed.
    Allowed,
    /// Too many outcomes were possible, an instance was banned, or the case never goes idle.
    Abstained {
        /// The step from which it could not say.
        step: usize,
    },
    /// The engine did not go idle, though every allowed outcome does.
    ShouldBeIdle {
        /// The step.
        step: usize,
    },
    /// No allowed outcome matches.
    Mismatch(Mismatch),
}

/// How the engine differs from the nearest allowed outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The first step that nothing explains.
    pub step: usize,
    /// What differs first, as a fixed word: `reply`, `completed`, `active`, `job`, `incident`,
    /// `subscription`, `user-task`, `variables` or `result`.
    pub aspect: &'static str,
    /// The Camunda rule whose waiver would allow it, if one would.
    pub rule: Option<Rule>,
    /// The differences, most telling first.
    pub differences: Vec<Difference>,
}

/// One line of a [`Mismatch`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// What it is about, such as "instance a, task_1".
    pub about: String,
    /// What the reference model has.
    pub expected: String,
    /// What the engine showed.
    pub actual: String,
}
