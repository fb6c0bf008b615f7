//! What a model's own data does, which its skeleton cannot show: incidents, and dead flows and timers.

mod dead_flows;
mod dead_timers;
mod incidents;
mod own_values;
mod propagation;
mod suspects;

use std::collections::BTreeSet;

use twinrun_bpmn::model::NodeIndex;

use crate::finding::{Finding, Kind, label};
use crate::structure::has_concurrency;
use crate::user_models::graph::{Graph, Place};
use crate::user_models::{CaseGenerator, Group, TourResult};
use propagation::Propagation;

/// Each suspect takes runs of the real model, so only this many are followed up.
const MAX_SUSPECTS: usize = 25;

/// The findings and notes for a Camunda 8 file. `live` has what the graph does not rule out.
pub(super) fn findings(
    group: &Group,
    generator: &CaseGenerator,
    live: &BTreeSet<Place>,
    tour: &TourResult,
    seed: u64,
) -> Vec<Finding> {
    let graph = &generator.finder.graph;
    // An element is called unreachable only if no real run has come to it either.
    let is_candidate = |place: Place| live.contains(&place) && tour.unreached.contains(&place);
    let mut findings = dead_timers::findings(graph, &is_candidate);
    let mut suspects = Vec::new();
    let is_own_root = |place: &Place| place.node == NodeIndex::PROCESS && graph.is_own(*place);
    for root in graph.places().filter(is_own_root) {
        let mut propagation = Propagation::new(graph.process(root.process));
        propagation.follow_from(NodeIndex::PROCESS);
        if !has_concurrency(graph, root.process) {
            findings.extend(dead_flows::findings(graph, root, &propagation, &is_candidate));
        }
        // Another path may have changed a value, and so have opened a flow that looked closed.
        for (node, _) in graph.process(root.process).indexed_nodes() {
            if !propagation.has_visited(node) {
                propagation.follow_from(node);
            }
        }
        suspects.extend(propagation.suspects.into_values().map(|it| (root.beside(it.node), it)));
    }
    suspects.retain(|(place, _)| live.contains(place));
    for (place, suspect) in suspects.iter().take(MAX_SUSPECTS) {
        findings.push(incidents::judge(group, generator, *place, suspect, seed));
    }
    // What lies behind a certain defect cannot be shown, and is not worth a note of its own.
    if findings.iter().any(|it| !it.is_note) {
        findings.retain(|it| !it.is_note);
    }
    findings
}

/// A note on the first thing that keeps real runs from covering the file, if there is one.
pub(super) fn uncovered(graph: &Graph, tour: &TourResult) -> Option<Finding> {
    let note = |kind, place, message| Finding {
        is_note: true,
        ..Finding::new(graph, kind, place, message)
    };
    if let Some(&place) = tour.stopped.first() {
        let message =
            format!("each run that reached {} raised an incident there", label(graph, place));
        return Some(note(Kind::Incident, place, message));
    }
    let follows_a_reached_node = |&&place: &&Place| {
        let (process, node) = (graph.process(place.process), graph.node(place));
        let sources = node.incoming.iter().map(|&flow| place.beside(process[flow].source));
        sources.chain(graph.host(place)).any(|before| !tour.unreached.contains(&before))
    };
    let place = *tour.unreached.iter().find(follows_a_reached_node).or(tour.unreached.first())?;
    Some(note(
        Kind::Unreachable,
        place,
        format!("no run was found that reaches {}", label(graph, place)),
    ))
}
