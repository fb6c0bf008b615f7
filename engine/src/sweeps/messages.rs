//! Expires messages.

use super::Sweeper;
use crate::Key;
use crate::records::{Command, MessageCommand};

pub(super) fn expire(sweeper: &mut Sweeper) {
    let command = Command::from(MessageCommand::Expire);
    let deadlines = &sweeper.state.messages.deadlines;
    for (&(_, key), _) in deadlines.range(..=(sweeper.now_ms, Key(i64::MAX))) {
        if !sweeper.is_queued(key, &command) {
            sweeper.command(key, command.clone());
        }
    }
}
