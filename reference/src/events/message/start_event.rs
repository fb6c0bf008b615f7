//! Message start events, and the lock that allows one instance for each correlation key.

use std::rc::Rc;

use twinrun_bpmn::model::NodeIndex;

use super::Message;
use crate::Defect;
use crate::observation::AwaitedEvent;
use crate::world::{Access, Definition, Detail, Element, ProcessDetail, Resource, World};

impl World {
    pub(super) fn start_with_message(
        &mut self,
        definition: &Rc<Definition>,
        start: NodeIndex,
        message: &Message,
    ) {
        let mut root = self.started_by_event(definition, start, message.payload.clone());
        if let (Detail::Process(process), false) = (&mut root.detail, message.key.is_empty()) {
            process.lock = Some(message.key.clone());
            self.start_locks.insert((definition.id().clone(), message.key.clone()));
        }
        self.queue_root(root);
    }

    /// Frees the start lock that a process instance held, for the oldest message that waits for it.
    pub(crate) fn release_start_lock(&mut self, root: &Element) {
        self.release_start_lock_unless(root, None);
    }

    /// Frees a start lock. The message that waits for it goes on waiting if this defect is played.
    pub(crate) fn release_start_lock_unless(&mut self, root: &Element, defect: Option<Defect>) {
        let Detail::Process(ProcessDetail { lock: Some(key), .. }) = &root.detail else { return };
        let process = root.definition.id();
        self.meet_release(root, key);
        self.touch(Access::Write, Resource::StartLock(process, key));
        self.touch(Access::Read, Resource::Clock);
        self.start_locks.remove(&(process.clone(), key.clone()));
        let Some(newest) = self.versions(process).last().cloned() else { return };
        let candidates = newest.starts().iter().filter_map(|(start, event)| {
            let AwaitedEvent::Message { name, .. } = event else { return None };
            self.touch(Access::Write, Resource::Mailbox(name, key));
            let messages = &self.mailboxes.get(&(name.clone(), key.clone()))?.messages;
            let place = messages.iter().position(|buffered| {
                buffered.message.deadline_ms > self.now_ms && !buffered.had_by.contains(process)
            })?;
            Some((messages[place].age, *start, place, messages[place].message.clone()))
        });
        if let Some((_, start, place, message)) = candidates.min_by_key(|candidate| candidate.0)
            && !defect.is_some_and(|defect| self.plays(defect))
        {
            self.with_mailbox(&(message.name.clone(), key.clone()), |mailbox| {
                mailbox.messages[place].had_by.insert(process.clone());
            });
            self.start_with_message(&newest, start, &message);
        }
    }
}
