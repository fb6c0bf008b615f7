//! The situations of messages. They are here because they read the inside of a mailbox.

use std::hash::Hash;

use twinrun_bpmn::Text;

use super::{Address, Buffered, Mailbox, State};
use crate::observation::AwaitedEvent;
use crate::situations::Count;
use crate::world::{Element, World};

impl Mailbox {
    fn count_in(&self, state: State) -> Count {
        Count::of(self.subscriptions.values().filter(|it| it.state == state))
    }
}

impl World {
    /// Whether a message is still live, whether a process has had it, and whether it is held.
    fn standing(&self, buffered: &Buffered) -> impl Hash + use<> {
        let is_live = buffered.message.deadline_ms > self.now_ms;
        (is_live, buffered.had_by.is_empty(), buffered.held_for.is_empty())
    }

    /// A step of the handshake reaches a subscription.
    pub(crate) fn meet_subscription(&self, step: impl Hash + Copy, at: &Address) {
        let mailbox = self.mailboxes.get(&at.mailbox);
        let Some((mailbox, own)) =
            mailbox.and_then(|it| Some((it, it.subscriptions.get(&at.wait)?)))
        else {
            return self.meet("subscription is gone", step);
        };
        let others = || mailbox.subscriptions.values().filter(|it| it.wait != at.wait);
        let twin = others().find(|it| it.process == own.process).map(|it| it.state);
        let has_stranger = others().any(|it| it.process != own.process);
        self.meet("subscription", (step, own.state, self.is_live(own.owner), twin, has_stranger));
        for buffered in mailbox.messages.iter().take(4) {
            let message = (self.standing(buffered), buffered.had_by.contains(&own.process));
            let count = Count::of(&mailbox.messages);
            self.meet("subscription and buffer", (step, own.state, message, count));
        }
    }

    /// A client sends a message. `is_buffered` is `None` for a correlate command.
    pub(crate) fn meet_message(
        &self,
        is_buffered: Option<bool>,
        name: &Text,
        key: &Text,
        id: &str,
    ) {
        let empty = Mailbox::default();
        let mailbox = self.mailboxes.get(&(name.clone(), key.clone())).map_or(&empty, |it| it);
        let states = [State::Opening, State::Free, State::Busy].map(|it| mailbox.count_in(it));
        self.meet("message", (is_buffered, states));
        for buffered in mailbox.messages.iter().take(4) {
            let is_repeat = !id.is_empty() && buffered.message.client_id == id;
            self.meet("message and buffer", (is_buffered, self.standing(buffered), is_repeat));
        }
        let is_named =
            |event: &_| matches!(event, AwaitedEvent::Message { name: it, .. } if it == name);
        for definition in self.definitions() {
            if definition.starts().iter().any(|(_, event)| is_named(event)) {
                let id = definition.id();
                let is_locked = self.start_locks.contains(&(id.clone(), key.clone()));
                let is_awaited = mailbox.subscriptions.values().any(|it| it.process == *id);
                let start = (key.is_empty(), is_locked, is_awaited, definition.version() > 1);
                self.meet("message start", (is_buffered, start));
            }
        }
    }

    /// A root instance gives up its start lock on this key.
    pub(super) fn meet_release(&self, root: &Element, key: &Text) {
        if !self.notes_situations() {
            return;
        }
        let process = root.definition.id();
        let mailboxes = self.mailboxes.iter().filter(|((_, it), _)| it == key);
        let messages = mailboxes.flat_map(|(_, mailbox)| &mailbox.messages);
        let waiting = messages.filter(|it| !it.had_by.contains(process));
        let is_live = |it: &&Buffered| it.message.deadline_ms > self.now_ms;
        let live = Count::of(waiting.clone().filter(is_live));
        let has_expired = waiting.clone().any(|it| !is_live(&it));
        let history = self.catalogue.get(process).map(|versions| versions.history());
        self.meet("start lock is freed", (root.phase, live, has_expired));
        self.meet("start lock and versions", (live == Count::None, history));
    }
}
