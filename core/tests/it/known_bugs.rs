//! A known bug neither comes back as new nor hides another.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use twinrun_core::corpus::{Corpus, Status};
use twinrun_core::runner::{Plan, Summary, run};
use twinrun_core::search::{Focus, Scope, Search};
use twinrun_core::system::SystemCase;
use twinrun_core::{Error, Failure, Tally};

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

/// Every case of it breaks this rule of `progress`, and has no kinds.
struct AlwaysFails {
    rule: &'static str,
    shrinks: AtomicUsize,
}

impl Search for AlwaysFails {
    type Case = SystemCase<Value>;
    type Worker = ();

    fn worker(&self, _: usize) -> Result<(), Error> {
        Ok(())
    }

    fn scope(&self, (): &()) -> Scope {
        Scope { checks: vec!["progress"], ..Scope::default() }
    }

    fn generate(&self, _: u64, _: u64) -> Self::Case {
        SystemCase { settings: Default::default(), steps: Vec::new() }
    }

    fn examine(
        &self,
        (): &mut (),
        _: &Self::Case,
        focus: Focus<'_>,
        _: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        Ok(focus.past.is_empty().then(|| Failure::new("progress", self.rule, "it fails")))
    }

    fn shrink(&self, case: Self::Case, _: &mut dyn FnMut(&Self::Case) -> bool) -> Self::Case {
        self.shrinks.fetch_add(1, Ordering::Relaxed);
        case
    }
}

/// Runs `AlwaysFails`, and counts its failures and shrinks.
fn failures_and_shrinks(corpus: &Path, rule: &'static str, cases: u64) -> (usize, usize) {
    let search = AlwaysFails { rule, shrinks: AtomicUsize::default() };
    let corpus = Some(Corpus::new(corpus));
    let summary = run(&search, &Plan { cases: Some(cases), time: None, corpus, ..Plan::new(1) });
    (summary.unwrap().failures.len(), search.shrinks.into_inner())
}

fn with_known_rule(rule: &'static str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    assert_eq!(failures_and_shrinks(folder.path(), rule, 5), (1, 1));
    corpus.accept(&corpus.pending().unwrap()[0], Status::Known, None).unwrap();
    folder
}

#[test]
fn a_known_failure_with_no_kinds_is_not_shrunk() {
    let corpus = with_known_rule("always");
    assert_eq!(failures_and_shrinks(corpus.path(), "always", 5), (0, 0));
}

#[test]
fn a_known_case_that_never_rests_stays_known_whichever_limit_it_meets() {
    let corpus = with_known_rule("idle");
    assert_eq!(failures_and_shrinks(corpus.path(), "exception-RangeError", 0).0, 0);
    assert_eq!(failures_and_shrinks(corpus.path(), "exception-TypeError", 0).0, 1);
}
