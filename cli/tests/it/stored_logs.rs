//! `--store` and `twinrun log`.

use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};
use twinrun::stores::Location;
use twinrun_engine::log::{Batch, Header};
use twinrun_engine::{Engine, Key, Log, PartitionId, Position, Variables};

use super::server::{command, run, scratch, url};

const MODEL: &[u8] = include_bytes!("../../../engine/examples/order.bpmn");

fn open(store: &str) -> Log {
    store.parse::<Location>().unwrap().create(1).unwrap().remove(0)
}

fn order(engine: &mut Engine) {
    engine.deploy("order.bpmn", MODEL).unwrap();
    engine.create_instance("order", Variables::from([("note".into(), "hi".into())])).unwrap();
    let (job, _) = engine.activate_jobs("charge", 1, 60_000).unwrap()[0];
    engine.complete_job(job, Variables::new()).unwrap();
}

fn inspect(folder: &Path, store: &str) {
    let log = |line: &str| run(folder, &format!("log {line} --store {store}"));
    assert_eq!(log("verify").status, 2);
    let mut engine = Engine::start(&open(store)).unwrap();
    order(&mut engine);
    let round = engine.leaders()[0].position().0;

    // A follower in another process, while the log grows.
    let follow = format!("log follow --until {} --json --store {store}", 4 * round);
    let follower = command(folder, &follow).stdout(Stdio::piped()).spawn().unwrap();
    (0..4).for_each(|_| order(&mut engine));
    let followed: Value =
        serde_json::from_slice(&follower.wait_with_output().unwrap().stdout).unwrap();
    let mut replayer = twinrun_engine::Follower::start(&open(store), Default::default()).unwrap();
    while json!(replayer.position()) != followed["position"] {
        assert!(replayer.replay_next().unwrap());
    }
    assert_eq!(followed["digest"], format!("{:016x}", replayer.state().digest()));

    let records: Vec<Value> =
        log("export").text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let first = |value_type: &str| records.iter().find(|it| it["valueType"] == value_type).unwrap();
    let (job, variable) = (first("JOB"), first("VARIABLE"));
    assert_eq!(
        (&job["intent"], &job["value"]["type"], &job["value"]["deadline"]),
        (&json!("CREATED"), &json!("charge"), &json!(-1))
    );
    assert_eq!(
        (&job["value"]["bpmnProcessId"], &variable["value"]["value"]),
        (&json!("order"), &json!("\"hi\""))
    );
    assert_eq!(
        (&records[0]["position"], &records[0]["sourceRecordPosition"]),
        (&json!(1), &json!(-1))
    );

    let created = job["position"].as_u64().unwrap();
    assert_eq!(
        log(&format!("state {} --json", created - 1)).json()["families"]["JOBS"],
        Value::Null
    );
    assert_eq!(
        log(&format!("state {created} --json")).json()["families"]["JOBS"][0]["key"],
        job["key"]
    );
    assert!(
        log(&format!("diff {} {created}", created - 1))
            .text
            .contains(&format!("JOBS  {}\n  + ", job["key"]))
    );
    assert_eq!(log("state 100000").status, 2);

    assert_eq!(log("rebuild --out copy").status, 0);
    assert_eq!(run(folder, "log export --store copy").text, log("export").text);
    assert!(log("rebuild --out copy").text.contains("holds a log already"));

    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    assert!(log("verify").text.contains("equal to the snapshot"));
    open(store).compact().unwrap();
    order(&mut engine);
    assert_eq!(
        log("verify --json").json()["partitions"][0]["digest"],
        format!("{:016x}", engine.state().digest())
    );
}

#[test]
fn a_folders_log_is_followed_exported_shown_and_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    inspect(folder.path(), folder.path().join("logs").to_str().unwrap());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_databases_log_is_followed_exported_shown_and_rebuilt() {
    let (_scratch, store) = scratch();
    inspect(tempfile::tempdir().unwrap().path(), &store);
}

#[test]
fn a_log_that_its_engine_did_not_write_fails_verify_and_rebuild() {
    let (folder, real) = (tempfile::tempdir().unwrap(), Log::in_memory());
    let mut engine = Engine::start(&real).unwrap();
    order(&mut engine);
    let mut batches: Vec<Batch> = real.read(Position::START).map(Result::unwrap).collect();
    let last = batches.pop().unwrap();
    let records: Vec<_> = last.records().map(|it| it.unwrap().1).collect();
    let highest_key = Key(last.header().highest_key.0 + 1);
    batches.push(Batch::new(Header { highest_key, ..*last.header() }, &records));
    let forged = open(folder.path().to_str().unwrap());
    forged.store().append(forged.store().begin_epoch().unwrap(), &batches).unwrap();
    forged
        .store()
        .save_snapshot(&engine.leader_mut(PartitionId::FIRST).snapshot().unwrap())
        .unwrap();

    for (line, cause) in [
        ("log verify --store .", "differs from replay"),
        ("log rebuild --store .", "another record"),
    ] {
        let ran = run(folder.path(), line);
        assert!(ran.status == 1 && ran.text.contains(cause), "{}", ran.text);
    }
}

fn gives_what_memory_gives(folder: &Path, store: &str) {
    let [stored, in_memory] = [store, "memory"].map(|store| {
        let mut summary =
            run(folder, &format!("run --cases 40 --seed 1 --json --store {store}")).json();
        summary["seconds"].take();
        summary
    });
    assert_eq!((&stored["failures"], &stored), (&json!([]), &in_memory));
}

#[test]
fn cases_run_in_a_folder_and_leave_it_empty() {
    let folder = tempfile::tempdir().unwrap();
    gives_what_memory_gives(folder.path(), "logs");
    assert_eq!(std::fs::read_dir(folder.path().join("logs")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn cases_run_on_postgres() {
    gives_what_memory_gives(tempfile::tempdir().unwrap().path(), &url());
}

#[test]
fn a_cases_log_can_be_recorded() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "generate --count 1 --seed 1 --out cases");
    let case =
        std::fs::read_dir(folder.path().join("cases")).unwrap().next().unwrap().unwrap().path();
    let recorded =
        run(folder.path(), &format!("log record {} --store logs --json", case.display())).json();
    assert_ne!(recorded["records"], 0);
    assert_eq!(run(folder.path(), "log rebuild --store logs --json").json(), recorded);
}
