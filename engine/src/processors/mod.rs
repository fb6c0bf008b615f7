//! Command processors: they read the state, and append records.

use crate::Key;
use crate::context::Context;
use crate::records::{Command, Rejection};
use crate::state::State;

/// Processes one command. An error rolls back what it wrote.
pub(crate) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    unimplemented!()
}

/// Deals with a command whose records alone would not fit in a batch. They are rolled back.
pub(crate) fn process_too_large(
    context: &mut Context,
    key: Key,
    command: &Command,
) -> Result<(), Rejection> {
    Err(Rejection::too_large("the command's records would not fit in a batch"))
}

/// The process instance that an unexpected error in this command bans. A client's command bans
/// none, whatever this says.
pub(crate) fn instance_of(state: &State, key: Key, command: &Command) -> Option<Key> {
    None
}

/// Whether the command runs although its instance is banned: canceling and terminating do.
pub(crate) fn runs_when_banned(command: &Command) -> bool {
    false
}
