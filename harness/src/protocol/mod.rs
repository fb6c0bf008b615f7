//! Engines in any language, behind JSON lines on standard input and output.
//!
//! [`Remote`] is the subject that talks to such a process, and [`serve`] puts a subject behind one.

mod coding;
mod link;
mod process;
mod remote;
mod remote_log;
mod self_test;
mod server;
mod wire;

pub use link::without_passwords;
pub use remote::Remote;
pub use self_test::{Finding, self_test};
pub use server::serve;
pub use wire::{Hello, VERSION};

/// The environment variable that gives an adapter a folder of its own. The folder is empty at first,
/// survives restarts of the adapter, and is removed after the run.
pub const STORAGE_VARIABLE: &str = "TWINRUN_STORAGE";
