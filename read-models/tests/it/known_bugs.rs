//! A known bug does not fail the run, and hides no other.

use crate::model::Model;

fn two_bugs() -> Model {
    Model::input("two-bugs.toml").cases(12)
}

/// The same bug is accepted by this version, and was by the first release.
fn with_first_bug_known() -> [Model; 2] {
    [two_bugs().accepting_failures(), two_bugs().with_corpus("known-in-0.1.0/two-bugs")]
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_known_bug_leaves_the_checks_counting() {
    for model in with_first_bug_known() {
        let summary = model.passes();
        assert_eq!((summary.known.len(), summary.ended_at_known_bugs), (1, 0));
        assert_eq!((summary.checks["rebuild"], summary.checks["progress"]), (12, 12));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_bug_in_another_column_and_event_fails() {
    for model in with_first_bug_known() {
        model.replacing("money = 100", "money = money + 100").fails("redelivery", "gets C of");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_bug_in_another_column_of_the_same_event_fails_until_it_is_known_too() {
    for model in with_first_bug_known() {
        let model = model
            .replacing("n = n + 1", "n = n + 1, money = money + 1")
            .replacing("money = 100", "n = n");
        model.fails("redelivery", "rebuilt   money");
        assert_eq!(model.accepting_failures().passes().known.len(), 2);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_bug_in_the_same_column_and_another_event_fails() {
    let model = two_bugs().accepting_failures().replacing("money = 100", "n = n + 100");
    model.cases(40).fails("redelivery", "gets C of");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_known_clock_stays_known_and_hides_no_other() {
    let naive = || {
        Model::copy_of("../projections/examples/naive.toml")
            .with_corpus("known-in-0.1.0/naive")
            .cases(12)
    };
    assert_eq!(naive().passes().known.len(), 2);
    naive()
        .replacing(":total)", "extract(year FROM now()))")
        .fails("rebuild", "job_state.total_items");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_known_assertion_hides_no_other() {
    let model = Model::paid("CREATE TABLE t (n int)", "", "INSERT INTO t VALUES (:position)")
        .headed("assert = [{ name = 'none', no_rows = 'TABLE t' }, { name = 'one', no_rows = 'TABLE t OFFSET 99' }]")
        .cases(5)
        .accepting_failures();
    assert_eq!(model.passes().checks["assertions"], 5);
    model.replacing("OFFSET 99", "OFFSET 1").fails("assertions", "\"one\" does not hold");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_known_bug_that_ends_every_case_is_no_pass() {
    let model =
        Model::paid("CREATE TABLE t (n int)", "", "SELECT 1 / 0").cases(5).accepting_failures();
    let summary = model.summary();
    assert_eq!((summary.failures.len(), summary.ended_at_known_bugs), (0, 5));
    assert!(summary.shortfalls()[0].starts_with("known bugs ended 5 of 5 cases"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn types_that_do_not_matter_to_a_bug_do_not_make_it_another() {
    let model = Model::paid("CREATE TABLE t (day date)", "", "INSERT INTO t VALUES (CURRENT_DATE)")
        .headed(
            "stream.shape = [{ events = ['Paid'] }, { events = ['Sent', 'Lost'] }]
         events.Sent = {}
         events.Lost = {}",
        );
    assert_eq!(model.cases(10).fails("rebuild", "handles Sent").failures.len(), 1);
}
