//! Systems in any language, behind JSON lines on standard input and output.
//!
//! This is the part of the protocol that every kind of system shares: processes, `hello`, `reset`,
//! restarts and the log. An [`Adapter`] talks to such processes, and [`serve`] answers as one.

mod adapter;
mod channel;
mod coding;
mod command;
mod hello;
mod link;
mod log_messages;
mod process;
mod program;
mod quoting;
mod remote_log;
pub mod self_test;
mod server;
mod test_child;
mod transcript;

pub use adapter::Adapter;
pub use command::AdapterCommand;
pub use hello::{Hello, VERSION};
pub use log_messages::Done;
pub use program::{Program, Unanswered};
pub use quoting::{one_line, without_passwords};
pub use server::{Served, reply, serve};
pub(crate) use test_child::TestChild;

/// The environment variable that gives each process of an adapter a folder of its own. The folder
/// is empty at first, survives kills and crashes of the process, and is removed after the run.
pub const STORAGE_VARIABLE: &str = "TWINRUN_STORAGE";
