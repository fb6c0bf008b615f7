//! A long run that is stopped loses no failure that it has found.
#![cfg(unix)]

use std::fs::DirEntry;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use super::server::finish;
use super::workspace::{CREATE, SERVE, Workspace};

const LONG_RUN: &str = "run --time 120s --seed 7 --jobs 1 --fault R6 --checks replay --json";

fn start(here: &Workspace) -> Child {
    here.command(LONG_RUN).stdout(Stdio::piped()).spawn().unwrap()
}

/// Sends a signal once the corpus holds a failure.
fn signal(here: &Workspace, run: &mut Child, name: &str) {
    while here.cases("corpus/pending").is_empty() {
        assert_eq!(run.try_wait().unwrap(), None, "the run ended without a failure");
        std::thread::sleep(Duration::from_millis(20));
    }
    send(run, name);
}

fn send(run: &Child, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -s {name} {}", run.id())]).status();
    assert!(sent.unwrap().success());
}

fn stop(here: &Workspace, mut run: Child, name: &str) -> Output {
    signal(here, &mut run, name);
    run.wait_with_output().unwrap()
}

fn assert_every_pending_case_repeats(here: &Workspace) {
    let listed = here.run("triage --json", 1).json();
    for failure in listed["failures"].as_array().unwrap() {
        here.run(&format!("repro {} --fault R6", failure["case"].as_str().unwrap()), 1);
    }
}

#[test]
fn an_interrupted_run_still_reports() {
    for name in ["INT", "TERM"] {
        let here = Workspace::new();
        let output = stop(&here, start(&here), name);
        let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), summary["interrupted"].as_bool()), (Some(1), Some(true)));
        assert_every_pending_case_repeats(&here);
    }
}

#[test]
fn killed_runs_that_share_a_corpus_leave_whole_cases_and_no_false_abort() {
    let here = Workspace::new();
    for run in [start(&here), start(&here)] {
        assert_eq!(stop(&here, run, "KILL").status.code(), None);
    }
    assert_every_pending_case_repeats(&here);
}

#[test]
fn an_abort_leaves_the_case_that_was_running() {
    let here = Workspace::new();
    // `abort` lets the handler run and then ends the process, as these two signals do.
    let mut run = start(&here);
    signal(&here, &mut run, "ABRT");
    let is_mark = |file: DirEntry| {
        file.path().extension() == Some("aborted".as_ref()) && file.metadata().unwrap().len() > 0
    };
    while !here.path("corpus/pending/.running").read_dir().unwrap().flatten().any(is_mark) {
        std::thread::sleep(Duration::from_millis(20));
    }
    stop(&here, run, "KILL");
    assert!(here.run("triage --corpus merged --merge corpus", 1).text.contains("aborted"));
    assert!(here.run("triage --list", 1).text.contains("aborted"));
}

#[test]
fn a_killed_run_leaves_no_earlier_pass_behind() {
    let here = Workspace::new();
    here.run("run --cases 2 --seed 7 --junit junit.xml", 0);
    let run = here.command(&format!("{LONG_RUN} --junit junit.xml")).spawn().unwrap();
    stop(&here, run, "KILL");
    assert!(here.read("junit.xml").contains(r#"errors="1""#));
    here.run("triage --reject", 0);
    assert!(here.run("triage --corpus merged --merge corpus", 2).text.contains("holds no run"));
}

#[test]
fn an_interrupted_run_or_repro_stops_and_does_not_pass() {
    let here = Workspace::new();
    for number in 0..200 {
        here.write_case(&format!("cases/{number}"), &[CREATE]);
    }
    let interrupting = format!("mkdir once && kill -s INT $PPID; exec {SERVE}");
    for line in ["repro cases --json", "run --cases 200 --jobs 1 --json"] {
        let ran = finish(here.command(line).args(["--engine", &interrupting]));
        assert_eq!((ran.status, &ran.json()["interrupted"]), (2, &true.into()), "{}", ran.text);
        assert!(ran.json()["cases"].as_u64() < Some(200));
        std::fs::remove_dir(here.path("once")).unwrap();
    }
    here.run("triage --corpus merged --merge corpus --junit junit.xml --markdown summary.md", 2);
    for file in ["junit.xml", "summary.md"] {
        assert!(here.read(file).contains("shard 1/1 was interrupted"), "{file}");
    }
}

#[test]
fn an_interrupted_hunt_misses_nothing_and_does_not_pass() {
    let here = Workspace::new();
    let mut hunt = here.command("hunt --seed 1 --jobs 1").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(hunt.stdout.take().unwrap());
    let mut text = String::new();
    while !text.contains("\nR1 ") {
        assert_ne!(lines.read_line(&mut text).unwrap(), 0, "{text}");
    }
    send(&hunt, "INT");
    lines.read_to_string(&mut text).unwrap();
    assert_eq!(hunt.wait().unwrap().code(), Some(2), "{text}");
    assert!(!text.contains("MISSED") && text.contains("interrupted"), "{text}");
}

#[test]
fn a_closed_pipe_is_no_crash() {
    let here = Workspace::new();
    let mut run = here.command("run --cases 20 --seed 1");
    let mut run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(run.stdout.take());
    let output = run.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}
