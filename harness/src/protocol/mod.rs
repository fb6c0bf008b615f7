//! BPMN engines in any language, behind JSON lines on standard input and output.
//!
//! [`Remote`] is the subject that talks to such an engine, and [`serve`] puts a subject behind the
//! protocol. What every kind of system shares is in [`twinrun_core::protocol`].

mod feature_trials;
mod remote;
mod self_test;
mod server;
mod wire;

pub use feature_trials::FeaturesToTry;
pub use remote::Remote;
pub use self_test::self_test;
pub use server::serve;
pub use twinrun_core::protocol::self_test::{FeatureOutcome, FeatureTrial, Finding, Report};
pub use twinrun_core::protocol::{
    AdapterCommand, STORAGE_VARIABLE, VERSION, one_line, without_passwords,
};
pub use twinrun_core::system::{RemoteSystem, SystemSearch};
pub use wire::{EngineCapabilities, Hello};
