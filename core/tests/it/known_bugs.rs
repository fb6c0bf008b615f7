//! A known bug neither comes back as new nor hides another.

use std::path::Path;

use twinrun_core::corpus::{Corpus, Status};
use twinrun_core::runner::{Plan, Summary, run};

use super::assert_passes;
use super::shop::*;

fn run_in<const BUGS: Bugs>(corpus: &Path, seed: u64) -> Summary {
    let corpus = Some(Corpus::new(corpus));
    run(&system::<BUGS>(), &Plan { cases: Some(500), time: None, corpus, ..Plan::new(seed) })
        .unwrap()
}

fn with_known<const BUGS: Bugs>() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(!run_in::<BUGS>(folder.path(), 1).failures.is_empty());
    let corpus = Corpus::new(folder.path());
    for case in corpus.pending().unwrap() {
        corpus.accept(&case, Status::Known, None).unwrap();
    }
    folder
}

#[test]
fn a_known_difference_is_looked_past_and_the_checks_still_count() {
    let corpus = with_known::<EVENT_LOSES_FIELD>();
    for seed in 2..5 {
        let summary = run_in::<EVENT_LOSES_FIELD>(corpus.path(), seed);
        assert_passes(&summary);
        assert!(summary.checks["replay"] > 350, "{:?}", summary.checks);
    }
}

#[test]
fn a_known_difference_does_not_hide_one_in_another_field() {
    let corpus = with_known::<EVENT_LOSES_FIELD>();
    let failures = run_in::<{ EVENT_LOSES_FIELD | CLOCK_IN_APPLIER }>(corpus.path(), 2).failures;
    let signatures: Vec<_> = failures.iter().map(|found| found.signature.to_string()).collect();
    assert_eq!(signatures, ["replay/last_sale_ms/Restock+Sell"]);
}

#[test]
fn a_run_says_how_many_cases_a_known_bug_ended_and_how_to_look_past_it() {
    let corpus = with_known::<REPEAT_COUNTS_TWICE>();
    let summary = run_in::<REPEAT_COUNTS_TWICE>(corpus.path(), 2);
    assert!(summary.failures.is_empty() && summary.ended_at_known_bugs > 10);
    assert_eq!(summary.without, ["repeat"]);
}
