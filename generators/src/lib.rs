//! Generated BPMN models and paths for twinrun, and the reference model that judges them.

pub mod case;
mod features;
pub mod observation;
pub mod reference;
pub mod transcript;

pub use case::Case;
pub use features::{Feature, Features};
