//! `twinrun report`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::any_system::bank;
use super::protocol::twinrun;
use super::server::{run, url};
use super::workspace::repository;

const MARKUP: &str = "</script><b>bold</b><!-- & /*DATA*/";

/// A start event, then 99 tasks in a row, with a diagram. Only the first and last task wait.
fn long_model() -> String {
    let name = MARKUP.replace('&', "&amp;").replace('<', "&lt;");
    let (mut nodes, mut shapes) =
        (format!(r#"<startEvent id="task_0" name="{name}"/>"#), String::new());
    for n in 0..100 {
        let (tag, x) = (if n % 98 == 1 { "userTask" } else { "task" }, 150 * n);
        if n > 0 {
            nodes += &format!(
                r#"<{tag} id="task_{n}"/><sequenceFlow id="flow_{n}" sourceRef="task_{}" targetRef="task_{n}"/>"#,
                n - 1
            );
        }
        shapes += &format!(
            r#"<d:BPMNShape bpmnElement="task_{n}"><c:Bounds x="{x}" y="77" width="100" height="80"/></d:BPMNShape>"#
        );
    }
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:m="urn:modeler"
          xmlns:d="http://www.omg.org/spec/BPMN/20100524/DI" xmlns:c="http://www.omg.org/spec/DD/20100524/DC"
          m:executionPlatform="Camunda Cloud"><process id="long" isExecutable="true">{nodes}</process>
          <d:BPMNDiagram><d:BPMNPlane bpmnElement="long">{shapes}</d:BPMNPlane></d:BPMNDiagram></definitions>"#
    )
}

fn write_case(folder: &Path, mut case: Value, second_step: Value) {
    let create =
        json!({"do": "create", "instance": "a", "process": "long", "variables": {"text": MARKUP}});
    (case["version"], case["steps"]) = (json!(1), json!([create, second_step]));
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("long.bpmn"), long_model()).unwrap();
    fs::write(folder.join("case.json"), case.to_string()).unwrap();
}

/// Reports on a short run, a failure shrunk under a planted fault, and a known bug with no recording.
fn write_report(folder: &Path) -> Value {
    assert_eq!(run(folder, "run --cases 2 --seed 1 --jobs 1").status, 0);
    let job_type = "io.camunda.zeebe:userTask";
    let activate =
        json!({"do": "activate_jobs", "job_type": job_type, "max": 1, "timeout_ms": 300_000});
    write_case(&folder.join("case"), json!({}), activate);
    let shrunk = run(folder, "shrink case --fault R6");
    assert_eq!(shrunk.status, 1, "{}", shrunk.text);
    let complete = json!({"do": "complete_job", "at": {"instance": "a", "element": "task_1"}});
    write_case(&folder.join("corpus/long"), json!({"status": "known", "note": MARKUP}), complete);
    run(folder, "report --out pages/report.html --json").json()
}

#[test]
fn it_holds_what_the_subject_did_and_no_markup_of_a_user() {
    let folder = tempfile::tempdir().unwrap();
    let written = write_report(folder.path());
    assert_eq!(written, json!({"out": "pages/report.html", "failures": 1, "known": 1}));
    let page = fs::read_to_string(folder.path().join("pages/report.html")).unwrap();
    assert!(!page.contains("<b>"));
    let data = page.split(r#"id="data">"#).nth(1).unwrap().split("</script>").next().unwrap();
    let data: Value = serde_json::from_str(data).unwrap();
    let (failure, known) = (&data["entries"][0], &data["entries"][1]);
    let last_batch = failure["playback"]["logs"][0].as_array().unwrap().last().unwrap();
    assert_eq!(
        (&last_batch["position"], &last_batch["step"]),
        (&failure["place"]["position"], &json!(2))
    );
    assert!(!failure["remarks"].to_string().contains("no recording"));
    assert!(known["remarks"].to_string().contains("no recording"));
    assert_eq!(
        known["playback"]["frames"][2]["tokens"][1]["spot"],
        json!({"file": "long.bpmn", "element": "task_99"})
    );
}

#[test]
fn a_missing_corpus_is_an_error() {
    let ran = run(tempfile::tempdir().unwrap().path(), "report --corpus nowhere");
    assert!(ran.status == 2 && ran.text.contains("nowhere: no such folder"), "{}", ran.text);
}

/// Adds failures of other checks to the corpus, after it has kept the report as `earlier.html`.
fn write_second_report(folder: &Path) {
    fs::rename(folder.join("pages/report.html"), folder.join("pages/earlier.html")).unwrap();
    for fault in ["s18", "s10", "s19", "s8", "s16"] {
        copy_case(fault, &folder.join(fault));
        let shrunk = run(folder, &format!("shrink {fault} --fault {}", fault.to_uppercase()));
        assert_eq!(shrunk.status, 1, "{}", shrunk.text);
    }
    add_failures_of_other_subjects(folder);
    assert_eq!(run(folder, "report --out pages/report.html").status, 0);
}

/// Adds a real engine's endless loop, a bug of an aggregate, and those of a read model.
fn add_failures_of_other_subjects(folder: &Path) {
    copy_case("operaton-signal-handler-restarts", &folder.join("endless"));
    let adapter = repository().join("adapters/operaton/run");
    let search = "--seed 1 --jobs 1 --cases 20";
    let naive = repository().join("projections/examples/naive.toml");
    let check = format!("projection check {} --store {} {search}", naive.display(), url());
    let statuses = [
        twinrun(folder, "shrink endless", &adapter.display().to_string()).0,
        twinrun(folder, &format!("run {search}"), &bank("--bug")).0,
        run(folder, &check).status,
    ];
    assert_eq!(statuses, [1; 3]);
}

/// Copies a case of the project's corpus.
fn copy_case(name: &str, folder: &Path) {
    fs::create_dir(folder).unwrap();
    for file in fs::read_dir(repository().join("corpus").join(name)).unwrap() {
        let file = file.unwrap();
        fs::copy(file.path(), folder.join(file.file_name())).unwrap();
    }
}

/// A Camunda 8 file with one process.
fn model(name: &str, nodes: &str) -> String {
    format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:m="urn:modeler" id="d" targetNamespace="d"
          xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" m:executionPlatform="Camunda Cloud">
          <process id="p" name="{name}" isExecutable="true">{nodes}</process></definitions>"#
    )
}

/// Flows from "SOURCE TARGET", or from "SOURCE TARGET ID CONDITION" with or without the condition.
fn flows(flows: &[&str]) -> String {
    let flow = |words: &&str| {
        let words: Vec<_> = words.split(' ').collect();
        let id = words.get(2).map_or_else(|| words.join("_"), |id| (*id).to_owned());
        let condition =
            words.get(3).map(|it| format!("<conditionExpression>={it}</conditionExpression>"));
        let (source, target, condition) = (words[0], words[1], condition.unwrap_or_default());
        format!(
            r#"<sequenceFlow id="{id}" sourceRef="{source}" targetRef="{target}">{condition}</sequenceFlow>"#
        )
    };
    flows.iter().map(flow).collect()
}

/// Explores a hundred clean models, a wide one with a finding, and one for each other kind of entry.
fn write_exploration(folder: &Path) {
    let write = |path: &str, name: &str, nodes: &str| {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), model(name, nodes)).unwrap();
    };
    for n in 0..100 {
        let path = format!("teams/a-team-with-a-long-name/processes/clean-{n}.bpmn");
        write(&path, &format!("Process number{n}"), r#"<startEvent id="start"/>"#);
    }
    let stuck = |label: &str, length: usize| {
        let tasks = (1..=length)
            .map(|n| format!(r#"<task id="n{n}"/>{}"#, flows(&[&format!("n{} n{n}", n - 1)])));
        let choice = [
            &format!("n{length} split"),
            "split join taken true",
            "split other other_way false",
            "other join not_taken",
        ];
        format!(
            r#"<startEvent id="n0"/>{}<exclusiveGateway id="split"/><task id="other"/><parallelGateway id="join" name="{label}"/>{}"#,
            tasks.collect::<String>(),
            flows(&choice),
        )
    };
    write("wide.bpmn", "Wide", &stuck("All checked", 40));
    write("sketch.bpmn", "Sketch", &stuck("Never both", 1));
    let gap = flows(&["start split", "split a low x&lt;1", "split b high x>2"]);
    write(
        "gap.bpmn",
        "Gap",
        &format!(
            r#"<startEvent id="start"/><exclusiveGateway id="split"/><task id="a"/><task id="b"/>{gap}"#
        ),
    );
    let draft = long_model()
        .replace(r#"<task id="task_2"/>"#, r#"<serviceTask id="task_2" name="Send the bill"/>"#);
    fs::write(folder.join("draft.bpmn"), draft).unwrap();
    let order = include_str!("../../../examples/models/order.bpmn");
    fs::write(folder.join("order.bpmn"), order.replace("All checked", "Both done")).unwrap();
    let accepted = "[[accept]]\nfile = 'sketch.bpmn'\nkind = 'stuck'\nelement = 'join'\nreason = 'It is only a sketch.'";
    fs::write(folder.join("twinrun-accepted.toml"), accepted).unwrap();
    let explored = run(folder, "explore . --report ../pages/explore.html");
    assert_eq!(explored.status, 1, "{}", explored.text);
}

#[test]
#[ignore = "needs Chromium, Firefox, Java, PostgreSQL and npm ci --prefix tools"]
fn it_works_in_chromium_and_firefox() {
    let folder = tempfile::tempdir().unwrap();
    write_report(folder.path());
    write_second_report(folder.path());
    write_exploration(&folder.path().join("models"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/report/check.js");
    for browser in ["chromium", "firefox"] {
        let mut node = Command::new("node");
        let output = node
            .args([script, browser])
            .arg(folder.path().join("pages"))
            .arg(MARKUP)
            .output()
            .unwrap();
        assert!(output.status.success(), "{browser}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
