//! Testing systems that are written in Rust.

mod classic_bugs;
mod fresh_process;
mod known_bugs;
mod shop;
mod steps;
mod two_releases;
mod ways_to_draw;

use twinrun_core::runner::{Plan, Summary, run};
use twinrun_core::search::Search;

/// A run of so many cases, with no corpus and no time limit. It has one thread, so that the shop's
/// hash sets are the same every time.
fn search(search: &impl Search, seed: u64, cases: u64) -> Summary {
    run(
        search,
        &Plan {
            cases: Some(cases),
            time: None,
            jobs: std::num::NonZeroUsize::MIN,
            ..Plan::new(seed)
        },
    )
    .unwrap()
}

#[track_caller]
fn assert_passes(summary: &Summary) {
    let screens: Vec<_> = summary.failures.iter().map(|found| found.screen.as_str()).collect();
    assert!(screens.is_empty(), "{}", screens.join("\n"));
    assert_eq!(summary.shortfalls(), [""; 0]);
}
