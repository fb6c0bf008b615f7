//! Calls of functions that FEEL does not have. Zeebe makes null of each.

use std::collections::BTreeSet;

use twinrun_bpmn::{Expression, Text};

use super::MAX_FOLLOWED_UP;
use super::incidents::case_that_evaluates;
use crate::finding::{Finding, Kind, label, quoted};
use crate::probe::Probe;
use crate::user_models::graph::{Graph, Place};

/// The first such call in a node's expressions, or in those of its decision.
fn first_call(graph: &Graph, place: Place) -> Option<(&Expression, Text)> {
    let decision = graph.decision(place);
    let of_decision = decision.into_iter().flat_map(|it| it.expressions());
    graph.expressions(place).chain(of_decision).find_map(|expression| {
        let mut calls = expression.unknown_calls().into_iter();
        let function = calls.find(|name| !decision.is_some_and(|it| it.defines(name)))?;
        Some((expression, function))
    })
}

/// A finding for each node with such a call, unless an incident there is `explained` already.
pub(super) fn findings(
    probe: Probe<'_>,
    live: &BTreeSet<Place>,
    explained: &BTreeSet<Place>,
) -> Vec<Finding> {
    let graph = probe.graph();
    let mut findings = Vec::new();
    for &place in live.difference(explained).filter(|&&place| graph.is_own(place)) {
        let Some((expression, function)) = first_call(graph, place) else { continue };
        let (name, text) = (label(graph, place), quoted(expression));
        let message = format!(
            "{name} evaluates {text}, but FEEL has no function {function} with these arguments, \
             so the call gives null"
        );
        let mut finding = Finding::new(graph, Kind::UnknownFunction, place, message);
        if findings.len() < MAX_FOLLOWED_UP {
            let is_on_exit = graph.node(place).outputs.iter().any(|it| it.source == *expression);
            finding.case = case_that_evaluates(probe, (place, None), None, is_on_exit);
        }
        findings.push(finding);
    }
    findings
}
