//! `twinrun report`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::server::run;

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

#[test]
#[ignore = "needs Chromium and npm ci --prefix tools"]
fn it_works_in_a_browser() {
    let folder = tempfile::tempdir().unwrap();
    write_report(folder.path());
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/check-report.js");
    let page = folder.path().join("pages/report.html");
    let output = Command::new("node").arg(script).arg(page).arg(MARKUP).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
