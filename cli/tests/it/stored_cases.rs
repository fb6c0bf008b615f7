//! `twinrun repro` and `twinrun shrink`, and what they say of failures and of bad input.

use super::workspace::{ACTIVATE, CREATE, Workspace};

const AT_CHARGE: &str = r#""at": {"instance": "a", "element": "charge_card"}"#;

fn screen(steps: &[&str], flags: &str) -> String {
    let here = Workspace::new();
    here.write_case("case", steps);
    here.run(format!("repro case {flags}").trim_end(), 1).text
}

#[test]
fn a_replay_failure_fits_one_screen() {
    insta::assert_snapshot!(screen(&[CREATE, ACTIVATE], "--fault R6"));
}

#[test]
fn a_reference_failure_fits_one_screen() {
    let delete = r#"{"do": "delete_definition", "process": "order"}"#;
    let again = CREATE.replace(r#""a""#, r#""b""#);
    insta::assert_snapshot!(screen(&[CREATE, delete, &again], "--fault R10 --checks reference"));
}

#[test]
fn a_broken_invariant_fits_one_screen() {
    let fail = format!(r#"{{"do": "fail_job", {AT_CHARGE}, "retries": 1, "backoff_ms": 1000}}"#);
    insta::assert_snapshot!(screen(&[CREATE, &fail], "--fault S19"));
}

#[test]
fn a_failed_expectation_fits_one_screen() {
    let step = format!(
        r#"{{"do": "complete_job", {AT_CHARGE}, "expect": {{"waiting": {{"a": ["charge_card"]}}}}}}"#
    );
    insta::assert_snapshot!(screen(&[CREATE, &step], ""));
}

#[test]
fn a_step_with_no_target_is_counted_and_fails_a_hand_written_case() {
    let here = Workspace::new();
    here.write_case("case", &[&format!(r#"{{"do": "complete_job", {AT_CHARGE}}}"#)]);
    assert_eq!(here.run("repro case/case.json --json", 1).json()["no_op_steps"], 1);
}

#[test]
fn a_mistyped_id_or_label_is_named() {
    let here = Workspace::new();
    let step = r#"{"do": "complete_job", "at": {"instance": "a", "element": "chrage"},
        "expect": {"waiting": {"A": []}}}"#;
    here.write_case("case", &[CREATE, step]);
    let text = here.run("repro case", 1).text;
    assert!(text.contains(r#"step 2: no model of the case has the id "chrage""#), "{text}");
    assert!(text.contains(r#"step 2: no step so far creates "A""#), "{text}");
    assert_eq!(text.matches("warning").count(), 2, "{text}");
}

#[test]
fn shrinking_keeps_only_what_the_failure_needs_and_leaves_the_original() {
    let here = Workspace::new();
    let (wait, other) = (r#"{"do": "advance", "ms": 5}"#, CREATE.replace(r#""a""#, r#""b""#));
    here.write_case("case", &[wait, CREATE, &other, wait, ACTIVATE, wait]);
    let original = here.read("case/case.json");
    assert!(here.run("shrink case", 0).text.contains("nothing to shrink"));
    assert_eq!(here.run("shrink case --fault R6 --json", 1).json()["failures"][0]["steps"], 2);
    assert_eq!(here.cases("corpus/pending").len(), 1);
    assert_eq!(here.read("case/case.json"), original);
}

#[test]
fn a_fuzzers_artifact_becomes_a_shrunk_case() {
    let here = Workspace::new();
    here.write("crash", "any bytes are a case");
    here.run("shrink --fuzz-input crash", 0);
    // With this fault, every case that allocates a key fails.
    let summary = here.run("shrink --fuzz-input crash --fault R3 --json", 1).json();
    let failure = &summary["failures"][0];
    assert!(failure["steps"].as_u64() <= Some(2));
    here.run(&format!("repro {} --fault R3", failure["case"].as_str().unwrap()), 1);

    here.run("triage --accept --known ticket-12", 0);
    assert!(here.run("shrink --fuzz-input crash --fault R3", 0).text.contains("known bug"));
    assert_eq!(here.cases("corpus/pending"), [""; 0]);
}

#[test]
fn a_bad_case_is_refused_with_its_file_place_and_cause() {
    let here = Workspace::new();
    here.write_case("unknown-step", &[CREATE, r#"{"do": "explode"}"#]);
    here.write_case("unknown-field", &[r#"{"do": "advance", "ms": 1, "seconds": 1}"#]);
    here.write_case("cut-short", &["{"]);
    here.write_case("bad-model", &[CREATE]);
    here.write("bad-model/order.bpmn", "<definitions>\n<process></definitions>");
    here.write("newer/case.json", r#"{"version": 2, "steps": []}"#);
    here.write(
        "outside/case.json",
        r#"{"version": 1, "files": ["../newer/case.json"], "steps": []}"#,
    );
    here.write(
        "no-batch/case.json",
        r#"{"version": 1, "settings": {"batch_limit": 0}, "steps": []}"#,
    );
    for (case, words) in [
        ("missing", &["missing/case.json"][..]),
        ("unknown-step", &["unknown-step/case.json", "explode", "line "]),
        ("unknown-field", &["unknown-field/case.json", "seconds", "line "]),
        ("cut-short", &["cut-short/case.json", "line 3"]),
        ("bad-model", &["bad-model/order.bpmn", "line 2"]),
        ("newer", &["newer/case.json", "version 2"]),
        ("outside", &["outside", "../newer/case.json"]),
        ("no-batch", &["no-batch/case.json", "batch_limit"]),
    ] {
        let text = here.run(&format!("repro {case}"), 2).text;
        assert!(words.iter().all(|word| text.contains(word)), "{case}: {text}");
    }
}

#[test]
fn a_bad_case_does_not_keep_the_others_from_running() {
    let here = Workspace::new();
    here.write_case("cases/good", &[CREATE]);
    here.write_case("cases/torn", &["{"]);
    let text = here.run("repro missing cases", 2).text;
    for words in ["1 passed, 0 failed, 2 could not be run", "missing/case.json", "torn/case.json"] {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn shrinking_reports_its_time_and_the_seed_of_its_case() {
    let here = Workspace::new();
    here.run("generate --seed 7 --count 1 --out cases", 0);
    let summary = here.run("shrink cases/seed-7-case-0001 --fault R3 --json", 1).json();
    assert_eq!(summary["seed"], 7);
    assert_ne!(summary["seconds"], 0.0);
}

#[test]
fn a_bad_flag_is_refused_with_what_would_do() {
    let here = Workspace::new();
    for (line, hint) in [
        ("run --fault X1", "`twinrun hunt` lists"),
        ("run --checks nonsense", "replay"),
        ("run --time soon", "60s"),
        ("run --shard 1/2", "--seed"),
        ("run --seed 1 --shard 3/2", "3/2"),
        ("shrink --fuzz-input missing", "missing"),
        ("triage --corpus missing --list", "--corpus"),
    ] {
        let text = here.run(line, 2).text;
        assert!(text.contains(hint), "{line}: {text}");
    }
}
