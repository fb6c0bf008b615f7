//! `twinrun triage --merge`.

use serde_json::json;

use super::workspace::{ACTIVATE, CREATE, Workspace};

/// A shard whose run ended with one pending failure, and that failure's name.
fn failed_shard(here: &Workspace, corpus: &str) -> String {
    let name = here.add_pending(corpus);
    here.run(&format!("run --cases 0 --seed 1 --fault R6 --corpus {corpus}"), 1);
    name
}

#[test]
fn it_keeps_each_signature_once_and_passes_once_that_case_is_known() {
    let here = Workspace::new();
    let name = failed_shard(&here, "one");
    failed_shard(&here, "two");
    here.run("triage --merge one two --junit junit.xml --markdown summary.md", 1);
    assert_eq!(here.cases("corpus/pending"), [name]);
    assert!(here.read("junit.xml").contains(r#"failures="1""#));
    assert!(here.read("summary.md").contains("1 distinct failure"));
    here.run("triage --accept --known ticket-12", 0);
    here.run("triage --merge one two", 0);
}

#[test]
fn a_new_failure_stays_though_a_known_bug_has_its_signature() {
    let here = Workspace::new();
    let name = failed_shard(&here, "shard");
    here.add_pending("corpus");
    here.run("triage --accept --known ticket-12", 0);
    here.edit(&format!("corpus/{name}/case.json"), |case| case["steps"][1]["max"] = json!(2));
    here.run("triage --merge shard", 1);
    assert_eq!(here.cases("corpus/pending"), [name]);
}

#[test]
fn a_fixed_case_that_failed_again_fails_it_in_any_order() {
    let here = Workspace::new();
    here.run("run --cases 2 --seed 1 --corpus a", 0);
    here.write_case("b/fixed", &[CREATE, ACTIVATE]);
    here.run("run --cases 0 --seed 2 --fault R6 --corpus b", 1);
    let [one, other] = ["a b", "b a"].map(|shards| {
        let _ = std::fs::remove_dir_all(here.path("corpus"));
        here.run(&format!("triage --merge {shards} --json"), 1).json()
    });
    assert_eq!(one["failures"][0]["case"], "corpus/fixed");
    assert_eq!(one, other);
    assert_eq!(here.run("report --json", 0).json()["failures"], 1);
}

#[test]
fn it_does_not_pass_without_every_shard_and_each_output_says_why() {
    let here = Workspace::new();
    for shard in [1, 2] {
        here.run(&format!("run --cases 4 --seed 1 --shard {shard}/2 --corpus all/s{shard}"), 0);
    }
    std::fs::create_dir(here.path("empty")).unwrap();
    for (shards, reason) in [
        ("all/s1", "shard 2/2 is missing"),
        ("all/s1 all/s1", "shard 2/2 is missing"),
        ("all", "all: it holds no run"),
        ("all/s1 empty all/s2", "empty: it holds no run"),
        ("all/s1 all/s2 gone", "gone: no such corpus"),
    ] {
        // An earlier merge's shard must not stand in for one that is missing now.
        assert_eq!(here.run("triage --merge all/s2 all/s1 --json", 0).json()["cases"], 4);
        let line = format!("triage --merge {shards} --junit junit.xml --markdown summary.md");
        let text = here.run(&line, 2).text;
        here.run("report", 0);
        for output in ["junit.xml", "summary.md", "report.html"].map(|file| here.read(file)) {
            assert!(output.contains(reason) && text.contains(reason), "{shards}: {text}");
            assert!(!output.contains("no failures"), "{output}");
        }
        assert!(!here.read("junit.xml").contains(r#"errors="0""#));
    }
}

#[test]
fn a_damaged_shard_does_not_cost_the_failures_of_the_others() {
    let here = Workspace::new();
    let name = failed_shard(&here, "good");
    here.write("bad/pending/torn/case.json", "{");
    let text = here.run("triage --merge bad good", 1).text;
    assert!(text.contains("torn/case.json") && text.contains(&name), "{text}");
}

#[test]
fn a_shard_that_has_lost_its_failing_case_is_no_pass() {
    let here = Workspace::new();
    let name = failed_shard(&here, "shard");
    std::fs::remove_dir_all(here.path(&format!("shard/pending/{name}"))).unwrap();
    assert!(here.run("triage --merge shard", 2).text.contains("which is not there"));
}
