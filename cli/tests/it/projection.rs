//! `twinrun projection check`, as a user runs it.

use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;
use twinrun_postgres::Sql;

use super::server::{Ran, command, run, scratch, url};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../projections/examples");

/// A folder with an example as `model.toml`, changed by these replacements.
fn example(name: &str, changes: &[(&str, &str)]) -> TempDir {
    let mut text = std::fs::read_to_string(format!("{EXAMPLES}/{name}.toml")).unwrap();
    text = text.replace("files = [\"", &format!("files = [\"{EXAMPLES}/"));
    for (old, new) in changes {
        assert!(text.contains(old), "{name} has no {old}");
        text = text.replace(old, new);
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("model.toml"), text).unwrap();
    folder
}

fn check_on(store: &str, folder: &Path) -> Ran {
    run(
        folder,
        &format!("projection check model.toml --store {store} --cases 60 --seed 1 --jobs 1 --json"),
    )
}

/// The checks that fail, each with the steps of its smallest case.
fn failures(folder: &TempDir) -> Vec<(String, u64)> {
    let ran = check_on(&url(), folder.path());
    let found = ran.json()["failures"].as_array().unwrap().clone();
    assert_eq!(ran.status, i32::from(!found.is_empty()));
    let pair =
        |it: &Value| (it["check"].as_str().unwrap().to_owned(), it["steps"].as_u64().unwrap());
    let mut failures: Vec<_> = found.iter().map(pair).collect();
    failures.sort();
    failures.dedup_by(|later, first| later.0 == first.0);
    failures
}

/// Each row is an example, its changes, and the failures that it must have.
macro_rules! verdicts {
    ($($test:ident: $name:literal $changes:tt => [$($check:literal in $steps:literal),*];)*) => {$(
        #[test]
        #[ignore = "needs PostgreSQL"]
        fn $test() {
            assert_eq!(failures(&example($name, &$changes)), [$(($check.to_owned(), $steps)),*]);
        }
    )*};
}

const CHECKPOINT: (&str, &str) = ("\"at-least-once\"", "\"checkpoint\"");
const IGNORE_TIMES: (&str, &str) = ("# ignore", "ignore");
const BY_ITEM: &str = "\nordering_key = \"item\"";

verdicts! {
    job_state_passes: "job_state" [] => [];
    the_engines_events_pass: "engine_events" [] => [];
    naive_fails_twice: "naive" [] => ["rebuild" in 2, "redelivery" in 3];
    naive_passes_once_declared: "naive" [CHECKPOINT, IGNORE_TIMES] => [];
    an_update_is_lost: "read_modify_write" [] => ["rebuild" in 3];
    none_is_lost_under_a_lock: "read_modify_write" [("= :job;", "= :job FOR UPDATE;")] => [];
    none_is_lost_in_order: "read_modify_write" [(BY_ITEM, "\nordering_key = 'job'")] => [];
    none_is_lost_in_one_snapshot: "read_modify_write"
        [(BY_ITEM, "\nordering_key = 'item'\nisolation = 'repeatable-read'")] => [];
    a_deadlock_is_retried: "read_modify_write" [("= :job;", "= :job FOR SHARE;")] => [];
    ending_one_item_early_is_caught: "job_state"
        [("+ 1 < total_items", "+ 2 < total_items"), ("\"none\"", "\"stream\"")] => ["assertions" in 3];
    a_create_that_cannot_be_repeated_is_caught: "naive"
        [IGNORE_TIMES, (" ON CONFLICT DO NOTHING", ""), ("completed_items + 1,", "0,")] => ["redelivery" in 3];
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_flyway_folder_and_a_sample_show_a_crash_between_statements() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("db")).unwrap();
    let model = r#"
        schema.flyway = "db"
        source = { sample = "events.jsonl", type_field = "kind", stream_field = "order.id" }
        delivery = { promise = "at-least-once", ordering_key = "log", isolation = "autocommit" }
        events.Paid.sql = """
            INSERT INTO seen VALUES (:position) ON CONFLICT DO NOTHING RETURNING 1 AS fresh;
            UPDATE total SET amount = amount + :order.amount WHERE :fresh = 1
        """"#;
    for (name, text) in [
        ("model.toml", model),
        ("db/V2__total.sql", "BEGIN; CREATE TABLE total (amount numeric); COMMIT;"),
        (
            "db/V10__seed.sql",
            "INSERT INTO total VALUES (0); CREATE INDEX CONCURRENTLY ON total (amount)",
        ),
        ("db/R__seen.sql", "CREATE TABLE seen (position bigint PRIMARY KEY)"),
        ("db/U2__undo.sql", "not to be run"),
        (
            "events.jsonl",
            &"{\"kind\": \"Paid\", \"order\": {\"id\": 7, \"amount\": 9.95}}\n".repeat(3),
        ),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(failures(&folder), [("failover".to_owned(), 2)]);
}

/// A read model with one type of event, which has this statement.
fn model(head: &str, schema: &str, sql: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let delivery = "delivery = { promise = 'checkpoint', ordering_key = 'stream' }";
    let text =
        format!("{head}\n{delivery}\nschema.sql = '''{schema}'''\nevents.Paid.sql = '''{sql}'''");
    std::fs::write(folder.path().join("model.toml"), text).unwrap();
    folder
}

const TABLE: &str = "CREATE TABLE paid (position int);";
const INSERT: &str = "INSERT INTO paid (position) VALUES (:position)";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_dump_with_a_rule_partitions_and_a_cached_sequence_passes() {
    let schema = r"\restrict abc
        CREATE SEQUENCE ids CACHE 50;
        CREATE TABLE paid (position int, id int DEFAULT nextval('ids')) PARTITION BY HASH (position);
        CREATE TABLE part PARTITION OF paid FOR VALUES WITH (modulus 1, remainder 0);
        CREATE RULE kept AS ON DELETE TO part DO INSTEAD NOTHING;
\unrestrict abc
";
    let head = r#"ignore = ["paid.id"]
        assert = [{ name = "ids", no_rows = "SELECT * FROM paid WHERE id > 50" }]"#;
    assert_eq!(failures(&model(head, schema, INSERT)), []);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_sweeper_must_work_and_send_what_its_handler_reads() {
    let failing = "sweeper.sql = 'SELECT (SELECT generate_series(1, 2))'";
    assert_eq!(failures(&model(failing, TABLE, INSERT))[0].0, "progress");
    let sending =
        "sweeper = { sql = 'SELECT position AS stream, 1 AS age FROM paid', sends = 'Paid' }";
    for (name, is_known) in [(":age", true), (":aeg", false), (":payload.timestamp", false)] {
        let ran = check_on(&url(), model(sending, TABLE, &format!("SELECT {name}::int")).path());
        assert_eq!(ran.text.contains("neither a field"), !is_known, "{}", ran.text);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn rows_that_the_role_cannot_see_are_a_reason_to_refuse() {
    let mut sql = url().parse::<twinrun_postgres::Server>().unwrap().connect().unwrap();
    sql.script("DROP ROLE IF EXISTS plain; CREATE ROLE plain LOGIN CREATEDB PASSWORD 'open'")
        .unwrap();
    let store = format!("postgres://plain:open@{}", url().split_once('@').unwrap().1);
    let schema =
        format!("{TABLE} ALTER TABLE paid ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY");
    let ran = check_on(&store, model("", &schema, INSERT).path());
    assert!(ran.status == 2 && ran.text.contains("would hide rows of paid"), "{}", ran.text);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_cannot_run_exits_with_2_and_says_why() {
    let schema = |sql: &str| format!("[schema]\nsql = \"{sql}\"");
    for (old, new, cause) in [
        (
            "UPDATE job_state",
            "UPDATE jobs".into(),
            "events.ItemCompleted, statement 1: relation \"jobs\"",
        ),
        (":total)", ":size)".into(), ":size is neither a field"),
        (":total)", ":job)".into(), "invalid input syntax for type integer"),
        ("UPDATE job_state", "COMMIT; UPDATE job_state".into(), "it begins with COMMIT"),
        ("# ignore = [\"created_at", "ignore = [\"made_at".into(), "\"made_at\" is to be ignored"),
        ("\"item\"", "\"itme\"".into(), "delivery.ordering_key"),
        ("[schema]", schema("\\nCREATE TABEL x ()"), "schema.sql, line 2: syntax error"),
        (
            "[schema]",
            schema("COMMIT; DO $$ BEGIN CREATE ROLE twinrun_stray; END $$"),
            "it changes pg_authid",
        ),
        (
            "[schema]",
            schema("COMMIT; CREATE DATABASE twinrun_stray"),
            "cannot run inside a transaction",
        ),
    ] {
        let ran = check_on(&url(), example("naive", &[(old, &new)]).path());
        assert!(ran.status == 2 && ran.text.contains(cause), "{new}: {}", ran.text);
    }
    let mut sql = url().parse::<twinrun_postgres::Server>().unwrap().connect().unwrap();
    assert!(
        sql.query("SELECT FROM pg_roles WHERE rolname = 'twinrun_stray'", &[]).unwrap().is_empty()
    );

    let wrong_password = url().replacen('@', "-hunter2@", 1);
    let ran = check_on(&wrong_password, example("naive", &[]).path());
    assert!(ran.status == 2 && ran.text.contains("password authentication failed"), "{}", ran.text);
    assert!(!ran.text.contains("hunter2"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_touches_no_table_of_the_named_database_and_shows_no_password() {
    let (scratch, store) = scratch();
    let mut sql = scratch.server().connect().unwrap();
    sql.script("CREATE TABLE public.job_state AS SELECT 'precious'::text AS content").unwrap();
    let folder = example("naive", &[("UPDATE job_state", "UPDATE public.job_state")]);
    let ran = run(
        folder.path(),
        &format!("projection check model.toml --store {store} --seed 1 --cases 3 --jobs 1"),
    );
    let rows = sql.query("SELECT string_agg(content, '') FROM job_state", &[]).unwrap();
    assert_eq!((ran.status, rows[0].get(0)), (1, "precious"));

    let case = ran.text.split_once("twinrun repro ").unwrap().1.split(' ').next().unwrap();
    let case = folder.path().join(case);
    let password = store.split([':', '@']).nth(2).unwrap();
    assert!(
        !(ran.text + &std::fs::read_to_string(case.join("case.json")).unwrap()).contains(password)
    );
    let repro = format!("repro {} --store {store}", case.display());
    assert!(run(folder.path(), &repro).text.contains("--projection FILE"));
    assert_eq!(run(folder.path(), &format!("{repro} --projection model.toml")).status, 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn ctrl_c_leaves_no_database() {
    let mut sql = url().parse::<twinrun_postgres::Server>().unwrap().connect().unwrap();
    for (signals, name) in [(1, "interrupted_once"), (2, "interrupted_twice")] {
        let folder = example("job_state", &[]);
        let line = format!(
            "projection check model.toml --seed 1 --time 60s --jobs 1 --store {}&application_name={name}",
            url()
        );
        let mut child = command(folder.path(), &line).stdout(Stdio::null()).spawn().unwrap();
        let used = "SELECT datname::text FROM pg_stat_activity WHERE application_name = $1 AND datname <> 'postgres'";
        let database: String = loop {
            assert_eq!(child.try_wait().unwrap(), None);
            match sql.query(used, &[&name]).unwrap().first() {
                Some(row) => break row.get(0),
                None => std::thread::sleep(std::time::Duration::from_millis(10)),
            }
        };
        for _ in 0..signals {
            std::process::Command::new("kill")
                .args(["-INT", &child.id().to_string()])
                .status()
                .unwrap();
        }
        child.wait().unwrap();
        assert!(
            sql.query("SELECT FROM pg_database WHERE datname = $1", &[&database])
                .unwrap()
                .is_empty()
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_built_in_job_tracking_passes() {
    let folder = tempfile::tempdir().unwrap();
    let ran = run(
        folder.path(),
        &format!("projection check --built-in --store {} --cases 200 --seed 1 --json", url()),
    );
    assert_eq!(ran.status, 0, "{}", ran.text);
    assert!(ran.json()["checks"].as_object().unwrap().values().all(|cases| *cases != 0));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_planted_faults_case_fails_with_it_and_only_with_it() {
    let corpus = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus"));
    let cases: Vec<_> = (1..=11).map(|number| format!("p{number}")).collect();
    let ran = run(corpus, &format!("repro {} --store {}", cases.join(" "), url()));
    assert_eq!(ran.status, 0, "{}", ran.text);
    for case in cases {
        let ran = run(corpus, &format!("repro {case} --fault {case} --store {}", url()));
        assert_eq!(ran.status, 1, "{case}: {}", ran.text);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_summary_shows_retried_errors_on_a_server_that_variables_name() {
    let url = url();
    let parts: Vec<_> = url.split([':', '/', '@']).filter(|part| !part.is_empty()).collect();
    let variables = ["PGUSER", "PGPASSWORD", "PGHOST", "PGPORT"].into_iter().zip(&parts[1..]);
    let folder = example("read_modify_write", &[("= :job;", "= :job FOR SHARE;")]);
    let line =
        "projection check model.toml --store postgres:///postgres --cases 30 --seed 1 --jobs 1";
    let output = command(folder.path(), line).envs(variables).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(
        output.status.success() && text.contains("retried   ItemCompleted (deadlock)"),
        "{text}"
    );
}

#[test]
fn flags_that_shape_an_engines_cases_are_refused() {
    for flag in ["--without cancel", "--models order.bpmn"] {
        let line = format!("run --projection model.toml {flag}");
        let ran = super::workspace::Workspace::new().run(&line, 2);
        assert!(ran.text.contains("not for read models"), "{}", ran.text);
    }
}
