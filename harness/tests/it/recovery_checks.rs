//! Each recovery check, alone, fails on a bug of its kind and passes without it.

use twinrun::builtin::BuiltIn;
use twinrun::{Failure, Harness};
use twinrun_core::Tally;
use twinrun_core::search::Search;
use twinrun_engine::Fault;

const MAX_CASES: u64 = 20_000;

#[track_caller]
fn first_failure(check: &'static str, fault: Fault) -> Failure {
    let faulty = Harness::new(move || BuiltIn::new().with_faults([fault])).only_checks([check]);
    // A lost tail would show a wrong state by what it leads to, before the state is compared.
    let faulty = faulty.without(twinrun_generators::Feature::LaggingCommit);
    let right = Harness::new(BuiltIn::new).only_checks([check]);
    let mut worker = faulty.worker(0).unwrap();
    for number in 0..MAX_CASES {
        let case = faulty.generate(1, number);
        let failure = faulty
            .examine(&mut worker, &case, twinrun_core::search::Focus::ALL, &mut Tally::default())
            .unwrap();
        if let Some(failure) = failure.filter(|failure| failure.check == check) {
            let mut worker = right.worker(0).unwrap();
            let without = right
                .examine(
                    &mut worker,
                    &case,
                    twinrun_core::search::Focus::ALL,
                    &mut Tally::default(),
                )
                .unwrap();
            assert_eq!(without, None, "case {number} fails without the fault too");
            return failure;
        }
    }
    panic!("{check} did not find {fault} in {MAX_CASES} cases");
}

#[test]
fn replay_names_the_row_and_its_last_writer() {
    let failure = first_failure("replay", Fault::DeadlineFromApplierClock);
    let details = failure.details.join("\n");
    assert!(failure.rule.starts_with("JOB"), "{failure:?}");
    assert!(details.contains("job of "), "{details}");
    assert!(details.contains("last written by JOB_BATCH ACTIVATED"), "{details}");
}

#[test]
fn replay_sees_a_write_that_no_event_made() {
    let failure = first_failure("replay", Fault::AwaitedResultHasNoEvent);
    assert!(failure.details.contains(&"no event writes it on replay".to_owned()), "{failure:?}");
}

#[test]
fn snapshot_finds_a_snapshot_within_a_batch_and_one_taken_during_recovery() {
    first_failure("snapshot", Fault::ReplayCommitsEachEvent);
    first_failure("snapshot", Fault::ReplayRewindsLastProcessed);
}

#[test]
fn failover_compares_the_new_leaders_state() {
    assert_eq!(first_failure("failover", Fault::ReplayForgetsKeyCounter).rule, "KEY");
}

#[test]
fn failover_compares_with_a_twin_that_never_stopped() {
    assert!(
        first_failure("failover", Fault::DeletedDefinitionStaysCached).headline.contains("twin")
    );
}

#[test]
fn rejection_finds_a_cache_that_is_not_rolled_back() {
    first_failure("rejection", Fault::RejectedDeploymentStaysCached);
}

#[test]
fn rerun_finds_the_order_of_a_hash_map() {
    assert_eq!(first_failure("rerun", Fault::GatewayUsesHashOrder).rule, "reprocess");
}

#[test]
fn upgrade_judges_both_releases() {
    assert!(first_failure("upgrade", Fault::ReleaseChangesOldApplier).headline.contains("newer"));
    assert!(first_failure("upgrade", Fault::UnknownEventVersionSkipped).headline.contains("older"));
}

#[test]
fn redelivery_finds_a_correlation_that_counts_twice() {
    assert_eq!(first_failure("redelivery", Fault::ResentMessageTriggersAgain).rule, "send");
}
