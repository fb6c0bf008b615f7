//! Applies the events of messages and of message start events.

use super::Applier;
use crate::records::{Message, MessageEvent, MessageStartEvent, StartLock};
use crate::{Fault, Key};

impl Applier<'_> {
    pub(super) fn message(&mut self, key: Key, event: &MessageEvent) {
        let messages = &mut self.state.messages;
        match event {
            MessageEvent::Published(record) => {
                let Message { name, correlation_key, message_id, .. } = &record.message;
                messages.messages.insert(key, record.clone());
                messages.by_name.insert((name.clone(), correlation_key.clone(), key), ());
                messages.deadlines.insert((record.deadline, key), ());
                if !message_id.is_empty() {
                    let entry = (name.clone(), correlation_key.clone(), message_id.clone());
                    messages.ids.insert(entry, key);
                }
            }
            MessageEvent::Expired => {
                let Some(record) = messages.messages.take(&key) else { return };
                let Message { name, correlation_key, message_id, .. } = record.message;
                messages.by_name.remove(&(name.clone(), correlation_key.clone(), key));
                messages.deadlines.remove(&(record.deadline, key));
                messages.ids.remove(&(name, correlation_key, message_id));
                messages.correlated.remove_prefix(key);
            }
            MessageEvent::Held(held) => {
                messages.held.insert((held.recipient.clone(), key), held.variables.clone());
            }
            MessageEvent::Released(recipient) => {
                messages.held.remove(&((**recipient).clone(), key));
            }
        }
    }

    pub(super) fn message_start(&mut self, key: Key, event: &MessageStartEvent) {
        match event {
            MessageStartEvent::Created(record) => self.state.message_starts.insert(key, record),
            MessageStartEvent::Deleted(record) => self.state.message_starts.remove(key, record),
            MessageStartEvent::Correlated(start) => {
                if !self.fault(Fault::StartMessageCorrelatesAgain) {
                    let entry = (start.message_key, start.lock.bpmn_process_id.clone());
                    self.state.messages.correlated.insert(entry, ());
                }
                if !start.lock.correlation_key.is_empty() {
                    self.take_start_lock(&start.lock);
                }
            }
            MessageStartEvent::LockMigrated(lock) => {
                self.release_start_lock(key);
                self.take_start_lock(lock);
            }
            MessageStartEvent::LockReleased(_) => self.release_start_lock(key),
        }
    }

    fn take_start_lock(&mut self, lock: &StartLock) {
        let messages = &mut self.state.messages;
        let entry = (lock.bpmn_process_id.clone(), lock.correlation_key.clone());
        messages.lock_holders.insert(entry, lock.process_instance_key);
        messages.locks.insert(lock.process_instance_key, lock.clone());
    }

    fn release_start_lock(&mut self, instance_key: Key) {
        let messages = &mut self.state.messages;
        if let Some(lock) = messages.locks.take(&instance_key) {
            messages.lock_holders.remove(&(lock.bpmn_process_id, lock.correlation_key));
        }
    }
}
