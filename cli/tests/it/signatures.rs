//! One bug gives few entries, and two bugs give at least one each.

use serde_json::Value;

use super::workspace::{ACTIVATE, CREATE, Workspace};

fn failures(summary: &Value, field: &str) -> Vec<String> {
    let failures = summary["failures"].as_array().unwrap();
    failures.iter().map(|failure| failure[field].as_str().unwrap().to_owned()).collect()
}

/// Runs with both faults, and expects a case that fails with each alone.
fn are_reported_apart(faults: [&str; 2], flags: &str) {
    let here = Workspace::new();
    let summary = here.run(&format!("run --fault {} {flags} --json", faults.join(",")), 1).json();
    let cases = failures(&summary, "case");
    let fails = |case: &String, fault| {
        !here.command(&format!("repro {case} --fault {fault}")).output().unwrap().status.success()
    };
    let shown_by = |fault| cases.iter().filter(|case| fails(case, fault)).collect::<Vec<_>>();
    let [first, second] = faults.map(shown_by);
    assert!(!first.is_empty() && !second.is_empty() && cases.len() > 1, "{summary:#}");
    assert_ne!(first, second);
}

#[test]
fn two_bugs_that_break_one_rule_are_reported_apart() {
    are_reported_apart(["S1", "S20"], "--seed 1 --cases 600 --checks reference");
}

#[test]
fn a_replay_bug_in_every_case_does_not_hide_a_wrong_decision() {
    are_reported_apart(["R2", "S20"], "--seed 1 --cases 400");
}

#[test]
fn what_follows_from_a_wrong_replay_is_reported_as_that() {
    let summary = Workspace::new().run("run --fault R2 --seed 1 --cases 300 --json", 1).json();
    assert_eq!(failures(&summary, "signature"), ["replay/LAST_PROCESSED/"]);
}

#[test]
fn a_bug_in_resolving_incidents_is_one_entry_whatever_raised_them() {
    let line = "run --fault S15 --seed 4501 --cases 400 --checks reference --json";
    let summary = Workspace::new().run(line, 1).json();
    assert_eq!(
        failures(&summary, "signature"),
        ["reference/variables/multi-instance+resolve_incident"]
    );
}

#[test]
fn a_known_bug_stays_known_on_another_seed() {
    let here = Workspace::new();
    here.run("run --fault S18 --seed 1 --cases 400", 1);
    assert!(here.cases("corpus/pending").len() <= 3);
    here.run("triage --accept --known ticket-12", 0);
    here.run("run --fault S18 --seed 2 --cases 200", 0);
}

#[test]
fn a_shape_that_another_covers_is_listed_with_its_case() {
    let here = Workspace::new();
    let summary =
        here.run("run --fault S1 --seed 1 --cases 600 --checks reference --json", 1).json();
    let folded = summary["folded"].as_object().unwrap();
    let (signature, number) = folded.iter().next().expect("nothing is folded");
    assert!(!failures(&summary, "signature").contains(signature));
    here.run(&format!("generate --seed 1 --first {number} --count 1 --out again"), 0);
    here.run("repro again --fault S1", 1);
}

#[test]
fn a_known_bug_is_matched_by_its_case_and_not_by_the_text_that_it_stores() {
    let here = Workspace::new();
    here.write_case("case", &[CREATE, ACTIVATE]);
    here.run("shrink case --fault R6", 1);
    here.run("triage --accept --known ticket-12", 0);
    let file = format!("corpus/{}/case.json", here.cases("corpus")[0]);
    let text = here.read(&file);
    assert!(text.contains("replay/JOBS/activate_jobs\""), "{text}");
    here.write(&file, text.replace("JOBS/activate_jobs", "JOBS/activate_jobs+service-task"));
    here.run("run --fault R6 --seed 1 --cases 100 --checks replay", 0);
}
