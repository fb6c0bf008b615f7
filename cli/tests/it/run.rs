//! `twinrun run` and `twinrun generate`.

use serde_json::{Value, json};

use super::workspace::{CREATE, Workspace};

/// A summary without what depends on the machine's speed or on the corpus's place.
fn repeatable(mut summary: Value) -> Value {
    summary["seconds"].take();
    for failure in summary["failures"].as_array_mut().unwrap() {
        for field in ["case", "found_after_seconds", "shrink_seconds"] {
            failure[field].take();
        }
    }
    summary
}

#[test]
fn a_clean_run_reports_its_figures_and_keeps_no_case() {
    let here = Workspace::new();
    let summary = here.run("run --cases 50 --seed 1 --json --junit out/junit.xml", 0).json();
    assert_eq!((&summary["seed"], &summary["cases"]), (&json!(1), &json!(50)));
    assert_eq!((&summary["checks"]["replay"], &summary["failures"]), (&json!(50), &json!([])));
    for field in ["seconds", "median_elements", "median_steps"] {
        assert!(summary[field].as_f64() > Some(0.0), "{field}");
    }
    assert!(summary["reference_abstained"].as_u64() < Some(10));
    assert!(summary["coverage"]["JOB COMPLETED"].as_u64() > Some(0));
    assert!(here.read("out/junit.xml").contains(r#"failures="0""#));
    assert_eq!(here.cases("corpus/pending"), [""; 0]);
}

#[test]
fn only_some_cases_get_twins_unless_the_checks_are_named() {
    let here = Workspace::new();
    let reruns = |flags: &str| {
        let summary = here.run(&format!("run --cases 40 --seed 1 --json{flags}"), 0).json();
        summary["checks"]["rerun"].as_u64().unwrap()
    };
    assert!((1..20).contains(&reruns("")));
    assert_eq!(reruns(" --checks reference,rerun"), 40);
}

#[test]
fn the_number_of_candidates_decides_the_cases_or_is_refused() {
    let here = Workspace::new();
    let steps = |flags: &str| {
        here.run(&format!("run --cases 10 --seed 1 --json{flags}"), 0).json()["cases_by_steps"]
            .take()
    };
    assert_eq!(steps(""), steps(" --candidates 4"));
    assert_ne!(steps(""), steps(" --candidates 1"));
    here.run("run --candidates 0", 2);
    assert!(here.run("run --candidates 2 --models .", 2).text.contains("--candidates is for"));
}

#[test]
fn a_run_names_its_subject() {
    let here = Workspace::new();
    here.write_case("case", &[CREATE]);
    for line in ["run --cases 1", "repro case", "shrink case", "hunt R3 --jobs 1 --seed 1"] {
        assert!(here.run(line, 0).text.contains("builtin"), "{line}");
        assert_eq!(here.run(&format!("{line} --json"), 0).json()["subject"], "builtin");
    }
}

#[test]
fn the_number_of_jobs_changes_nothing_but_the_time() {
    let here = Workspace::new();
    let with_jobs = |jobs| {
        let line =
            format!("run --cases 80 --seed 2 --fault R11 --jobs {jobs} --corpus c{jobs} --json");
        repeatable(here.run(&line, 1).json())
    };
    assert_eq!(with_jobs(1), with_jobs(2));
    assert_eq!(here.cases("c1/pending"), here.cases("c2/pending"));
}

#[test]
fn a_found_case_is_small_repeats_and_is_replayed_by_the_next_run() {
    let here = Workspace::new();
    let summary = here.run("run --cases 80 --seed 3 --fault R6 --checks replay --json", 1).json();
    let failure = &summary["failures"][0];
    assert_eq!(failure["check"], "replay");
    assert!(failure["elements"].as_u64() <= Some(4) && failure["steps"].as_u64() <= Some(3));
    let case = failure["case"].as_str().unwrap();
    here.run(&format!("repro {case} --fault R6"), 1);
    assert!(here.run(&format!("repro {case}"), 0).text.contains("add --fault R6"));

    let next = here.run("run --cases 0 --fault R6 --json", 1).json();
    assert_eq!(next["corpus_cases"], here.cases("corpus/pending").len());
}

#[test]
fn shards_split_the_cases_of_a_seed() {
    let here = Workspace::new();
    let whole = here.run("run --cases 41 --seed 4 --corpus whole --json", 0).json();
    for shard in 1..=3 {
        here.run(&format!("run --cases 41 --seed 4 --shard {shard}/3 --corpus s{shard}"), 0);
    }
    let merged = here.run("triage --merge s1 s2 s3 --json", 0).json();
    for field in ["cases", "checks", "coverage", "median_elements", "median_steps"] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    assert!(here.run("triage --corpus two --merge s1 s3", 2).text.contains("shard 2/3"));
}

#[test]
fn any_case_is_made_again_from_its_seed_and_number() {
    let here = Workspace::new();
    here.run("generate --seed 5 --count 3 --out all", 0);
    here.run("generate --seed 5 --first 3 --count 1 --out one", 0);
    for file in ["case.json", "model_1.bpmn"] {
        let of = |folder| here.read(&format!("{folder}/seed-5-case-0003/{file}"));
        assert_eq!(of("all"), of("one"));
    }
    assert!(here.read("one/seed-5-case-0003/model_1.bpmn").contains("BPMNDiagram"));
    let cases: Vec<_> = here.cases("all").iter().map(|name| format!("all/{name}")).collect();
    let stored = here.run(&format!("repro {} --json", cases.join(" ")), 0).json();
    let fresh = here.run("run --seed 5 --cases 3 --json", 0).json();
    assert_eq!(stored["coverage"], fresh["coverage"]);
}

#[test]
fn it_says_how_many_stored_cases_are_for_other_subjects() {
    let here = Workspace::new();
    here.write_case("corpus/theirs", &[super::workspace::CREATE]);
    here.edit("corpus/theirs/case.json", |case| case["subject"] = "another".into());
    let text = here.run("run --cases 2 --seed 1", 0).text;
    assert!(text.contains("1 case for other subjects did not run"), "{text}");
}
