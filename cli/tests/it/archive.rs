//! `twinrun archive`.

use super::protocol::{chain, twinrun};
use super::workspace::{ACTIVATE, CREATE, Workspace};

#[test]
fn one_recorded_through_an_adapter_notices_a_change_to_the_job_index() {
    let here = Workspace::new();
    let status = |line: &str, flags: &str| {
        let engine = format!("'{}' adapter serve {flags}", env!("CARGO_BIN_EXE_twinrun"));
        here.command(line).args(["--engine", &engine]).output().unwrap().status.code()
    };
    assert_eq!(status("archive record v1.json.gz --seed 1 --cases 20", ""), Some(0));
    assert_eq!(status("archive verify v1.json.gz", ""), Some(0));
    assert_eq!(status("archive verify v1.json.gz", "--fault R12"), Some(1));
}

#[test]
fn it_keeps_the_logs_of_named_cases_and_is_never_empty() {
    let here = Workspace::new();
    assert!(
        here.run("archive record v1.json.gz --cases 0", 2).text.contains("no case wrote a log")
    );
    here.write_case("mine/case", &[CREATE, ACTIVATE]);
    here.run("archive record v1.json.gz --cases 0 --keep mine", 0);
    here.run("archive verify v1.json.gz", 0);
    assert!(here.run("archive verify v1.json.gz --fault R6", 1).text.contains("deadline"));
}

#[test]
fn it_holds_every_declared_command_or_says_which_it_lacks() {
    let here = Workspace::new();
    let run = |line: &str, bugs: &str| twinrun(&here.path(""), line, &chain(bugs));
    let (status, text) = run("archive record v1.json.gz --cases 100", "");
    assert!(status == 0 && !text.contains("lacks"), "{text}");
    assert_eq!(run("archive verify v1.json.gz", "").0, 0);
    assert_eq!(run("archive verify v1.json.gz", "keeps-canceled").0, 1);

    here.write_case("case", &[CREATE]);
    let (_, text) = run("archive record v2.json.gz --cases 0 --keep case", "");
    assert!(text.contains("it lacks cancel, complete_job, restart, snapshot:"), "{text}");
}

#[test]
fn a_case_to_keep_that_the_engine_cannot_run_is_refused() {
    let here = Workspace::new();
    here.write_case("case", &[CREATE, ACTIVATE]);
    let line = "archive record v1.json.gz --cases 0 --keep case";
    let (status, text) = twinrun(&here.path(""), line, &chain(""));
    assert!(status == 2 && text.contains("case: it needs activate-jobs"), "{text}");
    assert!(!here.path("v1.json.gz").exists());
}

#[test]
fn a_full_disk_leaves_no_archive() {
    let here = Workspace::new();
    let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" archive record v1.json.gz --cases 1"#;
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(here.path("")).args(["-c", script, env!("CARGO_BIN_EXE_twinrun")]);
    assert_eq!(shell.output().unwrap().status.code(), Some(2));
    assert_eq!(here.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn an_empty_archive_is_no_pass() {
    let here = Workspace::new();
    here.write("empty.json", r#"{"version": 1, "logs": []}"#);
    let gzip = std::process::Command::new("gzip").arg(here.path("empty.json")).status();
    assert!(gzip.unwrap().success());
    assert!(here.run("archive verify empty.json.gz", 2).text.contains("holds no log"));
}

#[test]
fn a_read_model_has_no_archive() {
    let here = Workspace::new();
    let ran = here.run("archive record v1.json.gz --cases 1 --projection model.toml", 2);
    assert!(ran.text.contains("has no archive") && !here.path("v1.json.gz").exists());
}
