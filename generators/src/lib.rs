//! Generated BPMN models and paths for twinrun, and the reference model that judges them.

pub mod case;
pub mod coverage;
mod features;
mod generate;
pub mod observation;
pub mod reference;
pub mod smaller;
pub mod transcript;

pub use case::Case;
pub use features::{Feature, Features};
pub use generate::{Options, generate};
