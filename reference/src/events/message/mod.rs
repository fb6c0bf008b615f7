//! Messages: the buffer, and the handshake with subscriptions.
//!
//! A mailbox is what the message's partition knows. It learns of subscriptions, and they of
//! messages, by steps of their own.

mod situations;
mod start_event;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use twinrun_bpmn::{ElementId, Text, Variables};

use crate::observation::{AwaitedEvent, Handle};
use crate::transcript::{RejectionType, Reply};
use crate::world::{Access, Id, Phase, Resource, Wait, Work, World, digest};
use crate::{Defect, Rule};

#[derive(Debug, Hash)]
pub(crate) struct Message {
    pub id: Id,
    pub name: Text,
    pub key: Text,
    /// The id that the client gave it.
    pub client_id: Text,
    pub deadline_ms: i64,
    pub payload: Variables,
    /// The number of the correlate command that brought it, whose sender learns if nothing takes it.
    pub request: Option<usize>,
}

/// Where a subscription is kept: its message's name and key, and its own name.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Address {
    mailbox: Rc<(Text, Text)>,
    wait: Id,
}

/// The buffered messages with one name and key, oldest first, and the subscriptions to them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mailbox {
    messages: Vec<Buffered>,
    subscriptions: BTreeMap<Id, Subscription>,
}

#[derive(Clone, Debug)]
struct Buffered {
    message: Rc<Message>,
    age: Handle,
    /// The ids of the processes that have received the message, or are about to.
    had_by: BTreeSet<ElementId>,
    /// The ids of the processes that were busy with another message when it was published. Their
    /// busy subscriptions may take it also after its deadline.
    held_for: BTreeSet<ElementId>,
}

#[derive(Clone, Debug, Hash)]
struct Subscription {
    wait: Id,
    owner: Id,
    process: ElementId,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum State {
    /// The mailbox has yet to learn of it.
    Opening,
    Free,
    /// A message is on its way to it.
    Busy,
}

impl Message {
    pub fn unbuffered(id: Id, name: &Text, key: &Text, payload: &Variables) -> Self {
        let (name, key, payload) = (name.clone(), key.clone(), payload.clone());
        let client_id = Text::default();
        Message { id, name, key, client_id, deadline_ms: i64::MIN, payload, request: None }
    }
}

impl Mailbox {
    /// A hash of the buffer that does not depend on names.
    pub fn buffered(&self) -> u64 {
        self.messages.iter().fold(0, |earlier, Buffered { message, had_by, held_for, .. }| {
            let Message { client_id, deadline_ms, payload, .. } = &**message;
            digest((earlier, client_id, deadline_ms, payload, had_by, held_for))
        })
    }

    pub fn has_taken_message(&self) -> bool {
        self.messages.iter().any(|buffered| !buffered.had_by.is_empty())
    }

    fn is_busy(&self, process: &ElementId) -> bool {
        self.subscriptions.values().any(|it| it.state == State::Busy && it.process == *process)
    }

    /// Holds no message any longer for a process that is no longer busy.
    fn release_held(&mut self) {
        for place in 0..self.messages.len() {
            let mut held_for = std::mem::take(&mut self.messages[place].held_for);
            held_for.retain(|process| self.is_busy(process));
            self.messages[place].held_for = held_for;
        }
    }
}

impl Hash for Mailbox {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.buffered(), &self.subscriptions).hash(state);
    }
}

fn address_of(wait: &Wait) -> Option<Address> {
    let AwaitedEvent::Message { name, key } = &wait.awaited else { return None };
    Some(Address { mailbox: Rc::new((name.clone(), key.clone())), wait: wait.id })
}

impl World {
    /// Changes a mailbox, and drops it once it is empty.
    fn with_mailbox<T>(&mut self, at: &(Text, Text), change: impl FnOnce(&mut Mailbox) -> T) -> T {
        let mailbox = Rc::make_mut(self.mailboxes.entry(at.clone()).or_default());
        let result = change(mailbox);
        if mailbox.messages.is_empty() && mailbox.subscriptions.is_empty() {
            self.mailboxes.remove(at);
        }
        result
    }

    /// A hash of what the mailbox knows of a wait, without names. It knows nothing of one that has
    /// refused a message, though its element may still hold it.
    pub(crate) fn subscription(&self, wait: &Wait) -> Option<u64> {
        let mailbox = self.mailboxes.get(&address_of(wait)?.mailbox)?;
        mailbox.subscriptions.get(&wait.id).map(|it| digest((&it.process, it.state)))
    }

    /// Subscriptions come and go in any order, unless there is a buffered message to race for.
    fn touch_mailbox(&self, at: &(Text, Text)) {
        let is_contested = self.is_traced()
            && self.mailboxes.get(at).is_some_and(|mailbox| !mailbox.messages.is_empty());
        if is_contested {
            self.touch(Access::Read, Resource::Clock);
        }
        let access = if is_contested { Access::Write } else { Access::Add };
        self.touch(access, Resource::Mailbox(&at.0, &at.1));
    }

    /// Where a closing can overtake its opening, the search must try both orders.
    fn touch_subscription(&self, at: &Address) {
        self.touch_mailbox(&at.mailbox);
        if self.has_defect(Defect::CloseOvertakesOpen) {
            self.touch(Access::Write, Resource::Element(at.wait));
        }
    }

    pub(crate) fn expire_messages(&mut self) {
        let now_ms = self.now_ms;
        let is_live = |buffered: &Buffered| buffered.message.deadline_ms > now_ms;
        self.mailboxes.retain(|_, mailbox| {
            if !mailbox.messages.iter().all(is_live) {
                Rc::make_mut(mailbox).messages.retain(is_live);
            }
            !mailbox.messages.is_empty() || !mailbox.subscriptions.is_empty()
        });
    }

    pub(super) fn subscribe_to_message(&mut self, owner: Id, wait: &Wait) {
        let Some(address) = address_of(wait) else { return };
        let process = self[owner].definition.id().clone();
        let subscription = Subscription { wait: wait.id, owner, process, state: State::Opening };
        self.with_mailbox(&address.mailbox, |mailbox| {
            mailbox.subscriptions.insert(wait.id, subscription)
        });
        self.push(Work::Open(address));
    }

    pub(super) fn unsubscribe_from_message(&mut self, wait: &Wait) {
        if let Some(address) = address_of(wait) {
            self.push(Work::Close(address));
        }
    }

    /// Tells the mailbox of a subscription whose instance has migrated.
    pub(crate) fn announce_process(&mut self, wait: &Wait, process: &ElementId) {
        if let Some(address) = address_of(wait) {
            self.push(Work::Rename { address, process: process.clone() });
        }
    }

    pub(crate) fn rename_subscription(&mut self, at: &Address, process: ElementId) {
        self.touch_mailbox(&at.mailbox);
        let old = self.with_mailbox(&at.mailbox, |mailbox| {
            let renamed = mailbox.subscriptions.get_mut(&at.wait)?;
            let old = std::mem::replace(&mut renamed.process, process.clone());
            mailbox.messages.iter().any(|it| it.had_by.contains(&old)).then_some(old)
        });
        // A buffered message that the old process has had may count as had by the new one.
        if let Some(old) = old
            && self.does_as_zeebe()
        {
            self.with_mailbox(&at.mailbox, |mailbox| {
                for buffered in mailbox.messages.iter_mut().filter(|it| it.had_by.contains(&old)) {
                    buffered.had_by.insert(process.clone());
                }
            });
        }
    }

    /// Frees a subscription, which takes the oldest buffered message that it may have.
    pub(crate) fn open_subscription(&mut self, at: &Address) {
        self.touch_subscription(at);
        let now_ms = self.now_ms;
        let delivery = self.with_mailbox(&at.mailbox, |mailbox| {
            let subscription = mailbox.subscriptions.get_mut(&at.wait)?;
            let was_busy = std::mem::replace(&mut subscription.state, State::Free) == State::Busy;
            let process = &subscription.process;
            let buffered = mailbox.messages.iter_mut().find(|buffered| {
                let is_held = was_busy && buffered.held_for.contains(process);
                (is_held || buffered.message.deadline_ms > now_ms)
                    && !buffered.had_by.contains(process)
            });
            let delivery = buffered.map(|buffered| reserve(subscription, buffered));
            mailbox.release_held();
            delivery
        });
        if let Some(delivery) = delivery {
            self.rely_on(Rule::MessageBuffer);
            self.push(delivery);
        }
    }

    pub(crate) fn close_subscription(&mut self, at: &Address) {
        self.mishaps.has_closed_subscription = true;
        self.touch_subscription(at);
        let closed = self.with_mailbox(&at.mailbox, |mailbox| {
            let closed = mailbox.subscriptions.remove(&at.wait);
            mailbox.release_held();
            closed
        });
        if self.has_defect(Defect::CloseOvertakesOpen)
            && closed.is_some_and(|it| it.state == State::Opening)
        {
            self.mishaps.leaky_mailbox = Some(digest(&at.mailbox));
        }
    }

    pub(crate) fn deliver(
        &mut self,
        to: Address,
        owner: Id,
        process: ElementId,
        message: &Message,
    ) {
        match self.trigger_wait(owner, to.wait, &message.payload) {
            None => {
                let is_completing = self.is_live(owner) && {
                    let owner = self.untraced(owner);
                    owner.phase == Phase::Completing
                        && owner.waits.iter().any(|it| it.id == to.wait)
                };
                if (is_completing
                    || self.has_played(Defect::NestedHandlerIgnored)
                    || self.has_played(Defect::NestedHandlerLeaks))
                    && message.deadline_ms > self.now_ms
                {
                    self.suspect(Defect::RefusedMessageSpins);
                }
                // An engine may answer a correlate command only once it knows how that went.
                let reply = self.replies.iter().position(|it| Some(it.0) == message.request);
                if let Some(reply) = reply
                    && self.does_as_zeebe()
                {
                    self.replies[reply].1 = Reply::Rejected(RejectionType::NotFound);
                }
                self.push(Work::Refuse { to, process, message: message.id });
            }
            Some(event) if super::is_interrupting(&self[owner].definition.process()[event]) => {}
            Some(_) => self.push(Work::Open(to)),
        }
    }

    pub(crate) fn refuse(&mut self, to: &Address, process: &ElementId, message: Id) {
        self.close_subscription(to);
        let now_ms = self.now_ms;
        let mut all = self.mailboxes.get(&to.mailbox).into_iter().flat_map(|it| &it.messages);
        if all.any(|it| it.message.id == message && it.message.deadline_ms > now_ms)
            && self.may_play(Defect::ClosingSubscriptionKeepsMessage)
        {
            return;
        }
        let mut mailbox = self.with_mailbox(&to.mailbox, std::mem::take);
        if let Some(buffered) = mailbox.messages.iter_mut().find(|it| it.message.id == message) {
            buffered.had_by.remove(process);
            if buffered.message.deadline_ms > now_ms {
                self.offer(buffered, &mut mailbox.subscriptions, process);
            }
        }
        self.with_mailbox(&to.mailbox, |emptied| *emptied = mailbox);
    }

    /// Sends a message to any one free subscription of a process.
    fn offer(
        &mut self,
        buffered: &mut Buffered,
        all: &mut BTreeMap<Id, Subscription>,
        process: &ElementId,
    ) {
        let mut free: Vec<_> = all
            .values_mut()
            .filter(|it| it.state == State::Free && it.process == *process)
            .collect();
        // Oldest first, which is what an engine usually does.
        free.sort_by_key(|it| self.is_live(it.owner).then(|| self.untraced(it.owner).age));
        if free.len() > 1 {
            self.rely_on(Rule::OneCorrelation);
        }
        if !free.is_empty() {
            let chosen = self.choose(free.len());
            self.push(reserve(free[chosen], buffered));
        }
    }

    /// Whether a message with this one's id is in the buffer, as far as the engine knows.
    pub(crate) fn is_repeat(&mut self, message: &Message) -> bool {
        self.touch(Access::Read, Resource::Clock);
        self.touch(Access::Write, Resource::Mailbox(&message.name, &message.key));
        let mailbox = self.mailboxes.get(&(message.name.clone(), message.key.clone()));
        let buffered = mailbox.into_iter().flat_map(|mailbox| &mailbox.messages);
        let twins = buffered.filter(|it| it.message.client_id == message.client_id);
        match twins.map(|it| it.message.deadline_ms).max() {
            Some(deadline_ms) if !message.client_id.is_empty() => {
                deadline_ms > self.now_ms || self.choose(2) == 1
            }
            _ => false,
        }
    }

    /// Hands out a message, and says whether anything took it.
    pub(crate) fn publish(&mut self, message: Message, is_buffered: bool) -> bool {
        let at = (message.name.clone(), message.key.clone());
        self.touch(Access::Write, Resource::Mailbox(&at.0, &at.1));
        if self.mishaps.has_reopened_subscription && is_buffered {
            self.suspect_from_now_on(Defect::RepeatedOpenLeaks);
        } else if self.mishaps.has_reopened_subscription {
            self.suspect(Defect::RepeatedOpenLeaks);
        }
        if self.mishaps.leaky_mailbox.is_some_and(|it| it == digest(&at)) {
            self.suspect(Defect::CloseOvertakesOpen);
        }
        let age = self.fresh_identity().age;
        let (had_by, held_for) = Default::default();
        let mut buffered = Buffered { message: Rc::new(message), age, had_by, held_for };
        let mut mailbox = self.with_mailbox(&at, std::mem::take);
        let mut processes: Vec<_> =
            mailbox.subscriptions.values().map(|it| it.process.clone()).collect();
        processes.sort_unstable();
        processes.dedup();
        for process in &processes {
            self.offer(&mut buffered, &mut mailbox.subscriptions, process);
        }
        let is_named =
            |event: &_| matches!(event, AwaitedEvent::Message { name, .. } if *name == at.0);
        for (definition, start) in self.start_events(is_named) {
            self.touch(Access::Write, Resource::StartLock(definition.id(), &at.1));
            let is_locked = self.start_locks.contains(&(definition.id().clone(), at.1.clone()));
            if !is_locked && buffered.had_by.insert(definition.id().clone()) {
                self.start_with_message(&definition, start, &buffered.message);
            }
        }
        if buffered.had_by.len() > 1 {
            self.rely_on(Rule::OneCorrelation);
        }
        let was_taken = !buffered.had_by.is_empty();
        processes.retain(|process| !buffered.had_by.contains(process) && mailbox.is_busy(process));
        let may_be_held = buffered.message.request.is_none() && !processes.is_empty();
        if may_be_held && !self.plays(Defect::LostMessage) {
            buffered.held_for.extend(processes);
        }
        if is_buffered || !buffered.held_for.is_empty() {
            mailbox.messages.push(buffered);
        }
        self.with_mailbox(&at, |emptied| *emptied = mailbox);
        was_taken
    }
}

/// Promises a message to a subscription, and gives the step that brings it there.
fn reserve(subscription: &mut Subscription, buffered: &mut Buffered) -> Work {
    let Subscription { wait, owner, process, .. } = subscription.clone();
    let message = buffered.message.clone();
    subscription.state = State::Busy;
    buffered.had_by.insert(process.clone());
    let to = Address { mailbox: Rc::new((message.name.clone(), message.key.clone())), wait };
    Work::Deliver { to, owner, process, message }
}
