//! The judge skips most orders of steps. It must still allow whichever one an engine takes.

use std::collections::BTreeSet;

use twinrun_generators::{Case, Options, generate};
use twinrun_reference::case::{Action, Label, Model, Settings};
use twinrun_reference::observation::{Observation, Sight};
use twinrun_reference::transcript::{Happening, TranscriptEntry};
use twinrun_reference::{ConformanceProfile, Verdict, World, judge};

use super::judge::{last_shown, transcript};
use super::{complete, create, deploy, model, node, service, start};

/// What an engine shows that takes its steps in a random order.
pub fn at_random(case: &Case, random: &mut fastrand::Rng) -> Vec<TranscriptEntry> {
    let mut world = World::new(&case.models, case.settings);
    let mut entries = Vec::new();
    let haste = random.u8(..4);
    let deployment = case.implied_deployment().map(Into::into);
    for (step, taken) in deployment.iter().map(|it| (0, it)).chain((1..).zip(&case.steps)) {
        let mut record = |happening| entries.push(TranscriptEntry { step, happening });
        match &taken.action {
            Action::Client(command) => {
                if let reply @ Some(_) = world.send(command) {
                    record(Happening::Sent { command: command.clone(), reply });
                }
            }
            Action::Advance { ms } => {
                world.advance(*ms);
                record(Happening::Clock { now_ms: world.now_ms() });
            }
            Action::Schedule(_) => {}
        }
        let races = taken.run.is_some() && step < case.steps.len();
        for _ in 0..if races { random.usize(..8) } else { 500 } {
            let mut successors = world.successors();
            // Taking the newest step again and again lets one path run far ahead of the others.
            let next =
                if random.u8(..4) < haste { successors.pop() } else { random.choice(successors) };
            let Some(next) = next else { break };
            world = next;
        }
        if !races && !world.settle(0) {
            break;
        } else if !races {
            record(Happening::Idle(world.observe()));
        }
    }
    entries
}

#[test]
fn random_orders_of_generated_cases_are_allowed() {
    let cases = std::env::var("TWINRUN_CASES").map_or(400, |cases| cases.parse().unwrap());
    let profile = ConformanceProfile { sight: Sight::FULL, waived: Default::default() };
    let mut allowed = 0;
    for number in 0..cases {
        let case = generate(1, number, &Options::default());
        match judge(&case, &at_random(&case, &mut fastrand::Rng::with_seed(number)), &profile) {
            Verdict::Allowed => allowed += 1,
            Verdict::Abstained { .. } => {}
            refusal => panic!("case {number} of seed 1: {refusal:#?}"),
        }
    }
    assert!(allowed * 10 > cases * 8, "only {allowed} of {cases} were judged");
}

/// All that a new instance can come to, with no order of steps skipped.
fn every_outcome(model: &Model) -> Vec<Observation> {
    let mut world = World::new(std::slice::from_ref(model), Settings::default());
    world.send(&deploy());
    world.send(&create());
    let (mut pending, mut seen, mut outcomes) = (vec![world], BTreeSet::new(), Vec::new());
    while let Some(mut world) = pending.pop() {
        if world.settle(0) {
            let mut outcome = world.observe();
            outcome.completed.sort();
            outcomes.extend((!outcomes.contains(&outcome)).then_some(outcome));
        } else if seen.insert(world.fingerprint()) {
            pending.extend(world.successors());
        }
    }
    outcomes
}

#[test]
fn either_token_on_a_flow_may_fire_a_join_that_leads_to_an_interruption() {
    let error = r#"<errorEventDefinition errorRef="e"/>"#;
    let catch = node("startEvent", "catch", error);
    let handler = format!(r#"<subProcess id="sub" triggeredByEvent="true">{catch}</subProcess>"#);
    let ends = [
        node("endEvent", "end", "<terminateEventDefinition/>"),
        node("endEvent", "end", error) + &handler,
    ];
    let profile = ConformanceProfile { sight: Sight::FULL, waived: Default::default() };
    let slow = (Label("a".into()), "slow".into());
    // The order of the flows decides the names of the tokens, and so which one the join uses.
    let mut paths = ["start>slow>merge", "start>merge", "start>a>b>join"];
    for turn in 0..6 {
        paths.swap(turn % 2, turn % 2 + 1);
        for join in ["parallelGateway", "inclusiveGateway"] {
            for end in &ends {
                let mut nodes = vec![start(), node(join, "join", ""), end.clone()];
                nodes.push(node("exclusiveGateway", "merge", ""));
                nodes.extend(["slow", "a", "b"].map(|id| node("task", id, "")));
                let model = model(&nodes, &(paths.join(" ") + " merge>join>end"));
                let outcomes = every_outcome(&model);
                assert!(outcomes.iter().any(|it| !it.completed.contains(&slow)));
                let mut entries = transcript(&model, &[create()]);
                let case = Case { models: vec![model], ..Case::default() };
                for outcome in outcomes {
                    *last_shown(&mut entries) = outcome;
                    let verdict = judge(&case, &entries, &profile);
                    assert_eq!(verdict, Verdict::Allowed, "{join}, {paths:?}, {end}");
                }
            }
        }
    }
}

#[test]
fn either_of_two_compensation_throws_may_be_the_one_that_waits_for_a_handler() {
    let compensation = "<compensateEventDefinition/>";
    let mut nodes = vec![start()];
    nodes.extend(["one", "two"].map(|id| node("endEvent", id, compensation)));
    for id in ["a", "b"] {
        nodes.push(node("task", id, ""));
        nodes.push(service(&format!("undo_{id}")).replacen(
            ' ',
            r#" isForCompensation="true" "#,
            1,
        ));
        nodes.push(format!(
            r#"<boundaryEvent id="on_{id}" attachedToRef="{id}">{compensation}</boundaryEvent>
               <association id="to_{id}" sourceRef="on_{id}" targetRef="undo_{id}"/>"#
        ));
    }
    // If `b` completes between the throws, each gets one handler. Only the next step shows which.
    let models = vec![model(&nodes, "start>a>one a>b a>two")];
    let steps = vec![create().into(), complete("undo_a").into()];
    let case = Case { models, steps, ..Case::default() };
    let profile = ConformanceProfile { sight: Sight::FULL, waived: Default::default() };
    let mut still_waiting = BTreeSet::new();
    for seed in 0..200 {
        let mut entries = at_random(&case, &mut fastrand::Rng::with_seed(seed));
        assert_eq!(judge(&case, &entries, &profile), Verdict::Allowed, "seed {seed}");
        let shown = last_shown(&mut entries);
        if shown.completed.iter().any(|(_, id)| ["one", "two"].contains(&id.as_str())) {
            still_waiting.extend(shown.all_active().map(|active| active.element.to_string()));
        }
    }
    assert!(still_waiting.contains("one") && still_waiting.contains("two"));
}
