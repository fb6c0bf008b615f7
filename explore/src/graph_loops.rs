//! Loops that the graph alone proves endless.
//!
//! A loop that leaves a token behind on each lap never repeats a state, so no search sees its end.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Edge, FlowIndex, NodeIndex, NodeKind, Thrown};

use super::finding::{Finding, Kind, label};
use super::joins::predecessors;
use crate::user_models::graph::{Graph, Place, Vertex};

/// One finding for each such loop that `known` has none for.
pub(super) fn findings(graph: &Graph, live: &BTreeSet<Place>, known: &[Finding]) -> Vec<Finding> {
    let mut loop_nodes: BTreeSet<_> =
        live.iter().copied().filter(|&place| graph.is_own(place)).collect();
    let mut pending = Vec::from_iter(loop_nodes.iter().copied());
    while let Some(place) = pending.pop() {
        if !keeps_a_token(graph, &loop_nodes, place) && loop_nodes.remove(&place) {
            let before = predecessors(graph.process(place.process), place.node);
            pending.extend(before.map(|node| place.beside(node)));
        }
    }
    let loops =
        known.iter().filter(|it| matches!(it.kind, Kind::EndlessLoop | Kind::MultiplyingTokens));
    let reported: BTreeSet<_> = loops.filter(|it| !it.is_note).map(|it| &it.element).collect();
    let is_reported = |place: Place| reported.contains(&graph.node(place).id);
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for &fork in loop_nodes.iter().filter(|&&place| graph.node(place).forks()) {
        if seen.contains(&Vertex::Entry(fork)) {
            continue;
        }
        let after = graph.after([Vertex::Entry(fork)]);
        if after.contains(&Vertex::Entry(fork)) {
            if !is_stopped_by_the_model(graph, fork)
                && !after.iter().any(|vertex| is_reported(vertex.place()))
            {
                let (message, is_note) = words(graph, fork, events_around(graph, fork).next());
                findings.push(Finding {
                    is_note,
                    ..Finding::new(graph, Kind::EndlessLoop, fork, message)
                });
            }
            seen.extend(after);
        }
    }
    findings
}

/// Whether a token that leaves this node, in whatever way, puts another on a node of the loop.
fn keeps_a_token(graph: &Graph, loop_nodes: &BTreeSet<Place>, place: Place) -> bool {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let stays = |&flow: &FlowIndex| loop_nodes.contains(&place.beside(process[flow].target));
    let escapes = node.boundaries.iter().any(|&event| {
        graph.interrupts(place.beside(event)) && !loop_nodes.contains(&place.beside(event))
    });
    !escapes
        && match graph.branches.get(&place) {
            Some(branches) => {
                !branches.outcomes.is_empty()
                    && branches.outcomes.iter().all(|flows| flows.iter().any(stays))
            }
            None if node.kind == NodeKind::EventBasedGateway => node.outgoing.iter().all(stays),
            None => process.after_completing(place.node).any(|(edge, next)| {
                matches!(edge, Edge::Flow(_) | Edge::Link)
                    && loop_nodes.contains(&place.beside(next))
            }),
        }
}

/// The sentence for a loop that nothing ends, or only this event, and whether it is only a note.
pub(super) fn words(graph: &Graph, place: Place, until: Option<Place>) -> (String, bool) {
    let name = label(graph, place);
    let Some((event, host)) = until.and_then(|event| Some((event, graph.host(event)?))) else {
        return (format!("the loop through {name} has no way out"), false);
    };
    // A scope with no end of its own is meant to go round until it is interrupted.
    let (process, host) = (graph.process(host.process), graph.node(host));
    let ends = |&child: &NodeIndex| matches!(&process[child].kind, NodeKind::End(thrown) if !matches!(thrown, Thrown::Error(_)));
    let is_meant = host.outgoing.is_empty() && !host.children.iter().any(ends);
    let event = label(graph, event);
    (
        format!("the loop through {name} has no way out, unless {event} interrupts its scope"),
        is_meant,
    )
}

/// The events that interrupt a scope around the node, innermost first.
fn events_around(graph: &Graph, place: Place) -> impl Iterator<Item = Place> {
    let events = graph.node(place).parent.map(|scope| graph.catchers_around(place.beside(scope)));
    events.into_iter().flatten().filter(|&event| graph.interrupts(event))
}

/// Whether something that is drawn can end a scope around the node.
fn is_stopped_by_the_model(graph: &Graph, place: Place) -> bool {
    let process = graph.process(place.process);
    let mut scopes = process.outward(place.node).skip(1);
    let ends_early = |scope: NodeIndex| {
        let node = &process[scope];
        node.multi_instance.iter().any(|it| it.completion_condition.is_some())
            || matches!(node.kind, NodeKind::AdHoc(_))
            || node
                .children
                .iter()
                .any(|&child| process[child].kind == NodeKind::End(Thrown::Terminate))
    };
    let is_thrown = |event: Place| {
        let mut throws = graph.places().filter(|&place| {
            matches!(
                graph.node(place).kind,
                NodeKind::Throw(Thrown::Escalation(_))
                    | NodeKind::End(Thrown::Error(_) | Thrown::Escalation(_))
            )
        });
        throws.any(|throw| graph.successors(Vertex::Entry(throw)).contains(&Vertex::Entry(event)))
    };
    scopes.any(ends_early) || events_around(graph, place).any(is_thrown)
}
