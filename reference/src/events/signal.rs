//! Signals.

use std::collections::BTreeSet;
use std::rc::Rc;

use twinrun_bpmn::model::NodeKind;
use twinrun_bpmn::{Text, Variables};

use crate::observation::AwaitedEvent;
use crate::situations::Count;
use crate::world::{Access, Id, Resource, Work, World};
use crate::{Defect, Rule};

#[derive(Debug, Hash)]
pub(crate) struct Signal {
    pub name: Text,
    pub payload: Variables,
}

impl Signal {
    fn is(&self, awaited: &AwaitedEvent) -> bool {
        matches!(awaited, AwaitedEvent::Signal { name } if *name == self.name)
    }
}

impl World {
    pub(crate) fn broadcast(&mut self, signal: &Rc<Signal>) {
        self.suspect_if_played(Defect::NestedHandlerLeaks);
        let starts = self.start_events(|event| signal.is(event));
        self.meet_signal(&signal.name, Count::of(&starts));
        if self.roots.len() + starts.len() > 1 {
            self.rely_on(Rule::GlobalSignals);
        }
        if self.settings.partitions == 1 {
            self.note_several_receivers(signal, starts.len());
            self.receive_signal(None, signal);
        } else {
            // Which instance lives on which partition is not known, so the signal reaches each
            // instance in a step of its own.
            self.touch(Access::Read, Resource::Roots);
            self.touch(Access::Read, Resource::Signal(&signal.name));
            for root in self.roots.clone().into_values() {
                let step = Id::of((self.step_id(), root));
                self.push_first(step, Work::ReceiveSignal { root, signal: signal.clone() });
            }
        }
        for (definition, start) in starts {
            let root = self.started_by_event(&definition, start, signal.payload.clone());
            self.queue_root(root);
        }
        if self.settings.partitions > 1 {
            self.mishaps.has_broadcast = true;
            self.broadcasts_in_flight.push(signal.clone());
        }
    }

    /// Another engine may hand a signal to one instance after the other, and let each go on at
    /// once. Notes which signals could then reach a receiver before this one does.
    fn note_several_receivers(&mut self, signal: &Signal, starts: usize) {
        let waits =
            || self.signal_waits.iter().map(|((name, _), &owner)| (self.root_of(owner), name));
        let receivers = || -> BTreeSet<Id> {
            waits().filter(|(_, name)| **name == signal.name).map(|(root, _)| root).collect()
        };
        if self.waives_where(Rule::SimultaneousSignal, || receivers().len() + starts > 1) {
            let receivers = receivers();
            let awaited = waits().filter(|(root, _)| receivers.contains(root));
            let awaited: Vec<_> = awaited.map(|(root, name)| (root, name.clone())).collect();
            self.overtaking_signals.extend(awaited);
        }
    }

    /// Notes a thrown signal that may reach another instance before an earlier signal does. Without
    /// a client, a signal is the only means by which one root instance can change another.
    pub(crate) fn note_overtaking_signal(&self, thrower: Id, signal: &Signal) {
        let mut awaited = self.overtaking_signals.iter();
        if awaited.any(|(root, name)| *name == signal.name && *root != self.root_of(thrower)) {
            self.rely_on(Rule::SimultaneousSignal);
        }
    }

    fn root_of(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |&id| self.untraced(id).parent).last().unwrap_or(id)
    }

    /// A new instance may live on a partition that an earlier broadcast has yet to reach.
    pub(crate) fn expose_to_broadcasts_in_flight(&mut self, root: Id) {
        self.touch(Access::Add, Resource::Roots);
        for signal in self.broadcasts_in_flight.clone() {
            // An instance with start instructions subscribes at once, so any delivery would trigger
            // it. Missing the signal must then be a choice of its own.
            if !self.untraced(root).is_token() && self.choose(2) == 0 {
                continue;
            }
            let step = self.fresh_id();
            self.push_first(step, Work::ReceiveSignal { root, signal });
        }
    }

    /// Triggers the subscriptions of one root instance, or of all.
    pub(crate) fn receive_signal(&mut self, root: Option<Id>, signal: &Signal) {
        self.touch(Access::Read, Resource::Signal(&signal.name));
        let mut owners: Vec<_> = match root {
            Some(root) if !self.is_live(root) => return,
            Some(root) => {
                self.subtree(root, true).into_iter().map(|id| self.untraced(id)).collect()
            }
            None => {
                let all = (signal.name.clone(), Id(0))..=(signal.name.clone(), Id(u64::MAX));
                self.signal_waits.range(all).map(|(_, &owner)| self.untraced(owner)).collect()
            }
        };
        owners.retain(|owner| owner.waits.iter().any(|wait| signal.is(&wait.awaited)));
        owners.sort_unstable_by_key(|owner| owner.age);
        owners.dedup_by_key(|owner| owner.id);
        let mut labels = BTreeSet::new();
        for owner in &owners {
            let mut waits = owner.waits.iter().filter(|wait| signal.is(&wait.awaited));
            if waits.any(|_| !labels.insert(&owner.label)) {
                self.rely_on(Rule::SimultaneousSignal);
            }
        }
        let waits = owners.into_iter().map(|owner| {
            let waits = owner.waits.iter().filter(|wait| signal.is(&wait.awaited));
            (owner.id, waits.map(|wait| wait.id).collect::<Vec<_>>())
        });
        let step = self.step_id();
        let receivers = waits.collect();
        for (owner, mut waits) in self.in_any_order(receivers) {
            let first = self.choose(waits.len());
            waits.rotate_left(first);
            for wait in waits {
                self.name_after(Id::of((step, wait)));
                self.trigger_wait(owner, wait, &signal.payload);
            }
        }
        self.name_after(step);
    }

    /// Orders instances, given oldest first with their subscriptions to a signal. The order matters
    /// only between a child and a scope that the signal interrupts, since the child may receive it
    /// first.
    fn in_any_order(&mut self, receivers: Vec<(Id, Vec<Id>)>) -> Vec<(Id, Vec<Id>)> {
        let mut interrupted = BTreeSet::new();
        let mut ordered: Vec<(Id, Vec<Id>)> = Vec::new();
        for (id, waits) in receivers {
            let owner = self.untraced(id);
            let events = owner.waits.iter().filter(|wait| waits.contains(&wait.id));
            let mut kinds = events.map(|wait| &owner.definition.process()[wait.event].kind);
            if kinds.any(|kind| matches!(kind, NodeKind::Start { interrupting: true, .. })) {
                interrupted.insert(id);
            }
            let scope = owner.scope().filter(|scope| interrupted.contains(scope));
            let overtaken = scope.filter(|_| self.choose(2) == 1);
            let place = overtaken.and_then(|scope| ordered.iter().position(|it| it.0 == scope));
            ordered.insert(place.unwrap_or(ordered.len()), (id, waits));
        }
        ordered
    }
}
