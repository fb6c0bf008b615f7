//! Generated models are deployable, varied, and within the features that they may use.

use std::collections::BTreeSet;

use twinrun_bpmn::feel::Dialect;
use twinrun_bpmn::model::{NodeKind, Process};
use twinrun_bpmn::node_kinds;
use twinrun_bpmn::xml;
use twinrun_generators::case::Model;
use twinrun_generators::{Choices, Feature, Features, models};

/// What an engine with only the core of BPMN has.
pub fn core_features() -> Features {
    use Feature::*;
    let elements = [ServiceTask, ExclusiveGateway, ParallelGateway, InclusiveGateway, SubProcess];
    let events = [TimerEvent, ErrorEvent, CatchEvent, BoundaryEvent];
    elements.into_iter().chain(events).chain([Loop, ResultVariables, ThrowError]).collect()
}

fn files(number: u64, features: Features) -> models::Files {
    let mut choices = Choices::seeded(1, number);
    choices.draw_swarm(features);
    models::generate(&mut choices, 8 + number as usize % 40)
}

fn all_models(count: u64, features: Features) -> impl Iterator<Item = (u64, Model)> {
    (0..count).flat_map(move |number| {
        let files = files(number, features);
        files.first.into_iter().chain(files.later).map(move |model| (number, model))
    })
}

pub fn names_in(model: &Model) -> impl Iterator<Item = &'static str> {
    let processes = model.definitions().processes.iter();
    processes.flat_map(|process| {
        process.nodes.iter().skip(1).flat_map(|node| node_kinds::names(process, node))
    })
}

/// One line a node: its id, its names and where it leads.
pub fn outline(process: &Process) -> String {
    let lines = process.nodes.iter().map(|node| {
        let depth = std::iter::successors(node.parent, |&scope| process[scope].parent).count();
        let mut line = format!(
            "{}{} ({})",
            "  ".repeat(depth),
            node.id,
            node_kinds::names(process, node).collect::<Vec<_>>().join(", ")
        );
        if let NodeKind::Boundary { attached_to, .. } = node.kind {
            line += &format!(" on {}", process[attached_to].id);
        }
        for flow in node.outgoing.iter().map(|&flow| &process[flow]) {
            line += &format!(" -> {}", process[flow.target].id);
            line.extend(flow.condition.iter().map(|condition| format!(" [{condition}]")));
        }
        line + "\n"
    });
    lines.collect()
}

#[test]
fn every_model_is_deployable_and_reads_back() {
    for (number, model) in all_models(4_000, Features::all().without(Feature::UndeployableFile)) {
        assert_eq!(model.refusal(), None, "number {number}");
        let name = model.name().clone();
        let written = match model.decisions() {
            Some(graph) => Model::of_decisions(name, graph),
            None if model.is_bpmn() => Model::new(name, xml::read(model.xml()).unwrap()),
            None => continue,
        };
        assert_eq!(written.xml(), model.xml(), "number {number}");
    }
}

#[test]
fn only_later_files_break_rules() {
    let all: Vec<_> = (0..500).map(|number| files(number, Features::all())).collect();
    assert!(all.iter().flat_map(|files| &files.first).all(|model| model.refusal().is_none()));
    assert!(all.iter().flat_map(|files| &files.later).any(|model| model.refusal().is_some()));
}

#[test]
fn models_have_every_kind_in_every_position() {
    let mut seen = BTreeSet::new();
    all_models(2_000, Features::all()).for_each(|(_, model)| seen.extend(names_in(&model)));
    assert_eq!(seen, node_kinds::all_names().collect());
}

#[test]
fn models_for_a_weak_engine_stay_within_its_features() {
    let mut seen = BTreeSet::new();
    for (number, model) in all_models(1_500, core_features()) {
        assert_eq!(model.refusal(), None, "number {number}");
        seen.extend(names_in(&model));
        let [process] = model.definitions().processes.as_slice() else {
            panic!("number {number} has several processes")
        };
        for condition in process.flows.iter().flat_map(|flow| &flow.condition) {
            assert!(condition.print(Dialect::Python).is_some(), "{condition}");
            assert!(condition.print(Dialect::JavaScript).is_some(), "{condition}");
        }
        for node in process.nodes.iter().skip(1).filter(|node| !node.is_gateway()) {
            let outgoing_count = usize::from(!matches!(node.kind, NodeKind::End(_)));
            assert!(
                node.incoming.len() <= 1 && node.outgoing.len() == outgoing_count,
                "number {number}, {}",
                node.id
            );
        }
    }
    let expected = [
        "boundary-error",
        "boundary-timer",
        "catch-timer",
        "end-error",
        "end-none",
        "exclusive-gateway",
        "inclusive-gateway",
        "parallel-gateway",
        "service-task",
        "start-none",
        "sub-process",
    ];
    assert_eq!(seen, expected.into());
}

#[test]
fn any_one_feature_gives_deployable_models() {
    for feature in Features::all().without(Feature::UndeployableFile).iter() {
        for (number, model) in all_models(12, Features::default().with(feature)) {
            assert_eq!(model.refusal(), None, "{feature}, number {number}");
        }
    }
}

#[test]
fn snapshots() {
    for (name, number, features) in [("core", 18, core_features()), ("all", 26, Features::all())] {
        let files = files(number, features);
        let processes = files.first.iter().flat_map(|model| &model.definitions().processes);
        insta::assert_snapshot!(name, processes.map(outline).collect::<String>());
    }
}

#[test]
fn the_table_of_node_kinds_names_only_features_that_exist() {
    let unknown = node_kinds::all_features().filter(|name| name.parse::<Feature>().is_err());
    assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
}
