//! `explore` with a team's settings, result files, another engine and written tests.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::workspace::{MODEL, SERVE, Workspace, stuck_model};

/// The newest release of Camunda Process Test's JSON format that the tests are checked against.
const SCHEMA_ARTIFACT: &str = "io.camunda:camunda-process-test-json-test-cases:8.9.0-rc3";

const EARLY_REPLY: &str = include_str!("../../../explore/tests/it/models/reply-too-early.bpmn");
const WRONG_CALLEE: &str = include_str!("../../../explore/tests/it/models/misspelt-callee.bpmn");
const BEHIND_DATA: &str =
    include_str!("../../../explore/tests/it/models/deadlock-behind-data.bpmn");
const PLAIN_STUCK_JOIN: &str = r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
  <process id="p">
    <startEvent id="start"/><exclusiveGateway id="split"/><task id="a"/><parallelGateway id="join"/>
    <sequenceFlow id="f1" sourceRef="start" targetRef="split"/>
    <sequenceFlow id="f2" sourceRef="split" targetRef="a"/>
    <sequenceFlow id="f3" sourceRef="split" targetRef="join"/>
    <sequenceFlow id="f4" sourceRef="a" targetRef="join"/>
  </process>
</definitions>"#;

fn workspace(files: &[(&str, &str)]) -> Workspace {
    let here = Workspace::new();
    files.iter().for_each(|(name, text)| here.write(name, text));
    here
}

fn kinds(result: &Value, list: &str) -> Value {
    let models = result["models"].as_array().unwrap().iter();
    models.flat_map(|model| model[list].as_array().unwrap()).map(|it| it["kind"].clone()).collect()
}

#[test]
fn a_note_fails_the_run_only_where_it_is_denied() {
    let here = workspace(&[("reply.bpmn", EARLY_REPLY)]);
    here.run("explore . --junit out.xml --deny runs-twice", 0);
    let junit = here.read("out.xml");
    assert!(
        junit.contains("early-message at await_quote") && junit.contains("<skipped"),
        "{junit}"
    );
    assert_eq!(
        kinds(&here.run("explore . --deny early-message --json", 1).json(), "findings"),
        json!(["early-message"])
    );
    here.run("explore . --strict", 1);
    assert!(here.run("explore . --deny early-mesage", 2).text.contains("early-message"));
    here.write("twinrun.toml", "deny = ['early-message']");
    here.run("explore .", 1);
}

#[test]
fn strict_assumes_no_callee() {
    let here = workspace(&[("m.bpmn", &WRONG_CALLEE.replace("chidl", "elsewhere"))]);
    assert_eq!(kinds(&here.run("explore . --json", 0).json(), "notes"), json!(["missing-callee"]));
    let result = here.run("explore . --strict --json", 1).json();
    assert_eq!(
        (kinds(&result, "findings"), &result["failures"]),
        (json!(["missing-callee"]), &json!([]))
    );
    here.run(&format!("repro {}", result["models"][0]["findings"][0]["case"].as_str().unwrap()), 0);
}

#[test]
fn the_command_of_a_finding_names_the_files_that_it_rests_on() {
    let (caller, callee) = WRONG_CALLEE.split_once(r#"<process id="child""#).unwrap();
    let head = caller.split("<process").next().unwrap();
    let files = [
        ("a.bpmn", format!("{caller}</definitions>")),
        ("sub/b.bpmn", format!(r#"{head}<process id="child"{callee}"#)),
    ];
    let here = workspace(&files.each_ref().map(|(name, text)| (*name, text.as_str())));
    let command = here.run("explore . --json", 1).json()["models"][0]["command"].take();
    assert_eq!(command, "twinrun explore a.bpmn sub/b.bpmn");
    here.run("explore a.bpmn sub/b.bpmn", 1);
    here.run("explore a.bpmn", 0);
}

#[test]
fn sarif_has_findings_notes_and_refusals_with_their_places() {
    let here = workspace(&[
        ("a b.bpmn", &stuck_model()),
        ("reply.bpmn", EARLY_REPLY),
        ("torn.bpmn", "<definitions"),
    ]);
    for _ in 0..2 {
        here.run("explore . --sarif out.sarif", 1);
    }
    let log: Value = serde_json::from_str(&here.read("out.sarif")).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap().iter().map(|it| {
        let place = &it["locations"][0]["physicalLocation"];
        json!([
            it["ruleId"],
            it["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ])
    });
    let expected = json!([
        ["stuck", "error", "a%20b.bpmn", 3],
        ["early-message", "note", "reply.bpmn", 8],
        ["refused", "error", "torn.bpmn", 1]
    ]);
    assert_eq!(results.collect::<Value>(), expected);
}

#[test]
fn an_engine_confirms_a_finding_or_fails_the_case() {
    let here = workspace(&[("m.bpmn", BEHIND_DATA), ("order.bpmn", MODEL)]);
    here.write("twinrun.toml", format!("engine = {SERVE:?}"));
    let result = here.run("explore . --paths 5 --json", 1).json();
    assert_eq!((&result["subject"], &result["failures"]), (&json!("builtin-served"), &json!([])));
    assert_eq!(result["models"][0]["findings"][0]["engine"], "agrees");
    assert_ne!(result["models"][1]["paths"], json!([]));
    // This engine never hears that time has passed.
    let stopped = format!(r#"sed -u 's/"now_ms":[0-9]*/"now_ms":1735689600000/' | {SERVE}"#);
    here.write("twinrun.toml", format!("engine = {stopped:?}"));
    let result = here.run("explore m.bpmn --json", 1).json();
    assert_eq!(result["models"][0]["findings"][0]["engine"], "disagrees");
}

#[test]
fn another_engine_gets_a_plain_file_written_for_camunda_8() {
    let here = workspace(&[("plain.bpmn", PLAIN_STUCK_JOIN)]);
    here.write("twinrun.toml", format!("engine = {SERVE:?}"));
    let result = here.run("explore . --json", 1).json();
    let finding = &result["models"][0]["findings"][0];
    assert_eq!((&finding["kind"], &finding["engine"]), (&json!("stuck"), &json!("agrees")));
    let written = here.read(&format!("{}-camunda-8/plain.bpmn", finding["case"].as_str().unwrap()));
    assert!(written.contains("zeebe:taskDefinition"), "{written}");
}

#[test]
fn rules_and_declarations_come_from_the_settings() {
    let here = workspace(&[("order.bpmn", MODEL), ("other/reply.bpmn", EARLY_REPLY)]);
    let rule = |rest: &str| {
        format!("\u{feff}[[rule]]\r\nprocess = 'order'\r\nelement = 'charge_card'\r\n{rest}\r\n")
    };
    here.write("twinrun.toml", rule("at_most = 1"));
    assert!(here.run("explore order.bpmn", 0).text.contains("1 rule checked"));
    // The rule's process lies in the working folder, though not among these files.
    here.run("explore other", 0);
    here.write(
        "twinrun.toml",
        rule("at_most = 0") + "[inputs]\np = []\n[outputs]\nask = ['other']",
    );
    assert_eq!(
        kinds(&here.run("explore . --json", 1).json(), "findings"),
        json!(["broken-rule", "unset-variable"])
    );
    for (text, cause) in [
        (rule(""), "exactly one of"),
        (rule("at_most = 1\nnever_with = 'x'"), "exactly one of"),
        (rule("only_after = 'nothing'"), "nothing, which is no element"),
        (rule("at_most = 1").replace("'order'", "'ordre'"), "did you mean order?"),
        ("[outputs]\ncharg = []".into(), "did you mean charge?"),
    ] {
        here.write("twinrun.toml", text);
        let error = here.run("explore .", 2).text;
        assert!(error.contains("twinrun.toml") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_broken_decision_file_is_refused_only_where_a_decision_is_missed() {
    let task = r#"<businessRuleTask id="c"><extensionElements><zeebe:calledDecision decisionId="risk"
        resultVariable="risk"/></extensionElements></businessRuleTask>"#;
    let call = WRONG_CALLEE.lines().find(|line| line.starts_with("<callActivity")).unwrap();
    let here = workspace(&[
        ("order.bpmn", MODEL),
        ("risk.dmn", "<definitions"),
        ("window.form", "<form/>"),
    ]);
    here.run("explore .", 0);
    here.write("m.bpmn", WRONG_CALLEE.replace(call, task));
    assert!(here.run("explore m.bpmn", 1).text.contains("risk.dmn:1: "));
}

/// Writes tests for these models, and has the schema from Camunda's own artifact check them.
fn valid_tests(here: &Workspace, models: &Path) -> (Value, String) {
    let output = here.command("explore --json --tests tests").arg(models).output().unwrap();
    let script = r#"mvn -q -B dependency:unpack -Dartifact="$1" -DoutputDirectory=artifact >&2 &&
        node "$2" artifact/schema/cpt-test-cases/schema.json tests/*.test.json"#;
    let checker = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools/check-process-tests.js");
    let mut check = Command::new("sh");
    let checked = check
        .current_dir(here.path(""))
        .args(["-c", script, "sh", SCHEMA_ARTIFACT])
        .arg(checker)
        .output()
        .unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
    (serde_json::from_slice(&output.stdout).unwrap(), String::from_utf8(checked.stdout).unwrap())
}

#[test]
#[ignore = "needs Maven and npm"]
fn written_tests_take_every_flow_and_fit_the_schema() {
    let here = workspace(&[
        ("m.bpmn", BEHIND_DATA),
        ("sub/m.bpmn", EARLY_REPLY),
        ("call.bpmn", WRONG_CALLEE),
    ]);
    let (result, types) = valid_tests(&here, Path::new("."));
    for model in result["models"].as_array().unwrap() {
        assert_eq!(model["tests"]["uncovered"], json!([]), "{}", model["path"]);
        assert!(model["tests"]["count"].as_u64() <= Some(4), "{}", model["tests"]);
    }
    for wanted in [
        "CREATE_PROCESS_INSTANCE",
        "COMPLETE_JOB",
        "INCREASE_TIME",
        "PUBLISH_MESSAGE",
        "MOCK_CHILD_PROCESS",
    ] {
        assert!(types.contains(wanted), "{types}");
    }
    here.write("tests/m.test.json", r#"{"testCases": []}"#);
    assert!(here.run("explore . --tests tests", 2).text.contains("twinrun did not write it"));
    assert_eq!(here.read("tests/m.test.json"), r#"{"testCases": []}"#);
}

#[test]
#[ignore = "needs TWINRUN_DATA, Maven and npm"]
fn public_data_gets_tests_that_fit_the_schema() {
    let data =
        Path::new(&std::env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set")).join("camunda8");
    let (result, _) = valid_tests(&Workspace::new(), &data);
    let proved =
        result["models"].as_array().unwrap().iter().filter(|model| model["proved"] == true);
    let partly = proved.filter(|model| model["tests"]["uncovered"] != json!([]));
    let names = partly.map(|model| {
        Path::new(model["path"].as_str().unwrap()).file_name().unwrap().to_str().unwrap()
    });
    // Each of these throws an error for its callers, which a test of it alone cannot catch.
    insta::assert_snapshot!(Vec::from_iter(names).join("\n"));
}

/// The most memory that exploring a process with this content takes, in MB.
fn peak_megabytes(content: &str) -> u64 {
    let model = format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' xmlns:z='http://camunda.org/schema/zeebe/1.0' id='d' targetNamespace='d'>{}</definitions>",
        content
    );
    let here = workspace(&[("m.bpmn", &model)]);
    let measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); \
                   print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let mut command = Command::new("python3");
    command.current_dir(here.path("")).args([
        "-c",
        measure,
        env!("CARGO_BIN_EXE_twinrun"),
        "explore",
        "m.bpmn",
    ]);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().parse::<u64>().unwrap() / 1024
}

#[test]
#[cfg(target_os = "linux")]
fn hundreds_of_events_around_one_task_take_little_memory() {
    let process = |events: String| {
        format!(
            "<process id='p' isExecutable='true'><startEvent id='start'/><serviceTask id='work'><extensionElements>\
             <z:taskDefinition type='work'/></extensionElements></serviceTask>\
             <sequenceFlow id='first' sourceRef='start' targetRef='work'/>{events}</process>"
        )
    };
    let message = |n| {
        format!(
            "<message id='m{n}' name='m{n}'><extensionElements><z:subscription correlationKey='=id'/></extensionElements></message>"
        )
    };
    let subprocess = |n| {
        format!(
            "<subProcess id='s{n}' triggeredByEvent='true'><startEvent id='e{n}' isInterrupting='false'>\
             <messageEventDefinition messageRef='m{n}'/></startEvent></subProcess>"
        )
    };
    let timer = |n| {
        format!(
            "<boundaryEvent id='t{n}' attachedToRef='work' cancelActivity='false'><timerEventDefinition>\
             <timeDuration>PT{n}S</timeDuration></timerEventDefinition></boundaryEvent>"
        )
    };
    let subprocesses =
        String::from_iter((1..=400).map(message)) + &process((1..=400).map(subprocess).collect());
    for content in [subprocesses, process((1..=2_000).map(timer).collect())] {
        let peak = peak_megabytes(&content);
        assert!(peak < 300, "{peak} MB");
    }
}
