//! Behind the protocol, replicas, twins and restarts run in other processes than the case.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value as Json;

use crate::protocol::{chain, run, twinrun};

/// The adapter uses only the messages of the first release, and throws at any other.
#[test]
fn an_adapter_of_the_first_release_passes_every_check_that_it_declares() {
    let folder = tempfile::tempdir().unwrap();
    let checks = ["reference", "replay", "snapshot", "failover", "rerun", "rejection"];
    let line = format!("run --json --seed 1 --jobs 1 --cases 30 --checks {}", checks.join(","));
    let (_, text) = twinrun(folder.path(), &line, &chain(""));
    let summary: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(summary["failures"], serde_json::json!([]));
    for check in checks {
        assert!(summary["checks"][check].as_u64().unwrap() > 0, "{check}: {summary}");
    }
}

#[test]
fn an_applier_that_stores_the_order_of_a_set_fails_replay() {
    let folder = tempfile::tempdir().unwrap();
    // Python picks a hash seed for each process by chance. Here they count up from 1.
    let engine = format!("echo >> starts; PYTHONHASHSEED=$(wc -l < starts) {}", chain("set-order"));
    let found = &run(folder.path(), 1, &engine)["failures"][0];
    assert!(found["signature"].as_str().unwrap().starts_with("replay/PROCESSES"), "{found}");

    // The first three processes now happen to agree, so only a later one shows the bug.
    let seed = "$(($(wc -l < again) / 4))";
    let engine = format!("echo >> again; PYTHONHASHSEED={seed} {}", chain("set-order"));
    let line = format!("repro {}", found["case"].as_str().unwrap());
    let (status, text) = twinrun(folder.path(), &line, &engine);
    assert_eq!(status, 1, "{text}");
}

#[test]
fn each_process_has_its_own_number_and_folder_and_a_replica_a_later_clock() {
    let folder = tempfile::tempdir().unwrap();
    let engine = format!(r#"tee "requests-$(basename "$TWINRUN_STORAGE")" | {}"#, chain(""));
    let (status, text) = twinrun(folder.path(), "run --seed 1 --jobs 2 --cases 20", &engine);
    assert_eq!(status, 0, "{text}");
    let files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let texts = files.filter_map(|file| fs::read_to_string(file).ok());
    let (mut workers, mut replica_count, mut has_twin) = (BTreeSet::new(), 0, false);
    for text in texts {
        let requests: Vec<Json> =
            text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        let worker = requests[0]["hello"]["worker"].as_u64().unwrap();
        assert!(workers.insert(worker));
        let mut clock_ms = None;
        for request in &requests {
            clock_ms = request["reset"]["now_ms"].as_i64().or(clock_ms);
            has_twin |= worker % 3 == 1 && request.get("run").is_some();
            if request.get("start_replica").is_some() {
                assert_eq!((worker % 3, clock_ms), (1, Some(1_735_689_600_000 + 3 * 3_600_000)));
                replica_count += 1;
            }
        }
    }
    assert!(workers.len() >= 3 && replica_count > 0 && has_twin, "{workers:?}");
}

#[test]
fn a_further_process_that_cannot_start_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let engine = format!("mkdir port && {}", chain(""));
    let (status, text) = twinrun(folder.path(), "run --seed 1 --jobs 1 --cases 1", &engine);
    assert!(status == 2 && text.contains("pick them by `worker`"), "{text}");
}

#[test]
fn a_restart_hands_the_saved_state_to_another_process() {
    let folder = tempfile::tempdir().unwrap();
    let restart = r#"{"do": "restart", "of": "leader"}"#;
    let case = format!(r#"{{"version": 1, "steps": [{restart}, {restart}]}}"#);
    fs::write(folder.path().join("case.json"), case).unwrap();
    let engine = r#"read -r l; echo '{"version":1,"name":"toy","features":["restart"],"hands_over":true}'
        case "$l" in *'"worker":0'*) me=first;; *) me=second;; esac
        while read -r l; do case "$l" in
          '{"save"'*) echo "{\"saved\":\"by-$me\"}";;
          '{"resume"'*) echo "$me ${l##*saved}" >> resumed; echo '{}';;
          *'"deploy"'*) echo '{"replies":[{"ticket":0,"reply":"accepted"}],"observation":{}}';;
          '{"run"'*) echo '{"observation":{}}';;
          *) echo '{}';;
        esac; done"#;
    let (status, text) = twinrun(folder.path(), "repro . --checks progress", engine);
    assert_eq!(status, 0, "{text}");
    let resumed = fs::read_to_string(folder.path().join("resumed")).unwrap();
    assert!(
        resumed.starts_with("second \":\"by-first\"}}\nfirst \":\"by-second\"}}\n"),
        "{resumed}"
    );
}
