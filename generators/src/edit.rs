//! Changes to a process's graph that keep its indexes in order. Second versions and the shrinker
//! both make them.

use smol_str::format_smolstr;
use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Flow, Node, NodeIndex, NodeKind, Process, Thrown, Trigger};

/// A start event that waits for nothing.
pub(crate) const NONE_START: NodeKind =
    NodeKind::Start { trigger: Trigger::None, interrupting: true };

/// A tidy id, such as `task_3`.
pub(crate) fn numbered_id(stem: &str, number: usize) -> ElementId {
    ElementId(format_smolstr!("{stem}_{number}"))
}

/// The word that a tidy id of this kind of node starts with.
pub(crate) fn id_stem(kind: &NodeKind) -> &'static str {
    match kind {
        NodeKind::Process => "process",
        NodeKind::Task(_) => "task",
        NodeKind::SubProcess | NodeKind::EventSubProcess | NodeKind::AdHoc(_) => "sub",
        NodeKind::Call(_) => "call",
        NodeKind::ExclusiveGateway
        | NodeKind::InclusiveGateway
        | NodeKind::ParallelGateway
        | NodeKind::EventBasedGateway => "gateway",
        NodeKind::Start { .. } => "start",
        NodeKind::Catch(_) => "catch",
        NodeKind::Boundary { .. } => "boundary",
        NodeKind::Throw(_) => "throw",
        NodeKind::End(_) => "end",
    }
}

/// The scopes around a node, innermost first.
pub(crate) fn scopes_around(
    process: &Process,
    node: NodeIndex,
) -> impl Iterator<Item = NodeIndex> + Clone {
    process.outward(node).skip(1)
}

/// Whether an edit keeps the node for as long as its scope is kept, though nothing leads to it.
fn stays_with_its_scope(process: &Process, node: &Node) -> bool {
    let is_in_ad_hoc = node.parent.is_some_and(|p| matches!(process[p].kind, NodeKind::AdHoc(_)));
    match node.kind {
        NodeKind::Start { .. } | NodeKind::EventSubProcess => true,
        NodeKind::Boundary { .. } | NodeKind::Catch(Trigger::Link(_)) => false,
        _ => is_in_ad_hoc && node.incoming.is_empty(),
    }
}

/// For each node of a linked process, whether a token can get there without using `skipped` nodes.
pub(crate) fn reachable(process: &Process, skipped: &dyn Fn(NodeIndex) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; process.nodes.len()];
    let mut pending = vec![NodeIndex::PROCESS];
    while let Some(index) = pending.pop() {
        if skipped(index) || std::mem::replace(&mut is_reached[index.0 as usize], true) {
            continue;
        }
        pending.extend(process.next_in_scope(index));
        let children = process[index].children.iter();
        pending.extend(children.filter(|&&child| stays_with_its_scope(process, &process[child])));
    }
    is_reached
}

/// The node that a node's kind refers to, if it refers to one.
pub(crate) fn references_mut(kind: &mut NodeKind) -> impl Iterator<Item = &mut NodeIndex> {
    let references = match kind {
        NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { handler }, .. } => {
            [Some(attached_to), Some(handler)]
        }
        NodeKind::Boundary { attached_to, .. } => [Some(attached_to), None],
        NodeKind::Throw(Thrown::Compensation(activity))
        | NodeKind::End(Thrown::Compensation(activity)) => [activity.as_mut(), None],
        _ => [None, None],
    };
    references.into_iter().flatten()
}

/// Keeps only the listed nodes, in the listed order, and the flows between them. A compensation
/// throw whose activity goes compensates its whole scope. Any other node must be listed with
/// its parent and with what it refers to.
pub(crate) fn keep_nodes(process: &mut Process, order: &[NodeIndex]) {
    let mut places = vec![None; process.nodes.len()];
    for (place, index) in order.iter().enumerate() {
        places[index.0 as usize] = Some(NodeIndex(place as u32));
    }
    let place = |index: NodeIndex| places[index.0 as usize];
    let mut old: Vec<_> = std::mem::take(&mut process.nodes).into_iter().map(Some).collect();
    process.nodes = order.iter().filter_map(|index| old[index.0 as usize].take()).collect();
    for node in &mut process.nodes {
        node.parent = node.parent.and_then(place);
        match &mut node.kind {
            NodeKind::Throw(Thrown::Compensation(activity))
            | NodeKind::End(Thrown::Compensation(activity)) => *activity = activity.and_then(place),
            kind => references_mut(kind).for_each(|other| *other = place(*other).unwrap_or(*other)),
        }
    }
    process.flows.retain_mut(|Flow { source, target, .. }| {
        let ends = place(*source).zip(place(*target));
        ends.map(|ends| (*source, *target) = ends).is_some()
    });
    process.link();
}

/// Removes nodes, and whatever only they lead to. Nodes end up in file order.
pub(crate) fn remove_nodes(process: &mut Process, is_removed: &dyn Fn(NodeIndex) -> bool) {
    let mut is_kept = reachable(process, is_removed);
    for (index, node) in process.indexed_nodes() {
        if let Some(Trigger::Compensation { handler }) = node.trigger() {
            is_kept[index.0 as usize] &= is_kept[handler.0 as usize];
        }
    }
    let mut order = Vec::with_capacity(process.nodes.len());
    let mut pending = vec![NodeIndex::PROCESS];
    while let Some(index) = pending.pop() {
        order.push(index);
        let children = process[index].children.iter().rev();
        pending.extend(children.filter(|child| is_kept[child.0 as usize]));
    }
    keep_nodes(process, &order);
}
