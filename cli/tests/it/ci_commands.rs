//! No name, case or error can give a CI system a command.
#![cfg(unix)]

use serde_json::json;

use super::server::finish;
use super::workspace::{ACTIVATE, CREATE, Workspace, stuck_model};

const NAME: &str = "a\n::error::one\r::error::two\n  ::error::three ##[error]four\x1b[2J";

#[track_caller]
fn assert_is_text(text: &str) {
    let is_command = |line: &str| line.trim_start().starts_with("::error::");
    assert!(text.contains("four"), "the name is not in: {text}");
    assert!(!text.lines().any(is_command), "{text}");
    assert!(!text.contains("##[") && !text.contains(['\r', '\x1b']), "{text}");
}

#[track_caller]
fn check(here: &Workspace, line: &str, more: &[&str]) {
    assert_is_text(&finish(here.command(line).args(more)).text);
}

#[test]
fn a_files_name_stays_text() {
    let here = Workspace::new();
    here.write(&format!("{NAME}.bpmn"), stuck_model());
    here.write(&format!("{NAME}-torn.bpmn"), "<");
    for line in ["explore .", "explore . --json", "run --models . --cases 1"] {
        check(&here, line, &[]);
    }
    check(&here, "explore . --github --junit junit.xml --markdown summary.md", &[]);
    assert_is_text(&here.read("junit.xml"));
    assert_is_text(&here.read("summary.md"));
    for line in ["repro", "shrink", "run", "triage --merge", "archive verify", "report --corpus"] {
        check(&here, line, &[NAME]);
    }
}

#[test]
fn a_case_stays_text() {
    let here = Workspace::new();
    here.write_case(&format!("cases/{NAME}"), &[CREATE, ACTIVATE]);
    check(&here, "repro cases --fault R6", &[]);
    here.write_case("unknown", &[&json!({ "do": NAME }).to_string()]);
    check(&here, "repro unknown", &[]);

    let file = format!("corpus/pending/{}/case.json", here.add_pending("corpus"));
    here.edit(&file, |case| case["failure"]["headline"] = json!(NAME));
    check(&here, "triage --list", &[]);
}

#[test]
fn an_adapters_error_stays_text() {
    let here = Workspace::new();
    here.write("message", NAME);
    for line in ["run --cases 1 --jobs 1 --engine", "adapter check --engine"] {
        check(&here, line, &["read hello; cat message >&2; echo >&2; exit 1"]);
    }
}

#[test]
fn the_printed_command_repeats_a_case_with_such_a_name() {
    let here = Workspace::new();
    here.write_case(&format!("cases/{NAME}"), &[CREATE, ACTIVATE]);
    let text = here.run("repro cases --fault R6", 1).text;
    let words = text.lines().find_map(|line| line.strip_prefix("  twinrun ")).unwrap();
    let mut shell = std::process::Command::new("bash");
    shell.args(["-c", &format!("\"$0\" {words}"), env!("CARGO_BIN_EXE_twinrun")]);
    assert_eq!(finish(shell.current_dir(here.path(""))).status, 1);
}
