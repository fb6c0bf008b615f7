//! Engines that have only a part of BPMN, and the commands that help to write their adapters.

use serde_json::{Value as Json, json};

use crate::protocol::{run, twinrun};
use crate::workspace::{CREATE, SERVE, Workspace};

/// Writes a new adapter, which must pass every rule that it declares enough for, and a short run.
fn test_new_adapter(language: &str) {
    let here = Workspace::new();
    here.run(&format!("adapter new {language} mine"), 0);
    let (status, text) = twinrun(&here.path(""), "adapter check", "mine/run");
    assert_eq!(status, 0, "{text}");
    assert!(text.contains("ok       `history` lists a snapshot"), "{text}");
    assert!(text.contains("\"cancel\"") && !text.contains("fails"), "{text}");
    let summary = run(&here.path(""), 40, "mine/run");
    assert_eq!(summary["failures"], json!([]));
    for check in ["reference", "replay", "snapshot", "failover"] {
        assert!(summary["checks"][check].as_u64().unwrap() > 0, "{check}: {summary}");
    }
}

#[test]
fn a_new_adapter_in_python_works() {
    test_new_adapter("python");
}

#[test]
#[ignore = "needs Node.js"]
fn a_new_adapter_in_javascript_works() {
    test_new_adapter("javascript");
}

#[test]
#[ignore = "needs Java and Maven"]
fn a_new_adapter_in_java_works() {
    test_new_adapter("java");
}

#[test]
fn a_new_adapter_replaces_no_file() {
    let here = Workspace::new();
    here.write("mine/adapter.py", "mine");
    assert!(here.run("adapter new python mine", 2).text.contains("not empty"));
    assert_eq!(here.read("mine/adapter.py"), "mine");
}

/// A workspace with the adapter in Python, in whose source one text is replaced.
fn with_changed_adapter(from: &str, to: &str) -> Workspace {
    let here = Workspace::new();
    here.run("adapter new python mine", 0);
    let source = here.read("mine/adapter.py");
    assert!(source.contains(from));
    here.write("mine/adapter.py", source.replace(from, to));
    here
}

#[test]
fn an_unsupported_case_is_counted_and_never_judged() {
    let here = with_changed_adapter(r#"case "cancel":"#, r#"case "never":"#);
    let summary = run(&here.path(""), 60, "mine/run");
    let unsupported = summary["unsupported"]["the engine has no command cancel"].as_u64().unwrap();
    assert_eq!(summary["checks"]["progress"], 60 - unsupported);
    assert_eq!((&summary["failures"], &summary["shortfalls"]), (&json!([]), &json!([])));

    here.write_case("case", &[CREATE, r#"{"do": "cancel", "at": {"instance": "a"}}"#]);
    let (status, text) = twinrun(&here.path(""), "repro case", "mine/run");
    assert!(status == 2 && text.contains("no command cancel"), "{text}");
    let (_, text) = twinrun(&here.path(""), "adapter check", "mine/run");
    assert!(text.contains("untried  cancel: the engine has no command cancel"), "{text}");
}

#[test]
fn a_run_in_which_most_cases_are_unsupported_does_not_pass() {
    let here = with_changed_adapter(r#"case "complete_job":"#, r#"case "never":"#);
    let (status, text) = twinrun(&here.path(""), "run --seed 1 --jobs 1 --cases 20", "mine/run");
    assert!(status == 2 && text.contains("of 20 cases were unsupported"), "{text}");
}

#[test]
fn the_check_tells_the_features_that_work_from_those_that_fail() {
    let here = with_changed_adapter(r#""cancel", "#, r#""parallel-gateway", "#);
    let (status, text) = twinrun(&here.path(""), "adapter check --json --features all", "mine/run");
    assert_eq!(status, 0, "{text}");
    let report: Json = serde_json::from_str(&text).unwrap();
    let trial = |name: &str| {
        let found = report["features"].as_array().unwrap().iter().find(|it| it["name"] == name);
        found.map(|it| (it["is_declared"] == true, it["outcome"].as_str().unwrap())).unwrap()
    };
    assert_eq!(trial("service-task"), (true, "works"));
    assert_eq!(trial("parallel-gateway"), (true, "fails"));
    assert_eq!(trial("cancel"), (false, "works"));
    // The toy has neither, which only a case that really uses them can show.
    assert_eq!(trial("fail-job"), (false, "untried"));
    assert_ne!(trial("conditional-event"), (false, "works"));
}

#[test]
fn an_engine_whose_only_waiting_tasks_are_user_tasks_is_checked() {
    let here = Workspace::new();
    let features = r#""features":["user-task","cancel"]"#;
    let engine = format!(r#"{SERVE} | sed -u '1s/"features":\[[^]]*]/{features}/'"#);
    let (status, text) = twinrun(&here.path(""), "adapter check", &engine);
    assert!(status == 0 && text.contains("ok       `completed` lists the task"), "{text}");
    assert!(text.contains("\"cancel\"") && !text.contains("service-task"), "{text}");
}

#[test]
fn what_hello_excludes_never_reaches_the_engine() {
    let here = Workspace::new();
    let declaring = |fields: &str| {
        format!(r#"tee -a requests | {SERVE} | sed -u '1s/"dialect":"feel"/{fields}/'"#)
    };
    let fields = r#""excludes":["user-task"],"clock_resolution_ms":1000"#;
    let line = "run --seed 1 --jobs 1 --cases 20 --checks reference";
    let (status, text) = twinrun(&here.path(""), line, &declaring(fields));
    assert_eq!(status, 0, "{text}");
    let requests = here.read("requests");
    let clocks: Vec<_> = requests.split("\"now_ms\":").skip(1).map(|it| &it[..13]).collect();
    assert!(
        clocks.iter().all(|it| it.ends_with("000")) && clocks.iter().any(|it| *it != clocks[0])
    );
    assert!(requests.contains("<serviceTask") && !requests.contains("<zeebe:userTask"));

    let (status, text) = twinrun(&here.path(""), line, &declaring(r#""excludes":["tusk"]"#));
    assert!(status == 2 && text.contains("`tusk` names no kind of element"), "{text}");
}

#[test]
fn every_feature_is_explained() {
    let here = Workspace::new();
    let all = here.run("features --json", 0).json();
    for feature in all["features"].as_array().unwrap() {
        assert!(feature["generates"].as_str().unwrap().ends_with('.'), "{feature}");
        assert!(!feature["example"].as_str().unwrap().is_empty(), "{feature}");
    }
    let one = here.run("features two-tokens", 0).text;
    assert!(one.starts_with("two-tokens\n  Several tokens") && one.lines().count() == 4, "{one}");
}
