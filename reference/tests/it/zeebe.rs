//! Runs of the real Zeebe, which `scripts/record-zeebe` has recorded, judge the reference model.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use twinrun_reference::Defect;
use twinrun_reference::recording::{Class, Recording};

const RUNS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/zeebe-runs.jsonl.gz");

/// The class of each run whose name is wanted. None may be unexplained.
fn classes(is_wanted: fn(&str) -> bool) -> BTreeMap<String, Class> {
    let lines = BufReader::new(GzDecoder::new(File::open(RUNS).unwrap())).lines();
    let runs = lines.map(|line| serde_json::from_str::<Recording>(&line.unwrap()).unwrap());
    let classed = runs.filter(|run| is_wanted(&run.name)).map(|run| {
        let class = run.class_on_zeebe().unwrap();
        assert!(!class.is_unexplained(), "{}: {class:?}", run.name);
        (run.name, class)
    });
    classed.collect()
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
    let classes = classes(is_generated);
    let allowed = classes.values().filter(|class| **class == Class::Allowed).count();
    assert!(allowed * 5 > classes.len() * 4, "only {allowed} of {} are allowed", classes.len());
}

#[test]
fn written_cases_are_allowed() {
    let mut classes = classes(|name| !is_generated(name) && !is_known_bug(name));
    assert!(classes.len() > 80);
    classes.retain(|_, class| *class != Class::Allowed);
    assert_eq!(classes, BTreeMap::new());
}

#[test]
fn each_defect_is_named_in_its_known_case() {
    let classes = classes(is_known_bug);
    let shows = |defect: Defect| {
        classes.iter().any(|(name, class)| {
            name.starts_with(&format!("zeebe-{defect}"))
                && [Class::Played(defect), Class::Suspected(defect)].contains(class)
        })
    };
    assert_eq!(Defect::all().filter(|&defect| !shows(defect)).collect::<Vec<_>>(), []);
}

#[test]
fn each_way_that_a_defect_shows_gets_its_name() {
    fn named<const N: usize>(defect: Defect, ways: [&str; N]) -> [(String, Class); N] {
        ways.map(|way| (format!("zeebe-{defect}-{way}"), Class::Suspected(defect)))
    }
    let classes = classes(|name| is_known_bug(name) && name.contains("-wrong-"));
    let triggers = ["at-terminate-end", "in-multi-instance", "left-behind", "as-result"];
    let triggers = named(Defect::HandlerTakesWrongTrigger, triggers);
    let elements = named(Defect::WrongElementNotRefused, ["in-compensation"]);
    for (name, class) in triggers.into_iter().chain(elements) {
        assert_eq!(classes.get(&name), Some(&class), "{name}");
    }
}

/// The second interruption must not give its instances the names of the first one's.
#[test]
fn a_scope_that_is_interrupted_twice_is_judged() {
    let classes = classes(|name| name == "zeebe-reopened-scope-catches-nothing-in-a-race");
    let classes: Vec<_> = classes.into_values().collect();
    assert_eq!(classes, [Class::Played(Defect::ReopenedScopeCatchesNothing)]);
}
