//! A program with handlers: what it may do through the proxy, and what happens when it goes wrong.

use std::process::{Command, Stdio};
use std::time::Duration;

use twinrun_postgres::Sql;

use super::server::{Ran, finish, url};
use super::workspace::Workspace;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A folder whose read model counts events with this command.
fn counting_with(command: &str, timeout_ms: u32) -> Workspace {
    let here = Workspace::new();
    let model = format!(
        "handlers = {{ command = '''{command} ''', timeout_ms = {timeout_ms} }}
         schema.sql = 'CREATE TABLE counter AS SELECT 0 AS n'
         delivery = {{ promise = 'checkpoint', ordering_key = 'none', retries = 0 }}
         events.Counted = {{}}"
    );
    here.write("model.toml", model);
    here
}

/// One of the functions in `counters.py`.
fn counters(function: &str, timeout_ms: u32) -> Workspace {
    let python = format!("'{ROOT}/examples/handlers/sqlalchemy/run'");
    counting_with(
        &format!("{python} '{ROOT}/cli/tests/programs/counters.py' {function}"),
        timeout_ms,
    )
}

fn check_on(store: &str, here: &Workspace, cases: u32) -> Ran {
    let line = format!("projection check model.toml --seed 1 --cases {cases} --store {store}");
    finish(here.command(&line).env("PGAPPNAME", "not-for-the-program"))
}

/// Each row is a function in `counters.py`, the cases, the exit status and a part of the output.
macro_rules! outcomes {
    ($($function:ident, $cases:literal => $status:literal, $text:literal;)*) => {$(
        #[test]
        #[ignore = "needs PostgreSQL and PyPI"]
        fn $function() {
            let ran = check_on(&url(), &counters(stringify!($function), 600_000), $cases);
            assert!(ran.status == $status && ran.text.contains($text), "{}", ran.text);
        }
    )*};
}

outcomes! {
    pipeline, 15 => 1, "is held after 1 statement";
    several_in_one_query, 15 => 1, "is held after 1 statement";
    servers_year, 1 => 1, "years later   n 2124";
    own_year, 1 => 1, "years later   n 2124";
    retries_deadlocks, 20 => 0, "no failures";
    swallows_errors, 30 => 1, "failover: a lost connection changes the rows";
    reads_then_swallows_errors, 100 => 1, "failover: a lost connection changes the rows";
    commits_twice, 1 => 2, "committed writes twice for one event";
    never_reconnects, 10 => 0, "no failures";
    makes_a_role, 1 => 2, "ran a statement that handlers may not: SELECT 1; CREATE ROLE";
    misspells_a_table, 1 => 2, "relation \"countre\" does not exist";
    waits_for_itself, 1 => 2, "for a lock that it holds on another";
}

#[test]
#[ignore = "needs PostgreSQL and PyPI"]
fn the_whole_protocol_goes_through_to_a_server_with_tls() {
    let store = url().replace("sslmode=disable", "sslmode=require");
    let ran = check_on(&store, &counters("whole_protocol", 600_000), 10);
    assert_eq!(ran.status, 0, "{}", ran.text);
}

#[test]
#[ignore = "needs PostgreSQL and PyPI"]
fn a_transaction_that_is_left_open_is_an_error() {
    // The limit that ends the wait for a commit also bounds the answer. So it doubles until the
    // program has answered in time, however slow the machine is.
    let mut runs = (8..20).map(|power| check_on(&url(), &counters("never_commits", 1 << power), 1));
    let ran = runs.find(|ran| !ran.text.contains("gave no reply in time")).unwrap();
    let cause = "answered with a transaction still open, after: UPDATE counter";
    assert!(ran.status == 2 && ran.text.contains(cause), "{}", ran.text);
}

/// The start of a script that notes its own id, a child's and its database, and answers `hello`.
const GREETS: &str = r#"sleep 600 >/dev/null 2>&1 & echo $$ $! >>ids
    psql -Atc "SELECT current_database()" >database; read -r _; echo "{\"version\": 1}""#;

fn wait_until(is_done: impl Fn() -> bool) {
    const PAUSE: Duration = Duration::from_millis(20);
    let is_done = (0..6_000).any(|_| {
        std::thread::sleep(PAUSE);
        is_done()
    });
    assert!(is_done);
}

/// A process that has ended may wait for its parent's notice, in the state `Z`.
fn is_running(id: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_program_that_crashes_hangs_or_speaks_junk_leaves_nothing_behind() {
    let mut sql = url().parse::<twinrun_postgres::Server>().unwrap().connect().unwrap();
    for (script, timeout_ms, causes) in [
        ("read -r _; echo out of luck >&2; exit 3", 600_000, ["exit status: 3", "| out of luck"]),
        ("sleep 600", 200, ["gave no reply in time", "request  {\"reset\""]),
        ("echo Started in 2s; cat", 600_000, ["broke the protocol", "reply    Started in 2s"]),
    ] {
        let here = counting_with(&format!("{GREETS}; {script}"), timeout_ms);
        let ran = check_on(&url(), &here, 5);
        let has_causes = causes.iter().all(|cause| ran.text.contains(cause));
        assert!(ran.status == 2 && has_causes, "{}", ran.text);
        wait_until(|| !here.read("ids").split_whitespace().any(is_running));
        let database = here.read("database").trim().to_owned();
        assert!(database.starts_with("twinrun_scratch_"));
        let left = sql.query("SELECT FROM pg_database WHERE datname = $1", &[&database]).unwrap();
        assert!(left.is_empty());
    }
    let ran = check_on(&url(), &counting_with("./missing", 1_000), 5);
    assert!(ran.status == 2 && ran.text.contains("./missing: not found"), "{}", ran.text);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_program_that_never_connects_is_stopped() {
    let script = r#"read -r _; echo "{\"version\": 1}"; while read -r _; do echo "{}"; done"#;
    let ran = check_on(&url(), &counting_with(script, 600_000), 500);
    assert!(ran.status == 2 && ran.text.contains("has not connected"), "{}", ran.text);
    let ran = check_on(&url(), &counting_with(script, 600_000), 2);
    assert!(ran.status != 0 && ran.text.contains("rebuild had nothing to check"), "{}", ran.text);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_throwaway_server_goes_however_the_run_ends() {
    let notes_server =
        r#"psql -Atc "SHOW data_directory" >data; head -n 1 "$(cat data)/postmaster.pid" >>ids"#;
    let answers = r#"while read -r _; do touch asked; echo "{}"; done"#;
    for signals in [&["-INT"][..], &["-INT", "-TERM"], &["-KILL"]] {
        let here = counting_with(&format!("{notes_server}; {GREETS}; {answers}"), 600_000);
        let mut command = here.command("projection check model.toml --time 10m");
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| here.path("asked").exists());
        for signal in signals {
            Command::new("kill").args([signal, &*child.id().to_string()]).status().unwrap();
        }
        assert!(!child.wait().unwrap().success());
        let data = std::path::PathBuf::from(here.read("data").trim());
        assert!(data.to_string_lossy().contains("twinrun-postgres-"));
        wait_until(|| !data.parent().unwrap().exists());
        wait_until(|| !here.read("ids").split_whitespace().any(is_running));
    }
}

#[test]
fn settings_that_do_not_go_with_a_program_are_refused() {
    for (old, new, cause) in [
        ("Counted = {}", "Counted.sql = 'SELECT 1'", "the program has the statements"),
        ("retries = 0", "isolation = 'serializable'", "opens its own transactions"),
        ("retries = 0", "acknowledge = 'event'", "goes with the promise at-least-once"),
        ("events.Counted = {}", "", "there are no events"),
        ("timeout_ms = 1", "timeout_ms = 0", "nonzero"),
    ] {
        let here = counting_with("true", 1);
        here.write("model.toml", here.read("model.toml").replace(old, new));
        let ran = here.run("projection check model.toml", 2);
        assert!(ran.text.contains(cause), "{}", ran.text);
    }
}
