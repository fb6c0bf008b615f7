//! The situations that only some kinds of element meet.

use std::hash::Hash;
use std::mem::discriminant;

use twinrun_bpmn::Value;
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind};

use super::Count;
use crate::observation::ErrorType;
use crate::world::{Element, Id, Interruption, Phase, World};

/// Only this many children of a scope are looked at, so that a wide one costs no more.
const MAX_CHILDREN: usize = 8;

impl World {
    /// Whether the same node has another instance in the same scope.
    fn has_twin(&self, element: &Element) -> bool {
        let siblings =
            element.scope().into_iter().flat_map(|id| self.children_of(self.untraced(id)));
        siblings.take(MAX_CHILDREN).any(|it| it.index == element.index && it.id != element.id)
    }

    pub(super) fn meet_activation(&self, token: &Element) {
        let node = token.node();
        if token.is_outermost() && self.has_twin(token) {
            self.meet("second token at node", token.kind_of(token.index));
        }
        if let (Phase::Queued(Some(flow)), Some(scope)) = (token.phase, token.scope())
            && node.is_join()
        {
            let here = || self.untraced(scope).parked.iter().filter(|it| it.0 == token.index);
            let same_flow = Count::of(here().filter(|it| it.1 == flow));
            let other_flows = Count::of(here().filter(|it| it.1 != flow));
            self.meet("arrival", (discriminant(&node.kind), same_flow, other_flows));
        }
        if let NodeKind::Call(call) = &node.kind {
            let passes = (call.propagate_parent_variables, call.propagate_child_variables);
            self.meet("call", (passes, node.inputs.is_empty(), node.outputs.is_empty()));
            let callee = call.process_id.as_static();
            let versions = self.catalogue.iter().find(|(id, _)| Some(id.as_str()) == callee);
            self.meet("callee", (discriminant(&call.binding), versions.map(|it| it.1.history())));
        }
        if token.is_process() {
            let history = self.catalogue.get(token.definition.id()).map(|it| it.history());
            self.meet("new instance", (token.class(), history, token.definition.version() > 1));
        }
    }

    pub(super) fn meet_join(&self, scope: &Element, join: NodeIndex) {
        let node = &scope.definition.process()[join];
        let tokens_on =
            |flow: &FlowIndex| Count::of(scope.parked.iter().filter(|it| it.1 == *flow));
        let flows_with =
            |count| Count::of(node.incoming.iter().filter(|it| tokens_on(it) == count));
        let flows = [Count::None, Count::One, Count::Many].map(flows_with);
        let kind = discriminant(&node.kind);
        self.meet("join", (kind, flows, scope.children.is_empty()));
        let waits_elsewhere = scope.parked.iter().any(|it| it.0 != join);
        self.meet("join in scope", (kind, scope.class(), waits_elsewhere, self.has_twin(scope)));
    }

    /// Notes what runs in a scope that is about to lose its children.
    pub(super) fn meet_children(&self, what: impl Hash + Copy, scope: &Element) {
        self.meet("children", (what, scope.class(), Count::of(scope.children.ids())));
        for child in self.children_of(scope).take(MAX_CHILDREN) {
            self.meet("child", (what, child.class(), child.stage()));
        }
    }

    pub(crate) fn meet_interruption(&self, id: Id, interruption: &Interruption) {
        if self.notes_situations() {
            let (scope, what) = (self.untraced(id), discriminant(interruption));
            self.meet("interruption", (what, scope.class(), scope.stage(), scope.was_interrupted));
            self.meet_holdings(what, scope);
            self.meet_children(what, scope);
        }
    }

    pub(crate) fn meet_incident(&self, id: Id, error_type: ErrorType) {
        if self.notes_situations() {
            let element = self.untraced(id);
            let kind = element.does_the_work().then(|| element.kind_of(element.index));
            self.meet("incident", (error_type, kind, discriminant(&element.phase)));
            let scope = element.parent.map(|id| self.untraced(id).class());
            self.meet("incident in scope", (error_type, scope));
        }
    }

    /// A gateway has chosen these flows.
    pub(crate) fn meet_choice(&self, id: Id, flows: &[FlowIndex]) {
        if self.notes_situations() {
            let gateway = self.untraced(id);
            let (process, node) = (gateway.definition.process(), gateway.node());
            let is_default = flows.iter().any(|&flow| process[flow].is_default);
            let taken = (Count::of(flows), flows.len() == node.outgoing.len(), is_default);
            self.meet("choice", (discriminant(&node.kind), taken, node.is_join()));
        }
    }

    /// A throw is about to start the handlers of these boundary events.
    pub(crate) fn meet_compensation(&self, id: Id, names_activity: bool, events: &[NodeIndex]) {
        if !self.notes_situations() {
            return;
        }
        let throw = self.untraced(id);
        let Some(scope) = throw.scope().map(|id| self.untraced(id)) else { return };
        let repeats = events.windows(2).any(|pair| pair[0] == pair[1]);
        let leaves_some = !scope.compensable.is_empty();
        self.meet("compensation", (names_activity, Count::of(events), repeats, leaves_some));
        let others =
            self.all_elements().filter(|it| it.id != scope.id && !it.compensable.is_empty());
        let same_scope = others.filter(|it| it.index == scope.index && it.label == scope.label);
        let twins = Count::of(same_scope) != Count::None;
        self.meet("compensation in scope", (scope.class(), Count::of(events), twins));
        let process = throw.definition.process();
        for &event in events {
            if let NodeKind::Boundary { attached_to, .. } = process[event].kind {
                let activity = &process[attached_to];
                let is_nested = activity.parent != Some(scope.index);
                let kind = (discriminant(&activity.kind), activity.multi_instance.is_some());
                self.meet("compensated", (kind, is_nested, names_activity));
            }
        }
    }

    /// A variable of this scope is about to be written.
    pub(crate) fn meet_write(&self, id: Id, name: &str, value: &Value) {
        if self.notes_situations() {
            let scope = self.untraced(id);
            let is_equal = scope.variables.get(name).map(|old| old == value);
            let hides = self.scopes(id).skip(1).any(|outer| outer.variables.contains_key(name));
            self.meet("write", (scope.class(), is_equal, hides));
        }
    }
}
