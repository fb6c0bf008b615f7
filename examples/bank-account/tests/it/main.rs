//! The example of `docs/systems.md`, and the glue that tests an aggregate of `cqrs-es`.

mod account;
mod cqrs;

use twinrun::runner::{Plan, run};

#[test]
fn the_manual_shows_this_account() {
    let (page, example) = (include_str!("../../../../docs/systems.md"), include_str!("account.rs"));
    let first_example = page.split("```rust\n").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(first_example, example);
    assert!(example.lines().count() <= 60);
}

#[test]
fn a_sound_cqrs_aggregate_passes() {
    twinrun::test(&cqrs::system::<false>(), "corpus");
}

#[test]
fn a_cqrs_aggregates_write_with_no_event_is_found() {
    let plan = Plan { cases: Some(200), time: None, ..Plan::new(0) };
    let found = &run(&cqrs::system::<true>(), &plan).unwrap().failures[0];
    assert_eq!(found.signature.to_string(), "replay/balance/Pay+TopUp");
    assert_eq!(found.steps, 2);
}
