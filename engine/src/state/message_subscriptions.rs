//! Both halves of message subscriptions.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text};

use super::families;
use crate::records::{
    Closing, Delivery, Message, MessageSubscriptionCommand, MessageSubscriptionRecord, Opening,
    ProcessMessageSubscriptionRecord, Receipt, Recipient,
};
use crate::{Key, PartitionId};

families! {
    /// The subscriptions whose correlation keys belong to this partition.
    pub(crate) struct MessageSubscriptions {
        /// Each subscription.
        MESSAGE_SUBSCRIPTION_BY_KEY subscriptions: Table<Key, Box<MessageSubscription>>,
        /// The subscriptions that can take a message now, by name, correlation key and process id.
        MESSAGE_SUBSCRIPTION_BY_NAME_AND_CORRELATION_KEY free:
            Table<(Text, Text, ElementId, Key), ()>,
        /// The delivery that each subscription has yet to answer, if any.
        MESSAGE_SUBSCRIPTION_DELIVERIES deliveries: Table<Key, Box<Delivery>>,
        /// The subscriptions with such a delivery, if it was sent by version 2 of `CORRELATING`.
        MESSAGE_SUBSCRIPTION_BUSY busy: Table<(Recipient, Key), ()>,
        /// The highest count of closings that each partition has sent. A request to open that
        /// carries a lower one may be for a subscription that has been closed since.
        MESSAGE_SUBSCRIPTION_FENCES fences: Table<PartitionId, u64>,
    }
}

families! {
    /// The subscriptions of this partition's element instances.
    pub(crate) struct ProcessSubscriptions {
        /// Each subscription.
        PROCESS_SUBSCRIPTION_BY_KEY subscriptions: Table<Key, Box<ProcessSubscription>>,
        /// Each subscription that is not closing, under its element instance.
        PROCESS_SUBSCRIPTION_BY_OWNER by_owner: Table<(Key, Key), ()>,
        /// The subscriptions whose last change the message's partition has yet to confirm.
        PROCESS_SUBSCRIPTION_PENDING pending: Table<Key, ()>,
        /// How many subscriptions this partition has closed.
        PROCESS_SUBSCRIPTION_CLOSINGS closings: Table<(), u64>,
    }
}

/// A subscription on the message's partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct MessageSubscription {
    /// What the subscription waits for.
    pub value: MessageSubscriptionRecord,
    /// How many messages were sent to it.
    pub deliveries: u32,
    /// Whether the subscription takes no more, and only waits to be closed.
    pub is_spent: bool,
}

/// A subscription on the instance's partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ProcessSubscription {
    /// What the subscription waits for.
    pub value: ProcessMessageSubscriptionRecord,
    /// How often the subscription's instance has migrated with it.
    pub revision: u32,
    /// The receipt for the last delivery that the subscription took; its number is 0 before the
    /// first.
    pub receipt: Receipt,
    /// Whether the subscription's element instance is done with it.
    pub is_closing: bool,
}

impl MessageSubscription {
    /// The subscription's entry in the index of free subscriptions.
    pub fn free_entry(&self, key: Key) -> (Text, Text, ElementId, Key) {
        let MessageSubscriptionRecord { message_name, correlation_key, bpmn_process_id, .. } =
            &self.value;
        (message_name.clone(), correlation_key.clone(), bpmn_process_id.clone(), key)
    }
}

impl MessageSubscriptions {
    /// Whether one of these subscriptions has yet to answer a delivery.
    pub fn is_busy(&self, recipient: &Recipient) -> bool {
        self.busy.prefix(recipient.clone()).next().is_some()
    }

    /// Each process id that has a busy subscription to a message.
    pub fn busy_for(&self, message: &Message) -> impl Iterator<Item = &Recipient> {
        let first_from = move |recipient: Recipient, key: Key| {
            let ((found, _), ()) = self.busy.range((recipient, key)..).next()?;
            (*found == message.recipient(&found.bpmn_process_id)).then_some(found)
        };
        let first = first_from(message.recipient(&ElementId::default()), Key::NONE);
        std::iter::successors(first, move |&before| first_from(before.clone(), Key(i64::MAX)))
    }

    /// The oldest free subscription of each process id with this name and key, from an id on.
    pub fn oldest_free(
        &self,
        name: &Text,
        correlation_key: &Text,
        first_process_id: ElementId,
    ) -> impl Iterator<Item = (&ElementId, Key)> {
        let first_from = move |process_id: ElementId, key: Key| {
            let start = (name.clone(), correlation_key.clone(), process_id, key);
            let (entry, _) = self.free.range(start..).next()?;
            (entry.0 == *name && entry.1 == *correlation_key).then_some((&entry.2, entry.3))
        };
        std::iter::successors(first_from(first_process_id, Key::NONE), move |&(process_id, _)| {
            first_from(process_id.clone(), Key(i64::MAX))
        })
    }
}

impl ProcessSubscriptions {
    /// An element instance's open subscriptions, with their keys.
    pub fn of_owner(
        &self,
        owner_key: Key,
    ) -> impl Iterator<Item = (Key, &ProcessMessageSubscriptionRecord)> {
        let keys = self.by_owner.prefix(owner_key).map(|(&(_, key), _)| key);
        keys.filter_map(|key| Some((key, &self.subscriptions.get(&key)?.value)))
    }

    /// The request to close a subscription on the message's partition.
    pub(crate) fn closing(&self, subscription: &ProcessSubscription) -> Closing {
        Closing { last_delivery: subscription.receipt.number, closings: self.closings() }
    }

    /// The command that makes a subscription's other half agree with it, and where it goes.
    pub(crate) fn request(
        &self,
        key: Key,
        partitions: u32,
    ) -> Option<(PartitionId, MessageSubscriptionCommand)> {
        let subscription = self.subscriptions.get(&key)?;
        let ProcessMessageSubscriptionRecord { message_name, correlation_key, owner, .. } =
            &subscription.value;
        let command = if subscription.is_closing {
            MessageSubscriptionCommand::Delete(self.closing(subscription))
        } else {
            MessageSubscriptionCommand::Create(Box::new(Opening {
                subscription: MessageSubscriptionRecord {
                    message_name: message_name.clone(),
                    correlation_key: correlation_key.clone(),
                    bpmn_process_id: owner.bpmn_process_id.clone(),
                    process_instance_key: owner.process_instance_key,
                    revision: subscription.revision,
                },
                closings: self.closings(),
            }))
        };
        Some((PartitionId::of_correlation_key(correlation_key, partitions), command))
    }

    pub(crate) fn closings(&self) -> u64 {
        self.closings.get(&()).copied().unwrap_or(0)
    }
}
