//! Loops that the graph alone proves endless.
//!
//! A loop that leaves a token behind on each lap never repeats a state, so no search sees its end.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{FlowIndex, NodeKind, Thrown};

use super::defects::forks;
use super::finding::{Finding, Kind, label};
use crate::real::graph::{Graph, Place, Vertex};

/// One finding for each such loop that `known` has none for.
pub(super) fn findings(graph: &Graph, live: &BTreeSet<Place>, known: &[Finding]) -> Vec<Finding> {
    let mut trap: BTreeSet<_> = live.iter().copied().filter(|&place| graph.is_own(place)).collect();
    let mut pending = Vec::from_iter(trap.iter().copied());
    while let Some(place) = pending.pop() {
        if !keeps_a_token(graph, &trap, place) && trap.remove(&place) {
            let (process, node) = (graph.process(place.process), graph.node(place));
            pending.extend(node.incoming.iter().map(|&flow| place.beside(process[flow].source)));
            if let NodeKind::Boundary { attached_to, .. } = node.kind {
                pending.push(place.beside(attached_to));
            }
        }
    }
    let is_reported = |place: Place| {
        let mut loops = known
            .iter()
            .filter(|it| matches!(it.kind, Kind::EndlessLoop | Kind::MultiplyingTokens));
        loops.any(|it| !it.is_note && it.element == graph.node(place).id)
    };
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for &fork in trap.iter().filter(|&&place| forks(graph, place)) {
        if seen.contains(&Vertex::Entry(fork)) {
            continue;
        }
        let after = graph.after([Vertex::Entry(fork)]);
        if after.contains(&Vertex::Entry(fork)) {
            if !can_be_stopped(graph, fork)
                && !after.iter().any(|vertex| is_reported(vertex.place()))
            {
                let message = format!("the loop through {} has no way out", label(graph, fork));
                findings.push(Finding::new(graph, Kind::EndlessLoop, fork, message));
            }
            seen.extend(after);
        }
    }
    findings
}

/// Whether a token that leaves this node, in whatever way, puts another on a node of the trap.
fn keeps_a_token(graph: &Graph, trap: &BTreeSet<Place>, place: Place) -> bool {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let stays = |&flow: &FlowIndex| trap.contains(&place.beside(process[flow].target));
    let escapes = node.boundaries.iter().any(|&event| {
        interrupts(graph, place.beside(event)) && !trap.contains(&place.beside(event))
    });
    !escapes
        && match graph.branches.get(&place) {
            Some(branches) => {
                !branches.outcomes.is_empty()
                    && branches.outcomes.iter().all(|flows| flows.iter().any(stays))
            }
            None if node.kind == NodeKind::EventBasedGateway => node.outgoing.iter().all(stays),
            None => node.outgoing.iter().any(stays),
        }
}

fn interrupts(graph: &Graph, event: Place) -> bool {
    use NodeKind::{Boundary, Start};
    matches!(
        graph.node(event).kind,
        Boundary { interrupting: true, .. } | Start { interrupting: true, .. }
    )
}

/// Whether something can end a scope around the node.
fn can_be_stopped(graph: &Graph, place: Place) -> bool {
    let process = graph.process(place.process);
    let mut scopes =
        std::iter::successors(process[place.node].parent, |&scope| process[scope].parent);
    scopes.any(|scope| {
        let (node, scope) = (&process[scope], place.beside(scope));
        let ends_early = node.multi_instance.iter().any(|it| it.completion_condition.is_some());
        ends_early
            || matches!(node.kind, NodeKind::AdHoc(_))
            || node
                .children
                .iter()
                .any(|&child| process[child].kind == NodeKind::End(Thrown::Terminate))
            || graph.catchers_around(scope).into_iter().any(|event| interrupts(graph, event))
    })
}
