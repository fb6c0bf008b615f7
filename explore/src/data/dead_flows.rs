//! Flows that the model's own values, its forms and its decisions never let a gateway take.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Edge, FlowIndex};

use super::gateways::Passage;
use super::propagation::Propagation;
use crate::finding::{Finding, Kind, abridged, label, labels};
use crate::user_models::graph::Place;
use crate::user_models::known::Known;

/// Each finding costs a pass over the process, and a file with this many has enough to fix.
const MAX_FINDINGS: usize = 100;

/// A finding for each such flow: at the element that only it leads to, or else at its gateway.
/// `is_unreached` says whether no real run has come to an element either.
pub(super) fn findings(
    propagation: &Propagation<'_>,
    explained: &BTreeSet<Place>,
    is_unreached: &dyn Fn(Place) -> bool,
) -> Vec<Finding> {
    let graph = propagation.graph;
    let mut findings = Vec::new();
    for (&gateway, passage) in propagation.gateways.iter().filter(|(it, _)| !explained.contains(it))
    {
        let process = graph.process(gateway.process);
        let possible: BTreeSet<_> = graph.branches[&gateway].outcomes.iter().flatten().collect();
        for &flow in possible.into_iter().filter(|flow| !passage.taken.contains(flow)) {
            let target = gateway.beside(process[flow].target);
            let is_cut_off = !propagation.visited.contains(&target);
            let is_default = process[flow].is_default;
            if findings.len() == MAX_FINDINGS
                || is_cut_off && !is_unreached(target)
                || !is_cut_off && is_default
            {
                continue;
            }
            let (gateway_name, target_name) = (label(graph, gateway), label(graph, target));
            let cause = cause(propagation, passage);
            // A default flow may be there for the day on which a table or a form gets another value.
            let is_listed = |&it: &Place| {
                graph.decision(it).is_some() || propagation.finder.supply(it).is_some()
            };
            let is_note = is_default && passage.writers.iter().any(is_listed);
            let (kind, place, message) = if only_goes_round(process, propagation, gateway) {
                let message = format!(
                    "the loop through {gateway_name} has no way out: it never takes the flow to {target_name}"
                );
                (Kind::EndlessLoop, gateway, message)
            } else if is_cut_off {
                (
                    Kind::Unreachable,
                    target,
                    format!(
                        "{target_name} cannot be reached: {gateway_name} never takes the flow to it"
                    ),
                )
            } else {
                (
                    Kind::Unreachable,
                    gateway,
                    format!("{gateway_name} never takes the flow to {target_name}"),
                )
            };
            findings.push(Finding {
                is_note,
                ..Finding::new(graph, kind, place, format!("{message}, as {cause}"))
            });
        }
    }
    findings
}

/// What the gateway's variables can hold, and where that comes from.
fn cause(propagation: &Propagation<'_>, passage: &Passage) -> String {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    passage
        .values
        .iter()
        .for_each(|(name, known)| by_name.entry(name).or_default().push(known.clone()));
    let known = by_name.into_iter().map(|(name, all)| (name, Known::one_of(all)));
    let facts = known.filter(|(_, known)| *known != Known::Any).map(|(name, known)| {
        let words = Vec::from_iter(known.alternatives().into_iter().map(|it| match it.entries() {
            Some(_) if !matches!(it, Known::Value(_)) => {
                "an object that the model makes".to_owned()
            }
            _ => it.words(),
        }));
        format!("{name} can only be {}", abridged(&words.join(" or ")))
    });
    let mut cause = Vec::from_iter(facts).join(" and ");
    if cause.is_empty() {
        cause = "its conditions always come out the same".into();
    }
    if !passage.writers.is_empty() {
        cause += &format!(" after {}", labels(propagation.graph, passage.writers.iter().copied()));
    }
    cause
}

/// Whether the flows that can be taken lead back to the gateway, and never to the end of a path.
fn only_goes_round(process: &Process, propagation: &Propagation<'_>, gateway: Place) -> bool {
    let is_taken = |flow: FlowIndex| {
        let passage = propagation.gateways.get(&gateway.beside(process[flow].source));
        passage.is_none_or(|passage| passage.taken.contains(&flow))
    };
    let (mut pending, mut following) = (vec![gateway.node], BTreeSet::new());
    while let Some(node) = pending.pop() {
        let boundaries = process.while_active(node).filter(|(edge, _)| *edge == Edge::Boundary);
        for (edge, next) in process.after_completing(node).chain(boundaries) {
            match edge {
                Edge::Leave => return false,
                Edge::Flow(flow) if !is_taken(flow) => {}
                _ if following.insert(next) => pending.push(next),
                _ => {}
            }
        }
    }
    following.contains(&gateway.node)
}
