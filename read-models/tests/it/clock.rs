//! Rows that depend on the wall clock.

use crate::model::Model;

/// The line of a failure that names these columns of the table `t`.
fn naming(columns: &[&str]) -> String {
    format!("ignore = {:?}", Vec::from_iter(columns.iter().map(|column| format!("t.{column}"))))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_current_date_fails_until_it_is_ignored() {
    Model::input("current-date.toml").cases(3).fails("rebuild", &naming(&["d"]));
    Model::input("current-date.toml").headed("ignore = ['t.d']").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_way_to_read_the_clock_shows_at_any_precision() {
    let readings = [
        ("a", "date_trunc('century', NOW())"),
        ("b", ":timestamp > pg_catalog.now() - interval '1 day'"),
        ("c", "extract(isodow FROM CURRENT_TIMESTAMP(0)) < 6"),
        ("d", "extract(hour FROM LOCALTIME) + extract(hour FROM CURRENT_TIME)"),
        ("e", "clock_timestamp()::date"),
        ("f", "statement_timestamp()::date"),
        ("g", "extract(year FROM age(:timestamp))"),
        ("h", "'today'::date"),
        ("i", "DATE 'yesterday'"),
        ("j", "CAST('now' AS date)"),
        ("k", "timeofday()::date"),
        ("l", "LOCALTIMESTAMP::date"),
    ];
    let (columns, values) = (readings.map(|it| it.0), readings.map(|it| it.1).join(", "));
    let schema = format!("CREATE TABLE t (position int, {} text)", columns.join(" text, "));
    let sql = format!("INSERT INTO t VALUES (:position, {values})");
    Model::paid(&schema, "", &sql).cases(1).fails("rebuild", &naming(&columns));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_schema_reads_the_same_clock() {
    let schema = "
        CREATE DOMAIN day AS date DEFAULT CURRENT_DATE;
        CREATE TABLE t (position int, a date DEFAULT CURRENT_DATE, b day, c date, d date, e date,
                        f date DEFAULT ('now'::text)::date, g bool);
        CREATE VIEW today AS SELECT now()::date, CURRENT_TIMESTAMP(0);
        CREATE FUNCTION today() RETURNS date LANGUAGE sql RETURN CURRENT_DATE;
        CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.e := now(); RETURN NEW; END';
        CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION stamp();
        CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN NEW.g := true; RETURN NEW; END';
        CREATE TRIGGER mark BEFORE INSERT ON t FOR EACH ROW WHEN (now() < '2100-01-01')
            EXECUTE FUNCTION mark()";
    let sql = "INSERT INTO t (position, c, d) SELECT :position, now, today() FROM today";
    let columns = ["a", "b", "c", "d", "e", "f", "g"];
    Model::paid(schema, "", sql).cases(1).fails("rebuild", &naming(&columns));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_time_in_the_payload_is_met_whenever_it_lies() {
    for (time, value) in [
        ("'2019-05-01T10:00:00Z'", ":at::timestamptz"),
        ("'2031-05-01'", ":at::date"),
        ("1556704800", "to_timestamp(:at)"),
    ] {
        let sql = format!("INSERT INTO t SELECT 1 WHERE {value} > now() - interval '1 day'");
        Model::paid("CREATE TABLE t (n int)", &format!("at = {time}"), &sql)
            .cases(1)
            .fails("rebuild", "two rebuilds");
    }
    let schema = "CREATE TABLE t (ends timestamptz CHECK (ends > now()))";
    Model::paid(schema, "", "INSERT INTO t VALUES (:timestamp + interval '5 years')")
        .cases(1)
        .fails("rebuild", "fails in a rebuild years later");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_clock_that_only_ignored_columns_show_is_no_alarm() {
    let schema = "
        CREATE TABLE t (happened timestamptz CHECK (happened <= now()), sent timestamptz,
                        seen timestamptz DEFAULT now() PRIMARY KEY CHECK (seen <= now()));
        INSERT INTO t VALUES (now(), NULL)";
    let sql = "INSERT INTO t VALUES (:at, least(:timestamp, now()))";
    Model::paid(schema, "at = '2026-03-01T00:00:00Z'", sql).headed("ignore = ['seen']").passes();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_schema_that_has_no_room_for_the_checks_times_is_no_alarm() {
    let schema = "
        CREATE TABLE t (position int, seen timestamptz DEFAULT now(),
                        seconds int DEFAULT extract(epoch FROM now())) PARTITION BY RANGE (seen);
        CREATE TABLE t_2024 PARTITION OF t FOR VALUES FROM ('2024-01-01') TO ('2025-01-01')";
    let model = Model::paid(schema, "", "INSERT INTO t VALUES (:position)").cases(3);
    model.headed("ignore = ['seen', 'seconds']").passes();
}
