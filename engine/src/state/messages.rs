//! Buffered messages, and the locks of the instances that messages started.

use twinrun_bpmn::{ElementId, Text, Variables};

use super::families;
use crate::Key;
use crate::records::{MessageRecord, Recipient, StartLock};

families! {
    /// The messages whose correlation keys belong to this partition.
    pub(crate) struct Messages {
        /// Each message.
        MESSAGE_KEY messages: Table<Key, Box<MessageRecord>>,
        /// Each message by name and correlation key, oldest first.
        MESSAGES by_name: Table<(Text, Text, Key), ()>,
        /// Each message by deadline.
        MESSAGE_DEADLINES deadlines: Table<(i64, Key), ()>,
        /// Each message that has an id, by name, correlation key and id.
        MESSAGE_IDS ids: Table<(Text, Text, Text), Key>,
        /// The process ids that have had each message, or that it is on its way to.
        MESSAGE_CORRELATED correlated: Table<(Key, ElementId), ()>,
        /// The payload of each message that waits for a busy subscription, oldest first.
        MESSAGE_HELD held: Table<(Recipient, Key), Variables>,
        /// The instance that holds each start lock, by process id and correlation key.
        MESSAGE_PROCESSES_ACTIVE_BY_CORRELATION_KEY lock_holders: Table<(ElementId, Text), Key>,
        /// The start lock of each instance that holds one.
        MESSAGE_PROCESS_INSTANCE_CORRELATION_KEYS locks: Table<Key, StartLock>,
    }
}

impl Messages {
    /// The oldest message with this name and key that a process has not had, and whose deadline
    /// is after `now_ms`.
    pub fn oldest_for(
        &self,
        process_id: &ElementId,
        name: &Text,
        correlation_key: &Text,
        now_ms: i64,
    ) -> Option<(Key, &MessageRecord)> {
        self.by_name
            .prefix2(name.clone(), correlation_key.clone())
            .map(|(&(_, _, key), _)| key)
            .filter(|&key| !self.has_reached(key, process_id))
            .filter_map(|key| Some((key, &**self.messages.get(&key)?)))
            .find(|(_, message)| message.deadline > now_ms)
    }

    /// Whether a process has had a message, or is about to.
    pub fn has_reached(&self, key: Key, process_id: &ElementId) -> bool {
        self.correlated.contains(&(key, process_id.clone()))
    }

    /// The instance that keeps messages with this key from starting the process, if any.
    pub fn lock_holder(&self, process_id: &ElementId, correlation_key: &Text) -> Option<Key> {
        self.lock_holders.get(&(process_id.clone(), correlation_key.clone())).copied()
    }
}
