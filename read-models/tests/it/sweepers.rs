//! Sweepers that write rows themselves.

use crate::model::Model;

fn jobs(sweeper: &str) -> Model {
    Model::new(&format!(
        r#"schema.sql = """CREATE TABLE job (id text PRIMARY KEY, is_open bool, done int,
                                            seen timestamptz, swept timestamptz)"""
        delivery = {{ promise = "checkpoint", ordering_key = "stream" }}
        stream.shape = [{{ events = ["Made"] }}, {{ events = ["Done"], times = "per-item" }}]
        events.Made.sql = "INSERT INTO job VALUES (:stream, true, 0, :timestamp)"
        events.Done.sql = "UPDATE job SET done = done + 1, seen = :timestamp WHERE id = :stream AND is_open"
        sweeper.sql = """{sweeper}""""#
    ))
}

const CLOSE: &str =
    "UPDATE job SET is_open = false WHERE is_open AND seen < :now - interval '1 minute'";

#[test]
#[ignore = "needs PostgreSQL"]
fn its_own_writes_are_no_alarm() {
    let summary = jobs(CLOSE).passes();
    assert!(summary.checks["rebuild"] > 30, "{:?}", summary.abstained);
    jobs("DELETE FROM job WHERE seen < now() - interval '1 minute'").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn writes_that_no_rebuild_can_repeat_are_not_counted_as_checked() {
    let summary = jobs("UPDATE job SET swept = clock_timestamp()").cases(15).passes();
    assert!(summary.abstained["rebuild"] > 0);
    assert_eq!(summary.abstained["rebuild"] + summary.checks["rebuild"], 15);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_update_that_it_loses_still_fails() {
    let load_and_save = "SELECT id, done FROM job ORDER BY id LIMIT 1;
        UPDATE job SET done = :done, swept = :now WHERE id = :id";
    let summary = jobs(load_and_save).cases(30).fails("rebuild", "sweeps");
    assert!(summary.failures.iter().all(|found| found.screen.contains("rebuilt   done")));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn it_hides_no_bug_of_a_handler() {
    jobs(CLOSE)
        .replacing("checkpoint", "at-least-once")
        .replacing(":timestamp)", ":timestamp) ON CONFLICT DO NOTHING")
        .cases(30)
        .fails("redelivery", "gets Done of");
}
