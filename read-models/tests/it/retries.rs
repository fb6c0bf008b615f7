//! Handlers that fail, and are tried again or not.

use crate::model::Model;

fn insert_race(delivery: &str) -> Model {
    Model::input("insert-race-no-retry/daily.toml")
        .replacing("[stream]", &format!("{delivery}\n[stream]"))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_event_that_is_acknowledged_by_itself_comes_again_alone() {
    let last_wins = |setting: &str| {
        Model::paid("CREATE TABLE t AS SELECT 0 AS n", "", "UPDATE t SET n = :position").replacing(
            "'checkpoint', ordering_key = 'stream'",
            &format!("'at-least-once', ordering_key = 'log', acknowledge = '{setting}'"),
        )
    };
    last_wins("offset").passes();
    last_wins("event").fails("redelivery", "again");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn without_retries_an_event_is_lost() {
    let summary = insert_race("retries = 0").fails("progress", "is lost: its handler fails");
    assert!(summary.failures[0].screen.contains("duplicate key"));
    assert_eq!((summary.failures[0].steps, summary.retried_errors.len()), (2, 0));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn retried_errors_are_counted() {
    for delivery in ["", "retries = 3"] {
        assert!(insert_race(delivery).passes().retried_errors["SignedUp (unique violation)"] > 0);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn neither_a_crash_nor_a_refused_repeat_loses_an_event() {
    let summary =
        Model::paid("CREATE TABLE t (id int PRIMARY KEY)", "", "INSERT INTO t VALUES (:position)")
            .replacing(
                "'checkpoint', ordering_key = 'stream'",
                "'at-least-once', ordering_key = 'none', retries = 0",
            )
            .passes();
    assert!(summary.checks["failover"] > 0 && summary.checks["redelivery"] > 0);
}
