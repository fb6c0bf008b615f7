//! Applies the events of both halves of message subscriptions.

use super::Applier;
use crate::Key;
use crate::records::{MessageSubscriptionEvent, ProcessMessageSubscriptionEvent, Receipt};
use crate::state::{MessageSubscription, MessageSubscriptions, ProcessSubscription, State};

impl Applier<'_> {
    pub(super) fn message_subscription(&mut self, key: Key, event: &MessageSubscriptionEvent) {
        use MessageSubscriptionEvent::*;
        let group = &mut self.state.message_subscriptions;
        // Every event may change whether and where it is listed as free.
        if let Some(row) = group.subscriptions.get(&key) {
            group.free.remove(&row.free_entry(key));
        }
        match event {
            Created(record) => {
                let value = (**record).clone();
                let row = MessageSubscription { value, deliveries: 0, is_spent: false };
                group.subscriptions.insert(key, Box::new(row));
            }
            Correlating(delivery) => {
                group.subscriptions.update(&key, |row| row.deliveries = delivery.number);
                group.deliveries.insert(key, delivery.clone());
                let entry = (delivery.message_key, delivery.bpmn_process_id.clone());
                self.state.messages.correlated.insert(entry, ());
            }
            Correlated(receipt) => {
                group.subscriptions.update(&key, |row| row.is_spent = receipt.is_last);
                group.deliveries.remove(&key);
            }
            Rejected => {
                group.subscriptions.update(&key, |row| row.is_spent = true);
                if let Some(delivery) = group.deliveries.take(&key) {
                    let entry = (delivery.message_key, delivery.bpmn_process_id);
                    self.state.messages.correlated.remove(&entry);
                }
            }
            Deleted(closing) => {
                group.subscriptions.remove(&key);
                let fence = group.fences.get(&key.partition()).copied().unwrap_or(0);
                group.fences.insert(key.partition(), fence.max(closing.closings));
            }
            Migrated(record) => {
                group.subscriptions.update(&key, |row| row.value = (**record).clone());
            }
        }
        if let Some(row) = group.subscriptions.get(&key)
            && !row.is_spent
            && !group.deliveries.contains(&key)
        {
            group.free.insert(row.free_entry(key), ());
        }
    }

    /// Version 2 also lists the subscriptions that are busy, and can deliver a held message that
    /// has left the buffer.
    pub(super) fn message_subscription_v2(&mut self, key: Key, event: &MessageSubscriptionEvent) {
        let entry = |group: &MessageSubscriptions| {
            Some((group.subscriptions.get(&key)?.value.recipient(), key))
        };
        let group = &mut self.state.message_subscriptions;
        if let Some(entry) = entry(group) {
            group.busy.remove(&entry);
        }
        self.message_subscription(key, event);
        let State { message_subscriptions: group, messages, .. } = &mut *self.state;
        if let (Some(entry), Some(delivery)) = (entry(group), group.deliveries.get(&key)) {
            group.busy.insert(entry, ());
            if !messages.messages.contains(&delivery.message_key) {
                messages.correlated.remove_prefix(delivery.message_key);
            }
        }
    }

    pub(super) fn process_message_subscription(
        &mut self,
        key: Key,
        event: &ProcessMessageSubscriptionEvent,
    ) {
        use ProcessMessageSubscriptionEvent::*;
        let group = &mut self.state.process_subscriptions;
        match event {
            Creating(record) => {
                let (value, receipt) = ((**record).clone(), Receipt::default());
                let row = ProcessSubscription { value, revision: 0, receipt, is_closing: false };
                group.subscriptions.insert(key, Box::new(row));
                group.by_owner.insert((record.owner.key(), key), ());
                group.pending.insert(key, ());
            }
            Created => _ = group.pending.remove(&key),
            Correlated(receipt) => {
                _ = group.subscriptions.update(&key, |row| row.receipt = *receipt)
            }
            Deleting => {
                group.subscriptions.update(&key, |row| {
                    row.is_closing = true;
                    group.by_owner.remove(&(row.value.owner.key(), key));
                });
                group.pending.insert(key, ());
                group.closings.insert((), group.closings() + 1);
            }
            Deleted => {
                group.subscriptions.remove(&key);
                group.pending.remove(&key);
            }
            Migrated(record) => {
                group.subscriptions.update(&key, |row| {
                    row.value = (**record).clone();
                    row.revision += 1;
                });
                group.pending.insert(key, ());
            }
        }
    }
}
