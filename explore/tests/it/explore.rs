//! What `explore` finds, and what it must not.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun_explore::user_models::Group;
use twinrun_explore::{Exploration, Kind, explore};
use twinrun_generators::case::Model;

use crate::drawn::{call, group, header, model, script, task};

/// A node's kind follows from its id, unless `extra` defines it.
fn node(id: &str) -> String {
    match id.trim_end_matches(|last: char| last.is_ascii_digit()) {
        "start" => String::new(),
        "xor" => format!(r#"<exclusiveGateway id="{id}"/>"#),
        "and" => format!(r#"<parallelGateway id="{id}"/>"#),
        "or" => format!(r#"<inclusiveGateway id="{id}"/>"#),
        "end" => format!(r#"<endEvent id="{id}"/>"#),
        "stop" => format!(r#"<endEvent id="{id}"><terminateEventDefinition/></endEvent>"#),
        "fail" => {
            format!(r#"<endEvent id="{id}"><errorEventDefinition errorRef="late"/></endEvent>"#)
        }
        "undo" => format!(
            r#"<intermediateThrowEvent id="{id}"><compensateEventDefinition id="{id}_definition"/></intermediateThrowEvent>"#
        ),
        "receive" => format!(r#"<receiveTask id="{id}" messageRef="news"/>"#),
        _ => task(id, ""),
    }
}

/// Paths such as `a > b > c ? condition`, where the condition is that of the first flow.
pub fn process(id: &str, paths: &str, extra: &str) -> Model {
    let (mut flows, mut ids) = (Vec::new(), BTreeSet::new());
    for path in paths.split(';') {
        let (path, condition) = path.split_once('?').unwrap_or((path, ""));
        let path: Vec<_> = path.split('>').map(str::trim).collect();
        let conditions = [condition.trim()].into_iter().chain(std::iter::repeat(""));
        flows.extend(path.windows(2).zip(conditions).map(|(pair, feel)| (pair[0], pair[1], feel)));
        ids.extend(path);
    }
    let nodes: String =
        ids.into_iter().filter(|id| !extra.contains(&format!(" id=\"{id}\""))).map(node).collect();
    model(id, &(nodes + extra), &flows)
}

/// Each finding as `kind element`, with `?` for a note and `+` for one that a case shows.
pub fn said(exploration: &Exploration) -> String {
    let findings = exploration.findings.iter().map(|it| {
        let mark = if it.is_note {
            "?"
        } else if it.case.is_some() {
            "+"
        } else {
            ""
        };
        format!("{} {}{mark}", it.kind, it.element)
    });
    findings
        .chain(exploration.sampled_because.map(|_| "sampled".into()))
        .collect::<Vec<_>>()
        .join(", ")
}

#[track_caller]
pub fn check(paths: &str, extra: &str, expected: &str) {
    assert_eq!(said(&explore(&group(&process("p", paths, extra)), 1)), expected, "{paths}");
}

pub fn boundary(host: &str, interrupts: bool, definition: &str) -> String {
    format!(
        r#"<boundaryEvent id="event" attachedToRef="{host}" cancelActivity="{interrupts}">{definition}</boundaryEvent>"#
    )
}

pub const MESSAGE: &str = r#"<messageEventDefinition messageRef="news"/>"#;
pub const TIMER: &str =
    "<timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition>";

#[test]
fn a_token_that_waits_for_ever_at_a_join() {
    check("start > a > xor; xor > b > and ? x; xor > c > and > end ? not(x)", "", "stuck and+");
    check("start > and1 > a > and2 > end; and1 > b > and2", "", "");
    check("start > or1; or1 > a > or2 > end ? x; or1 > b > or2 ? not(x)", "", "");
    // Only the first of two joins is at fault.
    check(
        "start > and1 > xor; xor > and2 > and3 > end ? x; xor > a > and2 ? not(x); and1 > b > and3",
        "",
        "stuck and2+",
    );
    let paths = "start > and1 > a > and2 > end1; and1 > b > and2; event > ";
    check(&format!("{paths}end2"), &boundary("a", true, TIMER), "stuck and2+");
    check(&format!("{paths}stop"), &boundary("a", true, TIMER), "");
    check(
        "start > and1 > xor; xor > and2 > end ? x; xor > a > and2 ? not(x); and1 > b > stop",
        "",
        "stuck and2+",
    );
}

#[test]
fn data_that_rules_a_defect_out_leaves_a_note() {
    let twice = "start > xor1; xor1 > and1 ? x; xor1 > a > xor2 ? not(x); and1 > a; and1 > b > and2 > end1; xor2 > and2 ? x; xor2 > end2 ? not(x)";
    check(twice, "", "stuck and2?, sampled");
    let fixed =
        "start > set > and1 > xor; xor > and2 > end1 ? x; xor > end2 ? not(x); and1 > a > and2";
    check(fixed, &script("set", "x", "true"), "stuck and2?, unreachable end2, sampled");
    check(
        "start > a > xor; xor > end1 ? x = 1; xor > end2 ? x = 2",
        "",
        "no-flow-taken xor?, sampled",
    );
}

#[test]
fn an_element_that_nothing_leads_to() {
    check("start > a > end1; b > c > end2", "", "unreachable b");
    check("start > end; b > c > b", "", "unreachable b");
    check(
        "start > xor; xor > a > end2 ? x = 0; xor > end1 ? x >= 0; xor > end3 ? x < 0",
        "",
        "unreachable a",
    );
    // Another call of the same process does not make this one reachable.
    let calls = call("other") + &call("other").replace(r#"id="call""#, r#"id="loose""#);
    check("start > call > end; loose > end", &calls, "missing-callee call?, unreachable loose");
    // No values are found for this, which proves nothing.
    check(
        r#"start > xor; xor > end2 ? true; xor > end1 ? to base64(x) = "b3Blbg==""#,
        "",
        "unreachable end1?, sampled",
    );
}

#[test]
fn a_loop_with_no_way_out() {
    check("start > a > b > a", "", "endless-loop a+");
    check("start > a > xor; xor > a ? again; xor > end ? not(again)", "", "");
    check("start > a > b > a; event > end", &boundary("b", true, TIMER), "");
    check("start > and > a > b > a; and > c > stop", "", "");
    // Each lap leaves a token behind, so the states never repeat.
    check("start > a > and > a; and > b > c > end", "", "endless-loop and");
    let link = |side: &str, id: &str| {
        let tag = format!("intermediate{side}Event");
        format!(r#"<{tag} id="{id}"><linkEventDefinition id="{id}_link" name="again"/></{tag}>"#)
    };
    let links = link("Throw", "throw") + &link("Catch", "catch");
    check("start > a > and > throw; catch > a; and > b > c > end", &links, "endless-loop and");
}

/// The subprocess `sub`, whose start event is `begin`.
pub fn subprocess(paths: &str, extra: &str) -> String {
    let inner = process("inner", &paths.replace("begin", "start"), extra);
    let xml = str::from_utf8(inner.xml()).unwrap();
    let content = &xml[xml.find("<startEvent").unwrap()..xml.find("</process>").unwrap()];
    let content = content.replace("\"start\"", "\"begin\"").replace("Flow id=\"f", "Flow id=\"g");
    format!(r#"<subProcess id="sub">{content}</subProcess>"#)
}

#[test]
fn a_loop_that_only_an_event_on_its_scope_ends() {
    let error = r#"<errorEventDefinition errorRef="late"/>"#;
    for definition in [TIMER, MESSAGE, error] {
        let scope = |paths| subprocess(paths, "") + &boundary("sub", true, definition);
        let (ends, never_ends) = ("start > sub > end1; event > end2", "start > sub; event > end2");
        check(ends, &scope("begin > a > b > a"), "endless-loop a+");
        check(ends, &scope("begin > a > and > a; and > b > end3"), "endless-loop and");
        // Nothing is drawn after this scope, so it is meant to go round until it is interrupted.
        check(never_ends, &scope("begin > a > b > a"), "endless-loop a?, sampled");
        // Here the scope is in the loop, so its event is the loop's own way out.
        check("start > c > sub > c; event > end2", &scope("begin > a > end3"), "");
    }
}

#[test]
fn a_join_in_a_scope_that_a_timer_ends() {
    let check = |paths, expected| {
        let scope = subprocess(paths, "") + &boundary("sub", true, TIMER);
        check("start > sub > end1; event > end2", &scope, expected);
    };
    check("begin > a > xor; xor > b > and ? x; xor > c > and > end3 ? not(x)", "stuck and+");
    check(
        "begin > and1 > a > and2 > end3; and1 > xor; xor > and2 ? x; xor > end4 ? not(x)",
        "stuck and2?, sampled",
    );
    // Tokens pile up on one flow, past the bound, and none comes by the other.
    check(
        "begin > xor1; xor1 > b > and2 ? y; xor1 > a > xor ? not(y); xor > end3 ? x; xor > and1 > a ? not(x); and1 > and2 > end4",
        "stuck and2+",
    );
}

#[test]
fn what_follows_an_activity_that_never_completes() {
    let catches = boundary("sub", true, r#"<errorEventDefinition errorRef="late"/>"#);
    let scope = subprocess("begin > a > fail", "") + &catches;
    check("start > sub > b > end1; event > end2", &scope, "unreachable b");
}

#[test]
fn a_compensation_handler_that_no_throw_starts() {
    let handled = |host| {
        boundary(host, true, r#"<compensateEventDefinition id="compensates"/>"#)
            + &task("refund", "")
                .replace("<serviceTask", r#"<serviceTask isForCompensation="true""#)
            + r#"<association id="tie" sourceRef="event" targetRef="refund"/>"#
    };
    check("start > a > undo > end", &handled("a"), "");
    check("start > and > b > undo > end1; and > c > a > end2", &handled("a"), "");
    check("start > undo > and > a > end1; and > b > end2", &handled("a"), "unreachable event");
    check(
        "start > xor; xor > a > end1 ? x; xor > undo > end2 ? not(x)",
        &handled("a"),
        "unreachable event",
    );
    // A throw in a subprocess covers only what lies in that.
    let inner = subprocess("begin > undo > end3", "");
    check("start > a > sub > end1", &(inner + &handled("a")), "unreachable event");
}

#[test]
fn conditions_that_leave_no_gap_get_no_note() {
    let gap = |conditions: &[&str]| {
        let flows = (1..).zip(conditions).map(|(n, feel)| format!("; xor > end{n} ? {feel}"));
        let model = process("p", &format!("start > xor{}", flows.collect::<String>()), "");
        let findings = explore(&group(&model), 1).findings;
        let message: String = findings
            .into_iter()
            .filter(|it| it.kind == Kind::NoFlowTaken)
            .map(|it| it.message)
            .collect();
        message.replace("xor has no default flow, so it stops if no condition is true", "gap")
    };
    assert_eq!(gap(&["x < 0", "x in [0..10)", "x between 10 and 20", "x in (> 20)"]), "");
    assert_eq!(gap(&["count(items) = 0", "count(items) = 1", "count(items) >= 2"]), "");
    assert_eq!(gap(&["paid < total", "total = paid", "total < paid"]), "");
    assert_eq!(gap(&["order = null", "order.total <= 5", "order.total > 5"]), "");
    assert_eq!(gap(&[r#"contains(x, "a")"#, r#"not(contains(x, "a"))"#]), "");
    assert_eq!(gap(&["x <= 5", "x >= 6"]), "gap, as when x is 5.5");
    assert_eq!(gap(&[r#"x in ("a", "b")"#, r#"x = "c""#]), "gap, as when x is something else");
    assert_eq!(gap(&["paid < total", "paid > total"]), "gap");
    assert_eq!(gap(&["random number() < 0.5", "random number() >= 0.5"]), "gap");
}

#[test]
fn tokens_that_multiply_by_themselves() {
    let lap = |first: &str| {
        format!(
            "start > {first} > xor; xor > end ? done; xor > and ? not(done); and > b > {first}; and > c > {first}"
        )
    };
    check(&lap("a"), "", "multiplying-tokens and+");
    check(&lap("receive"), "", "");
    check(
        "start > a > xor; xor > end1 ? done; xor > and > a ? not(done); and > notify > end2",
        "",
        "",
    );
    check("start > a > end1; event > b > end2", &boundary("a", false, MESSAGE), "");
}

#[test]
fn an_error_is_judged_through_the_callers() {
    let callee = process("callee", "start > a > fail", "");
    assert_eq!(said(&explore(&group(&callee), 1)), "uncaught-error fail+");
    // A process that can also end well may be meant for a caller that is not among the files.
    check("start > xor; xor > fail ? x; xor > end ? not(x)", "", "uncaught-error fail?, sampled");
    for (caught, expected) in [("late", "unreachable end1"), ("lost", "uncaught-error call+")] {
        let event =
            boundary("call", true, &format!(r#"<errorEventDefinition errorRef="{caught}"/>"#));
        let caller =
            process("caller", "start > call > end1; event > end2", &(call("callee") + &event));
        let groups = Group::all(&[(Path::new("caller"), &caller), (Path::new("callee"), &callee)]);
        let caller = said(&explore(&groups[0], 1));
        assert_eq!(caller, expected);
        assert_eq!(said(&explore(&groups[1], 1)), "");
    }
}

#[test]
fn data_is_traced_through_the_input_mapping_of_an_open_call() {
    let callee = process("callee", "start > xor; xor > a > fail ? n < 5; xor > end ? n >= 5", "");
    let input = r#"<zeebe:ioMapping><zeebe:input source="=total" target="n"/></zeebe:ioMapping>"#;
    let call = call("callee").replace("</extension", &format!("{input}</extension"));
    let paths = "start > xor; xor > call > end1 ? total < 900; xor > end2 ? total >= 900";
    let caller = process("caller", paths, &call);
    let groups = Group::all(&[(Path::new("caller"), &caller), (Path::new("callee"), &callee)]);
    assert_eq!(said(&explore(&groups[0], 1)), "uncaught-error call+");
}

#[test]
fn a_connector_throws_what_it_names_and_a_worker_nothing_uncaught() {
    let connector = task("a", &header("errorExpression", r#"=bpmnError("LATE", "")"#));
    let catches =
        |code| boundary("a", true, &format!(r#"<errorEventDefinition errorRef="{code}"/>"#));
    let paths = "start > a > end1; event > end2";
    check(paths, &(connector.clone() + &catches("late")), "");
    check(paths, &(connector + &catches("lost")), "uncaught-error a+");
    check(paths, &catches("lost"), "");
}

#[test]
fn twenty_parallel_branches_are_not_interleaved() {
    let branch =
        |n| format!("and1 > a{n} > xor{n}; xor{n} > a{n} ? x{n}; xor{n} > b{n} > and2 ? not(x{n})");
    let paths =
        format!("start > and1; and2 > end; {}", (1..=20).map(branch).collect::<Vec<_>>().join(";"));
    let exploration = explore(&group(&process("p", &paths, "")), 1);
    assert_eq!(said(&exploration), "");
    assert!(exploration.states < 100, "{}", exploration.states);
    check(&format!("{paths}; event > end2"), &boundary("b7", true, TIMER), "stuck and2+");
}

#[test]
fn pools_that_wait_for_each_other() {
    let pool = |id: &str, [first, second]: [&str; 2]| {
        format!(
            r#"<process id="{id}"><startEvent id="{id}_start"/><receiveTask id="{id}_get"/><sendTask id="{id}_put"/>
            <sequenceFlow id="{id}1" sourceRef="{id}_start" targetRef="{id}_{first}"/>
            <sequenceFlow id="{id}2" sourceRef="{id}_{first}" targetRef="{id}_{second}"/></process>"#
        )
    };
    for (order, expected) in [(["get", "put"], "pool-deadlock a_get+"), (["put", "get"], "")] {
        let xml = format!(
            r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><collaboration id="c">
            <messageFlow id="m1" sourceRef="a_put" targetRef="b_get"/>
            <messageFlow id="m2" sourceRef="b_put" targetRef="a_get"/></collaboration>{}{}</definitions>"#,
            pool("a", ["get", "put"]),
            pool("b", order)
        );
        let model = Model::read("pools.bpmn".into(), xml.as_bytes()).unwrap();
        assert_eq!(said(&explore(&group(&model), 1)), expected);
    }
}

#[test]
fn a_dead_flow_names_the_condition_that_wins() {
    let paths = "start > xor; xor > a > end1 ? x > 100; xor > end2 ? x > 10; xor > end3 ? x <= 10";
    let findings = explore(&group(&process("p", paths, "")), 1).findings;
    let expected = "a cannot be reached: xor never takes the flow to it, as whenever `=x > 100` is true, so is \
                    `=x > 10`, and Zeebe takes the last true flow in the file";
    assert_eq!(findings[0].message, expected);
}

#[test]
fn a_timer_inside_a_scope_whose_own_timer_comes_first() {
    let scope = |duration| {
        let reminder =
            boundary("a", false, &TIMER.replace("PT1H", duration)).replace("event", "remind");
        subprocess("begin > a > end3", &reminder) + &boundary("sub", true, TIMER)
    };
    check("start > sub > end1; event > end2", &scope("PT30M"), "");
    check("start > sub > end1; event > end2", &scope("PT2H"), "unreachable remind");
}
