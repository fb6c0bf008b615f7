//! [`Fault::RolledBackCloseIsResent`]: a retry list that a rollback does not reach.

use crate::context::Context;
use crate::records::{Command, MessageSubscriptionCommand};
use crate::state::{Note, State, Table};
use crate::{Fault, Key, PartitionId};

/// Puts a message subscription that is being closed on the retry list.
pub(crate) fn add(context: &mut Context, key: Key) {
    if let Some(state) = context.state_for_fault(Fault::RolledBackCloseIsResent) {
        state.transient.notes.insert(Note::Closing(key), 0);
    }
}

/// Takes a subscription off the retry list, as its close has been confirmed.
pub(crate) fn remove(context: &mut Context, key: Key) {
    if let Some(state) = context.state_for_fault(Fault::RolledBackCloseIsResent) {
        state.transient.notes.remove(&Note::Closing(key));
    }
}

/// A request to close each listed subscription that is in fact still open.
pub(crate) fn resends(
    state: &State,
    notes: &Table<Note, i64>,
    partitions: u32,
) -> Vec<(PartitionId, Key, Command)> {
    let group = &state.process_subscriptions;
    let closing = |(note, _): (&Note, _)| {
        let &Note::Closing(key) = note else { return None };
        let subscription = group.subscriptions.get(&key).filter(|row| !row.is_closing)?;
        let to = PartitionId::of_correlation_key(&subscription.value.correlation_key, partitions);
        Some((to, key, MessageSubscriptionCommand::Delete(group.closing(subscription)).into()))
    };
    notes.iter().filter_map(closing).collect()
}
