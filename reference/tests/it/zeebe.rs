//! Runs of the real Zeebe, which `scripts/record-zeebe` has recorded, judge the reference model.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use twinrun_reference::observation::Sight;
use twinrun_reference::recording::Recording;
use twinrun_reference::{ConformanceProfile, Defect, Verdict, defect_behind, judge};

const RUNS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/zeebe-runs.jsonl.gz");

/// Zeebe refuses their deployment, which lacks what one of its elements is bound to.
const KNOWN_GAPS: [&str; 2] = ["1/124", "1/96"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Allowed,
    Abstained,
    /// Zeebe still works after the budget of steps, where the reference model is idle.
    NeverIdle,
    Defect(Defect),
    Unexplained,
}

fn class_of(run: &Recording) -> Class {
    let models = run.models().unwrap();
    let case = run.case(&models);
    let profile = ConformanceProfile { sight: Sight::FULL, waived: BTreeSet::new() };
    match judge(case, &run.transcript, &profile) {
        Verdict::Allowed => Class::Allowed,
        Verdict::Abstained { .. } => Class::Abstained,
        Verdict::ShouldBeIdle { .. } => Class::NeverIdle,
        Verdict::Mismatch(first) => match defect_behind(case, &run.transcript, &profile, &first) {
            Ok(defect) => Class::Defect(defect),
            Err(mismatch) => {
                println!("{}: {mismatch:?}", run.name);
                Class::Unexplained
            }
        },
    }
}

/// The class of each run in a file whose name is wanted.
fn classes(path: &str, is_wanted: fn(&str) -> bool) -> BTreeMap<String, Class> {
    let lines = BufReader::new(GzDecoder::new(File::open(path).unwrap())).lines();
    let runs = lines.map(|line| serde_json::from_str::<Recording>(&line.unwrap()).unwrap());
    runs.filter(|run| is_wanted(&run.name)).map(|run| (run.name.clone(), class_of(&run))).collect()
}

/// A generated case is named `SEED/NUMBER`.
fn is_generated(name: &str) -> bool {
    name.contains('/')
}

fn is_known_bug(name: &str) -> bool {
    name.starts_with("zeebe-")
}

#[test]
fn generated_cases_differ_only_in_known_ways() {
    let fresh_runs = std::env::var("ZEEBE_RUNS").ok();
    let classes = classes(fresh_runs.as_deref().unwrap_or(RUNS), is_generated);
    let mut counts = BTreeMap::<Class, usize>::new();
    classes.values().for_each(|class| *counts.entry(*class).or_default() += 1);
    println!("{} cases: {counts:#?}", classes.len());
    if fresh_runs.is_none() {
        let unexplained = classes.keys().filter(|name| classes[*name] == Class::Unexplained);
        assert_eq!(unexplained.collect::<Vec<_>>(), KNOWN_GAPS);
    }
    assert!(counts[&Class::Allowed] * 5 > classes.len() * 4, "a fifth or more are not allowed");
}

#[test]
fn written_cases_are_allowed() {
    let mut classes = classes(RUNS, |name| !is_generated(name) && !is_known_bug(name));
    assert!(classes.len() > 80);
    classes.retain(|_, class| *class != Class::Allowed);
    assert_eq!(classes, BTreeMap::new());
}

#[test]
fn each_defect_is_named_in_its_known_case() {
    let classes = classes(RUNS, is_known_bug);
    for defect in Defect::all() {
        let shows = |(name, class): (&String, &Class)| {
            name.starts_with(&format!("zeebe-{defect}")) && *class == Class::Defect(defect)
        };
        assert!(classes.iter().any(shows), "{defect}");
    }
    assert!(classes.values().all(|class| *class != Class::Unexplained));
}
