//! Generated BPMN models and paths for twinrun, and the passes that shrink them.

pub mod case;
mod choices;
mod edit;
mod feature_guide;
mod features;
mod generate;
mod guide;
pub mod models;
pub mod needs;
pub mod path;
mod restrictions;
mod shrink;
mod strategy;
mod swarm;
mod trials;

/// Smaller variants of a case, and the search among them.
pub mod smaller {
    pub use crate::shrink::{shrink, shrink_within, variants};
}

pub use case::Case;
pub use choices::Choices;
pub use features::{Feature, Features};
pub use generate::{Options, from_bytes, generate};
pub use guide::Guide;
pub use needs::has_twin_flows;
pub use restrictions::{Exclusion, Restrictions};
pub use strategy::{CaseTree, Cases};
pub use trials::trials;
// The author of a subject needs these too.
pub use twinrun_reference::{self as reference, observation, transcript};
