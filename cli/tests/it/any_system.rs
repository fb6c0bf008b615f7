//! Systems with commands of their own, behind `--engine`.

use serde_json::{Value as Json, json};

use crate::protocol::{run, twinrun};
use crate::workspace::Workspace;

pub fn bank(flags: &str) -> String {
    format!(
        "python3 -B '{}/../examples/python-account/adapter.py' {flags}",
        env!("CARGO_MANIFEST_DIR")
    )
}

/// The example, with something replaced in each of its replies.
fn bank_with(from: &str, to: &str) -> String {
    format!("{} | sed -u 's/{from}/{to}/g'", bank(""))
}

#[test]
fn the_sound_example_passes_and_every_check_has_something_to_check() {
    let here = Workspace::new();
    let summary = run(&here.path(""), 100, &bank(""));
    assert_eq!(summary["failures"], json!([]));
    for check in
        ["invariants", "replay", "snapshot", "failover", "rejection", "rerun", "redelivery"]
    {
        assert!(summary["checks"][check].as_u64().unwrap() > 0, "{check}: {summary}");
    }
    let (status, text) = twinrun(&here.path(""), "adapter check", &bank(""));
    assert!(status == 0 && !text.contains("not run") && !text.contains("note"), "{text}");
}

/// The sound version passes with something to check, and with `--bug` the first failure has these words.
fn assert_example(script: &str, words: &str) {
    let (here, engine) =
        (Workspace::new(), format!("'{}/../{script}'", env!("CARGO_MANIFEST_DIR")));
    let summary = run(&here.path(""), 100, &engine);
    assert_eq!(summary["failures"], json!([]));
    for check in ["invariants", "replay", "failover", "rejection", "rerun"] {
        assert!(summary["checks"][check].as_u64().unwrap() > 0, "{check}: {summary}");
    }
    let summary = run(&here.path(""), 40, &format!("{engine} --bug"));
    let failure = &summary["failures"][0];
    assert_eq!(failure["check"], "replay", "{summary}");
    assert!(failure["screen"].as_str().unwrap().contains(words), "{summary}");
}

#[test]
#[ignore = "needs Python packages; scripts/test runs it"]
fn an_aggregate_of_the_library_eventsourcing_is_tested() {
    assert_example("examples/python-eventsourcing/run", "3. renew book");
}

#[test]
#[ignore = "needs a JDK and Maven; scripts/test runs it"]
fn an_aggregate_in_java_is_tested() {
    assert_example("adapters/kits/java/run-example", "2025-01-01T03:00:00Z");
}

#[test]
fn a_failure_keeps_the_adapters_files_but_none_that_would_leave_its_folder() {
    let here = Workspace::new();
    let files = r#"{"files": {"log.txt": "mine", "..\/out.txt": "", "case.json": ""}, "lines""#;
    let engine = format!(r#"{} | sed -u 's/{{"lines"/{files}/'"#, bank("--bug"));
    let failure = &run(&here.path(""), 30, &engine)["failures"][0];
    let folder = here.path("").join(failure["case"].as_str().unwrap());
    assert_eq!(std::fs::read_to_string(folder.join("log.txt")).unwrap(), "mine");
    assert!(!folder.join("../out.txt").exists());
    assert!(failure["screen"].as_str().unwrap().contains("files   log.txt, in the case's folder"));
}

#[test]
fn its_replay_bug_is_found_shrunk_and_repeated() {
    let here = Workspace::new();
    let run_with = |line: &str, flags| twinrun(&here.path(""), line, &bank(flags));
    let summary = run(&here.path(""), 30, &bank("--bug"));
    let folder = summary["failures"][0]["case"].as_str().unwrap();
    assert!(
        summary["failures"][0]["screen"].as_str().unwrap().contains("changed_at_ms"),
        "{summary}"
    );
    let case: Json = serde_json::from_str(&here.read(&format!("{folder}/case.json"))).unwrap();
    let names: Vec<_> = case["steps"].as_array().unwrap().iter().map(|step| &step["do"]).collect();
    assert_eq!(names, ["open", "deposit", "withdraw"]);
    assert_eq!(case["steps"][2]["amount"], 1);

    assert_eq!(run_with(&format!("repro {folder}"), "--bug").0, 1);
    assert_eq!(run_with(&format!("shrink {folder}"), "--bug").0, 1);
    assert_eq!(run_with(&format!("repro {folder}"), "").0, 0);
    let past = "run --seed 1 --jobs 1 --cases 30 --corpus other --without";
    assert_eq!(run_with(&format!("{past} withdraw"), "--bug").0, 0);
    assert!(run_with(&format!("{past} withdrew"), "--bug").1.contains("deposit, open, withdraw"));
}

#[test]
fn a_case_that_a_person_wrote_needs_its_kind_and_only_declared_commands() {
    let here = Workspace::new();
    for (kind, name, status, words) in [
        ("system", "open", 0, "1 passed"),
        ("system", "opne", 2, "no such command"),
        ("process", "open", 2, r#"add "kind": "system""#),
    ] {
        let case = json!({"version": 1, "kind": kind, "steps": [{"do": name, "account": "a"}]});
        here.write("case.json", case.to_string());
        let (ended, text) = twinrun(&here.path(""), "repro .", &bank(""));
        assert!(ended == status && text.contains(words), "{text}");
    }
}

#[test]
fn its_archive_notices_a_changed_applier() {
    let here = Workspace::new();
    let run_with = |line: &str, flags| twinrun(&here.path(""), line, &bank(flags));
    let (status, text) = run_with("archive record v1.json.gz --cases 100", "");
    assert!(status == 0 && !text.contains("lacks"), "{text}");
    assert_eq!(run_with("archive verify v1.json.gz", "").0, 0);
    assert!(run_with("archive verify v1.json.gz", "--bug").1.contains("changed_at_ms"));
}

#[test]
fn a_declaration_that_cannot_be_honoured_is_refused_with_its_place() {
    let here = Workspace::new();
    for (from, to, words) in [
        (r#""minimum""#, r#""not""#, "/properties/amount/not: twinrun cannot honour"),
        (r#""required": \["do", "#, r#""required": ["#, "must be an object that requires `do`"),
        (r#"\["deposit"\]"#, r#"["depot"]"#, r#"`repeatable` names "depot""#),
        (r#""offers": true"#, r#""offers": false"#, "does not declare `offers`"),
        (r#"{"do": "open"}"#, r#"{"do": "shut"}"#, "which is no declared command"),
    ] {
        let line = "run --seed 1 --jobs 1 --cases 5";
        let (status, text) = twinrun(&here.path(""), line, &bank_with(from, to));
        assert!(status == 2 && text.contains(words), "{to}: {text}");
    }
}
