//! The main limits of `docs/limits.md`, just within each and past it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun_bpmn::xml::{self, WriteOptions, limits};
use twinrun_core::Tally;
use twinrun_core::corpus::Stored;
use twinrun_core::runner::repro;
use twinrun_core::search::Search;
use twinrun_explore::explore;
use twinrun_explore::user_models::Group;
use twinrun_generators::Case;

use crate::workspace::{ACTIVATE, CREATE, MODEL, Workspace};

const FEEL_DEPTH: usize = 256;
const JOB: &str = "<extensionElements><z:taskDefinition type='charge'/></extensionElements>";

/// The process `order`, with this content.
fn model(content: &str) -> String {
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' id='d' targetNamespace='d' \
         xmlns:z='http://camunda.org/schema/zeebe/1.0'>\
         <process id='order' isExecutable='true'>{content}</process></definitions>"
    )
}

/// A start event, and an activity after it.
fn started(tag: &str, id: &str, content: &str) -> String {
    format!(
        "<startEvent id='start_{id}'/><{tag} id='{id}'>{content}</{tag}>\
         <sequenceFlow id='to_{id}' sourceRef='start_{id}' targetRef='{id}'/>"
    )
}

fn in_scopes(depth: usize, content: String) -> String {
    (0..depth).fold(content, |inner, level| started("subProcess", &format!("s{level}"), &inner))
}

fn script(feel: &str) -> String {
    let script = format!("<z:script expression='={feel}' resultVariable='y'/>");
    started("scriptTask", "script", &format!("<extensionElements>{script}</extensionElements>"))
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

fn create_with(value: &str) -> String {
    CREATE.replace('}', &format!(r#", "variables": {{"x": {value}}}}}"#))
}

/// Runs the binary with 2 GiB of address space, and gives its status and output. The cap on CPU
/// time only ends a run that would never stop.
fn run_capped(here: &Workspace, line: &str) -> (Option<i32>, String) {
    let output = Command::new("sh")
        .args(["-c", &format!("ulimit -v 2097152; ulimit -t 120; exec \"$0\" {line}")])
        .arg(env!("CARGO_BIN_EXE_twinrun"))
        .current_dir(here.path("."))
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

#[track_caller]
fn check(here: &Workspace, line: &str, status: i32, words: &str) {
    let (code, text) = run_capped(here, line);
    assert!(code == Some(status) && text.contains(words), "{line}: {code:?}, {text:.600}");
}

#[test]
fn a_model_past_a_limit_is_refused_by_name() {
    let here = Workspace::new();
    for (content, words) in [
        (" ".repeat(limits::FILE_BYTES), "32 MiB"),
        ("<a/>".repeat(limits::XML_ELEMENTS), "XML elements"),
        ("<task/>".repeat(limits::FLOW_NODES + 1), "flow nodes"),
        (nested("<a>", "", "</a>", limits::XML_DEPTH), "XML nesting"),
        (in_scopes(limits::SCOPE_DEPTH + 1, started("task", "a", "")), "nested subprocesses"),
        (script(&nested("[", "1", "]", FEEL_DEPTH + 1)), "256 levels"),
        (script(&"1+".repeat(1_000_000)), "256 levels"),
    ] {
        here.write("big.bpmn", model(&content));
        check(&here, "explore big.bpmn --jobs 1", 1, words);
    }
}

#[test]
fn a_case_past_a_limit_is_refused_by_name() {
    let here = Workspace::new();
    let steps = vec![r#"{"do":"upgrade"}"#; 1_000_001];
    here.write_case("steps", &steps);
    check(&here, "repro steps", 2, "1000000 steps");
    here.write_case("deep", &[&create_with(&nested("[", "1", "]", 100_000))]);
    check(&here, "repro deep", 2, "recursion limit");
    here.write("repeated/a.bpmn", " ".repeat(30 << 20));
    let files = ["\"a.bpmn\""; 1_000].join(",");
    here.write("repeated/case.json", format!(r#"{{"version":1,"files":[{files}],"steps":[]}}"#));
    check(&here, "repro repeated", 2, "128 MiB in all");
}

#[test]
fn a_file_with_thousands_of_called_processes_fits_in_memory() {
    let call = |number| {
        let callee = format!("<z:calledElement processId='p{number}'/>");
        format!(
            "<callActivity id='c{number}'><extensionElements>{callee}</extensionElements></callActivity>\
             <sequenceFlow id='f{number}' sourceRef='start' targetRef='c{number}'/>"
        )
    };
    let callee = |number| {
        format!(
            "<process id='p{number}' isExecutable='true'><startEvent id='s{number}'/></process>"
        )
    };
    let [calls, callees]: [String; 2] =
        [(0..3_000).map(call).collect(), (0..3_000).map(callee).collect()];
    let xml = model(&format!("<startEvent id='start'/>{calls}"));
    let here = Workspace::new();
    here.write_case("case", &[CREATE]);
    here.write("case/order.bpmn", xml.replace("</definitions>", &(callees + "</definitions>")));
    check(&here, "repro case", 0, "pass");
}

#[test]
fn a_file_with_no_end_is_refused() {
    let here = Workspace::new();
    here.write("order.bpmn", MODEL);
    fs::create_dir(here.path("case")).unwrap();
    symlink("/dev/zero", here.path("case/case.json")).unwrap();
    check(&here, "repro case", 2, "64 MiB");
    check(&here, "explore case/case.json --jobs 1", 1, "32 MiB");
    check(&here, "explore order.bpmn --accepted case/case.json", 2, "64 MiB");
    check(&here, "shrink --fuzz-input case/case.json", 2, "64 MiB");
}

#[test]
fn a_protocol_line_past_the_limit_is_refused_on_both_sides() {
    let here = Workspace::new();
    check(&here, "run --jobs 1 --engine 'read hello; cat /dev/zero'", 2, "64 MiB");
    check(&here, "adapter serve < /dev/zero", 2, "64 MiB");
}

#[test]
fn a_collection_past_a_limit_is_an_incident() {
    let here = Workspace::new();
    let expects_incident = CREATE.replace('}', r#", "expect": {"incidents": {"a": ["script"]}}}"#);
    here.write_case("case", &[&expects_incident]);
    here.write("case/order.bpmn", model(&script("for i in 1..1000000000000 return i")));
    check(&here, "repro case --checks expect", 0, "1 passed");
}

#[test]
fn an_entity_is_not_expanded_and_no_file_that_a_model_names_is_read() {
    let here = Workspace::new();
    // Opening a pipe that nobody writes to would never return.
    assert!(Command::new("mkfifo").arg(here.path("pipe")).status().unwrap().success());
    let head = "<!DOCTYPE definitions SYSTEM 'pipe' [<!ENTITY outside SYSTEM 'pipe'>]>";
    let import = "<import location='pipe' namespace='n' importType='t'/><process";
    here.write("unused.bpmn", head.to_owned() + &model(&script("1")).replace("<process", import));
    check(&here, "explore unused.bpmn --jobs 1", 0, "proved");
    here.write("used.bpmn", head.to_owned() + &model("<documentation>&outside;</documentation>"));
    check(&here, "explore used.bpmn --jobs 1", 1, "not expanded");
}

#[test]
fn no_id_or_name_leads_out_of_the_output_folder() {
    const OUTSIDE: &str = "../../../../outside";
    let here = Workspace::new();
    // Zeebe refuses such ids, so the model is plain BPMN.
    let looping = started("serviceTask", OUTSIDE, "")
        + &format!("<sequenceFlow id='back' sourceRef='{OUTSIDE}' targetRef='{OUTSIDE}'/>");
    here.write("in/...bpmn", model(&looping).replace("'order'", "'../../../../process'"));
    let failure = format!(r#"{{"check":"{OUTSIDE}","rule":"{OUTSIDE}","headline":"x"}}"#);
    let header = format!(r#""status":"pending","signature":"{OUTSIDE}/x","failure":{failure}"#);
    here.write("in/shard/pending/case/order.bpmn", MODEL);
    let case = format!(r#"{{"version":1,{header},"steps":[{CREATE},{ACTIVATE}]}}"#);
    here.write("in/shard/pending/case/case.json", case);
    here.write("in/files/case.json", r#"{"version":1,"files":["../...bpmn"],"steps":[]}"#);

    let out = "--corpus a/b/c/d/out";
    check(&here, &format!("explore in/...bpmn --jobs 1 {out}"), 1, "endless-loop");
    check(
        &here,
        &format!("run --models in/...bpmn --cases 20 --seed 1 --jobs 1 --fault R3 {out}"),
        1,
        "replay",
    );
    check(&here, &format!("shrink in/shard/pending/case --fault R6 {out}"), 1, "replay");
    check(&here, &format!("shrink in/files --fault R3 {out}"), 1, "replay");
    here.write("in/files/case.json", r#"{"version":1,"files":["/in/...bpmn"],"steps":[]}"#);
    check(&here, &format!("shrink in/files {out}"), 2, "starting at the case's folder");
    check(&here, &format!("triage --merge in/shard {out}"), 1, "");
    check(&here, &format!("triage --accept {out}"), 0, "");
    for (folder, only) in [("a", "b"), ("a/b", "c"), ("a/b/c", "d"), ("a/b/c/d", "out")] {
        let names = fs::read_dir(here.path(folder)).unwrap().map(|it| it.unwrap().file_name());
        assert_eq!(names.collect::<Vec<_>>(), [only]);
    }
    assert_eq!(fs::read_dir(here.path(".")).unwrap().count(), 2);
}

/// Reads, draws, runs and explores a case in this process, on a test thread's usual stack.
fn use_the_library(content: &str, steps: &[&str]) {
    let here = Workspace::new();
    here.write_case("case", steps);
    here.write("case/order.bpmn", model(content));
    let work = || {
        let case = Stored::<Case>::read(&here.path("case")).unwrap().case;
        let model = &case.models[0];
        assert_eq!(model.refusal(), None);
        xml::write(model.definitions(), WriteOptions { diagram: true, ..WriteOptions::default() });
        let harness = Harness::new(BuiltIn::new);
        let mut worker = harness.worker(0).unwrap();
        let failure = harness.examine(
            &mut worker,
            &case,
            twinrun_core::search::Focus::ALL,
            &mut Tally::default(),
        );
        assert_eq!(failure.unwrap(), None);
        explore(&Group::all(&[("order.bpmn".as_ref(), model)])[0], 1);
    };
    std::thread::scope(|scope| {
        let name = std::thread::current().name().unwrap_or_default().to_owned();
        let thread = std::thread::Builder::new().name(name).stack_size(2 << 20);
        thread.spawn_scoped(scope, work).unwrap();
    });
}

#[test]
fn the_deepest_scopes_and_xml_fit_a_small_stack() {
    let unknown = nested("<z:a>", "", "</z:a>", limits::XML_DEPTH - limits::SCOPE_DEPTH - 4);
    let task = started("serviceTask", "a", &JOB.replace("</ext", &format!("{unknown}</ext")));
    use_the_library(&in_scopes(limits::SCOPE_DEPTH, task), &[CREATE, ACTIVATE]);
}

#[test]
fn the_deepest_expressions_fit_a_small_stack() {
    for (open, close) in [
        ("(", ")"),
        ("", "+1"),
        ("", ".a"),
        ("[", "]"),
        ("{a:", "}"),
        ("not(", ")"),
        ("[1][", "]"),
        ("if false then 0 else ", ""),
        ("for i in [1] return ", ""),
        ("x in (", ")"),
    ] {
        let feel = |depth| nested(open, "x", close, depth);
        let parses =
            |&depth: &usize| twinrun_bpmn::Expression::parse(&format!("={}", feel(depth))).is_ok();
        let deepest = (0..=FEEL_DEPTH).rfind(parses).unwrap();
        assert!(deepest >= FEEL_DEPTH / 2 - 1, "{open}{close}: {deepest}");
        use_the_library(&script(&feel(deepest)), &[&create_with("[1]")]);
    }
    use_the_library(&script("{f: function(f) f(f), y: f(f)}.y"), &[CREATE]);
}

#[test]
fn the_deepest_json_fits_a_small_stack() {
    // Four levels lie around a variable's value.
    use_the_library(&script("x"), &[&create_with(&nested("[", "1", "]", 123))]);
}

#[test]
fn endless_calls_in_the_deepest_scopes_overflow_no_stack() {
    // Zeebe refuses a call of itself only if the id is no expression.
    let callee =
        r#"<extensionElements><z:calledElement processId='="order"'/></extensionElements>"#;
    let here = Workspace::new();
    here.write_case("case", &[CREATE]);
    let calls = in_scopes(limits::SCOPE_DEPTH, started("callActivity", "call", callee));
    here.write("case/order.bpmn", model(&calls));
    assert_eq!(
        repro(&Harness::new(BuiltIn::new), &[here.path("case")], &Default::default())
            .unwrap()
            .cases,
        1
    );
    check(&here, "explore case/order.bpmn --jobs 1", 0, "sampled because it can go on");
}
