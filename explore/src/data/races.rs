//! Variables that parallel items or branches overwrite before someone reads them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use twinrun_bpmn::{Text, Value};

use super::scopes::{Outside, Scopes};
use super::writes::{Write, writes_at};
use crate::concurrency::{Branch, Concurrency};
use crate::finding::{Finding, Kind, label};
use crate::probe::Probe;
use crate::run::Run;
use crate::user_models::graph::{Graph, Place, Vertex, waits};
use crate::user_models::known::Known;
use crate::user_models::{Aim, ValueFinder};

/// Each takes a pass over the graph and runs of the real model, so only this many writes are tried.
const MAX_WRITES: usize = 200;

/// A node that reads what was written, and whether the token waits on its way there.
type Reader = (Place, bool);

/// The scope that a write goes to.
fn holder(finder: &ValueFinder, write: &Write<'_>) -> Option<Place> {
    finder
        .graph
        .outward(write.place)
        .skip(usize::from(finder.graph.node(write.place).multi_instance.is_none()))
        .find(|&scope| {
            let output = finder.graph.node(scope).multi_instance.iter().flat_map(|it| &it.output);
            output.filter_map(|it| it.element.root_name()).any(|name| *name == write.name)
                || writes_at(finder, scope).iter().any(|it| it.is_local && it.name == write.name)
        })
}

/// The readers that follow a write in its own process, before the variable is written again.
fn readers(finder: &ValueFinder, write: &Write<'_>) -> Vec<Reader> {
    let graph = &finder.graph;
    let first = graph.successors(Vertex::Exit(write.place)).into_iter().map(|next| (next, false));
    let (mut pending, mut seen, mut readers) =
        (VecDeque::from_iter(first), BTreeSet::new(), Vec::new());
    while let Some((vertex, has_waited)) = pending.pop_front() {
        let (place, node) = (vertex.place(), graph.node(vertex.place()));
        if !seen.insert((vertex, has_waited)) {
            continue;
        }
        let is_exit = vertex == Vertex::Exit(place);
        let is_result = is_exit && finder.supply(place).is_some();
        if place.process == write.place.process
            && !is_result
            && finder.read_at(vertex).any(|it| it == write.name)
        {
            readers.push((place, has_waited));
        }
        if !writes_at(finder, place)
            .iter()
            .any(|it| it.name == write.name && (!it.is_local || node.is_scope()))
        {
            let has_waited = has_waited || waits(node) || node.is_join();
            pending.extend(graph.successors(vertex).into_iter().map(|next| (next, has_waited)));
        }
    }
    readers
}

/// Findings where a run shows that an item reads another item's value, and otherwise notes.
pub(super) fn findings(
    probe: Probe<'_>,
    writes: &[Write<'_>],
    concurrency: &[Concurrency],
    live: &BTreeSet<Place>,
) -> Vec<Finding> {
    let graph = probe.graph();
    // A write that builds on the old value, as a sum does, loses nothing.
    let shared = writes.iter().filter(|it| !it.is_local && !it.reads(&it.name));
    let shared: Vec<_> =
        shared.filter(|it| graph.is_own(it.place) && live.contains(&it.place)).collect();
    let among_items =
        shared.iter().filter_map(|write| Some((write, parallel_items(probe, write, writes)?)));
    let mut findings: Vec<_> = among_items
        .take(MAX_WRITES)
        .filter_map(|(write, scope)| of_items(probe, write, scope))
        .collect();
    let mut by_name = BTreeMap::<(usize, &Text), Vec<&Write<'_>>>::new();
    shared.iter().for_each(|write| {
        by_name.entry((write.place.process, &write.name)).or_default().push(write)
    });
    for ((process, _), writes) in
        by_name.into_iter().filter(|(_, writes)| writes.len() > 1).take(MAX_WRITES)
    {
        findings.extend(of_branches(&probe.generator.finder, &writes, &concurrency[process]));
    }
    findings
}

/// The parallel multi-instance activity whose items each write a value of their own to one variable.
fn parallel_items(probe: Probe<'_>, write: &Write<'_>, all: &[Write<'_>]) -> Option<Place> {
    let (graph, finder) = (probe.graph(), &probe.generator.finder);
    let (scope, marker) = graph.outward(write.place).find_map(|scope| {
        Some((scope, graph.node(scope).multi_instance.as_ref().filter(|it| !it.is_sequential)?))
    })?;
    let is_inside = |place: Place| graph.outward(place).any(|it| it == scope);
    let collection = Scopes::new(Outside::Worker).evaluate(&marker.input_collection);
    let is_single = matches!(collection, Known::Value(Value::List(items)) if items.len() < 2);
    let is_collected = scope == write.place
        && marker.output.as_ref().is_some_and(|it| it.collection == write.name);
    let differs = write.source.is_none_or(|source| {
        source.variable_names().iter().any(|name| {
            name == "loopCounter"
                || finder.supply(write.place).is_some()
                || all.iter().any(|other| other.name == *name && is_inside(other.place))
        })
    });
    (differs && !is_single && !is_collected && !holder(finder, write).is_some_and(is_inside))
        .then_some(scope)
}

fn of_items(probe: Probe<'_>, write: &Write<'_>, scope: Place) -> Option<Finding> {
    let graph = probe.graph();
    let readers = readers(&probe.generator.finder, write);
    let is_inside = |place: Place| place != scope && graph.outward(place).any(|it| it == scope);
    let (writer, name) = (label(graph, write.place), &write.name);
    let writes =
        format!("{writer} writes {name} once for each parallel item of {}", label(graph, scope));
    let inner = readers
        .iter()
        .filter(|(place, _)| is_inside(*place))
        .min_by_key(|(_, has_waited)| !has_waited);
    if let Some(&(reader, has_waited)) = inner {
        let message = format!(
            "{writes}, so {} can read another item's value; an input mapping there gives each item its own",
            label(graph, reader)
        );
        let aim = Aim { via: Some(write.place), item_count: 2, ..Aim::at(reader) };
        let case =
            probe.case(&[aim], &|run| shows_overwriting(graph, run, [scope, write.place, reader]));
        if case.is_some() || has_waited {
            let finding = Finding::new(graph, Kind::WriteRace, write.place, message);
            return Some(Finding { is_note: case.is_none(), case, ..finding });
        }
    }
    let (reader, _) = readers.iter().find(|(place, _)| *place != scope && !is_inside(*place))?;
    let message =
        format!("{writes}, so {} reads the value of whichever came last", label(graph, *reader));
    Some(Finding::note(graph, Kind::WriteRace, write.place, message))
}

/// Whether two items have written before the first one reads.
fn shows_overwriting(graph: &Graph, run: &Run, places: [Place; 3]) -> bool {
    let [scope, writer, reader] = places.map(|place| &graph.node(place).id);
    let instances =
        run.live().filter(|it| it.element == *scope).count() + run.laps.get(scope).unwrap_or(&0);
    let mut steps =
        run.history.iter().filter(|(_, element)| element == writer).map(|(step, _)| step);
    match (steps.next(), steps.next(), run.first_seen.get(reader)) {
        // Items that never wait move in step, so that all write before any reads.
        (Some(first), Some(second), Some(read)) => {
            instances > 2 && (second < read || first == second)
        }
        _ => false,
    }
}

/// A note if two branches of a fork write the variable, and someone reads it later.
fn of_branches(
    finder: &ValueFinder,
    writes: &[&Write<'_>],
    concurrency: &Concurrency,
) -> Option<Finding> {
    let graph = &finder.graph;
    let process = graph.process(writes[0].place.process);
    for region in &concurrency.regions {
        let on_branches = writes.iter().take(MAX_WRITES).filter_map(|&write| {
            match region.branch_of(process, write.place.node)? {
                Branch::One(flow) => Some((write, flow)),
                Branch::Several => None,
            }
        });
        let on_branches = Vec::from_iter(on_branches);
        let mut pairs =
            on_branches.iter().flat_map(|one| on_branches.iter().map(move |other| (one, other)));
        let race = pairs.find(|((one, first), (other, second))| {
            let is_same = one
                .source
                .is_some_and(|it| one.source == other.source && it.variable_names().is_empty());
            // Two mappings may fill different entries of one object.
            let is_entry = |write: &Write<'_>| {
                let mut outputs = graph.node(write.place).outputs.iter();
                outputs.any(|it| it.target.contains('.') && Some(&it.source) == write.source)
            };
            first < second
                && !is_same
                && !is_entry(one)
                && graph.takes_together(one.place.beside(region.fork), [*first, *second])
                && holder(finder, one) == holder(finder, other)
        });
        if let Some(((one, _), (other, _))) = race {
            let mut readers = [one, other].into_iter().flat_map(|write| readers(finder, write));
            let (reader, _) = readers.find(|(_, has_waited)| *has_waited)?;
            let [first, second, reader] =
                [one.place, other.place, reader].map(|it| label(graph, it));
            let message = format!(
                "{first} and {second} both write {} on parallel paths, so {reader} reads the value of whichever came last",
                one.name
            );
            return Some(Finding::note(graph, Kind::WriteRace, other.place, message));
        }
    }
    None
}
