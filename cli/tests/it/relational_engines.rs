//! Operaton and Flowable. Each start of one takes seconds, so one run replays all its known cases.

use std::fs;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::protocol::twinrun;
use crate::workspace::repository;

fn test_engine(name: &str) {
    let root = &repository();
    let engine = format!("adapters/{name}/run");
    let folders = fs::read_dir(root.join("corpus")).unwrap().map(|it| it.unwrap().file_name());
    let bugs: Vec<_> = folders
        .filter_map(|it| Some(it.to_str()?.strip_prefix(&format!("{name}-"))?.to_owned()))
        .collect();
    assert!(bugs.len() >= 3, "{bugs:?}");

    // The adapter's own rules, a restart in another process among them.
    let (status, text) = twinrun(root, "adapter check --features none", &engine);
    assert!(status == 0 && text.contains("ok       after a restart"), "{text}");

    let cases: Vec<_> = bugs.iter().map(|bug| format!("corpus/{name}-{bug}")).collect();
    let (_, text) = twinrun(root, &format!("repro --json {}", cases.join(" ")), &engine);
    let summary: Json = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
    assert_eq!(summary["failures"].as_array().unwrap().len(), bugs.len(), "{text}");
    assert_eq!(summary["refused"], json!([]));
    // The built-in engine reads the same files, and does what BPMN requires.
    let on_ours = crate::server::run(root, &format!("repro {}", cases.join(" ")));
    assert_eq!(on_ours.status, 0, "{}", on_ours.text);

    let output = Command::new(root.join(&engine)).arg("--bugs").output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.code() == Some(1) && !text.contains("does not show"), "{output:?}");
    for bug in bugs {
        // A second shape of one bug has a number after its name.
        let bug = bug.trim_end_matches(|it: char| it.is_ascii_digit() || it == '-');
        assert!(text.contains(&format!("{bug} shows\n")), "{bug}: {text}");
    }
}

#[test]
#[ignore = "needs Java and Maven"]
fn operaton_runs_and_shows_its_known_bugs() {
    test_engine("operaton");
}

#[test]
#[ignore = "needs Java and Maven"]
fn flowable_runs_and_shows_its_known_bugs() {
    test_engine("flowable");
}

#[test]
#[ignore = "needs Java and Maven"]
fn what_an_engine_rolls_back_is_not_shown_as_done() {
    let line = "repro corpus/rolled-back-start --checks rejection";
    let (status, text) = twinrun(&repository(), line, "adapters/flowable/run");
    assert_eq!(status, 0, "{text}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn a_message_that_only_one_of_two_processes_keeps_is_not_judged() {
    let line = "repro corpus/half-delivered-message --checks rejection";
    let (_, text) = twinrun(&repository(), line, "adapters/flowable/run");
    assert!(text.contains("another rolls it back"), "{text}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn the_adapters_own_ways_are_not_held_against_operaton() {
    let line = "repro corpus/migrated-user-task corpus/result-interrupts-task";
    let (_, text) = twinrun(&repository(), line, "adapters/operaton/run");
    assert!(text.contains("1 passed, 0 failed") && text.contains("interrupts its task"), "{text}");
}

#[test]
#[ignore = "needs Java and Maven"]
fn an_error_that_nothing_catches_is_no_crash() {
    let line = "repro corpus/error-beside-its-event";
    let (status, text) = twinrun(&repository(), line, "adapters/flowable/run");
    assert_eq!(status, 0, "{text}");
}
