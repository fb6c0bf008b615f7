//! Loops that never wait.

use std::collections::BTreeMap;

use super::Check;
use crate::Process;
use crate::model::{Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

/// A move that takes no time. Vertex `2n` is the entry of node `n`, and `2n + 1` its exit.
type Edge = (u32, u32);

impl Check<'_> {
    pub(super) fn loops(&mut self) {
        let process = self.process;
        if !self.is_camunda || !process.nodes.iter().any(works_without_waiting) {
            return;
        }
        let components = components(2 * process.nodes.len(), instant_moves(process));
        let mut last_refused = None;
        for (index, node) in process.indexed_nodes().filter(|(_, node)| works_without_waiting(node))
        {
            let component = components[entry(index) as usize];
            if component == components[exit(index) as usize]
                && last_refused.replace(component) != Some(component)
            {
                let cause = if matches!(node.kind, NodeKind::Call(_)) {
                    "it lies on a loop in which nothing waits; as in Camunda's linter, a called \
                     process does not count, so add a timer or a service task to the loop"
                } else {
                    "it lies on a loop in which nothing waits"
                };
                self.refuse(node, cause);
            }
        }
    }
}

fn entry(node: NodeIndex) -> u32 {
    2 * node.0
}

fn exit(node: NodeIndex) -> u32 {
    2 * node.0 + 1
}

fn works_without_waiting(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Task(task) => {
            matches!(
                task,
                Task::Undefined | Task::Manual | Task::Script { .. } | Task::Decision { .. }
            )
        }
        NodeKind::Throw(thrown) => !matches!(thrown, Thrown::Message(_)),
        NodeKind::Call(_) => true,
        _ => false,
    }
}

fn instant_moves(process: &Process) -> Vec<Edge> {
    let mut edges = Vec::with_capacity(process.flows.len() + 2 * process.nodes.len());
    edges.extend(process.flows.iter().map(|flow| (exit(flow.source), entry(flow.target))));
    let link_catches: BTreeMap<_, _> = (process.indexed_nodes())
        .filter_map(|(index, node)| match node.trigger()? {
            Trigger::Link(name) => Some((name, index)),
            _ => None,
        })
        .collect();
    for (index, node) in process.indexed_nodes() {
        let passes = match &node.kind {
            NodeKind::EventBasedGateway => false,
            NodeKind::Start { .. } | NodeKind::Catch(Trigger::Link(_)) => true,
            NodeKind::End(thrown) => !matches!(thrown, Thrown::Message(_) | Thrown::Error(_)),
            _ => node.is_gateway() || works_without_waiting(node),
        };
        if passes {
            edges.push((entry(index), exit(index)));
        }
        let subprocess = node.parent.filter(|&scope| process[scope].kind == NodeKind::SubProcess);
        if let NodeKind::Throw(Thrown::Link(name)) = &node.kind {
            edges.extend(link_catches.get(name).map(|&catch| (exit(index), entry(catch))));
        } else if let Some(scope) = subprocess {
            if matches!(node.kind, NodeKind::Start { .. }) {
                edges.push((entry(scope), entry(index)));
            }
            if node.outgoing.is_empty() {
                edges.push((exit(index), exit(scope)));
            }
        }
    }
    edges
}

/// Each vertex's strongly connected component, by Kosaraju's two searches.
fn components(vertex_count: usize, mut edges: Vec<Edge>) -> Vec<u32> {
    let mut finished = Vec::with_capacity(vertex_count);
    search(vertex_count, &mut edges, 0..vertex_count as u32, |vertex, _| finished.push(vertex));
    edges.iter_mut().for_each(|edge| *edge = (edge.1, edge.0));
    let mut components = vec![0; vertex_count];
    search(vertex_count, &mut edges, finished.into_iter().rev(), |vertex, root| {
        components[vertex as usize] = root;
    });
    components
}

/// Searches depth first from each root, and reports each vertex, with its root, when it is done.
fn search(
    vertex_count: usize,
    edges: &mut [Edge],
    roots: impl Iterator<Item = u32>,
    mut finish: impl FnMut(u32, u32),
) {
    edges.sort_unstable();
    let first_edge = |vertex| edges.partition_point(|edge| edge.0 < vertex);
    let mut seen = vec![false; vertex_count];
    let mut is_new = |vertex: u32| !std::mem::replace(&mut seen[vertex as usize], true);
    let mut path = Vec::new();
    for root in roots {
        if is_new(root) {
            path.push((root, first_edge(root)));
        }
        while let Some((vertex, edge)) = path.pop() {
            let Some(&(_, next)) = edges.get(edge).filter(|edge| edge.0 == vertex) else {
                finish(vertex, root);
                continue;
            };
            path.push((vertex, edge + 1));
            if is_new(next) {
                path.push((next, first_edge(next)));
            }
        }
    }
}
