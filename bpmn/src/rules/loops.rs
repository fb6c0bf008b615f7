//! Loops that never wait, as Zeebe finds them.

use std::collections::BTreeMap;

use crate::model::cycles::components;
use crate::model::{Node, NodeIndex, NodeKind, Task, Thrown, Trigger};
use crate::{Definitions, Problem, Process};

/// Refuses each loop that a token can reach from a task or a throw event, and go round, without
/// waiting. A call leads into its process if that is in the same file, and never comes back.
pub(super) fn problems(definitions: &Definitions) -> Vec<Problem> {
    let processes = &definitions.processes;
    let nodes: Vec<_> = processes.iter().flat_map(|process| &process.nodes).collect();
    let mut pending: Vec<_> =
        (0..nodes.len()).filter(|&it| works_without_waiting(nodes[it])).collect();
    if pending.is_empty() {
        return Vec::new();
    }
    let moves = instant_moves(processes);
    let components = components(nodes.len(), moves.clone());
    let mut is_reached = vec![false; nodes.len()];
    let mut blamed = BTreeMap::new();
    while let Some(from) = pending.pop() {
        if std::mem::replace(&mut is_reached[from], true) {
            continue;
        }
        let first = moves.partition_point(|&(source, _)| (source as usize) < from);
        for &(_, to) in moves[first..].iter().take_while(|(source, _)| *source as usize == from) {
            pending.push(to as usize);
            if components[from] == components[to as usize] {
                // The first task of the loop is named, or else its first node.
                let rank = (!works_without_waiting(nodes[from]), from);
                let best = blamed.entry(components[from]).or_insert(rank);
                *best = rank.min(*best);
            }
        }
    }
    let problem = |node: &Node| {
        let cause = match node.kind {
            NodeKind::Call(_) => "it leads to a call of itself before anything waits",
            _ => "it lies on a loop in which nothing waits",
        };
        Problem::at_element(node.line, &node.id, cause)
    };
    blamed.into_values().map(|(_, place)| problem(nodes[place])).collect()
}

/// Zeebe counts a message throw event too, although its job waits.
fn works_without_waiting(node: &Node) -> bool {
    use Task::{Decision, Manual, Script, Undefined};
    matches!(
        node.kind,
        NodeKind::Task(Undefined | Manual | Script { .. } | Decision { .. })
            | NodeKind::Throw(_)
            | NodeKind::Call(_)
    )
}

fn none_start(process: &Process, scope: NodeIndex) -> Option<NodeIndex> {
    let mut children = process[scope].children.iter().copied();
    children.find(|&it| matches!(process[it].kind, NodeKind::Start { trigger: Trigger::None, .. }))
}

/// The moves that take no time, sorted. The nodes of all processes are numbered in a row.
fn instant_moves(processes: &[Process]) -> Vec<(u32, u32)> {
    let firsts = processes.iter().scan(0, |count, process| {
        Some(std::mem::replace(count, *count + process.nodes.len() as u32))
    });
    let numbered: Vec<_> = processes.iter().zip(firsts).collect();
    let start_of = |&(process, first): &(&Process, u32)| {
        Some((process.id().as_str().to_owned(), first + none_start(process, NodeIndex::PROCESS)?.0))
    };
    let starts: BTreeMap<_, _> = numbered.iter().filter_map(start_of).collect();
    let mut moves = Vec::new();
    for (process, first) in numbered {
        for (index, node) in process.indexed_nodes() {
            let from = first + index.0;
            if let NodeKind::Call(call) = &node.kind {
                let start = call.process_id.as_static().and_then(|id| starts.get(id));
                moves.extend(start.map(|&start| (from, start)));
            } else {
                moves.extend(next(process, index).into_iter().map(|to| (from, first + to.0)));
            }
        }
    }
    moves
}

fn next(process: &Process, index: NodeIndex) -> Vec<NodeIndex> {
    let node = &process[index];
    let passes = match node.kind {
        NodeKind::SubProcess => return Vec::from_iter(none_start(process, index)),
        NodeKind::Throw(Thrown::Link(_)) => return Vec::from_iter(process.link_catch(index)),
        NodeKind::Start { .. } | NodeKind::End(_) | NodeKind::Catch(Trigger::Link(_)) => true,
        NodeKind::EventBasedGateway => false,
        _ => node.is_gateway() || works_without_waiting(node),
    };
    // Zeebe looks out of one subprocess only, and not out of a multi-instance one.
    let scope = node.parent.map(|scope| &process[scope]).filter(|scope| {
        scope.kind == NodeKind::SubProcess
            && scope.multi_instance.is_none()
            && node.multi_instance.is_none()
    });
    let left = scope.filter(|_| node.outgoing.is_empty()).unwrap_or(node);
    left.outgoing.iter().filter(|_| passes).map(|&flow| process[flow].target).collect()
}
