//! Telling worlds apart by a hash.

use std::collections::BTreeMap;

use super::{Element, Id, World, digest, unordered};
use crate::observation::AwaitedEvent;

impl World {
    /// A hash of all that decides what can happen next, but for the clock. Idle worlds that differ
    /// only in their history have the same one.
    pub fn fingerprint(&self) -> u64 {
        if !self.is_idle() {
            return self.exact_fingerprint();
        }
        let mut shapes = BTreeMap::new();
        // A throw's shape covers the handlers that it waits for, since names are left out. They are
        // its younger siblings, so their shapes are known before its own.
        let mut handlers_by_throw = BTreeMap::<Id, Vec<u64>>::new();
        let trees = self.roots.values().map(|&root| {
            for id in self.subtree(root, true).into_iter().rev() {
                let element = self.untraced(id);
                let children = unordered(element.children.ids().map(|id| shapes.remove(id)));
                let waits = element.waits.iter().map(|wait| (wait.event, self.subscription(wait)));
                let handlers = handlers_by_throw.remove(&id).map(unordered);
                let shape = digest((content(element), unordered(waits), children, handlers));
                if let Some(throw) = element.thrower {
                    handlers_by_throw.entry(throw).or_default().push(shape);
                }
                shapes.insert(id, shape);
            }
            shapes.remove(&root)
        });
        let trees = unordered(trees);
        let buffers = self.mailboxes.iter().map(|(address, mailbox)| (address, mailbox.buffered()));
        let timers = unordered(self.start_timers.iter().map(|timer| timer.content()));
        let waivers = self.waivers();
        digest((trees, unordered(buffers), timers, &self.catalogue, &self.resources, waivers))
    }

    /// What the world keeps only for waived rules and played defects.
    fn waivers(&self) -> u64 {
        let defects = (self.defects_played.get(), self.mishaps.leaky_mailbox);
        digest((self.relied_on.get(), defects, &self.outdated, &self.open_writes))
    }

    /// A hash that also covers every name, the queue, and what is yet to be observed.
    pub(crate) fn exact_fingerprint(&self) -> u64 {
        let elements =
            unordered(self.all_elements().map(|it| it.fingerprint.get_or_init(|| named(it))));
        let queue = unordered(self.queue.iter().map(|queued| (queued.id, &queued.work)));
        let timers = unordered(self.start_timers.iter().map(|timer| (timer.id, timer.content())));
        let shown =
            [unordered(&self.completed), unordered(&self.results), unordered(&self.replies)];
        let signals = (unordered(&self.broadcasts_in_flight), &self.overtaking_signals);
        let events = (&self.mailboxes, timers, signals);
        let waivers = self.waivers();
        digest((
            elements,
            queue,
            events,
            shown,
            &self.catalogue,
            &self.resources,
            waivers,
            self.requests,
        ))
    }
}

/// An element instance with its names, but without its children.
fn named(element: &Element) -> u64 {
    let Element { id, parent, round, thrower, parked, .. } = element;
    let job = element.job.as_ref().map(|(name, _)| name.id);
    let incident = element.incident.map(|(name, _)| name.id);
    let waits = unordered(element.waits.iter().map(|wait| (wait.id, wait.event)));
    digest((id, parent, round, thrower, parked, job, incident, waits, content(element)))
}

/// An element instance without its names and children.
fn content(element: &Element) -> u64 {
    let Element { label, definition, index, role, phase, variables, payload, .. } = element;
    let Element { listeners_done, user_task, taken, interruption, compensable, detail, .. } =
        element;
    let parked = unordered(element.parked.iter().map(|&(_, flow, _): &(_, _, Id)| flow));
    let waits = element.waits.iter().map(|wait| {
        let condition = (wait.awaited == AwaitedEvent::Condition).then_some(&wait.origin);
        (wait.event, &wait.awaited, wait.firings_left, condition)
    });
    let job = element.job.as_ref().map(|(_, job)| job);
    let incident = element.incident.map(|(_, error_type)| error_type);
    digest((
        (label, definition, index, role, phase, variables, payload),
        (listeners_done, user_task, taken, interruption, compensable, detail),
        (parked, element.uncounted, element.was_interrupted, element.skips_listeners),
        (unordered(waits), job, incident, element.thrower.is_some(), element.is_held),
    ))
}
