//! `scripts/nightly`, as the workflow calls it.
#![cfg(unix)]

use std::process::Command;

use super::workspace::Workspace;

#[test]
fn the_nightly_script_fails_in_its_merge_and_not_for_known_bugs() {
    let here = Workspace::new();
    let nightly = |line: &str| {
        let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/nightly"))
            .args(line.split(' '))
            .current_dir(here.path(""))
            .envs([("SEED", "6"), ("SECONDS_PER_PART", "3600"), ("CORPUS", "accepted")])
            .env("TWINRUN", env!("CARGO_BIN_EXE_twinrun"))
            .output()
            .unwrap();
        println!("{line}: {}", String::from_utf8_lossy(&output.stderr));
        output.status.code()
    };
    for shard in [1, 2] {
        let line = format!("search s{shard} {shard}/2 --cases 60 --fault R6,R11 --checks replay");
        assert_eq!(nightly(&line), Some(0));
    }
    assert_eq!(nightly("search s3 1/2 --checks nonsense"), Some(1));
    assert_eq!(nightly("merge night s1 s2"), Some(1));
    let summary = here.read("night/summary.md");
    assert!(summary.contains("AWAIT_WORKFLOW_RESULT") && summary.contains("JOB"), "{summary}");
    assert!(here.read("night/report.html").contains("AWAIT_WORKFLOW_RESULT"));

    here.run("triage --corpus night --accept --known ticket-12", 0);
    std::fs::rename(here.path("night"), here.path("accepted")).unwrap();
    for shard in [1, 2] {
        let line = format!("search t{shard} {shard}/2 --cases 60 --fault R6,R11 --checks replay");
        assert_eq!(nightly(&line), Some(0));
    }
    assert_eq!(nightly("merge next t1 t2"), Some(0));
    assert_eq!(nightly("merge short t1"), Some(2));
    assert!(here.read("short/report.html").contains("shard 2/2 is missing"));
}
