//! Loops that never wait.

use super::Check;
use crate::Process;
use crate::model::cycles::components;
use crate::model::{Edge, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

/// A move that takes no time. Vertex `2n` is the entry of node `n`, and `2n + 1` its exit.
type InstantMove = (u32, u32);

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

fn instant_moves(process: &Process) -> Vec<InstantMove> {
    let mut edges = Vec::with_capacity(process.flows.len() + 2 * process.nodes.len());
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
        let is_subprocess = |scope: NodeIndex| process[scope].kind == NodeKind::SubProcess;
        for (edge, next) in process.after_completing(index).chain(process.while_active(index)) {
            match edge {
                Edge::Flow(_) | Edge::Link => edges.push((exit(index), entry(next))),
                Edge::Leave if is_subprocess(next) => edges.push((exit(index), exit(next))),
                Edge::Enter if is_subprocess(index) => edges.push((entry(index), entry(next))),
                _ => {}
            }
        }
    }
    edges
}
