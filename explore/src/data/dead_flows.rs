//! Flows that the model's own values never let a gateway take.

use std::collections::BTreeSet;

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Edge, NodeIndex};

use super::propagation::Propagation;
use crate::finding::{Finding, Kind, label};
use crate::user_models::graph::{Graph, Place};

/// Each finding costs a pass over the process, and a process with this many has enough to fix.
const MAX_FINDINGS: usize = 100;

/// A finding for each element that only such flows lead to, or for the loop that they would leave.
/// The process must have no concurrent paths, which could change the values in between.
pub(super) fn findings(
    graph: &Graph,
    root: Place,
    from_start: &Propagation<'_>,
    is_candidate: &dyn Fn(Place) -> bool,
) -> Vec<Finding> {
    let process = graph.process(root.process);
    let mut findings = Vec::new();
    for flow in &process.flows {
        if findings.len() == MAX_FINDINGS {
            break;
        }
        let (gateway, target) = (root.beside(flow.source), root.beside(flow.target));
        let is_dead = from_start.has_visited(flow.source) && !from_start.has_visited(flow.target);
        // A gateway that raises an incident has a finding of its own.
        if !is_dead || !is_candidate(target) || from_start.suspects.contains_key(&flow.source) {
            continue;
        }
        let (gateway_name, target_name) = (label(graph, gateway), label(graph, target));
        let cause = format!("the model's own values never let {gateway_name} take the flow to");
        findings.push(if only_goes_round(process, from_start, flow.source) {
            let message =
                format!("the loop through {gateway_name} has no way out: {cause} {target_name}");
            Finding::new(graph, Kind::EndlessLoop, gateway, message)
        } else {
            let message = format!("{target_name} cannot be reached: {cause} it");
            Finding::new(graph, Kind::Unreachable, target, message)
        });
    }
    findings
}

/// Whether the flows that can be taken lead back to the gateway, and never to the end of a path.
fn only_goes_round(process: &Process, from_start: &Propagation<'_>, gateway: NodeIndex) -> bool {
    let (mut pending, mut following) = (vec![gateway], BTreeSet::new());
    while let Some(node) = pending.pop() {
        for (edge, next) in process.after_completing(node) {
            match edge {
                Edge::Leave => return false,
                Edge::Flow(flow) if !from_start.taken.contains(&flow) => {}
                _ if following.insert(next) => pending.push(next),
                _ => {}
            }
        }
    }
    following.contains(&gateway)
}
