//! Which nodes lie before a join.

use std::collections::BTreeSet;

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind};

use crate::user_models::graph::{Graph, Place};

/// Each costs a pass over its process, so only this many inclusive joins are looked at.
const MAX_JOINS: usize = 200;

/// The nodes from which a token comes straight to this one: by a flow, by a link, or from the
/// activity of a boundary event.
pub(super) fn predecessors(process: &Process, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
    let host = match process[node].kind {
        NodeKind::Boundary { attached_to, .. } => Some(attached_to),
        _ => None,
    };
    let sources = process[node].incoming.iter().map(|&flow| process[flow].source);
    sources.chain(process.link_throws(node)).chain(host)
}

/// The nodes of a scope from which a token can come along a flow without passing its target.
pub(super) fn upstream(process: &Process, flow: FlowIndex) -> BTreeSet<NodeIndex> {
    let (mut pending, mut found) = (vec![process[flow].source], BTreeSet::new());
    while let Some(node) = pending.pop() {
        if node != process[flow].target && found.insert(node) {
            pending.extend(predecessors(process, node));
        }
    }
    found
}

fn inclusive_joins(graph: &Graph) -> impl Iterator<Item = Place> {
    let is_inclusive_join = |&place: &Place| {
        graph.node(place).is_join() && graph.node(place).kind == NodeKind::InclusiveGateway
    };
    graph.places().filter(is_inclusive_join).take(MAX_JOINS)
}

fn before_join(process: &Process, join: NodeIndex) -> BTreeSet<NodeIndex> {
    process[join].incoming.iter().flat_map(|&flow| upstream(process, flow)).collect()
}

/// The inclusive joins that may get two tokens on one flow, with the gateways before them. A token
/// at such a gateway may be about to arrive, since a gateway never waits.
pub(super) fn may_double_at_an_inclusive_join(graph: &Graph) -> BTreeSet<Place> {
    let mut found = BTreeSet::new();
    for join in inclusive_joins(graph) {
        let process = graph.process(join.process);
        let before = before_join(process, join.node);
        let may_pass_two = |&node: &NodeIndex| {
            matches!(process[node].kind, NodeKind::Boundary { interrupting: false, .. })
                || !process[node].is_join() && predecessors(process, node).nth(1).is_some()
        };
        if before.iter().any(may_pass_two) {
            let places = before.iter().map(|&node| join.beside(node));
            found.extend(places.filter(|place| graph.branches.contains_key(place)));
            found.insert(join);
        }
    }
    found
}

/// The nodes from which a token can come to an inclusive join but can also go another way, with all
/// that lies in them.
pub(super) fn may_miss_an_inclusive_join(graph: &Graph) -> BTreeSet<Place> {
    let mut found = BTreeSet::new();
    for join in inclusive_joins(graph) {
        let process = graph.process(join.process);
        let before = before_join(process, join.node);
        let leaves = |&&node: &&NodeIndex| {
            process.next_in_scope(node).any(|next| next != join.node && !before.contains(&next))
        };
        let (mut pending, mut seen) =
            (Vec::from_iter(before.iter().filter(leaves).copied()), BTreeSet::new());
        while let Some(index) = pending.pop() {
            if index != join.node && seen.insert(index) {
                pending.extend(predecessors(process, index));
                pending.extend(&process[index].children);
            }
        }
        found.extend(seen.into_iter().map(|node| join.beside(node)));
    }
    found
}
