//! `twinrun triage`.

use super::workspace::{ACTIVATE, CREATE, Workspace};

/// A corpus with one pending failure of the fault R6, and its name.
fn pending(here: &Workspace, corpus: &str) -> String {
    here.write_case("case", &[CREATE, ACTIVATE]);
    here.run(&format!("shrink case --fault R6 --corpus {corpus}"), 1);
    here.cases(&format!("{corpus}/pending")).remove(0)
}

#[test]
fn a_rejected_failure_is_gone() {
    let here = Workspace::new();
    let name = pending(&here, "corpus");
    assert!(here.run("triage --list", 1).text.contains(&name));
    here.run("triage --reject another", 2);
    here.run(&format!("triage --reject {name}"), 0);
    assert!(here.run("triage", 0).text.contains("nothing is pending"));
    assert_eq!(here.cases("corpus"), [""; 0]);
}

#[test]
fn a_fixed_case_must_pass() {
    let here = Workspace::new();
    let name = pending(&here, "corpus");
    here.run("triage --accept", 0);
    assert_eq!(here.cases("corpus"), [name]);
    assert_eq!(here.run("run --cases 0 --json", 0).json()["corpus_cases"], 1);
    here.run("run --cases 0 --fault R6", 1);
}

#[test]
fn a_known_bug_fails_no_run_and_the_run_says_when_it_is_gone() {
    let here = Workspace::new();
    let name = pending(&here, "corpus");
    here.run("triage --accept --known ticket-12", 0);
    assert!(here.read(&format!("corpus/{name}/case.json")).contains("ticket-12"));
    let summary = here.run("run --cases 0 --fault R6 --json", 0).json();
    assert_eq!(summary["known"].as_array().unwrap().len(), 1);

    // Without its activation the case no longer fails, as if the bug were fixed.
    let file = format!("corpus/{name}/case.json");
    let mut case: serde_json::Value = serde_json::from_str(&here.read(&file)).unwrap();
    case["steps"].as_array_mut().unwrap().pop();
    here.write(&file, case.to_string());
    let summary = here.run("run --cases 0 --fault R6 --json", 0).json();
    assert_eq!(summary["no_longer_failing"][0], format!("corpus/{name}"));
}

#[test]
fn a_merge_keeps_each_signature_once_and_fails_only_on_a_new_one() {
    let here = Workspace::new();
    let name = pending(&here, "one");
    pending(&here, "two");
    here.run("triage --merge one two --junit junit.xml --markdown summary.md", 1);
    assert_eq!(here.cases("corpus/pending"), [name]);
    assert!(here.read("junit.xml").contains(r#"failures="1""#));
    assert!(here.read("summary.md").contains("1 distinct failure"));
    here.run("triage --accept --known ticket-12", 0);
    here.run("triage --merge one two", 0);
}
