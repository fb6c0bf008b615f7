//! Each classic bug is found within 200 cases, as one entry of the check that is meant for it, and is shrunk.

use super::shop::*;
use super::{assert_passes, search};

const CASES: u64 = 200;

/// Finds a bug on several seeds, and gives its screen on the first.
#[track_caller]
fn found<const BUGS: Bugs>(rule: &str) -> String {
    let mut screens = Vec::new();
    for seed in 1..=5 {
        let failures = search(&system::<BUGS>(), seed, CASES).failures;
        let all: Vec<_> = failures.iter().map(|found| found.screen.as_str()).collect();
        let found = failures.iter().find(|found| found.signature.to_string().starts_with(rule));
        let found =
            found.unwrap_or_else(|| panic!("seed {seed}: no {rule} in\n{}", all.join("\n")));
        assert_eq!(failures.len(), 1, "seed {seed}\n{}", all.join("\n"));
        assert!(found.steps <= 4, "seed {seed}\n{}", found.screen);
        screens.push(found.screen.clone());
    }
    screens.swap_remove(0)
}

#[test]
fn the_clock_in_an_applier() {
    insta::assert_snapshot!(found::<CLOCK_IN_APPLIER>("replay/last_sale_ms/"));
}

#[test]
fn a_write_with_no_event() {
    let screen = found::<WRITE_WITH_NO_EVENT>("replay/discount/");
    assert!(
        screen.contains("1. SetDiscount 20 "),
        "the value is not the least that fails:\n{screen}"
    );
    assert!(screen.contains("after a command that wrote no event"), "{screen}");
}

#[test]
fn hash_order() {
    found::<HASH_ORDER>("replay/shelf/");
}

#[test]
fn a_field_that_the_snapshot_skips() {
    found::<SNAPSHOT_SKIPS_FIELD>("snapshot/unserialized-discount/");
}

#[test]
fn a_field_that_an_events_serialization_loses() {
    let screen = found::<EVENT_LOSES_FIELD>("replay/note/");
    assert!(screen.contains("1. Annotate \"a\" "), "{screen}");
}

#[test]
fn a_changed_applier() {
    found::<CHANGED_APPLIER>("upgrade/paid_cents/");
}

#[test]
fn a_rejected_command_that_changes_state() {
    found::<REJECTION_CHANGES_STATE>("rejection/refusals/");
}

#[test]
fn a_repeat_that_counts_twice() {
    found::<REPEAT_COUNTS_TWICE>("redelivery/command/");
}

#[test]
fn a_broken_invariant() {
    let system = system::<SOUND>().invariant("a small discount", |shop| shop.discount < 25);
    let found = &search(&system, 1, CASES).failures[0];
    assert_eq!(found.signature.to_string(), "invariants/a small discount/SetDiscount");
}

#[test]
fn the_sound_version_passes_with_every_check_at_work() {
    let summary = search(&system::<SOUND>(), 1, 100_000);
    assert_passes(&summary);
    assert_eq!(summary.checks.len(), 9, "{:?}", summary.checks);
    assert!(summary.checks.values().all(|&cases| cases > 5_000), "{:?}", summary.checks);
    assert!(summary.abstained.is_empty() && summary.never_executed().next().is_none());
}
