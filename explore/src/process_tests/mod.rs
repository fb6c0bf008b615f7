//! A small set of tests that takes every sequence flow, in the JSON of Camunda Process Test.

mod instructions;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use smol_str::format_smolstr;
use twinrun_bpmn::model::{Flow, FlowIndex, Node, NodeKind, Task};
use twinrun_bpmn::{ElementId, Process};
use twinrun_generators::Choices;
use twinrun_reference::case::Model;

use self::instructions::Script;
use crate::finding::label;
use crate::paths::{follow, with_inputs_only};
use crate::run::Run;
use crate::user_models::graph::{Graph, Place};
use crate::user_models::{Aim, CaseGenerator, Group};
use crate::{Exploration, chance};

const SCHEMA: &str = "https://camunda.com/json-schema/cpt-test-cases/8.9/schema.json";
/// How often each flow is aimed at.
const ATTEMPTS: usize = 12;
/// A walk costs about as much as the model has nodes, so a huge model gets fewer.
const MAX_WORK: usize = 1_000_000;

/// The tests of one file.
pub struct ProcessTests {
    /// The content of the test file.
    pub json: Json,
    /// How many tests it holds.
    pub count: usize,
    /// The sequence flows that a test takes.
    pub covered: Vec<ElementId>,
    /// The others.
    pub uncovered: Vec<ElementId>,
}

/// Puts a task on each flow, since runs record nodes and not flows. Gives the node that stands for
/// each flow, by id. Nothing may lie between an event-based gateway and its events.
fn mark_flows(process: &mut Process) -> Vec<(ElementId, ElementId)> {
    let mut marks = Vec::new();
    for index in (0..process.flows.len() as u32).map(FlowIndex) {
        let Flow { id, source, target, .. } = process[index].clone();
        if process[source].kind == NodeKind::EventBasedGateway {
            marks.push((process[target].id.clone(), id));
            continue;
        }
        let named = |role: &str| ElementId(format_smolstr!("{id}.twinrun-{role}"));
        let task =
            Node::new(named("mark"), process[target].parent, NodeKind::Task(Task::Undefined));
        let mark = process.add_node(Node { is_implied: true, ..task });
        process[index].target = mark;
        process.add_flow(Flow::new(named("rest"), mark, target));
        marks.push((named("mark"), id));
    }
    process.link();
    marks
}

/// Writes tests for a Camunda 8 file. Each is one instance, which raises no incident.
pub fn process_tests(group: &Group, exploration: &Exploration, seed: u64) -> ProcessTests {
    let mut definitions = (**group.models[0].definitions()).clone();
    let marks: Vec<_> = definitions.processes.iter_mut().flat_map(mark_flows).collect();
    let mut marked = group.clone();
    marked.models[0] = Model::new(group.models[0].name().clone(), definitions);
    let generator = CaseGenerator::new(&marked);
    let graph = &generator.finder.graph;
    let flows: BTreeMap<_, _> = marks
        .into_iter()
        .filter_map(|(mark, flow)| Some((graph.named(&mark).next()?, flow)))
        .collect();

    let by_chance = chance::steered_places(graph);
    let mut uncovered: BTreeSet<_> = flows.keys().copied().collect();
    let (mut tests, mut choices) = (Vec::new(), Choices::seeded(seed, 0));
    // One walk through many loops saves a test for each, but any of them may lead it astray. So
    // each loop gets one try, in a first round with a budget of its own.
    let (mut untried_laps, mut loop_work, mut plain_work) = (uncovered.clone(), 0, 0);
    let rounds = [(0, true)].into_iter().chain((0..ATTEMPTS).map(|attempt| (attempt, false)));
    for ((attempt, takes_loops), &mark) in
        rounds.flat_map(|it| flows.keys().rev().map(move |mark| (it, mark)))
    {
        let work = if takes_loops { &mut loop_work } else { &mut plain_work };
        if !uncovered.contains(&mark) || *work > MAX_WORK {
            continue;
        }
        *work += generator.targets().len();
        let laps = if takes_loops { untried_laps.clone() } else { BTreeSet::new() };
        let aim = Aim { laps, ..Aim::at(mark) };
        let Some(walk) = generator.walk_to(&mut choices, &aim, attempt, &uncovered) else {
            continue;
        };
        let walk = with_inputs_only(walk, &generator.finder, &exploration.inputs);
        let (mut run, mut script) = (Run::of(&marked.models, []), Script::new(&marked, graph));
        let mut step_count = 0;
        follow(walk, &mut run, &mut |run| {
            let is_foreseeable = !by_chance.iter().any(|&place| run.has_reached(graph, place));
            let goes_on = is_foreseeable && script.add_step(run);
            step_count += usize::from(goes_on);
            goes_on
        });
        untried_laps.retain(|&lap| !graph.sources(lap).any(|it| run.has_reached(graph, it)));
        // The run may have gone a step further than the test.
        if run.actions.len() > step_count {
            run = Run::of(&marked.models, run.actions.into_iter().take(step_count));
        }
        let taken: BTreeSet<_> =
            flows.keys().copied().filter(|&mark| run.has_reached(graph, mark)).collect();
        if !taken.is_disjoint(&uncovered) {
            script.assert_outcome(&run);
            uncovered.retain(|mark| !taken.contains(mark));
            tests.push((taken, script));
        }
    }
    drop_needless(&mut tests);
    let cases: Vec<_> = (1..).zip(&tests).map(|(number, (taken, script))| {
        let others = tests.iter().filter(|(other, _)| !std::ptr::eq(other, taken));
        json!({"name": name(graph, number, taken, others.map(|(it, _)| it).collect()), "instructions": script.instructions()})
    }).collect();
    let ids = |are_covered: bool| {
        flows
            .iter()
            .filter(|(mark, _)| uncovered.contains(mark) != are_covered)
            .map(|(_, id)| id.clone())
            .collect()
    };
    let json = json!({"$schema": SCHEMA, "generator": "twinrun", "testCases": cases});
    ProcessTests { json, count: tests.len(), covered: ids(true), uncovered: ids(false) }
}

/// Leaves out each test whose flows the others take too.
fn drop_needless<T>(tests: &mut Vec<(BTreeSet<Place>, T)>) {
    for at in (0..tests.len()).rev() {
        let is_shared =
            |mark: &Place| tests.iter().filter(|(taken, _)| taken.contains(mark)).count() > 1;
        if tests[at].0.iter().all(is_shared) {
            tests.remove(at);
        }
    }
}

/// Names a test after the last element that it alone leads to.
fn name(
    graph: &Graph,
    number: usize,
    taken: &BTreeSet<Place>,
    others: Vec<&BTreeSet<Place>>,
) -> String {
    let own = taken.iter().rfind(|mark| others.iter().all(|other| !other.contains(mark)));
    let element = own.map(|&mark| match graph.node(mark) {
        node if node.is_implied => {
            mark.beside(graph.process(mark.process)[node.outgoing[0]].target)
        }
        _ => mark,
    });
    format!("Path {number}: to {}", element.map(|it| label(graph, it)).unwrap_or_default())
}
