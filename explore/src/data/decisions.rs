//! The gaps and the overlaps in the tables that tasks call.

use std::collections::BTreeSet;

use twinrun_bpmn::dmn::{Decision, HitPolicy, Logic};
use twinrun_bpmn::{Value, Variables};

use super::propagation::Propagation;
use crate::finding::{Finding, Kind, abridged, label};
use crate::probe::Probe;
use crate::run::Run;
use crate::user_models::Aim;
use crate::user_models::graph::Place;
use crate::user_models::known::Known;

/// This many of a table's overlaps are tried in real runs.
const MAX_OVERLAPS: usize = 3;

fn in_words(inputs: &Variables) -> String {
    let facts = Vec::from_iter(
        inputs.iter().map(|(name, it)| format!("{name} is {}", abridged(&it.to_string()))),
    );
    if facts.is_empty() { "it is called".into() } else { facts.join(" and ") }
}

/// Whether it lists all the rules that match, so that it is usual for none to.
fn collects(decision: &Decision) -> bool {
    use HitPolicy::{Collect, OutputOrder, RuleOrder};
    matches!(&decision.logic, Logic::Table(table) if matches!(table.hit_policy, Collect(_) | RuleOrder | OutputOrder))
}

/// For each table, at the first task that calls it: a note for a gap, and a finding for an overlap
/// that a run shows. Inputs that the task can never have do not count.
pub(super) fn findings(probe: Probe<'_>, propagation: &Propagation<'_>) -> Vec<Finding> {
    let graph = probe.graph();
    let (mut findings, mut seen) = (Vec::new(), BTreeSet::new());
    for &task in &propagation.visited {
        let Some(called) = graph.decision(task) else { continue };
        let name = label(graph, task);
        for decision in called.with_required().into_iter().filter(|it| seen.insert(&it.id)) {
            let analysis = if decision.id == called.id {
                &called.analysis
            } else {
                &called.graph().analyse(&decision.id)
            };
            let table = format!("{} ({}:{})", decision.id, called.file_name(), decision.line);
            let is_possible = |inputs: &Variables| can_be_inputs(propagation, task, inputs);
            if let Some(gap) =
                analysis.gaps.iter().find(|gap| is_possible(gap) && !collects(decision))
            {
                let message = format!(
                    "no rule of {table} matches when {}, so it gives null to {name}",
                    in_words(gap)
                );
                findings.push(Finding::note(graph, Kind::DecisionGap, task, message));
            }
            let overlaps =
                analysis.overlaps.iter().filter(|it| is_possible(&it.example)).take(MAX_OVERLAPS);
            let verdicts = overlaps.map(|overlap| {
                let [first, second] = overlap.rules.map(|index| index + 1);
                let message = format!(
                    "{name} raises an incident: rules {first} and {second} of {table} both match when {}, which its hit policy forbids",
                    in_words(&overlap.example)
                );
                let aim = Aim { values: overlap.example.clone(), ..Aim::at(task) };
                let has_example = |run: &Run| {
                    overlap.example.iter().all(|(name, value)| {
                        run.live().any(|it| it.variables.get(name).is_some_and(|own| includes(own, value)))
                    })
                };
                match probe.case(&[aim], &|run| run.has_incident_at(&graph.node(task).id) && has_example(run)) {
                    None => Finding::note(graph, Kind::Incident, task, format!("no run was found that shows it, but perhaps {message}")),
                    case => Finding { case, ..Finding::new(graph, Kind::Incident, task, message) },
                }
            });
            findings.extend(verdicts.min_by_key(|it| it.is_note));
        }
    }
    findings
}

/// Whether a value is the example, or an object with its entries among others.
fn includes(value: &Value, example: &Value) -> bool {
    match (value, example) {
        (Value::Object(all), Value::Object(some)) => {
            some.iter().all(|(key, example)| all.get(key).is_some_and(|it| includes(it, example)))
        }
        _ => value == example,
    }
}

fn can_be_inputs(propagation: &Propagation<'_>, task: Place, inputs: &Variables) -> bool {
    inputs.iter().all(|(name, example)| {
        let known = propagation.decision_inputs.get(&(task, name.clone())).unwrap_or(&Known::Any);
        known.alternatives().into_iter().any(|known| match known {
            Known::Value(value) => includes(value, example),
            _ => true,
        })
    })
}
