//! Sends again what another partition has not acknowledged.

use std::collections::BTreeSet;

use super::Sweeper;
use crate::records::{
    Channel, Command, CommandDistributionCommand, ProcessMessageSubscriptionCommand, Queue,
};
use crate::state::{Note, State};
use crate::{Key, PartitionId};

/// How long a resend has to be acknowledged before the next.
const RETRY_INTERVAL_MS: i64 = 10_000;

/// A command with its receiver and its key.
type Resend = (PartitionId, Key, Command);

pub(super) fn resend(sweeper: &mut Sweeper) {
    let partitions = sweeper.config.partitions;
    let sends = unacknowledged(sweeper.state, partitions);
    #[cfg(feature = "faults")]
    let sends =
        [sends, crate::faults::closing_notes::resends(sweeper.state, sweeper.notes, partitions)]
            .concat();
    let pending: BTreeSet<Note> = sends.iter().map(|&(to, key, _)| Note::Resent(to, key)).collect();
    let notes = sweeper.notes.iter().map(|(note, _)| note.clone());
    let is_settled = |note: &Note| matches!(note, Note::Resent(..)) && !pending.contains(note);
    for note in notes.filter(is_settled).collect::<Vec<_>>() {
        sweeper.notes.remove(&note);
    }
    for (to, key, command) in sends {
        let note = Note::Resent(to, key);
        let is_recent = |&sent_ms: &i64| sweeper.now_ms.saturating_sub(sent_ms) < RETRY_INTERVAL_MS;
        let is_due =
            sweeper.ignores_retry_interval || !sweeper.notes.get(&note).is_some_and(is_recent);
        if is_due && !sweeper.is_queued(key, &command) {
            sweeper.notes.insert(note, sweeper.now_ms);
            sweeper.send(to, key, command);
        }
    }
}

fn unacknowledged(state: &State, partitions: u32) -> Vec<Resend> {
    let mut sends = Vec::new();
    for partition_id in PartitionId::all(partitions) {
        for queue in [Queue::Definitions, Queue::Signals] {
            if let Some((key, work)) = state.distributions.head(Channel { partition_id, queue }) {
                let command = CommandDistributionCommand::Receive(Box::new(work.clone()));
                sends.push((partition_id, key, command.into()));
            }
        }
    }
    for (&key, _) in state.process_subscriptions.pending.iter() {
        if let Some((to, command)) = state.process_subscriptions.request(key, partitions) {
            sends.push((to, key, command.into()));
        }
    }
    for (&key, delivery) in state.message_subscriptions.deliveries.iter() {
        let command = ProcessMessageSubscriptionCommand::Correlate(delivery.clone());
        sends.push((key.partition(), key, command.into()));
    }
    sends
}

/// Whether any table that this sweep reads has a row.
pub(super) fn may_find(state: &State) -> bool {
    !(state.distributions.queued.is_empty()
        && state.process_subscriptions.pending.is_empty()
        && state.message_subscriptions.deliveries.is_empty()
        && state.transient.notes.is_empty())
}
