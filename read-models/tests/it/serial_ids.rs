//! Ids that come from sequences.

use crate::model::Model;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_serial_id_is_no_alarm() {
    assert!(Model::input("serial-id.toml").passes().checks["failover"] > 0);
}

/// Each event makes a basket that looks like every other, with a line that tells them apart.
fn baskets(foreign_key: &str) -> Model {
    let schema = format!(
        "CREATE TABLE basket (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, state text);
         CREATE TABLE line (id bigserial PRIMARY KEY, basket int {foreign_key}, product text);
         CREATE TABLE note (line int8 REFERENCES line, position int)"
    );
    let sql = "INSERT INTO basket (state) VALUES ('open') RETURNING id AS basket;
        INSERT INTO line (basket, product) VALUES (:basket, 'tea') RETURNING id AS line;
        INSERT INTO note VALUES (:line, :position)";
    Model::paid(&schema, "", sql)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn foreign_keys_follow_their_rows() {
    baskets("REFERENCES basket").passes();
    baskets("REFERENCES basket").headed("ignore = ['basket.*', 'line.id']").cases(15).passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_reference_to_the_wrong_row_still_fails() {
    let wrong = baskets("REFERENCES basket").replacing(":basket,", "(SELECT max(id) FROM basket),");
    wrong.fails("rebuild", "line  id");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_id_with_no_foreign_key_follows_its_row_too() {
    baskets("").passes();
    baskets("").replacing(":basket,", "(SELECT max(id) FROM basket),").fails("rebuild", "line  id");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_id_that_a_handler_draws_itself_is_no_alarm() {
    let schema = "CREATE SEQUENCE ids; CREATE TABLE t (id int, position int)";
    Model::paid(schema, "", "INSERT INTO t VALUES (nextval('ids'), :position)").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_text_that_is_made_from_an_id_gets_the_line_that_ignores_it() {
    let summary = baskets("").replacing("'tea'", "'no. ' || :basket::int").cases(10).summary();
    assert!(summary.failures[0].screen.contains(r#"ignore = ["line.product"]"#));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn ids_that_a_handler_works_out_are_compared() {
    let sql = "INSERT INTO t SELECT coalesce(max(id), 0) + 1, :position FROM t";
    let schema = "CREATE TABLE t (id serial, position int)";
    // Any step that reorders two streams' events changes the ids, so the check may be either.
    let failures = Model::paid(schema, "", sql).cases(15).summary().failures;
    assert!(failures.iter().any(|found| found.screen.contains("rebuilt   position")));
}
