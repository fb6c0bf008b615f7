//! The gaps and the overlaps in the tables that tasks call.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::dmn::Overlap;
use twinrun_bpmn::{Value, Variables};

use super::propagation::Propagation;
use crate::finding::{Finding, Kind, abridged, label};
use crate::probe::Probe;
use crate::run::Run;
use crate::user_models::decision::collects;
use crate::user_models::graph::Place;
use crate::user_models::known::Known;
use crate::user_models::library::reference;
use crate::user_models::{Aim, Resource};

/// This many of a table's overlaps are tried in real runs.
const MAX_OVERLAPS: usize = 3;

fn in_words(inputs: &Variables) -> String {
    let facts = Vec::from_iter(
        inputs.iter().map(|(name, it)| format!("{name} is {}", abridged(&it.to_string()))),
    );
    if facts.is_empty() { "it is called".into() } else { facts.join(" and ") }
}

/// For each table, at the first task that can give it such inputs: a note for a gap, and a finding
/// for an overlap that a run shows. Also gives the reason, if a table may fail in another way.
pub(super) fn findings(
    probe: Probe<'_>,
    propagation: &Propagation<'_>,
) -> (Vec<Finding>, Option<&'static str>) {
    let graph = probe.graph();
    let (mut findings, mut doubt) = (Vec::new(), None);
    let (mut analyses, mut said) = (BTreeMap::new(), BTreeSet::new());
    for &task in &propagation.visited {
        let Some(called) = graph.decision(task) else {
            if matches!(reference(&graph.node(task).kind), Some((Resource::Decision, _))) {
                doubt = Some("it computes a called decision's id");
            }
            continue;
        };
        for decision in called.with_required() {
            let analysis = analyses.entry(&decision.id).or_insert_with(|| {
                if decision.id == called.id {
                    called.analysis.clone()
                } else {
                    called.graph().analyse(&decision.id)
                }
            });
            let table = format!("{} ({}:{})", decision.id, called.file_name(), decision.line);
            let is_possible = |inputs: &Variables| can_be_inputs(propagation, task, inputs);
            if let Some(gap) = analysis.gaps.iter().find(|gap| is_possible(gap))
                && !collects(decision)
                && said.insert((&decision.id, Kind::DecisionGap))
            {
                let (inputs, name) = (in_words(gap), label(graph, task));
                let message =
                    format!("no rule of {table} matches when {inputs}, so it gives null to {name}");
                findings.push(Finding::note(graph, Kind::DecisionGap, task, message));
            }
            let overlaps = analysis.overlaps.iter().filter(|it| is_possible(&it.example));
            let overlaps = Vec::from_iter(overlaps.take(MAX_OVERLAPS));
            if !overlaps.is_empty() && said.insert((&decision.id, Kind::Incident)) {
                let verdicts = overlaps.iter().map(|it| of_overlap(probe, task, &table, it));
                findings.extend(verdicts.min_by_key(|it| it.is_note));
            } else if overlaps.is_empty() && analysis.may_hide_an_overlap {
                doubt = Some("two rules of a table that it calls may both match");
            }
        }
    }
    (findings, doubt)
}

/// A finding if a run shows the overlap, and otherwise a note.
fn of_overlap(probe: Probe<'_>, task: Place, table: &str, overlap: &Overlap) -> Finding {
    let graph = probe.graph();
    let [first, second] = overlap.rules.map(|index| index + 1);
    let (name, inputs) = (label(graph, task), in_words(&overlap.example));
    let message = format!(
        "{name} raises an incident: rules {first} and {second} of {table} both match when \
         {inputs}, which its hit policy forbids"
    );
    let has_example = |run: &Run| {
        overlap.example.iter().all(|(name, value)| {
            run.live().any(|it| it.variables.get(name).is_some_and(|own| includes(own, value)))
        })
    };
    let is_shown = |run: &Run| run.has_incident_at(&graph.node(task).id) && has_example(run);
    let aim = Aim { values: overlap.example.clone(), ..Aim::at(task) };
    Finding::new(graph, Kind::Incident, task, message).shown_by(probe.case(&[aim], &is_shown))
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
