//! Variables through scopes, calls, forms and declarations.

use std::collections::BTreeSet;

use twinrun_bpmn::Text;
use twinrun_explore::{Declarations, explore};
use twinrun_reference::case::Action;

use crate::drawn::{call, file, group, group_of, header, input, output, script, task, typed};
use crate::explore::{TIMER, boundary, check, process, said, subprocess};

const CHOICE: &str =
    r#"start > a > xor; xor > b > end1 ? answer = "yes"; xor > end2 ? answer = "no""#;

fn names(all: &[&str]) -> BTreeSet<Text> {
    all.iter().copied().map(Text::from).collect()
}

#[test]
fn a_near_miss_is_a_finding_only_if_nothing_reads_the_other_name() {
    let reads = |name: &str| task("b", &input("copy", name));
    let writes = task("a", &output("approval", "result"));
    let row = "start > a > b > c > end";
    check(row, &(writes.clone() + &reads("aproval")), "unset-variable b+");
    check(row, &(writes.clone() + &reads("approval")), "");
    check(row, &(writes.clone() + &reads("approvals")), "unset-variable b?, sampled");
    check(row, &(writes.clone() + &reads("amount")), "");
    let right = task("c", &input("copy", "approval"));
    check(row, &(writes + &reads("aproval") + &right), "unset-variable b?, sampled");
    // A model that renames an input has not misspelt it.
    check(row, &(script("a", "orderId", "order_id") + &reads("order_id")), "");
}

#[test]
fn two_spellings_of_an_input() {
    let reads = |id, path: &str| task(id, &input("copy", path));
    let nodes =
        reads("a", "order.amount") + &reads("b", "order.amout") + &reads("c", "order.amount");
    check("start > a > b > c > end", &nodes, "unset-variable b?, sampled");
}

#[test]
fn a_slip_in_a_result_or_in_a_string() {
    let maps = |id, source: &str, target| task(id, &output(target, source));
    let row = "start > a > b > end";
    check(
        row,
        &(maps("a", "result.address", "x") + &maps("b", "reply.adress", "y")),
        "misspelling b?, sampled",
    );
    check(row, &maps("a", "order_id", "orderId"), "");
    let paths = r#"start > set > xor; xor > end1 ? true; xor > end2 ? given = "Helthy""#;
    check(paths, &script("set", "state", r#""Healthy""#), "misspelling xor?, sampled");
}

#[test]
fn a_variable_that_is_read_before_its_writer_or_outside_its_scope() {
    let (reads, writes) = (typed("use", "kind"), script("set", "kind", r#""work""#));
    check("start > use > set > end", &(reads.clone() + &writes), "unset-variable use?, sampled");
    check("start > set > use > end", &(reads.clone() + &writes), "");
    let skips = "start > xor; xor > set > use > end ? x; xor > use ? not(x)";
    check(skips, &(reads.clone() + &writes), "unset-variable use?, sampled");
    let scope = subprocess("begin > end3", "").replacen(
        '>',
        &format!("><extensionElements>{}</extensionElements>", input("kind", r#""work""#)),
        1,
    );
    check("start > sub > use > end", &(reads + &scope), "unset-variable use?, sampled");
}

#[test]
fn declarations_turn_what_the_outside_may_supply_into_findings() {
    let with = |inputs: &[&str], outputs: Option<&[&str]>| {
        let mut group = group(&process("p", "start > a > use > end", &typed("use", "kind")));
        let outputs = outputs.map(|it| ("work".into(), names(it))).into_iter().collect();
        let inputs = [("p".into(), names(inputs))].into();
        group.declarations = Declarations { inputs, outputs, rules: Vec::new() }.into();
        said(&explore(&group, 1))
    };
    assert_eq!(with(&["kind"], Some(&[])), "");
    assert_eq!(with(&[], Some(&["kind"])), "");
    assert_eq!(with(&[], None), "");
    assert_eq!(with(&["other"], Some(&["result"])), "unset-variable use+");
}

#[test]
fn values_pass_through_subprocesses_items_and_joins() {
    let (set, uses) = (script("set", "x", "1"), typed("use", "x"));
    check(
        "start > sub > use > end",
        &(subprocess("begin > set > end3", &set) + &uses),
        "incident use+",
    );
    let mapped = task("a", &output("y", "result"));
    check(
        "start > and1 > set > and2 > use > end; and1 > a > and2",
        &(set + &uses + &mapped),
        "incident use+",
    );
    let items = |list: &str| {
        let marker = format!(
            r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
            inputCollection='={list}' inputElement="line"/></extensionElements></multiInstanceLoopCharacteristics></serviceTask>"#
        );
        typed("use", "line.kind").replace("</serviceTask>", &marker)
    };
    check("start > use > end", &items(r#"[{kind: "a"}, {kind: "b"}]"#), "");
    check("start > use > end", &items(r#"[{kind: "a"}, {kind: 2}]"#), "incident use+");
}

#[test]
fn values_pass_into_a_call_and_back() {
    let explored = |callee: (&str, &str), nodes: &str| {
        let caller = process("p", "start > set > call > use > end", nodes);
        said(&explore(&group_of(&[caller, process("child", callee.0, callee.1)]), 1))
    };
    let (reads, passes) = (typed("inner", "x"), |x| script("set", "x", x) + &call("child"));
    let reader = ("start > inner > end1", reads.as_str());
    assert_eq!(explored(reader, &passes(r#""work""#)), "");
    assert_eq!(explored(reader, &passes("1")), "incident call+");
    let withholds = passes(r#""work""#)
        .replace(" processId", r#" propagateAllParentVariables="false" processId"#);
    assert_eq!(explored(reader, &withholds), "unset-variable call+");
    let returns = script("inner", "y", "[x]");
    assert_eq!(
        explored(("start > inner > end1", &returns), &(passes("1") + &typed("use", "y"))),
        "incident use+"
    );
}

#[test]
fn a_form_says_what_its_task_writes() {
    let with_options = |options: [&str; 2]| {
        let [first, second] = options.map(|it| format!(r#"{{"label": "{it}", "value": "{it}"}}"#));
        let form = format!(
            r#"{{"id": "ask", "components": [{{"type": "radio", "key": "answer",
            "validate": {{"required": true}}, "values": [{first}, {second}]}}]}}"#
        );
        let user_task = r#"<userTask id="a"><extensionElements><zeebe:userTask/>
            <zeebe:formDefinition formId="ask"/></extensionElements></userTask>"#;
        said(&explore(&group_of(&[process("p", CHOICE, user_task), file("ask.form", &form)]), 1))
    };
    check(CHOICE, "", "no-flow-taken xor?, sampled");
    assert_eq!(with_options(["yes", "no"]), "");
    assert_eq!(with_options(["Yes", "no"]), "incident xor+");
}

#[test]
fn a_connector_and_example_data_say_what_a_task_writes() {
    let reads = task("b", &input("copy", "respnse"));
    let connector = task("a", &header("resultVariable", "response"));
    check("start > a > b > end", &(connector + &reads), "unset-variable b+");
    let example = r#"<zeebe:properties><zeebe:property name="camundaModeler:exampleOutputJson"
        value='{"order": {"kind": "a"}}'/></zeebe:properties>"#;
    check("start > a > use > end", &(task("a", example) + &typed("use", "order.kind")), "");
    check(
        "start > a > use > end",
        &(task("a", example) + &typed("use", "order.knid")),
        "incident use?, sampled",
    );
}

#[test]
fn an_unknown_function_or_entry_is_a_finding_also_without_an_incident() {
    check("start > set > end", &script("set", "x", "uper case(name)"), "unknown-function set+");
    let object = script("set", "order", "{total: given}");
    check(
        "start > set > a > end",
        &(object.clone() + &task("a", &input("sum", "order.totl"))),
        "unset-variable a+",
    );
    check(
        "start > set > a > end",
        &(object + &task("a", &input("sum", "get or else(order.tax, 0)"))),
        "",
    );
}

#[test]
fn a_function_that_an_expression_defines_is_known_to_it() {
    let object = script("set", "x", r#"{same: function(it) it, kind: same("work"), other: given}"#);
    check("start > set > use > end", &(object + &typed("use", "x.kind")), "");
}

#[test]
fn a_timer_of_the_wrong_kind() {
    for feel in
        ["=PT1H", "=count(items)", "=date and time(deadline)", r#"=now() + duration("PT1H")"#]
    {
        let timer = boundary("a", true, &TIMER.replace("PT1H", feel));
        check("start > a > end1; event > end2", &timer, "incident event+");
    }
}

#[test]
fn parallel_branches_that_write_one_variable() {
    let paths = "start > and1 > a > and2 > c > end; and1 > b > and2";
    let writes = |id, name| task(id, &output(name, "result"));
    let reads = task("c", &input("copy", "price"));
    check(
        paths,
        &(writes("a", "price") + &writes("b", "price") + &reads),
        "write-race b?, sampled",
    );
    check(paths, &(writes("a", "price") + &writes("b", "weight") + &reads), "");
}

#[test]
fn conditions_behind_arithmetic_and_patterns_are_met() {
    for condition in [
        "price * count - rebate > 5000 and count < 3",
        "side * side = 144",
        r#"matches(code, "^[A-Z]{2}-\\d{4}$")"#,
        r#"starts with(iban, "DE") and ends with(iban, "00")"#,
    ] {
        check(&format!("start > xor; xor > end1 ? true; xor > a > end2 ? {condition}"), "", "");
    }
    let total = script("set", "total", "sum(lines.price) * 1.19");
    check("start > set > xor; xor > end1 ? true; xor > a > end2 ? total > 3000", &total, "");
}

/// What is said of a process that starts with no variables.
fn said_without_inputs(paths: &str, nodes: &str) -> String {
    let mut group = group(&process("p", paths, nodes));
    let inputs = [("p".into(), names(&[]))].into();
    group.declarations = Declarations { inputs, ..Declarations::default() }.into();
    said(&explore(&group, 1))
}

#[test]
fn a_variable_that_another_path_may_not_have_written_yet() {
    let nodes = task("a", &output("kind", "result")) + &task("b", &output("other", "result"));
    let uses = task("use", &output("done", "true")).replace(r#""work""#, r#""=kind""#);
    let nodes = nodes + &uses;
    let beside = "start > and1 > a > and2 > end; and1 > b > use > and2";
    assert_eq!(said_without_inputs(beside, &nodes), "unset-variable use+");
    check(beside, &nodes, "unset-variable use?, sampled");
    let joined = "start > and1 > a > and2 > use > end; and1 > b > and2";
    assert_eq!(said_without_inputs(joined, &nodes), "");
}

#[test]
fn a_slip_in_the_target_of_a_mapping() {
    let paths = "start > a > xor; xor > end1 ? inStock; xor > end2 ? not(inStock)";
    check(paths, &task("a", &output("inSotck", "inStock")), "unset-variable xor+");
    // The worker reads what an input mapping writes, so neither name is unused.
    let both = r#"<zeebe:ioMapping><zeebe:input source="=given" target="contract"/>
        <zeebe:input source="=contact" target="person"/></zeebe:ioMapping>"#;
    check("start > a > end", &task("a", both), "unset-variable a?, sampled");
}

#[test]
fn a_slip_in_case_or_in_the_last_two_letters() {
    let row = "start > a > b > end";
    for slip in ["reply.zipcode", "reply.zipCoed"] {
        let nodes = task("a", &output("x", "result.zipCode")) + &task("b", &output("y", slip));
        check(row, &nodes, "misspelling b?, sampled");
    }
    check(row, &task("a", &output("orderId", "orderID")), "");
}

#[test]
fn a_connector_says_which_entries_its_result_has() {
    let connector = task("a", &header("resultExpression", "={job: {status: response.status}}"));
    let row = "start > a > b > c > end";
    check(row, &(connector.clone() + &task("c", &input("copy", "job.status"))), "");
    check(row, &(connector + &task("c", &input("copy", "job.staus"))), "unset-variable c+");
}

/// What is said of a user task that links to a form, beside the form `ask-amount`.
fn said_with_form(paths: &str, linked_id: &str, is_required: bool) -> String {
    let form = format!(
        r#"{{"id": "ask-amount", "components": [{{"type": "number", "key": "amount",
        "validate": {{"required": {is_required}}}}}]}}"#
    );
    let user_task = format!(
        r#"<userTask id="a"><extensionElements><zeebe:userTask/>
        <zeebe:formDefinition formId="{linked_id}"/></extensionElements></userTask>"#
    );
    said(&explore(&group_of(&[process("p", paths, &user_task), file("ask.form", &form)]), 1))
}

#[test]
fn a_number_that_is_left_blank_is_null() {
    let paths = "start > a > xor; xor > end1 ? amount > 5; xor > end2 ? amount <= 5";
    assert_eq!(said_with_form(paths, "ask-amount", true), "");
    assert_eq!(said_with_form(paths, "ask-amount", false), "incident xor?, sampled");
}

#[test]
fn a_slip_in_the_id_of_a_form() {
    assert_eq!(said_with_form("start > a > end", "ask-amuont", true), "missing-form a+");
    assert_eq!(said_with_form("start > a > end", "elsewhere", true), "");
}

#[test]
fn an_event_subprocess_can_start_before_the_variable_that_it_needs_is_written() {
    let scope = subprocess("begin > use > end3", &typed("use", "kind"))
        .replace(r#"id="sub""#, r#"id="sub" triggeredByEvent="true""#)
        .replace(r#"id="begin"/>"#, &format!(r#"id="begin">{TIMER}</startEvent>"#));
    let nodes = task("a", &output("kind", "result")) + &scope;
    assert_eq!(said_without_inputs("start > a > b > end", &nodes), "unset-variable use+");
}

#[test]
fn the_items_of_an_output_collection_have_the_keys_of_its_element() {
    let marker = r#"<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics
        inputCollection="=items" outputCollection="all" outputElement="={passed: result}"/>
        </extensionElements></multiInstanceLoopCharacteristics></serviceTask>"#;
    let each = task("a", "").replace("</serviceTask>", marker);
    let reads = |feel| each.clone() + &script("set", "x", feel);
    check("start > a > set > end", &reads("every it in all satisfies it.passed"), "");
    check(
        "start > a > set > end",
        &reads("every it in all satisfies it.ok"),
        "unset-variable set+",
    );
}

#[test]
fn the_variables_of_an_error_need_an_output_mapping() {
    let (paths, error) =
        ("start > a > end1; event > use > end2", r#"<errorEventDefinition errorRef="late"/>"#);
    let catching = |extensions: &str| {
        let content = format!("<extensionElements>{extensions}</extensionElements>{error}");
        boundary("a", true, &content) + &typed("use", "reason")
    };
    assert_eq!(said_without_inputs(paths, &catching("")), "unset-variable use+");
    assert_eq!(said_without_inputs(paths, &catching(&output("reason", "reason"))), "");
}

#[test]
fn the_case_of_an_unset_variable_begins_where_nobody_can_supply_it() {
    let cycle = "<timerEventDefinition><timeCycle>R/PT1H</timeCycle></timerEventDefinition>";
    let nodes = format!(r#"<startEvent id="hourly">{cycle}</startEvent>"#) + &typed("use", "kind");
    let findings =
        explore(&group(&process("p", "start > use > end; hourly > use", &nodes)), 1).findings;
    let steps = &findings[0].case.as_ref().unwrap().steps;
    assert!(matches!(steps[0].action, Action::Advance { .. }), "{steps:?}");
}
