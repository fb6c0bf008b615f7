//! The search for a smaller case, with the reference model in the place of a faulty engine.

use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestError, TestRng, TestRunner};
use twinrun_bpmn::node_kinds;
use twinrun_generators::Feature::{self, *};
use twinrun_generators::case::{Command, Model, Target};
use twinrun_generators::smaller::{shrink, shrink_within, variants};
use twinrun_generators::{
    Case, Cases, Choices, Features, Options, Restrictions, generate, has_twin_flows,
};
use twinrun_reference::has_stuck_join;

use crate::generated_models::{core_features, names_in, outline};
use crate::generated_paths::play;

/// Whether the case completes a node with this name.
fn completes(case: &Case, name: &str) -> bool {
    let processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    let mut nodes = processes
        .flat_map(|process| {
            process
                .nodes
                .iter()
                .filter(move |node| node_kinds::names(process, node).any(|it| it == name))
        })
        .peekable();
    nodes.peek().is_some() && {
        let completed = play(case).completed;
        nodes.any(|node| completed.contains(node.id.as_str()))
    }
}

fn failing(name: &'static str, features: Features) -> impl Iterator<Item = Case> {
    let cases = (0..5_000).map(move |number| generate(8, number, &Options { features }));
    cases.filter(move |case| completes(case, name))
}

fn describe(case: &Case) -> String {
    let processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    let steps = case.steps.iter().map(|step| format!("{:?}\n", step.action));
    processes.map(outline).chain(steps).collect()
}

#[test]
fn different_cases_of_one_failure_end_in_one_minimal_model() {
    for (name, nodes, steps) in
        [("boundary-message", 3, 2), ("multi-instance-sequential", 2, 1), ("end-terminate", 2, 1)]
    {
        let shrunk: Vec<_> = failing(name, Features::all())
            .take(6)
            .map(|case| shrink(case, &mut |case| completes(case, name)))
            .collect();
        for case in &shrunk {
            assert_eq!((case.flow_nodes(), case.steps.len()), (nodes, steps), "{}", describe(case));
            assert_eq!(case.settings, Default::default());
            let outline = |case: &Case| outline(&case.models[0].definitions().processes[0]);
            assert_eq!(outline(case), outline(&shrunk[0]));
        }
    }
}

#[test]
fn an_event_whose_type_does_not_matter_becomes_a_message_event_with_or_without_keys() {
    let names = [
        "boundary-message",
        "boundary-timer",
        "boundary-signal",
        "boundary-error",
        "boundary-escalation",
    ];
    let is_interrupted = |case: &Case| names.iter().any(|name| completes(case, name));
    for ignores_keys in [false, true] {
        let engine = Restrictions { ignores_keys, ..Restrictions::NONE };
        for name in &names[1..] {
            let mut cases =
                (0..5_000).map(|number| engine.generate(8, number, &Options::default()));
            let case =
                cases.find(|case| completes(case, name) && !completes(case, names[0])).unwrap();
            let still_fails =
                &mut |case: &Case| engine.objection(case).is_none() && is_interrupted(case);
            let shrunk = engine.shrink(case, Features::all(), still_fails);
            assert!(completes(&shrunk, names[0]), "{name}: {}", describe(&shrunk));
        }
    }
}

#[test]
fn an_escalation_becomes_an_error_where_a_message_will_not_do() {
    let is_caught = |case: &Case| {
        ["boundary-error", "boundary-escalation"].iter().any(|it| completes(case, it))
    };
    let mut cases = failing("boundary-escalation", Features::all());
    let case = cases.find(|case| !completes(case, "boundary-error")).unwrap();
    let shrunk = shrink(case, &mut |case| is_caught(case));
    assert!(completes(&shrunk, "boundary-error"), "{}", describe(&shrunk));
}

#[test]
fn a_loop_can_give_way_to_a_task_that_waits() {
    let has_loop = |case: &Case| case.processes().any(|process| process.has_loop());
    let case = failing("service-task", core_features()).find(has_loop).unwrap();
    let looped = shrink(case, &mut |case| has_loop(case));
    let is_opened = |case: Case| !has_loop(&case) && case.flow_nodes() > looped.flow_nodes();
    assert!(variants(looped.clone()).any(is_opened), "{}", describe(&looped));
}

#[test]
fn shrinking_is_repeatable() {
    let case = failing("inclusive-gateway", Features::all()).next().unwrap();
    let shrunk =
        || format!("{:?}", shrink(case.clone(), &mut |case| completes(case, "inclusive-gateway")));
    assert_eq!(shrunk(), shrunk());
}

#[test]
fn a_case_that_nothing_replaces_stays_after_a_bounded_search() {
    let case = generate(8, 1 << 20, &Options::default());
    let mut count = 0;
    let shrunk = shrink(case.clone(), &mut |_| {
        count += 1;
        false
    });
    assert_eq!(format!("{shrunk:?}"), format!("{case:?}"));
    assert!((100..=6_001).contains(&count), "{count}");
}

#[test]
fn variants_of_deployable_files_are_deployable() {
    let features = Features::all().without(UndeployableFile);
    for number in 0..8 {
        for variant in variants(generate(9, number, &Options { features })).take(600) {
            assert!(variant.models.iter().all(|model| model.refusal().is_none()));
        }
    }
}

#[test]
fn variants_for_a_weak_engine_stay_within_its_features() {
    for case in failing("boundary-timer", core_features()).take(3) {
        let shrunk = shrink_within(case, core_features(), &mut |variant| {
            assert!(
                names_in(&variant.models[0])
                    .all(|name| name != "task" && !name.contains("message"))
            );
            assert!(!play(variant).has_incident);
            completes(variant, "boundary-timer")
        });
        // A start, a task, its boundary event, and at most an end event after each of the last two.
        assert!(shrunk.flow_nodes() <= 5, "{}", describe(&shrunk));
    }
}

/// The features that a node with this name needs.
fn needs(name: &str) -> Vec<Feature> {
    let words = [
        ("boundary-", BoundaryEvent),
        ("event-start-", EventSubProcess),
        ("non-interrupting", NonInterrupting),
        ("timer", TimerEvent),
        ("error", ErrorEvent),
        ("escalation", EscalationEvent),
        ("conditional", ConditionalEvent),
        ("link", LinkEvent),
        ("terminate", TerminateEvent),
        ("compensation", CompensationEvent),
        ("multi-instance-parallel", ParallelMultiInstance),
        ("multi-instance-sequential", SequentialMultiInstance),
    ];
    let is_thrown = name.starts_with("throw-") || name.starts_with("end-");
    let mut needed: Vec<_> =
        words.iter().filter(|(word, _)| name.contains(word)).map(|&(_, feature)| feature).collect();
    match name {
        "boundary-compensation" => needed = vec![CompensationEvent],
        "task" => needed.push(UndefinedTask),
        "throw-none" => needed.push(NoneThrow),
        _ if name.contains("message") => {
            needed.push(if is_thrown { MessageThrow } else { MessageEvent })
        }
        _ if name.contains("signal") => {
            needed.push(if is_thrown { SignalThrow } else { SignalEvent })
        }
        _ => needed.extend(name.parse::<Feature>()),
    }
    needed.extend((name.starts_with("catch-") && name != "catch-link").then_some(CatchEvent));
    needed
}

#[test]
fn cases_and_their_variants_stay_within_any_set_of_features() {
    let mut choices = Choices::seeded(10, 0);
    for number in 0..300 {
        let features: Features = Features::all().iter().filter(|_| choices.chance(55)).collect();
        let features = features.with(ServiceTask).without(UndeployableFile);
        let check = |case: &Case| {
            for name in case.models.iter().flat_map(names_in) {
                assert!(
                    needs(name).iter().all(|&it| features.has(it)),
                    "{name} in number {number}"
                );
            }
        };
        let case = generate(10, number, &Options { features });
        check(&case);
        if number % 15 == 0 {
            shrink_within(case, features, &mut |variant| {
                check(variant);
                variant.flow_nodes() > 4 && choices.chance(30)
            });
        }
    }
}

#[test]
fn a_users_model_shrinks_and_keeps_its_ids() {
    let xml = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="Order">
        <startEvent id="Placed"/><userTask id="Check"/><userTask id="Ship"/><endEvent id="Done"/>
        <sequenceFlow id="A" sourceRef="Placed" targetRef="Check"/>
        <sequenceFlow id="B" sourceRef="Check" targetRef="Ship"/>
        <sequenceFlow id="C" sourceRef="Ship" targetRef="Done"/></process></definitions>"#;
    let create = r#"{"do": "create", "instance": "a", "process": "Order"}"#.to_owned();
    let complete =
        |id| format!(r#"{{"do": "complete_job", "at": {{"instance": "a", "element": "{id}"}}}}"#);
    let steps = [create, complete("Check"), complete("Ship")]
        .map(|json| serde_json::from_str::<Command<Target>>(&json).unwrap().into());
    let models = vec![Model::read("order.bpmn".into(), xml.as_bytes()).unwrap()];
    let case = Case { models, steps: steps.into(), ..Case::default() };
    let shrunk = shrink(case, &mut |case| play(case).completed.contains("Ship"));
    assert_eq!(shrunk.models[0].name(), "order.bpmn");
    let ids: Vec<_> = shrunk.models[0].definitions().processes[0]
        .nodes
        .iter()
        .map(|node| node.id.as_str())
        .collect();
    assert_eq!((ids, shrunk.steps.len()), (vec!["Order", "Placed", "Ship"], 1));
}

#[test]
fn proptest_shrinks_by_the_same_variants() {
    let config =
        Config { failure_persistence: None, max_shrink_iters: 10_000, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&Cases::default(), |case| match completes(&case, "boundary-message") {
        true => Err(TestCaseError::fail("a boundary event fired")),
        false => Ok(()),
    });
    let Err(TestError::Fail(_, case)) = result else { panic!("no case failed") };
    insta::assert_snapshot!(describe(&case));
}

#[test]
fn no_variant_brings_in_twin_flows_or_a_stuck_join() {
    let is_odd = |case: &Case| has_twin_flows(case) || has_stuck_join(case);
    for case in failing("parallel-gateway", core_features()).filter(|case| !is_odd(case)).take(5) {
        shrink(case, &mut |variant| {
            assert!(!is_odd(variant), "{}", describe(variant));
            completes(variant, "parallel-gateway")
        });
    }
}
