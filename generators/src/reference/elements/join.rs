//! Parallel and inclusive joins.

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{FlowIndex, Node, NodeIndex, NodeKind, Thrown, Trigger};

use crate::reference::Rule;
use crate::reference::world::{Access, Element, Id, Phase, Resource, Work, World, unordered};

pub(in crate::reference) fn is_join(node: &Node) -> bool {
    matches!(node.kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway)
        && node.incoming.len() > 1
}

/// A token that waits on this flow into this join.
fn token_on(scope: &Element, join: NodeIndex, flow: FlowIndex) -> Option<Id> {
    let mut tokens = scope.parked.range((join, flow, Id(0))..=(join, flow, Id(u64::MAX)));
    tokens.next().map(|&(_, _, token)| token)
}

/// For each node, whether a path from it leads along one of `flows` without passing the join.
fn upstream(process: &Process, join: NodeIndex, flows: &[FlowIndex]) -> Vec<bool> {
    let mut is_upstream = vec![false; process.nodes.len()];
    let mut pending: Vec<_> = flows.iter().map(|&flow| process[flow].source).collect();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_upstream[index.0 as usize], true) || index == join {
            continue;
        }
        let node = &process[index];
        pending.extend(node.incoming.iter().map(|&flow| process[flow].source));
        match (&node.kind, node.parent) {
            (NodeKind::Boundary { attached_to, .. }, _) => pending.push(*attached_to),
            (NodeKind::Catch(Trigger::Link(name)), Some(scope)) => {
                pending.extend(process[scope].children.iter().filter(|&&sibling| {
                    matches!(&process[sibling].kind, NodeKind::Throw(Thrown::Link(it)) if it == name)
                }));
            }
            _ => {}
        }
    }
    is_upstream
}

impl World {
    /// A token arrives at a join.
    pub(super) fn park(&mut self, id: Id, flow: FlowIndex) {
        let token = self.remove(id);
        let Some(scope) = token.parent else { return };
        self.causes(id);
        self.touch(Access::Read, Resource::Element(scope));
        self.touch(Access::Write, Resource::Arrival(scope, flow.0));
        self.untraced_mut(scope).parked.insert((token.index, flow, id));
        token.definition.reach(token.index);
        if token.node().kind == NodeKind::ParallelGateway {
            self.queue_join_if_ready(scope, token.index);
        } else {
            self.recheck_joins(scope);
        }
    }

    /// Tests every inclusive join that holds a token.
    pub(in crate::reference) fn recheck_joins(&mut self, id: Id) {
        let mut from = (NodeIndex(0), FlowIndex(0), Id(0));
        while let Some(&(join, ..)) = self.untraced(id).parked.range(from..).next() {
            from.0 = NodeIndex(join.0 + 1);
            if self.untraced(id).definition.process()[join].kind == NodeKind::InclusiveGateway {
                self.queue_join_if_ready(id, join);
            }
        }
    }

    fn queue_join_if_ready(&mut self, scope: Id, gateway: NodeIndex) {
        let step = Id::of((scope, gateway));
        if self.is_ready(scope, gateway) && self.queue.iter().all(|queued| queued.id != step) {
            self.push_first(step, Work::Join { scope, gateway });
        }
    }

    fn is_ready(&mut self, id: Id, join: NodeIndex) -> bool {
        let scope = self.untraced(id);
        let process = scope.definition.process();
        let is_filled = |flow: &FlowIndex| token_on(scope, join, *flow).is_some();
        // From the end, since tokens tend to arrive in the order of the flows.
        if process[join].incoming.iter().rev().all(is_filled) {
            return true;
        }
        if process[join].kind == NodeKind::ParallelGateway {
            return false;
        }
        self.touch(Access::Read, Resource::Tokens(id));
        let (filled, empty): (Vec<_>, Vec<_>) =
            process[join].incoming.iter().copied().partition(is_filled);
        let leads_along = |flows: &[FlowIndex]| {
            let is_upstream = upstream(process, join, flows);
            let children = scope.children.values().map(|&child| self.untraced(child));
            let moving = children.map(|child| match child.phase {
                Phase::Queued(Some(flow)) if child.index == join => flows.contains(&flow),
                _ => is_upstream[child.index.0 as usize],
            });
            let parked = scope.parked.iter().filter(|token| token.0 != join);
            moving.chain(parked.map(|token| is_upstream[token.0.0 as usize])).collect::<Vec<_>>()
        };
        let blockers = leads_along(&empty);
        if filled.is_empty() || !blockers.contains(&true) {
            return !filled.is_empty();
        }
        if self.waives(Rule::InclusiveJoinWaits)
            && blockers.iter().zip(leads_along(&filled)).all(|(&blocks, fills)| !blocks || fills)
        {
            self.rely_on(Rule::InclusiveJoinWaits);
        }
        false
    }

    /// Uses one token of each flow that has one, and activates the gateway.
    pub(in crate::reference) fn join(&mut self, id: Id, join: NodeIndex) {
        if self.find(id).is_none_or(|scope| scope.parked.is_empty()) || !self.is_ready(id, join) {
            return;
        }
        let (definition, _) = self.place(id);
        let mut used = Vec::new();
        for &flow in &definition.process()[join].incoming {
            if let Some(token) = token_on(self.untraced(id), join, flow) {
                self.needs(token);
                self.untraced_mut(id).parked.remove(&(join, flow, token));
                used.push(token);
            }
        }
        self.name_after(Id(unordered(used)));
        let gateway = self.child_of(id, join);
        let gateway = self.insert(gateway);
        self.enter(gateway);
        self.queue_join_if_ready(id, join);
    }
}
