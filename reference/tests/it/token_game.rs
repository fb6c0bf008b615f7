//! What the model does in its default order.

use twinrun_reference::World;
use twinrun_reference::case::{Activation, Settings};
use twinrun_reference::observation::{Active, ErrorType};
use twinrun_reference::transcript::{RejectionType, Reply};

use super::*;

fn deployed(model: Model) -> World {
    let mut world = World::new(&[model], Settings::default());
    play(&mut world, &[deploy()]);
    world
}

/// Sends commands that must be accepted, and gives the innermost active elements afterwards.
fn play(world: &mut World, commands: &[Command<Target>]) -> Vec<String> {
    fn leaves(active: &Active) -> Vec<String> {
        match &active.children[..] {
            [] => vec![active.element.to_string()],
            children => children.iter().flat_map(leaves).collect(),
        }
    }
    assert!(world.settle(1000));
    for command in commands {
        assert_eq!(world.send(command), Some(Reply::Accepted), "{command:?}");
        assert!(world.settle(1000));
    }
    let mut ids: Vec<_> = world.instances().iter().flat_map(|it| leaves(&it.root)).collect();
    ids.sort();
    ids
}

fn two_tokens_on_one_flow(join: &str) -> World {
    let merge = node("exclusiveGateway", "merge", "");
    let nodes = [start(), merge, service("b"), node(join, "join", ""), service("after")];
    deployed(model(&nodes, "start>merge>join>after start>merge start>b>join"))
}

#[test]
fn a_parallel_join_counts_by_flow_and_keeps_the_surplus() {
    let mut world = two_tokens_on_one_flow("parallelGateway");
    assert_eq!(play(&mut world, &[create()]), ["b"]);
    assert_eq!(play(&mut world, &[complete("b")]), ["after"]);
    assert_eq!(play(&mut world, &[complete("after")]), ["p"]);
    assert_eq!(world.parked_tokens().count(), 1);
}

#[test]
fn an_inclusive_join_fires_again_for_the_surplus() {
    let mut world = two_tokens_on_one_flow("inclusiveGateway");
    assert_eq!(play(&mut world, &[create()]), ["b"]);
    assert_eq!(play(&mut world, &[complete("b")]), ["after", "after"]);
}

#[test]
fn an_inclusive_join_fires_when_the_awaited_token_goes_elsewhere() {
    let late = timer_boundary("late", "b", true, "<timeDuration>PT1S</timeDuration>");
    let nodes =
        [start(), service("b"), late, node("inclusiveGateway", "join", ""), service("after")];
    let mut world = deployed(model(&nodes, "start>join>after start>b>join"));
    assert_eq!(play(&mut world, &[create()]), ["b"]);
    world.advance(1000);
    assert_eq!(play(&mut world, &[]), ["after"]);
}

#[test]
fn a_cycle_fires_once_after_downtime() {
    let tick = timer_boundary("tick", "a", false, "<timeCycle>R/PT10S</timeCycle>");
    let mut world = deployed(model(&[start(), service("a"), tick, service("b")], "start>a tick>b"));
    play(&mut world, &[create()]);
    world.advance(35_000);
    assert_eq!(play(&mut world, &[]), ["a", "b"]);
    assert_eq!(world.next_due_ms(), Some(world.now_ms() + 5000));
}

#[test]
fn a_buffered_message_is_had_once_and_only_until_its_deadline() {
    let nodes = [start(), message_catch("first"), message_catch("second"), service("after")];
    let world = deployed(model(&nodes, "start>first>second>after"));
    for (wait_ms, waits_at) in [(999, "second"), (1000, "first")] {
        let mut world = world.clone();
        play(&mut world, &[publish(1000)]);
        world.advance(wait_ms);
        assert_eq!(play(&mut world, &[create()]), [waits_at]);
    }
}

#[test]
fn resolving_an_incident_reruns_the_gateway() {
    let condition = flow("big", "split", "after", "=x &gt; 1");
    let nodes = [start(), node("exclusiveGateway", "split", ""), condition, service("after")];
    let mut world = deployed(model(&nodes, "start>split"));
    let incident = |world: &World| world.instances()[0].root.children[0].incidents[0].error_type;
    let fix = |x| {
        let set = Command::SetVariables { at: at("p"), variables: x_is(x), local: false };
        [set, Command::ResolveIncident { at: at("split") }]
    };
    play(&mut world, &[create()]);
    assert_eq!(incident(&world), ErrorType::ExtractValueError);
    play(&mut world, &fix(1));
    assert_eq!(incident(&world), ErrorType::ConditionError);
    assert_eq!(play(&mut world, &fix(2)), ["after"]);
}

#[test]
fn a_refused_modification_changes_nothing() {
    let mut world = deployed(model(&[start(), service("a"), service("b")], "start>a>b"));
    play(&mut world, &[create()]);
    let modify = |elements: &[&str]| {
        let activation =
            |id: &&str| Activation { element: (*id).into(), ancestor: None, variables: Vec::new() };
        let activate = elements.iter().map(activation).collect();
        Command::Modify { at: at("p"), activate, terminate: vec![at("a")] }
    };
    let refused = Some(Reply::Rejected(RejectionType::InvalidArgument));
    // The first refusal notes that it relies on a rule, and the fingerprint covers that.
    assert_eq!(world.send(&modify(&["start"])), refused);
    let before = world.fingerprint();
    assert_eq!(world.send(&modify(&["b", "start"])), refused);
    assert_eq!(world.fingerprint(), before);
    assert_eq!(play(&mut world.clone(), &[modify(&["b"])]), ["b"]);
    assert!(play(&mut world, &[modify(&[])]).is_empty());
}

#[test]
fn a_loop_leads_back_to_the_same_fingerprint() {
    let mut world = deployed(model(&[start(), service("a"), service("b")], "start>a>b>a"));
    play(&mut world, &[create()]);
    let first = world.fingerprint();
    play(&mut world, &[complete("a")]);
    assert_ne!(world.fingerprint(), first);
    play(&mut world, &[complete("b")]);
    assert_eq!(world.fingerprint(), first);
}

#[test]
fn a_join_is_stuck_once_no_token_can_reach_its_empty_flow() {
    let nodes = [
        start(),
        service("a"),
        timer_boundary("late", "a", true, "<timeDuration>PT1S</timeDuration>"),
        node("parallelGateway", "join", ""),
    ];
    let mut world =
        World::new(&[model(&nodes, "start>join start>a late>join")], Settings::default());
    for (command, is_stuck) in [(deploy(), false), (create(), false), (complete("a"), true)] {
        world.send(&command);
        assert!(world.settle(100));
        assert_eq!(world.has_stuck_join(), is_stuck);
    }
}

#[test]
fn an_output_into_a_number_is_evaluated_though_its_result_is_dropped() {
    for target in ["x.total", "x.price.net"] {
        let output = format!(r#"<zeebe:output source="=assert(2, x != 1)" target="{target}"/>"#);
        let mapping = extensions(&format!("<zeebe:ioMapping>{output}</zeebe:ioMapping>"));
        let nodes = [start(), service("a"), node("intermediateThrowEvent", "map", &mapping)];
        for (x, stays_at) in [(1, &["map"][..]), (2, &[])] {
            let mut world = deployed(model(&nodes, "start>a>map"));
            let done = Command::CompleteJob { at: at("a"), variables: x_is(x), result: None };
            assert_eq!(play(&mut world, &[create(), done]), stays_at, "{target}, x = {x}");
        }
    }
}
