//! What the judge allows and what it refuses.

use std::collections::BTreeSet;

use twinrun_bpmn::Definitions;
use twinrun_bpmn::model::NodeIndex;
use twinrun_generators::Case;
use twinrun_reference::case::Settings;
use twinrun_reference::observation::{Observation, Sight};
use twinrun_reference::transcript::{Happening, RejectionType, Reply, TranscriptEntry};
use twinrun_reference::{ConformanceProfile, Mismatch, Rule, Verdict, World, judge};

use super::*;

/// What an engine that takes the default order shows, idle after each command.
pub fn transcript(model: &Model, commands: &[Command<Target>]) -> Vec<TranscriptEntry> {
    let mut world = World::new(std::slice::from_ref(model), Settings::default());
    let mut entries = Vec::new();
    for (step, command) in [deploy()].iter().chain(commands).enumerate() {
        let sent = Happening::Sent { command: command.clone(), reply: world.send(command) };
        let idle = world.settle(50_000).then(|| Happening::Idle(world.observe()));
        let happenings = [sent, idle.unwrap_or(Happening::NeverIdle)];
        entries.extend(happenings.map(|happening| TranscriptEntry { step, happening }));
    }
    entries
}

pub fn last_shown(entries: &mut [TranscriptEntry]) -> &mut Observation {
    let Some(TranscriptEntry { happening: Happening::Idle(shown), .. }) = entries.last_mut() else {
        panic!()
    };
    shown
}

pub fn verdict_by(
    model: &Model,
    entries: &[TranscriptEntry],
    sight: Sight,
    waived: &[Rule],
) -> Verdict {
    let case = Case { models: vec![model.clone()], ..Case::default() };
    judge(
        &case,
        entries,
        &ConformanceProfile { sight, waived: BTreeSet::from_iter(waived.iter().copied()) },
    )
}

fn verdict(model: &Model, entries: &[TranscriptEntry]) -> Verdict {
    verdict_by(model, entries, Sight::FULL, &[])
}

pub fn mismatch(verdict: Verdict) -> Mismatch {
    let Verdict::Mismatch(mismatch) = verdict else { panic!("{verdict:?}") };
    mismatch
}

#[test]
fn either_of_two_racing_writes_may_win_but_no_third_value() {
    let nodes = [start(), script("one", "=1"), script("two", "=2"), service("wait")];
    let model = model(&nodes, "start>one start>two start>wait");
    let mut entries = transcript(&model, &[create()]);
    for x in [1, 2] {
        last_shown(&mut entries).instances[0].root.variables = x_is(x);
        assert_eq!(verdict(&model, &entries), Verdict::Allowed);
    }
    last_shown(&mut entries).instances[0].root.variables = x_is(3);
    let Mismatch { step, aspect, differences, .. } = mismatch(verdict(&model, &entries));
    assert_eq!((step, aspect), (1, "variables"));
    let lines: Vec<_> =
        differences.iter().map(|it| [&it.about, &it.expected, &it.actual]).collect();
    assert_eq!(lines, [["instance a, p, variable x", "2", "3"]]);
}

#[test]
fn thirty_independent_branches_do_not_drown_a_mismatch() {
    let mut nodes = vec![start(), node("parallelGateway", "join", ""), service("after")];
    nodes.extend((0..30).map(|branch| node("task", &format!("t{branch}"), "")));
    let paths: String = (0..30).map(|branch| format!("start>t{branch}>join ")).collect();
    let model = model(&nodes, &(paths + "join>after"));
    let mut entries = transcript(&model, &[create()]);
    last_shown(&mut entries).completed.pop();
    assert_eq!(mismatch(verdict(&model, &entries)).aspect, "completed");
}

#[test]
fn an_early_choice_is_found_behind_more_orders_than_the_search_can_try() {
    // Either of two tasks may be completed, and then a dozen scripts race to write `x`.
    let mut nodes = vec![start(), service("a"), service("wait")];
    nodes.extend((0..12).map(|branch| script(&format!("s{branch}"), "=1")));
    let paths: String = (0..12).map(|branch| format!("a>s{branch} ")).collect();
    let model = model(&nodes, &(paths + "start>a start>wait"));
    let (at, variables) = (Target { nth: 1, ..at("a") }, Variables::new());
    let newer = Command::CompleteJob { at, variables, result: None };
    let mut other = create();
    let Command::Create { variables, .. } = &mut other else { panic!() };
    *variables = x_is(2);
    let mut entries = transcript(&model, &[create(), other, newer]);
    let Happening::Sent { command, .. } = &mut entries[6].happening else { panic!() };
    *command = complete("a");
    assert_eq!(verdict(&model, &entries), Verdict::Allowed);
}

#[test]
fn only_a_world_that_is_told_to_takes_a_makers_word() {
    let mut definitions =
        Definitions::clone(model(&[start(), service("a")], "start>a").definitions());
    definitions.processes.push(definitions.processes[0].clone());
    definitions.processes[1][NodeIndex::PROCESS].id = "q".into();
    let repeats_ids = Model::new("p.bpmn".into(), definitions).vouched();
    assert!(repeats_ids.refusal().is_some());
    let mut world = World::new(&[repeats_ids], Settings::default());
    assert_eq!(world.send(&deploy()), Some(Reply::Rejected(RejectionType::InvalidArgument)));
    world.trust_vouched_files();
    assert_eq!(world.send(&deploy()), Some(Reply::Accepted));
}

#[test]
fn thousands_of_children_that_wait_for_one_message_are_judged() {
    let repeat =
        extensions(r#"<zeebe:loopCharacteristics inputCollection="=for i in 1..5000 return i"/>"#);
    let repeat =
        format!("<multiInstanceLoopCharacteristics>{repeat}</multiInstanceLoopCharacteristics>");
    let each = format!(r#"<receiveTask id="each" messageRef="m">{repeat}</receiveTask>"#);
    let model = model(&[start(), each], "start>each");
    let mut entries = transcript(&model, &[create(), publish(0), Command::Cancel { at: at("p") }]);
    assert_eq!(verdict(&model, &entries), Verdict::Allowed);
    assert_eq!(last_shown(&mut entries[..6]).instances[0].root.children[0].children.len(), 4999);
}

#[test]
fn a_racing_command_may_lose_but_then_has_no_effect() {
    let model = model(&[start(), service("a")], "start>a");
    let mut entries = transcript(&model, &[create(), Command::Cancel { at: at("p") }]);
    let reply = Some(Reply::Rejected(RejectionType::NotFound));
    let late =
        TranscriptEntry { step: 2, happening: Happening::Sent { command: complete("a"), reply } };
    entries.insert(entries.len() - 1, late);
    assert_eq!(verdict(&model, &entries), Verdict::Allowed);
    last_shown(&mut entries).completed.push((Label("a".into()), "a".into()));
    mismatch(verdict(&model, &entries));
}

#[test]
fn a_thrown_signal_is_lost_only_to_an_injected_error() {
    let signal = r#"<signalEventDefinition signalRef="s"/>"#;
    let (throw, catch) =
        (node("endEvent", "throw", signal), node("intermediateCatchEvent", "catch", signal));
    let heard = model(&[start(), service("a"), throw, catch.clone()], "start>a>throw start>catch");
    let lost = model(
        &[start(), service("a"), node("endEvent", "throw", ""), catch],
        "start>a>throw start>catch",
    );
    let mut entries = transcript(&lost, &[create(), complete("a")]);
    mismatch(verdict(&heard, &entries));
    entries.insert(
        entries.len() - 1,
        TranscriptEntry { step: 2, happening: Happening::ErrorInjected },
    );
    assert_eq!(verdict(&heard, &entries), Verdict::Allowed);
}

#[test]
fn a_later_step_can_show_that_an_earlier_choice_went_the_other_way() {
    // Two instances look alike, but the older holds one more token at the join.
    let nodes = [start(), service("a"), service("b"), service("after")];
    let nodes = [&nodes[..], &[node("parallelGateway", "join", "")]].concat();
    let model = model(&nodes, "start>a>join>after a>a start>b>join");
    let newer = Command::CompleteJob {
        at: Target { nth: 1, ..at("a") },
        variables: Variables::new(),
        result: None,
    };
    let mut entries = transcript(&model, &[create(), create(), newer, complete("b")]);
    let Happening::Sent { command, .. } = &mut entries[6].happening else { panic!() };
    *command = complete("a");
    assert_eq!(verdict(&model, &entries), Verdict::Allowed);
}

#[test]
fn an_engine_must_rest_only_if_the_model_does() {
    let straight = model(&[start(), service("a")], "start>a");
    let gateways = [start(), node("exclusiveGateway", "a", ""), node("exclusiveGateway", "b", "")];
    let endless = model(&[&gateways[..], &[service("c")]].concat(), "start>a>b>a start>c");
    let entries = transcript(&endless, &[create()]);
    assert_eq!(verdict(&endless, &entries), Verdict::Abstained { step: 1 });
    assert_eq!(verdict(&straight, &entries), Verdict::ShouldBeIdle { step: 1 });
}

#[test]
fn the_judge_backs_up_to_a_race_whose_worlds_it_has_dropped() {
    let nodes = [start(), script("one", "=1"), script("two", "=2"), service("wait")];
    let model = model(&nodes, "start>one start>two start>wait");
    let mut commands = vec![publish(1_000), publish(1_000), create()];
    commands.extend(std::iter::repeat_n(publish(1_000), 100));
    let mut entries = transcript(&model, &commands);
    last_shown(&mut entries).instances[0].root.variables = x_is(3);
    assert_eq!(mismatch(verdict(&model, &entries)).step, commands.len());
}
