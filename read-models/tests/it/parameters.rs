//! The types and the names of a statement's parameters.

use crate::model::Model;

#[test]
#[ignore = "needs PostgreSQL"]
fn numbers_are_compared_as_numbers() {
    Model::input("untyped-comparison.toml").cases(10).fails("redelivery", "gets B of");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_field_keeps_its_type_where_the_statement_allows_that() {
    let fields = r#"a = 9, b = 10, price = 9.95, big = 5000000000, yes = true, order = { id = 7 },
        tags = [["tea", 'a "b", \c']], sizes = [[1, 2]], ids = [["00000000-0000-4000-8000-000000000001"]]"#;
    let facts = [
        ":a + :b = 19 AND :price > 9 AND :big > 0 AND :b > :a AND :order.id < :b",
        "'9'::text = :a AND :a + :b > :a AND DATE '2024-01-01' + :a = '2024-01-10'",
        "repeat('x', :position) <> '' AND :yes IS NOT NULL AND :stream IS NOT NULL",
        r#"jsonb_build_object('a', :a, 'yes', :yes) = '{"a": 9, "yes": true}'"#,
        ":order ->> 'id' = '7' AND :payload -> 'a' = '9' AND '[1, 2]'::jsonb = :sizes",
        r#"(SELECT min(tag) FROM unnest(:tags) AS tag) = 'a "b", \c' AND 2 = ANY (:sizes)"#,
        "'00000000-0000-4000-8000-000000000001'::uuid = ANY (:ids) AND :tags::jsonb ? 'tea'",
    ];
    let sql = facts.map(|fact| format!("INSERT INTO t VALUES ({fact})")).join(";");
    let schema = "CREATE TABLE t (holds bool NOT NULL CHECK (holds))";
    Model::paid(schema, &fields.replace('\n', ""), &sql).cases(2).passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_mistake_is_not_blamed_on_a_parameter() {
    let sql = "SELECT :a + :a FROM t WHERE missing = 1";
    Model::paid("CREATE TABLE t (n int)", "a = 1", sql).is_refused("\"missing\" does not exist");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_column_cannot_hide_a_field() {
    Model::input("shadowed-field.toml")
        .is_refused("events.B, statement 2: :job is both the event's and an earlier statement's");
    Model::input("shadowed-field.toml")
        .replacing("job=:job", "job=:payload.job")
        .cases(10)
        .fails("redelivery", "gets B of");
}
