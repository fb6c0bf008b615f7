//! What the graph alone proves: elements that nothing leads to, and gateways that may find no flow.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind, Trigger};

use super::causes;
use super::finding::{Finding, Kind, label};
use crate::user_models::graph::{Graph, Place, Vertex, fixed_text, throws_compensation};

pub(super) fn findings(graph: &Graph, live: &BTreeSet<Place>, is_plain: bool) -> Vec<Finding> {
    let dead = || graph.places().filter(|&place| graph.is_own(place) && !live.contains(&place));
    let mut findings: Vec<_> =
        dead().filter_map(|place| unreachable(graph, live, place, is_plain)).collect();
    // An island that is a loop has no first element, so any of its elements stands for it.
    let named: BTreeSet<_> = findings.iter().map(|it| it.element.clone()).collect();
    let is_named = |place| named.contains(&graph.node(place).id);
    let mut explained = graph.after(dead().filter(|&place| is_named(place)).map(Vertex::Entry));
    for place in dead().filter(|&place| is_in_live_scope(graph, live, place)) {
        let node = graph.node(place);
        let is_fed_by_flows = !node.incoming.is_empty() && !node.is_implied;
        let after = || graph.after([Vertex::Entry(place)]);
        if is_fed_by_flows
            && !explained.contains(&Vertex::Entry(place))
            && !is_named(place)
            && after().contains(&Vertex::Entry(place))
        {
            explained.extend(after());
            let message =
                format!("{} cannot be reached: no flow leads into its loop", label(graph, place));
            findings.push(Finding::new(graph, Kind::Unreachable, place, message));
        }
    }
    for (&place, branches) in &graph.branches {
        if graph.is_own(place)
            && live.contains(&place)
            && !is_plain
            && !branches.outcomes.is_empty()
        {
            findings.extend(dead_flow(graph, live, place));
        }
        if branches.may_find_none && graph.is_own(place) && live.contains(&place) && !is_plain {
            let gateway = label(graph, place);
            let (is_note, kind, message) = match branches.outcomes.is_empty() {
                true => (
                    false,
                    Kind::Stuck,
                    format!("no condition of {gateway} can be true, and it has no default flow"),
                ),
                false => {
                    let example = branches.gap.iter().map(|gap| format!(", as when {gap}"));
                    let example: String = example.collect();
                    let message = format!(
                        "{gateway} has no default flow, so it stops if no condition is true{example}"
                    );
                    (true, Kind::NoFlowTaken, message)
                }
            };
            findings.push(Finding { is_note, ..Finding::new(graph, kind, place, message) });
        }
    }
    findings
}

/// A finding for a condition that never decides, on a flow to an element that others lead to.
fn dead_flow(graph: &Graph, live: &BTreeSet<Place>, gateway: Place) -> Option<Finding> {
    let process = graph.process(gateway.process);
    let taken: BTreeSet<_> = graph.branches[&gateway].outcomes.iter().flatten().collect();
    let mut dead = graph
        .node(gateway)
        .outgoing
        .iter()
        .filter(|flow| !taken.contains(flow) && !process[**flow].is_default);
    let flow = *dead.find(|&&flow| live.contains(&gateway.beside(process[flow].target)))?;
    let (name, target) =
        (label(graph, gateway), label(graph, gateway.beside(process[flow].target)));
    let message = format!(
        "{name} never takes the flow to {target}, as {}",
        causes::of_dead_flow(graph, gateway, flow)
    );
    Some(Finding::new(graph, Kind::Unreachable, gateway, message))
}

/// Everything that might be activated. It may include too much, but never too little.
pub(super) fn live_places(graph: &Graph, is_plain: bool) -> BTreeSet<Place> {
    let mut sources: BTreeSet<_> = graph.own_starts().map(Vertex::Entry).collect();
    loop {
        let found = reachable(graph, &sources);
        let mut live: BTreeSet<_> = found.iter().map(|vertex| vertex.place()).collect();
        live.extend(graph.own_starts().map(|start| start.beside(NodeIndex::PROCESS)));
        let throws = live.iter().copied().filter(|&place| throws_compensation(graph.node(place)));
        let throws: Vec<_> = throws.collect();
        let calls_unknown = live.iter().any(|&place| {
            matches!(&graph.node(place).kind, NodeKind::Call(call) if fixed_text(&call.process_id).is_none())
        });
        // What the graph's own edges leave out: compensation, and events that win only by a race.
        let may_fire = |event: Place| match graph.node(event).trigger() {
            Some(Trigger::Compensation { .. }) => may_be_compensated(graph, event, &throws),
            Some(Trigger::Error(_) | Trigger::Escalation(_)) => is_plain || calls_unknown,
            _ => true,
        };
        let is_new = |&event: &Place| {
            !live.contains(&event)
                && graph.host(event).is_some_and(|host| live.contains(&host))
                && may_fire(event)
        };
        let events: Vec<_> = graph.places().filter(is_new).map(Vertex::Entry).collect();
        if events.is_empty() {
            return live;
        }
        sources.extend(events);
    }
}

/// The sources and all that they lead to. A process that ends leads out of only those of its calls
/// that can be entered.
fn reachable(graph: &Graph, sources: &BTreeSet<Vertex>) -> BTreeSet<Vertex> {
    let (mut pending, mut found) = (Vec::from_iter(sources.iter().copied()), BTreeSet::new());
    let mut calls_that_could_return = BTreeSet::new();
    while let Some(vertex) = pending.pop() {
        let place = vertex.place();
        let is_call = matches!(graph.node(place).kind, NodeKind::Call(_));
        if is_call && vertex == Vertex::Exit(place) && !found.contains(&Vertex::Entry(place)) {
            calls_that_could_return.insert(place);
        } else if found.insert(vertex) {
            pending.extend(graph.successors(vertex));
            if calls_that_could_return.remove(&place) {
                pending.push(Vertex::Exit(place));
            }
        }
    }
    found
}

/// Only a throw that can come after the activity, or beside it, has it to compensate. Whether one
/// also covers it is left to the search.
fn may_be_compensated(graph: &Graph, event: Place, throws: &[Place]) -> bool {
    let after = std::cell::LazyCell::new(|| graph.after(graph.host(event).map(Vertex::Exit)));
    let mut throws = throws.iter().filter(|throw| throw.process == event.process);
    throws.any(|&throw| {
        has_concurrency(graph, event.process) || after.contains(&Vertex::Entry(throw))
    })
}

/// Whether two tokens can be in one instance of the process at once.
pub(super) fn has_concurrency(graph: &Graph, process: usize) -> bool {
    graph.process(process).nodes.iter().any(|node| match node.kind {
        NodeKind::ExclusiveGateway | NodeKind::EventBasedGateway => false,
        NodeKind::EventSubProcess | NodeKind::AdHoc(_) => true,
        NodeKind::Boundary { ref trigger, .. } => !matches!(trigger, Trigger::Compensation { .. }),
        _ => node.outgoing.len() > 1 || node.multi_instance.is_some(),
    })
}

fn is_in_live_scope(graph: &Graph, live: &BTreeSet<Place>, place: Place) -> bool {
    graph.node(place).parent.is_some_and(|scope| live.contains(&place.beside(scope)))
}

/// A finding for the first element of a dead part. The elements behind it get none.
fn unreachable(
    graph: &Graph,
    live: &BTreeSet<Place>,
    place: Place,
    is_plain: bool,
) -> Option<Finding> {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let is_live = |node| live.contains(&place.beside(node));
    let scope = &process[node.parent?];
    let cause = match (&node.kind, node.trigger()) {
        _ if !is_in_live_scope(graph, live, place)
            && (scope.kind != NodeKind::EventSubProcess || !graph.is_catcher(place)) =>
        {
            return None;
        }
        (NodeKind::Boundary { attached_to, .. }, _) if !is_live(*attached_to) => return None,
        (NodeKind::Start { .. }, _) if !scope.parent.is_some_and(is_live) => return None,
        (NodeKind::EventSubProcess, _) => return None,
        (_, Some(Trigger::Error(_))) => {
            "no error that it catches can be thrown in its scope and get that far".into()
        }
        (_, Some(Trigger::Escalation(_))) => {
            "no escalation that it catches is thrown in its scope and gets that far".into()
        }
        (_, Some(Trigger::Compensation { .. })) => {
            "no compensation is thrown after its activity".into()
        }
        (_, Some(Trigger::Link(_))) if process.link_throws(place.node).count() > 0 => return None,
        (_, Some(Trigger::Link(_))) => "no link event leads to it".into(),
        _ if node.is_for_compensation => {
            let handler = Trigger::Compensation { handler: place.node };
            process
                .nodes
                .iter()
                .all(|it| it.trigger() != Some(&handler))
                .then(|| "no compensation event is tied to it".to_owned())?
        }
        _ if node.incoming.is_empty() && is_plain && node.is_activity() => {
            let message = format!(
                "no flow leads to {}: most engines never run it, and BPMN starts it with its scope",
                label(graph, place)
            );
            return Some(Finding::new(graph, Kind::Unreachable, place, message));
        }
        _ if node.incoming.is_empty() => "no flow leads to it".into(),
        _ => {
            let is_decided = |flow: &&FlowIndex| {
                is_live(process[**flow].source)
                    && process[process[**flow].source].takes_conditions()
            };
            let flow = *node.incoming.iter().find(is_decided)?;
            let gateway = place.beside(process[flow].source);
            format!(
                "{} never takes the flow to it, as {}",
                label(graph, gateway),
                causes::of_dead_flow(graph, gateway, flow)
            )
        }
    };
    let message = format!("{} cannot be reached: {cause}", label(graph, place));
    // In plain BPMN any event can be triggered, and compensation has rules of its own.
    let is_note = is_plain && (graph.is_catcher(place) || node.is_for_compensation);
    Some(Finding { is_note, ..Finding::new(graph, Kind::Unreachable, place, message) })
}
