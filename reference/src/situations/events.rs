//! The situations of triggers, errors, escalations and signals.

use std::mem::discriminant;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use super::Count;
use crate::events::is_interrupting;
use crate::world::{Element, Id, World};

impl World {
    /// An instance takes the trigger of one of its events.
    pub(crate) fn meet_trigger(&self, id: Id, event: NodeIndex) {
        if !self.notes_situations() {
            return;
        }
        let owner = self.untraced(id);
        let (kind, node) = (owner.kind_of(event), &owner.definition.process()[event]);
        self.meet("trigger", (kind, owner.class(), owner.interruption.is_some()));
        let scope = self.ancestors(owner).find(|it| !it.is_undisturbed());
        let position = (discriminant(&node.kind), is_interrupting(node));
        self.meet("trigger in ending scope", (position, scope.map(Element::stage)));
        let is_earlier = |it: &&Element| Some(it.index) == node.parent;
        self.meet("trigger again", (kind, Count::of(self.children_of(owner).filter(is_earlier))));
        self.meet_holdings(position, owner);
        self.meet_operations(kind, owner);
    }

    /// An error or an escalation is thrown, and these events of this instance match it.
    pub(crate) fn meet_throw(
        &self,
        thrower: Id,
        (code, is_error): (&Text, bool),
        catchers: Option<(Id, &[NodeIndex])>,
    ) {
        if !self.notes_situations() {
            return;
        }
        let thrower = self.untraced(thrower);
        let outward = || [thrower].into_iter().chain(self.ancestors(thrower));
        let passed = || outward().take_while(|it| Some(it.id) != catchers.map(|it| it.0));
        let what = (is_error, thrower.node().is_activity(), catchers.is_some());
        for scope in passed().skip(1) {
            self.meet("throw passes", (what, scope.class(), scope.is_undisturbed()));
        }
        // Whether the event matches, and if so whether it names the code.
        let matches = |owner: &Element, event: NodeIndex| {
            let awaited = match (owner.definition.process()[event].trigger()?, is_error) {
                (Trigger::Error(awaited), true) | (Trigger::Escalation(awaited), false) => awaited,
                _ => return None,
            };
            awaited.as_ref().is_none_or(|it| it == code).then_some(awaited.is_some())
        };
        let first_match = |owner: &Element| {
            let handlers = owner.definition.subprocess_starts(owner.index);
            let handlers = handlers.iter().filter(|_| owner.does_the_work());
            let boundaries = owner.node().boundaries.iter().filter(|_| owner.is_outermost());
            handlers.chain(boundaries).find_map(|&event| matches(owner, event))
        };
        if passed().any(|it| first_match(it).is_some()) {
            self.meet("throw passes a match", what);
        }
        let Some((owner, events @ &[event, ..])) = catchers else { return };
        let owner = self.untraced(owner);
        let (kind, distance) = (owner.kind_of(event), Count::of(passed()));
        self.meet("catch", (what, kind, distance, passed().any(Element::is_process)));
        self.meet("catcher", (kind, owner.stage()));
        let further_out = self.ancestors(owner).find_map(first_match);
        self.meet("other catches", (kind, matches(owner, event), Count::of(events), further_out));
    }

    /// A signal is broadcast, and starts this many instances.
    pub(crate) fn meet_signal(&self, name: &Text, starts: Count) {
        if !self.notes_situations() {
            return;
        }
        let waits = self.signal_waits.iter().filter(|((awaited, _), _)| awaited == name);
        let owners = || waits.clone().map(|(_, &owner)| self.untraced(owner));
        self.meet("signal", (Count::of(owners()), starts, self.settings.partitions > 1));
        let awaits_it = |id| waits.clone().filter(|(_, owner)| **owner == id).count();
        for owner in owners().take(4) {
            let is_nested = self.ancestors(owner).any(|it| awaits_it(it.id) > 0);
            let rivals = (awaits_it(owner.id) > 1, is_nested);
            self.meet("signal receiver", (owner.class(), owner.is_undisturbed(), rivals));
        }
    }
}
