//! What `explore` finds, and what it must not.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun_generators::case::Model;
use twinrun_generators::explore::{Exploration, explore};
use twinrun_generators::real::Group;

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
        "receive" => format!(r#"<receiveTask id="{id}" messageRef="news"/>"#),
        _ => task(id, ""),
    }
}

/// Paths such as `a > b > c ? condition`, where the condition is that of the first flow.
fn process(id: &str, paths: &str, extra: &str) -> Model {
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
fn said(exploration: &Exploration) -> String {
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
fn check(paths: &str, extra: &str, expected: &str) {
    assert_eq!(said(&explore(&group(&process("p", paths, extra)), 1)), expected, "{paths}");
}

fn boundary(host: &str, interrupts: bool, definition: &str) -> String {
    format!(
        r#"<boundaryEvent id="event" attachedToRef="{host}" cancelActivity="{interrupts}">{definition}</boundaryEvent>"#
    )
}

const MESSAGE: &str = r#"<messageEventDefinition messageRef="news"/>"#;
const TIMER: &str =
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
    check(twice, "", "stuck and2?");
    let fixed =
        "start > set > and1 > xor; xor > and2 > end1 ? x; xor > end2 ? not(x); and1 > a > and2";
    check(fixed, &script("set", "x", "true"), "stuck and2?, sampled");
    check("start > a > xor; xor > end1 ? x = 1; xor > end2 ? x = 2", "", "no-flow-taken xor?");
}

#[test]
fn an_element_that_nothing_leads_to() {
    check("start > a > end1; b > c > end2", "", "unreachable b");
    check("start > end; b > c > b", "", "unreachable b");
    check(
        "start > xor; xor > end1 ? x >= 0; xor > a > end2 ? x = 0; xor > end3 ? x < 0",
        "",
        "unreachable a",
    );
    // No values are found for this, which proves nothing.
    check(r#"start > xor; xor > end1 ? matches(x, "^[0-9]{9}$"); xor > end2 ? true"#, "", "");
}

#[test]
fn a_loop_with_no_way_out() {
    check("start > a > b > a", "", "endless-loop a+");
    check("start > a > xor; xor > a ? again; xor > end ? not(again)", "", "");
    check("start > a > b > a; event > end", &boundary("b", true, TIMER), "");
    check("start > and > a > b > a; and > c > stop", "", "");
    // Each lap leaves a token behind, so the states never repeat.
    check("start > a > and > a; and > b > c > end", "", "endless-loop and");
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
    assert_eq!(said(&explore(&group(&callee), 1)), "uncaught-error fail?");
    for (caught, expected) in [("late", ""), ("lost", "uncaught-error call+")] {
        let event =
            boundary("call", true, &format!(r#"<errorEventDefinition errorRef="{caught}"/>"#));
        let caller =
            process("caller", "start > call > end1; event > end2", &(call("callee") + &event));
        let groups = Group::all(&[(Path::new("caller"), &caller), (Path::new("callee"), &callee)]);
        let caller = said(&explore(&groups[0], 1));
        // The callee never completes, so nothing comes after the call.
        assert_eq!(caller.replace("unreachable end1", "").trim_matches([',', ' ']), expected);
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
