//! The example programs with handlers: on three drivers, and on Axon Framework.

use serde_json::Value;

use super::server::{Ran, finish, url};
use super::workspace::Workspace;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples");

/// Checks an example, with a variable that plants a bug in it or with none.
fn check(file: &str, cases: u32, variable: Option<(&str, &str)>) -> Ran {
    let (here, store) = (Workspace::new(), url());
    let mut command = here.command("projection check --seed 1 --json");
    command.arg(format!("{EXAMPLES}/{file}")).args(["--store", &store]);
    finish(command.args(["--cases", &cases.to_string()]).envs(variable))
}

/// Every check has had something to check.
#[track_caller]
fn assert_passes(ran: &Ran) {
    assert_eq!(ran.status, 0, "{}", ran.text);
    let checks = ran.json()["checks"].as_object().unwrap().clone();
    assert!(checks.len() >= 3 && checks.values().all(|cases| *cases != 0), "{}", ran.text);
}

/// One of the failures is of this check, has this text in its details, and at most so many steps.
#[track_caller]
fn assert_fails(ran: &Ran, check: &str, text: &str, steps: u64) {
    assert_eq!(ran.status, 1, "{}", ran.text);
    let is_it = |it: &Value| {
        let is_short = it["steps"].as_u64().unwrap() <= steps;
        it["check"] == check && it.to_string().contains(text) && is_short
    };
    assert!(ran.json()["failures"].as_array().unwrap().iter().any(is_it), "{}", ran.text);
}

fn passes_and_loses_updates_without_its_lock(driver: &str) {
    let file = format!("handlers/{driver}/jobs.toml");
    assert_passes(&check(&file, 40, None));
    assert_fails(&check(&file, 5, Some(("LOSE_UPDATES", "1"))), "rebuild", "rebuild/job/", 4);
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn jdbc() {
    passes_and_loses_updates_without_its_lock("jdbc");
}

#[test]
#[ignore = "needs PostgreSQL and PyPI"]
fn sqlalchemy() {
    passes_and_loses_updates_without_its_lock("sqlalchemy");
}

#[test]
#[ignore = "needs PostgreSQL and npm"]
fn node_postgres() {
    passes_and_loses_updates_without_its_lock("node-postgres");
}

const AXON: &str = "axon-jobs/job_state.toml";

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_mended_handlers_pass() {
    assert_passes(&check(AXON, 40, None));
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_naive_counter_fails_redelivery() {
    let ran = check(AXON, 5, Some(("FLAW", "naive_counter")));
    assert_fails(&ran, "redelivery", "redelivery/job_state/", 3);
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_now_fails_rebuild() {
    assert_fails(&check(AXON, 1, Some(("FLAW", "now"))), "rebuild", "job_state-unrepeatable", 2);
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_load_and_save_loses_an_update() {
    assert_fails(&check(AXON, 20, Some(("FLAW", "load_and_save"))), "rebuild", "pause", 4);
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_sweeper_runs_twice_without_its_lock() {
    assert_fails(&check(AXON, 1, Some(("FLAW", "no_lock"))), "invariants", "single-sweeper", 6);
}

#[test]
#[ignore = "needs Java"]
fn axons_entity_replays_unless_it_reads_the_clock() {
    let run = |variable: Option<(&str, &str)>| {
        let here = Workspace::new();
        let mut command = here.command("run --cases 10 --seed 1 --jobs 1 --json --engine");
        finish(command.arg(format!("'{EXAMPLES}/axon-jobs/run' EntityUnderTest")).envs(variable))
    };
    let mended = run(None);
    assert_eq!(mended.status, 0, "{}", mended.text);
    assert!(mended.json()["checks"]["replay"].as_u64() > Some(0), "{}", mended.text);
    assert_fails(&run(Some(("FLAW", "clock_in_entity"))), "replay", "replay/jobs/", 1);
}

#[test]
#[ignore = "needs PostgreSQL and Java"]
fn axons_application_runs_by_itself() {
    let (scratch, store) = super::server::scratch();
    let mut sql = scratch.server().connect().unwrap();
    sql.script(include_str!("../../../examples/axon-jobs/schema.sql")).unwrap();
    let (login, address) = store.trim_start_matches("postgres://").split_once('@').unwrap();
    let login = login.replace(':', "&password=");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "echo create a 2 complete a x complete a y | ./run JobsApplication"]);
    command.env("JDBC_DATABASE_URL", format!("jdbc:postgresql://{address}&user={login}"));
    let ran = finish(command.current_dir(format!("{EXAMPLES}/axon-jobs")));
    assert_eq!(ran.status, 0, "{}", ran.text);
    let rows = twinrun_postgres::Sql::query(&mut sql, "SELECT status FROM job_state", &[]).unwrap();
    assert_eq!(rows[0].get::<_, &str>(0), "COMPLETED");
}
