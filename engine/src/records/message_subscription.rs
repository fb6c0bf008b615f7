//! The two halves of a message subscription: one on the instance's partition, one on the message's.
//!
//! Both have the key that the instance's partition made. Their commands may be lost, repeated or
//! reordered on the way, so each carries the numbers by which its receiver knows a stale one.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::{Owner, Recipient, intents};
use crate::Key;

/// The half on the instance's partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ProcessMessageSubscriptionRecord {
    /// The name of the message.
    pub message_name: Text,
    /// The subscription's correlation key.
    pub correlation_key: Text,
    /// The event or receive task.
    pub catch_event_id: ElementId,
    /// Whether the subscription takes only one message.
    pub interrupting: bool,
    /// The element instance that waits.
    pub owner: Owner,
}

/// The half on the message's partition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MessageSubscriptionRecord {
    /// The name of the message.
    pub message_name: Text,
    /// The subscription's correlation key.
    pub correlation_key: Text,
    /// The id of the process, which gets each message once.
    pub bpmn_process_id: ElementId,
    /// The process instance.
    pub process_instance_key: Key,
    /// How often the instance has migrated with it.
    pub revision: u32,
}

/// A request to open a subscription, or to bring it up to date.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    /// The subscription.
    pub subscription: MessageSubscriptionRecord,
    /// How many subscriptions the sender had closed when it sent this.
    pub closings: u64,
}

/// A request to close a subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Closing {
    /// The number of the last delivery that the instance took, in case its receipt was lost.
    pub last_delivery: u32,
    /// How many subscriptions the sender had closed when it sent this, this one included.
    pub closings: u64,
}

/// A message on its way to a subscription.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    /// The delivery's place among the subscription's deliveries, from 1. The message's key cannot
    /// order deliveries, because a refused message can follow a newer one.
    pub number: u32,
    /// The message.
    pub message_key: Key,
    /// The process id that the delivery is reserved for.
    pub bpmn_process_id: ElementId,
    /// The delivery's payload.
    pub variables: Variables,
}

/// An instance's confirmation that it took a delivery.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The delivery's number.
    pub number: u32,
    /// Whether the subscription takes no more.
    pub is_last: bool,
}

intents! {
    /// What the instance's partition sends to the message's.
    pub enum MessageSubscriptionCommand {
        /// Opens the subscription.
        Create(Box<Opening>),
        /// The instance took the message.
        Correlate(Receipt),
        /// The instance cannot take the delivery with this number, nor any later one.
        Reject(u32),
        /// Closes the subscription.
        Delete(Closing),
    }
}

intents! {
    /// The events on the message's partition.
    pub enum MessageSubscriptionEvent {
        /// The subscription is free for a message.
        Created(Box<MessageSubscriptionRecord>),
        /// A message is reserved for it, and on its way.
        Correlating(Box<Delivery>),
        /// The instance took the message.
        Correlated(Receipt),
        /// The instance refused the message, so its process can have the message again.
        Rejected,
        /// The subscription is gone, and no request to open it that was sent before can bring it
        /// back.
        Deleted(Closing),
        /// The subscription's instance has migrated.
        Migrated(Box<MessageSubscriptionRecord>),
    }
}

intents! {
    /// What the message's partition sends to the instance's.
    pub enum ProcessMessageSubscriptionCommand {
        /// The subscription is open, in this revision.
        Create(u32),
        /// Triggers the subscription's event.
        Correlate(Box<Delivery>),
        /// The subscription is closed.
        Delete,
    }
}

intents! {
    /// The events on the instance's partition.
    pub enum ProcessMessageSubscriptionEvent {
        /// The message's partition has yet to confirm it.
        Creating(Box<ProcessMessageSubscriptionRecord>),
        /// The message's partition has confirmed the subscription.
        Created,
        /// The subscription took a message.
        Correlated(Receipt),
        /// The subscription takes no more messages, and the message's partition has yet to confirm
        /// that.
        Deleting,
        /// The subscription is gone.
        Deleted,
        /// The subscription belongs to another definition, and the message's partition has yet to
        /// confirm that.
        Migrated(Box<ProcessMessageSubscriptionRecord>),
    }
}

impl MessageSubscriptionRecord {
    /// The subscriptions that it shares its messages with.
    pub(crate) fn recipient(&self) -> Recipient {
        Recipient {
            message_name: self.message_name.clone(),
            correlation_key: self.correlation_key.clone(),
            bpmn_process_id: self.bpmn_process_id.clone(),
        }
    }
}
