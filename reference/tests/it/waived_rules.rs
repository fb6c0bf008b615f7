//! A waived rule allows each outcome that BPMN permits, and no other.

use strum::IntoEnumIterator;
use twinrun_generators::{Options, generate};
use twinrun_reference::observation::{Active, Instance, Job, Observation, Sight};
use twinrun_reference::transcript::{Happening, Reply, TranscriptEntry};
use twinrun_reference::{ConformanceProfile, Rule, Verdict, judge};

use super::any_order::at_random;
use super::judge::{last_shown, mismatch, transcript, verdict_by};
use super::*;

/// A command, what completed after it, and the tasks that then wait.
type Seen = (Command<Target>, &'static str, &'static str);

fn shown(model: &Model, steps: &[Seen]) -> Vec<TranscriptEntry> {
    let mut entries = transcript(model, &[]);
    let label = || Label("a".into());
    for (step, (command, completed, waiting)) in (1..).zip(steps) {
        let task = |id: &str| Active {
            element: id.into(),
            job: Some(Job::default()),
            ..Active::default()
        };
        let children = waiting.split_whitespace().map(task).collect();
        let root = Active { element: "p".into(), children, ..Active::default() };
        let observation = Observation {
            instances: vec![Instance { label: label(), root }],
            completed: completed.split_whitespace().map(|id| (label(), id.into())).collect(),
            ..Observation::default()
        };
        let sent = Happening::Sent { command: command.clone(), reply: Some(Reply::Accepted) };
        entries.extend(
            [sent, Happening::Idle(observation)]
                .map(|happening| TranscriptEntry { step, happening }),
        );
    }
    entries
}

/// The first run breaks only this rule of Camunda's. The second breaks BPMN.
fn check(rule: Rule, model: &Model, permitted: &[Seen], wrong: &[Seen]) {
    let verdict =
        |steps, waived: &[Rule]| verdict_by(model, &shown(model, steps), Sight::default(), waived);
    assert_eq!(verdict(permitted, &[rule]), Verdict::Allowed);
    assert_eq!(mismatch(verdict(permitted, &[])).rule, Some(rule));
    assert_eq!(mismatch(verdict(wrong, &Rule::iter().collect::<Vec<_>>())).rule, None);
}

fn with_services(nodes: &[String], ids: &str) -> Vec<String> {
    [start()].into_iter().chain(nodes.to_vec()).chain(ids.split(' ').map(service)).collect()
}

/// The judge does not try every waiver, but must name the rule that it would find if it did.
#[test]
fn a_mismatch_names_the_first_rule_whose_waiver_explains_it() {
    let (mut named, mut unnamed) = (0, 0);
    for number in 0..100 {
        let case = generate(1, number, &Options::default());
        let mut random = fastrand::Rng::with_seed(number);
        let mut entries = at_random(&case, &mut random);
        let shown = entries.iter_mut().filter_map(|entry| match &mut entry.happening {
            Happening::Idle(shown) if !shown.instances.is_empty() => Some(shown),
            _ => None,
        });
        let Some(shown) = random.choice(shown.collect::<Vec<_>>()) else { continue };
        shown.instances.pop();
        let verdict = |waived: Option<Rule>| {
            let waived = waived.into_iter().collect();
            judge(&case, &entries, &ConformanceProfile { sight: Sight::default(), waived })
        };
        let Verdict::Mismatch(first) = verdict(None) else { continue };
        let expected = Rule::iter().find(
            |&rule| !matches!(verdict(Some(rule)), Verdict::Mismatch(it) if it.step <= first.step),
        );
        assert_eq!(first.rule, expected, "case {number} of seed 1");
        named += usize::from(expected.is_some());
        unnamed += usize::from(expected.is_none());
    }
    assert!(named >= 5 && unnamed >= 5, "{named} mismatches name a rule, and {unnamed} do not");
}

#[test]
fn an_exclusive_gateway_may_take_any_true_flow_but_only_one() {
    let flows = [flow("f", "split", "a", "=true"), flow("g", "split", "b", "=true")];
    let nodes = [&[node("exclusiveGateway", "split", "")], &flows[..]].concat();
    let model = model(&with_services(&nodes, "a b"), "start>split");
    let verdict = |waiting, waived: &[Rule]| {
        verdict_by(&model, &shown(&model, &[(create(), "", waiting)]), Sight::default(), waived)
    };
    check(Rule::LastTrueFlow, &model, &[(create(), "", "a")], &[(create(), "", "a b")]);
    assert_eq!(mismatch(verdict("b", &[Rule::LastTrueFlow])).rule, Some(Rule::FirstTrueFlow));
    assert_eq!(verdict("b", &[Rule::LastTrueFlow, Rule::FirstTrueFlow]), Verdict::Allowed);
}

#[test]
fn a_second_token_may_wait_its_turn_but_is_not_lost() {
    let model = model(&with_services(&[], "a b"), "start>a>b start>a");
    let run = |waiting| [(create(), "", "a"), (complete("a"), "a", waiting)];
    check(Rule::ConcurrentTokens, &model, &run("a b"), &run("b"));
}

#[test]
fn any_of_the_events_that_match_an_error_may_catch_it_but_one_must() {
    let exact = r#"<errorEventDefinition errorRef="e"/>"#;
    let boundary = |id: &str, definition: &str| {
        format!(r#"<boundaryEvent id="{id}" attachedToRef="sub">{definition}</boundaryEvent>"#)
    };
    let inside = [
        node("startEvent", "in", ""),
        node("endEvent", "throw", exact),
        flow("f", "in", "throw", ""),
    ];
    let nodes = [
        node("subProcess", "sub", &inside.concat()),
        boundary("exact", exact),
        boundary("any", "<errorEventDefinition/>"),
    ];
    let model = model(&with_services(&nodes, "a b c"), "start>sub>c exact>a any>b");
    for waiting in ["b", "a b"] {
        check(Rule::OneCatcher, &model, &[(create(), "", waiting)], &[(create(), "", "c")]);
    }
}

#[test]
fn a_path_may_miss_a_concurrent_write_but_sees_no_value_that_was_never_there() {
    let mut nodes = vec![node("exclusiveGateway", "split", "")];
    nodes.extend(
        (1..=3).map(|x| flow(&format!("x{x}"), "split", &format!("is{x}"), &format!("=x={x}"))),
    );
    let model = model(&with_services(&nodes, "a b c is1 is2 is3"), "start>a>c start>b>split");
    let write =
        |element, x| Command::CompleteJob { at: at(element), variables: x_is(x), result: None };
    let mut create = create();
    let Command::Create { variables, .. } = &mut create else { panic!() };
    *variables = x_is(1);
    let run = |waiting| {
        [(create.clone(), "", "a b"), (write("a", 2), "a", "b c"), (complete("b"), "b", waiting)]
    };
    check(Rule::SharedVariables, &model, &run("c is1"), &run("c is3"));
}

#[test]
fn an_inclusive_join_need_not_wait_for_a_token_that_could_reach_a_filled_flow() {
    let nodes = [
        node("exclusiveGateway", "merge", ""),
        node("exclusiveGateway", "split", ""),
        node("inclusiveGateway", "join", ""),
        flow("f", "split", "merge", "=false"),
        flow("g", "split", "b", "=true"),
    ];
    let nodes = with_services(&nodes, "a b after");
    let waits = model(&nodes, "start>merge>join>after start>a>split b>join");
    let early = [(create(), "", "a after")];
    check(Rule::InclusiveJoinWaits, &waits, &early, &[(create(), "", "a after after")]);
    // The other token is past its choice before the likely order brings the first to the join.
    let passes = model(&nodes, "start>split b>join start>merge>join>after>a");
    let permitted = shown(&passes, &[(create(), "", "b after")]);
    let verdict = verdict_by(&passes, &permitted, Sight::default(), &[Rule::InclusiveJoinWaits]);
    assert_eq!(verdict, Verdict::Allowed);
}

#[test]
fn a_path_may_go_on_after_an_interrupting_escalation_but_not_out_of_its_activity() {
    let up = r#"<escalationEventDefinition escalationRef="up"/>"#;
    let inside = [
        node("startEvent", "in", ""),
        node("intermediateThrowEvent", "throw", up),
        node("endEvent", "out", ""),
        flow("f", "in", "throw", ""),
        flow("g", "throw", "out", ""),
    ];
    let boundary = format!(r#"<boundaryEvent id="catch" attachedToRef="sub">{up}</boundaryEvent>"#);
    let nodes = [node("subProcess", "sub", &inside.concat()), boundary];
    let model = model(&with_services(&nodes, "a b"), "start>sub>a catch>b");
    let run = |waiting| [(create(), "out", waiting)];
    check(Rule::EscalationStopsThrower, &model, &run("b"), &run("a b"));
}

#[test]
fn a_branch_may_have_its_own_variables_but_no_stale_one_outlives_the_join() {
    let gateways = [node("parallelGateway", "join", ""), node("exclusiveGateway", "split", "")];
    let flows = [flow("f", "split", "new", "=x = 2"), flow("g", "split", "old", "=x = 1")];
    let nodes = [&[script("first", "=1")], &gateways[..], &flows[..]].concat();
    let model =
        model(&with_services(&nodes, "a b new old"), "start>first>a>join>split first>b>join");
    let write = Command::CompleteJob { at: at("a"), variables: x_is(2), result: None };
    let verdict = |waiting| {
        let steps =
            [(create(), "first", "a b"), (write.clone(), "a", "b"), (complete("b"), "b", waiting)];
        verdict_by(&model, &shown(&model, &steps), Sight::default(), &[Rule::SharedVariables])
    };
    assert_eq!(verdict("new"), Verdict::Allowed);
    assert_eq!(mismatch(verdict("old")).step, 3);
}

/// The process `q`, with these nodes in a row, in the file of a model.
fn with_second_process(model: &Model, nodes: &[(&str, String)]) -> Model {
    let ids: Vec<_> = ["q_start"].into_iter().chain(nodes.iter().map(|it| it.0)).collect();
    let flows = ids.windows(2).map(|ends| flow(&format!("to_{}", ends[1]), ends[0], ends[1], ""));
    let inside: String = nodes.iter().map(|it| it.1.clone()).chain(flows).collect();
    let process = format!(
        r#"<process id="q" isExecutable="true"><startEvent id="q_start"/>{inside}</process>"#
    );
    let xml = model.text_in(Default::default());
    let xml = xml.replace("</definitions>", &format!("{process}</definitions>"));
    Model::read("p.bpmn".into(), xml.as_bytes()).unwrap()
}

fn call() -> String {
    let called = r#"<zeebe:calledElement processId="q" propagateAllChildVariables="true"/>"#;
    node("callActivity", "call", &extensions(called))
}

/// A gateway `split` that leads to `new` if x is 2, and else to `old`.
fn split_on_x() -> String {
    let flows = [flow("f", "split", "new", "=x = 2"), flow("g", "split", "old", "=x != 2")];
    node("exclusiveGateway", "split", "") + &flows.concat()
}

/// The first run leaves the judge undecided if this rule is waived. The second is still wrong.
fn check_abstention(rule: Rule, model: &Model, open: &[Seen], wrong: &[Seen]) {
    let verdict =
        |steps, waived: &[Rule]| verdict_by(model, &shown(model, steps), Sight::default(), waived);
    assert_eq!(verdict(open, &[rule]), Verdict::Abstained { step: open.len() });
    assert_eq!(mismatch(verdict(open, &[])).rule, Some(rule));
    assert_eq!(mismatch(verdict(wrong, &[rule])).step, wrong.len());
}

fn complete_with_x(element: &str, x: i64) -> Command<Target> {
    Command::CompleteJob { at: at(element), variables: x_is(x), result: None }
}

#[test]
fn a_write_in_a_loop_may_stay_there_but_a_later_one_outside_counts() {
    let marker = format!(
        "<multiInstanceLoopCharacteristics>{}</multiInstanceLoopCharacteristics>",
        extensions(r#"<zeebe:loopCharacteristics inputCollection="=[1]"/>"#)
    );
    let looped = service("a").replace("</serviceTask>", &format!("{marker}</serviceTask>"));
    let model = model(&with_services(&[looped, split_on_x()], "b new old"), "start>a>b>split");
    let run = |last| [(create(), "", "a"), (complete_with_x("a", 2), "a", "b"), (last, "b", "old")];
    let (open, wrong) = (run(complete("b")), run(complete_with_x("b", 2)));
    check_abstention(Rule::LoopWritesPropagate, &model, &open, &wrong);
}

#[test]
fn a_call_that_throws_may_leave_its_writes_but_one_that_completes_must() {
    let error = r#"<errorEventDefinition errorRef="e"/>"#;
    let boundary =
        format!(r#"<boundaryEvent id="e1" attachedToRef="call">{error}</boundaryEvent>"#);
    let nodes = with_services(&[call(), boundary, split_on_x()], "new old");
    let inside = [("a", service("a")), ("b", service("b"))];
    let model = with_second_process(&model(&nodes, "start>call>split e1>split"), &inside);
    let throw = Command::ThrowError { at: at("b"), code: "e".into(), variables: Variables::new() };
    let run = |last| [(create(), "", "a"), (complete_with_x("a", 2), "a", "b"), last];
    let (open, wrong) = (run((throw, "", "new")), run((complete("b"), "b", "old")));
    check_abstention(Rule::CallsKeepWrites, &model, &open, &wrong);
}

#[test]
fn an_error_may_write_its_variables_but_a_later_write_counts() {
    let boundary = r#"<boundaryEvent id="e1" attachedToRef="a">
        <errorEventDefinition errorRef="e"/></boundaryEvent>"#;
    let nodes = with_services(&[boundary.into(), split_on_x()], "a b new old");
    let model = model(&nodes, "start>a e1>b>split");
    let throw = || Command::ThrowError { at: at("a"), code: "e".into(), variables: x_is(2) };
    let run = |last| [(create(), "", "a"), (throw(), "", "b"), (last, "b", "new")];
    let (open, wrong) = (run(complete("b")), run(complete_with_x("b", 1)));
    check_abstention(Rule::ErrorsCarryVariables, &model, &open, &wrong);
}

#[test]
fn a_message_that_two_processes_await_may_reach_only_one() {
    let nodes = with_services(&[call(), message_catch("first")], "a");
    let inside = [("second", message_catch("second")), ("b", service("b"))];
    let both = with_second_process(&model(&nodes, "start>call start>first>a"), &inside);
    let open = [(create(), "", ""), (publish(0), "", "a")];
    check_abstention(Rule::OneCorrelation, &both, &open, &[(create(), "", "a")]);
}

#[test]
fn a_result_that_meets_a_boundary_condition_may_interrupt_its_own_task() {
    let boundary = r#"<boundaryEvent id="met" attachedToRef="a"><conditionalEventDefinition>
        <condition>=x = 2</condition></conditionalEventDefinition></boundaryEvent>"#;
    let model = model(&with_services(&[boundary.into()], "a b c"), "start>a>b met>c");
    let run = |x| [(create(), "", "a"), (complete_with_x("a", x), "", "c")];
    check_abstention(Rule::LateConditions, &model, &run(2), &run(1));
}

#[test]
fn a_result_that_meets_a_condition_of_its_scope_may_interrupt_its_own_task() {
    let handler = format!(
        r#"<subProcess id="handler" triggeredByEvent="true"><startEvent id="met">
           <conditionalEventDefinition><condition>=x = 2</condition></conditionalEventDefinition>
           </startEvent>{}{}</subProcess>"#,
        service("c"),
        flow("f", "met", "c", "")
    );
    let with = |handler| model(&with_services(&[handler], "a b"), "start>a>b");
    let run = |x, waiting| [(create(), "", "a"), (complete_with_x("a", x), "", waiting)];
    check_abstention(Rule::LateConditions, &with(handler.clone()), &run(2, "c"), &run(1, "b"));
    let beside = with(handler.replace(r#"id="met""#, r#"id="met" isInterrupting="false""#));
    let wrong = shown(&beside, &run(2, "b c"));
    let verdict = verdict_by(&beside, &wrong, Sight::default(), &[Rule::LateConditions]);
    assert_eq!(mismatch(verdict).step, 2);
}

#[test]
fn a_signal_may_be_overtaken_only_by_one_that_another_instance_throws() {
    let signal = |name| format!(r#"<signalEventDefinition signalRef="{name}"/>"#);
    // The instance `a` takes the signal `t`, although `s` was broadcast first.
    let verdict = |thrown: &str, other_starts_by_signal: bool, waived: &[Rule]| {
        let throw = |id| node("intermediateThrowEvent", id, thrown);
        let nodes = [
            node("eventBasedGateway", "gate", ""),
            node("intermediateCatchEvent", "on_s", &signal("s")),
            node("intermediateCatchEvent", "on_t", &signal("t")),
            throw("throw"),
        ];
        let mut nodes = with_services(&nodes, "a b");
        let mut paths = String::from("start>gate>on_s>throw>a gate>on_t>b");
        let mut other = create();
        let Command::Create { instance, .. } = &mut other else { panic!() };
        *instance = Label("b".into());
        let mut commands = vec![create()];
        if other_starts_by_signal {
            nodes.push(node("startEvent", "by_s", &signal("s")));
            paths += " by_s>throw";
        } else {
            commands.push(other);
        }
        commands.push(Command::BroadcastSignal { name: "s".into(), variables: Variables::new() });
        let model = model(&nodes, &paths);
        let mut entries = transcript(&model, &commands);
        for entry in &mut entries {
            if let Happening::Idle(shown) = &mut entry.happening {
                shown.completed.clear();
            }
        }
        let last = last_shown(&mut entries);
        let first = last.instances.iter_mut().find(|it| it.label == Label("a".into())).unwrap();
        first.root.children[0].element = "b".into();
        verdict_by(&model, &entries, Sight::default(), waived)
    };
    for (starts, step) in [(false, 3), (true, 2)] {
        let waived = [Rule::SimultaneousSignal];
        assert_eq!(verdict(&signal("t"), starts, &waived), Verdict::Abstained { step });
        assert_eq!(mismatch(verdict(&signal("t"), starts, &[])).step, step);
        assert_eq!(mismatch(verdict("", starts, &waived)).step, step);
    }
}

#[test]
fn a_handler_may_miss_an_escalation_from_inside_itself_but_none_from_outside() {
    let up = r#"<escalationEventDefinition escalationRef="up"/>"#;
    let inside = [
        format!(r#"<startEvent id="caught" isInterrupting="false">{up}</startEvent>"#),
        service("b"),
        node("endEvent", "again", up),
        flow("f", "caught", "b", ""),
        flow("g", "b", "again", ""),
    ];
    let handler = format!(
        r#"<subProcess id="handler" triggeredByEvent="true">{}</subProcess>"#,
        inside.concat()
    );
    let nodes = with_services(&[handler, node("endEvent", "throw", up)], "a");
    let model = model(&nodes, "start>a start>throw");
    let open = [(create(), "", "a b"), (complete("b"), "b", "a")];
    check_abstention(Rule::ReentrantHandlers, &model, &open, &[(create(), "", "a")]);
}

#[test]
fn a_message_at_a_boundary_event_may_lose_a_variable_only_to_a_local_one() {
    let input = r#"<zeebe:ioMapping><zeebe:input source="=1" target="x"/></zeebe:ioMapping>"#;
    let with_local =
        service("b").replace("</extensionElements>", &format!("{input}</extensionElements>"));
    let boundary = |host| {
        format!(
            r#"<boundaryEvent id="on_{host}" attachedToRef="{host}">
               <messageEventDefinition messageRef="m"/></boundaryEvent>"#
        )
    };
    let nodes = [with_local, boundary("a"), boundary("b"), split_on_x()];
    let model = model(&with_services(&nodes, "a new old"), "start>a>b on_a>split on_b>split");
    let mut message = publish(0);
    let Command::PublishMessage { variables, .. } = &mut message else { panic!() };
    *variables = x_is(2);
    let open = [(create(), "", "a"), (complete("a"), "a", "b"), (message.clone(), "", "old")];
    let wrong = [(create(), "", "a"), (message, "", "old")];
    check_abstention(Rule::BoundariesSkipLocals, &model, &open, &wrong);
}

#[test]
fn a_scope_may_stop_listening_to_its_boundary_events_only_once_it_is_interrupted() {
    let caught = node("startEvent", "caught", r#"<messageEventDefinition messageRef="m"/>"#);
    let handler = format!(
        r#"<subProcess id="handler" triggeredByEvent="true">{caught}{}{}</subProcess>"#,
        service("b"),
        flow("f", "caught", "b", "")
    );
    let inside = [node("startEvent", "in", ""), service("a"), flow("g", "in", "a", ""), handler];
    let boundary = r#"<boundaryEvent id="stop" attachedToRef="sub">
        <signalEventDefinition signalRef="s"/></boundaryEvent>"#;
    let nodes = [node("subProcess", "sub", &inside.concat()), boundary.into()];
    let model = model(&with_services(&nodes, "c"), "start>sub stop>c");
    let signal = || Command::BroadcastSignal { name: "s".into(), variables: Variables::new() };
    let open = [(create(), "", "a"), (publish(0), "", "b"), (signal(), "", "b")];
    let wrong = [(create(), "", "a"), (signal(), "", "a")];
    check_abstention(Rule::LastingBoundaries, &model, &open, &wrong);
}

#[test]
fn a_scope_may_start_no_more_handlers_only_once_its_own_paths_have_ended() {
    let handler = format!(
        r#"<subProcess id="handler" triggeredByEvent="true">
           <startEvent id="caught" isInterrupting="false"><messageEventDefinition messageRef="m"/>
           </startEvent>{}{}</subProcess>"#,
        service("b"),
        flow("f", "caught", "b", "")
    );
    let model = model(&with_services(&[handler], "a"), "start>a");
    let first = [(create(), "", "a"), (publish(0), "", "a b")];
    let open = [&first[..], &[(complete("a"), "a", "b"), (publish(0), "", "b")]].concat();
    let wrong = [&first[..], &[(publish(0), "", "a b")]].concat();
    check_abstention(Rule::LastingHandlers, &model, &open, &wrong);
}

#[test]
fn an_inclusive_join_need_not_wait_for_a_boundary_event_but_must_for_a_flow() {
    let boundary = timer_boundary("late", "a", true, "<timeDuration>PT1M</timeDuration>");
    let nodes = with_services(&[boundary, node("inclusiveGateway", "join", "")], "a b c");
    let model = model(&nodes, "start>a start>b>join late>join start>join>c");
    let open = [(create(), "", "a b"), (complete("b"), "b", "a c")];
    check_abstention(Rule::JoinsAwaitBoundaries, &model, &open, &[(create(), "", "a b c")]);
}
