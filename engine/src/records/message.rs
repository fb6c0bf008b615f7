//! Messages, and the instances that they start.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text, Variables};

use super::{NameSubscriptionRecord, intents};
use crate::Key;

/// A message, as a client sends it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    /// The message's name.
    pub name: Text,
    /// The message's correlation key, which decides its partition.
    pub correlation_key: Text,
    /// The message's id, which makes publishing it again an error while it is buffered; empty for
    /// none.
    pub message_id: Text,
    /// For how many milliseconds it is buffered.
    pub time_to_live_ms: i64,
    /// The message's payload.
    pub variables: Variables,
}

/// A published message. The record's key is the message's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MessageRecord {
    /// What was sent.
    pub message: Message,
    /// When the message leaves the buffer.
    pub deadline: i64,
}

/// The subscriptions of one process id to one message name and correlation key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recipient {
    /// The name of the message.
    pub message_name: Text,
    /// The correlation key.
    pub correlation_key: Text,
    /// The id of the process, which gets each message once.
    pub bpmn_process_id: ElementId,
}

/// A message that waits for a busy subscription. The record's key is the message's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HeldMessageRecord {
    /// The subscriptions that it waits for.
    pub recipient: Recipient,
    /// The message's payload, which outlives the message's time to live.
    pub variables: Variables,
}

/// A message that has started an instance, and so holds its process's lock for its key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MessageStartRecord {
    /// The message.
    pub message_key: Key,
    /// The lock. An empty correlation key locks nothing.
    pub lock: StartLock,
}

/// While an instance holds this, no message with the key starts another of its process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StartLock {
    /// The id of the process.
    pub bpmn_process_id: ElementId,
    /// The correlation key.
    pub correlation_key: Text,
    /// The instance.
    pub process_instance_key: Key,
}

intents! {
    /// The commands of messages. They go to the partition of the correlation key.
    pub enum MessageCommand {
        /// Offers the message to what waits, and buffers it.
        Publish(Box<Message>),
        /// Offers the message without buffering it, and is rejected if nothing waits.
        Correlate(Box<Message>),
        /// Removes the message with the command's key, if its deadline has come.
        Expire,
    }
}

intents! {
    /// The events of messages.
    pub enum MessageEvent {
        /// The message is in the buffer.
        Published(Box<MessageRecord>),
        /// The message is gone.
        Expired,
        /// The message waits until a subscription has answered the delivery before it.
        Held(Box<HeldMessageRecord>),
        /// The message no longer waits for these subscriptions.
        Released(Box<Recipient>),
    }
}

intents! {
    /// The events of message start events. The record's key is the subscription's, or for a lock
    /// the instance's.
    pub enum MessageStartEvent {
        /// The subscription is open.
        Created(Box<NameSubscriptionRecord>),
        /// The subscription is closed.
        Deleted(Box<NameSubscriptionRecord>),
        /// A message starts an instance.
        Correlated(MessageStartRecord),
        /// The instance holds this lock, in place of the one that it had.
        LockMigrated(StartLock),
        /// The instance has ended, and its lock is free.
        LockReleased(StartLock),
    }
}

impl Message {
    /// The subscriptions of a process id that it could go to.
    pub(crate) fn recipient(&self, process_id: &ElementId) -> Recipient {
        Recipient {
            message_name: self.name.clone(),
            correlation_key: self.correlation_key.clone(),
            bpmn_process_id: process_id.clone(),
        }
    }
}
