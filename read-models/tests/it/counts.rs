//! A check counts a case only if it had something to check there, and held.

use crate::model::Model;

const TABLE: &str = "CREATE TABLE t (n int)";

#[test]
#[ignore = "needs PostgreSQL"]
fn handlers_that_write_nothing_are_no_pass() {
    let summary = Model::paid(TABLE, "", "UPDATE t SET n = n + 1").cases(50).summary();
    assert_eq!((summary.checks["rebuild"], summary.checks["failover"]), (0, 0));
    assert_eq!(summary.shortfalls(), ["the check rebuild had nothing to check in 50 cases"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn rows_that_are_gone_by_the_end_were_checked() {
    let model = Model::paid(TABLE, "", "INSERT INTO t VALUES (1)").headed(
        "stream.shape = [{ events = ['Paid'] }, { events = ['Gone'] }]
         events.Gone.sql = 'DELETE FROM t'",
    );
    let model = model.replacing("ordering_key = 'stream'", "ordering_key = 'log'");
    assert_eq!(model.cases(10).passes().checks["rebuild"], 10);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_case_that_fails_a_check_does_not_count_for_it() {
    let model = Model::paid(TABLE, "", "INSERT INTO t VALUES (1)").cases(5);
    let summary = model.headed("assert = [{ name = 'none', no_rows = 'TABLE t' }]").summary();
    assert_eq!((summary.failures.len(), summary.checks["assertions"]), (1, 0));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_step_that_a_person_wrote_must_do_something() {
    let case = r#"{"version": 1, "kind": "projection", "steps": [
        {"do": {"deliver": {"type": "Paid", "stream": "a"}}},
        {"do": "crash"}
    ]}"#;
    let model =
        Model::paid(TABLE, "", "INSERT INTO t VALUES (1)").with("corpus/mine/case.json", case);
    model.cases(1).fails("expect", "step 2 has nothing to act on");
}
