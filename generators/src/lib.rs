//! Generated BPMN models and paths for twinrun, and the reference model that judges them.

pub mod case;
mod choices;
pub mod coverage;
mod edit;
pub mod explore;
mod features;
mod generate;
pub mod models;
mod needs;
pub mod observation;
pub mod path;
mod played;
pub mod real;
pub mod reference;
pub mod smaller;
mod strategy;
mod swarm;
pub mod transcript;

pub use case::Case;
pub use choices::Choices;
pub use features::{Feature, Features};
pub use generate::{Options, from_bytes, generate};
pub use needs::has_twin_flows;
pub use played::has_stuck_join;
pub use strategy::{CaseTree, Cases};
