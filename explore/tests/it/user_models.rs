//! Values, groups and tours for users' models.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun_explore::user_models::{CaseGenerator, Group};
use twinrun_generators::Features;
use twinrun_generators::case::{Action, Command, Model};

use crate::drawn::{call, group, header, model, output, script, task};

fn unreached(model: &Model) -> Vec<String> {
    let case_generator = CaseGenerator::new(&group(model));
    let tour = case_generator.tour(1, Features::all());
    tour.unreached.iter().map(|(_, element)| element.to_string()).collect()
}

/// `start`, then `first`, then a gateway that leads to `yes` on the condition and else to `no`.
fn branch(first: &str, condition: &str) -> Model {
    let nodes = format!(
        r#"{first}<exclusiveGateway id="g" default="f3"/><endEvent id="yes"/><endEvent id="no"/>"#
    );
    model(
        "p",
        &nodes,
        &[("start", "first", ""), ("first", "g", ""), ("g", "yes", condition), ("g", "no", "")],
    )
}

#[test]
fn both_sides_of_a_condition_are_reached() {
    for condition in [
        "approved",
        r#"a = "x" and b > 5 and c.d.e = 7 and not(f) and g in ("p", "q") and h != null"#,
        "ratio > 0.25 and ratio < 0.3",
        "price * 3 + 5 = 104",
        "count(items) > 12",
        r#"some item in order.items satisfies item.kind = "gun" and item.count > 2"#,
        r#"results[status = "failed"] != []"#,
        r#"list contains(roles, "admin")"#,
        r#"starts with(upper case(code), "DE") and string length(name) > 30"#,
        r#"date(due) < today() - duration("P18Y")"#,
        "number(text) between 10 and 12",
        "sum(lines.amount) > 1000",
        "is defined(x) and a > b",
        r#"answer.choices[1].text = "stop""#,
    ] {
        assert_eq!(unreached(&branch(&task("first", ""), condition)), [""; 0], "{condition}");
    }
}

#[test]
fn values_are_traced_back_to_whoever_writes_them() {
    let condition = r#"result.state = "open" and result.size > 900 and result.size < 905"#;
    for first in [
        task("first", &output("result", "body.ticket")),
        task("first", &output("result", "{state: lower case(s), size: n + 100}")),
        script("first", "result", "if fresh then {state: s, size: n} else old"),
        task(
            "first",
            &header("resultExpression", "={result: {state: response.body.s, size: body.n}}"),
        ),
        task("first", &header("resultVariable", "result")),
    ] {
        assert_eq!(unreached(&branch(&first, condition)), [""; 0], "{first}");
    }
}

#[test]
fn a_task_writes_only_what_its_mappings_let_through() {
    let model = branch(&task("first", &output("result", "1")), "result = 2");
    assert_eq!(unreached(&model), ["yes"]);
}

#[test]
fn a_connector_writes_only_what_its_headers_say() {
    let model = branch(&task("first", &header("resultExpression", "={id: response.id}")), "other");
    let tour = CaseGenerator::new(&group(&model)).tour(1, Features::all());
    let written =
        tour.cases.iter().flat_map(|case| &case.steps).filter_map(|step| match &step.action {
            Action::Client(Command::CompleteJob { variables, .. }) => Some(variables.keys()),
            _ => None,
        });
    assert_eq!(BTreeSet::from_iter(written.flatten().map(|name| name.as_str())), ["id"].into());
}

#[test]
fn a_loop_is_walked_until_its_own_count_ends_it() {
    let nodes = [
        script("zero", "tries", "0"),
        task("work", &output("answer", "reply")),
        script("count", "tries", "tries + 1"),
        r#"<exclusiveGateway id="g" default="f4"/><endEvent id="given_up"/>"#.into(),
    ];
    let flows = [
        ("start", "zero", ""),
        ("zero", "work", ""),
        ("work", "count", ""),
        ("count", "g", ""),
        ("g", "work", ""),
        ("g", "given_up", "tries >= 50"),
    ];
    assert_eq!(unreached(&model("p", &nodes.concat(), &flows)), [""; 0]);
}

/// A random walk passes one of these stages in about ten tries, and so never the last.
#[test]
fn every_node_of_a_long_looping_model_is_reached() {
    let (mut nodes, mut flows) =
        (String::new(), vec![["start".into(), "t0".into(), String::new()]]);
    for stage in 0..20 {
        let [t, g, e, b] = ["t", "g", "e", "b"].map(|kind| format!("{kind}{stage}"));
        let next = format!("t{}", stage + 1);
        let event = match stage % 2 {
            0 => r#"<errorEventDefinition errorRef="late"/>"#,
            _ => {
                "<timerEventDefinition><timeDuration>=wait.time</timeDuration></timerEventDefinition>"
            }
        };
        nodes += &task(&t, &output("verdict", "response.body"));
        nodes += &format!(
            r#"<exclusiveGateway id="{g}" default="f{}"/><endEvent id="{e}"/>
            <boundaryEvent id="{b}" attachedToRef="{t}">{event}</boundaryEvent>"#,
            flows.len()
        );
        let passes = format!(
            r#"verdict.code = "ok{stage}" and verdict.score > {stage} and mode{stage} = 7"#
        );
        flows.extend([
            [g.clone(), e.clone(), String::new()],
            [t, g.clone(), String::new()],
            [b, e, String::new()],
            [g.clone(), format!("t{}", stage / 2), "verdict.again".into()],
            [g, next, passes],
        ]);
    }
    let flows: Vec<_> =
        flows.iter().map(|[from, to, condition]| (&**from, &**to, &**condition)).collect();
    assert_eq!(unreached(&model("p", &(nodes + &task("t20", "")), &flows)), [""; 0]);
}

#[test]
fn a_missing_callee_is_assumed_and_can_complete_throw_or_escalate() {
    for callee in ["missing", "=which"] {
        let events = r#"<endEvent id="end"/>
            <boundaryEvent id="error" attachedToRef="call"><errorEventDefinition errorRef="late"/></boundaryEvent>
            <boundaryEvent id="escalation" attachedToRef="call">
              <escalationEventDefinition escalationRef="help"/></boundaryEvent>"#;
        let model =
            model("p", &(call(callee) + events), &[("start", "call", ""), ("call", "end", "")]);
        let group = group(&model);
        assert!(!group.assumed.is_empty());
        assert_eq!(group.models[1].refusal(), None);
        assert_eq!(unreached(&model), [""; 0], "{callee}");
    }
}

#[test]
fn the_nearest_of_several_callees_is_taken() {
    let caller = model("caller", &call("callee"), &[("start", "call", "")]);
    let callee = model("callee", &call("caller"), &[("start", "call", "")]);
    let files = [
        ("a/callee", &callee),
        ("b/caller", &caller),
        ("b/deep/callee", &callee),
        ("c/caller", &caller),
    ];
    let groups = Group::all(&files.map(|(path, model)| (Path::new(path), model)));

    assert_eq!(
        Vec::from_iter(groups.iter().map(|group| &group.files[..])),
        [[0, 1], [1, 2], [2, 1], [3, 0]]
    );
    let names: BTreeSet<_> = groups[1].models.iter().map(Model::name).collect();
    assert_eq!(names.len(), 2);
}

#[test]
fn a_tour_never_jumps() {
    let tour =
        CaseGenerator::new(&group(&branch(&task("first", ""), "x"))).tour(1, Features::all());
    assert_eq!(tour.cases.len(), 2);
    for step in tour.cases.iter().flat_map(|case| &case.steps) {
        match &step.action {
            Action::Client(Command::Create { start_at, .. }) => assert!(start_at.is_empty()),
            action => assert_eq!(action.name(), "complete_job"),
        }
    }
}
