//! The three stores: one suite for all, what only a folder or a database can suffer, and `kill -9`.

mod folder;
mod kills;
mod postgres;
mod suite;

use twinrun_engine::log::{Batch, Location, StoreError};
use twinrun_engine::{Engine, Log, Position, Variables};
use twinrun_postgres::{Scratch, Server};

/// A task with two tries beside a timer of a minute.
const MODEL: &str = include_str!("task_and_timer.bpmn");

fn scratch() -> Scratch {
    let url = std::env::var("TWINRUN_POSTGRES").expect("run this test under scripts/with-postgres");
    Scratch::create(&url.parse::<Server>().unwrap()).unwrap()
}

fn log_in(scratch: &Scratch) -> Log {
    Location::Postgres(Box::new(scratch.server().clone())).create(1).unwrap().remove(0)
}

/// Takes some instances from start to end.
fn work(log: &Log, instances: usize) -> Engine {
    let mut engine = Engine::start(log).unwrap();
    engine.deploy("model.bpmn", MODEL).unwrap();
    for _ in 0..instances {
        engine.create_instance("order", Variables::new()).unwrap();
        let (job, _) = engine.activate_jobs("charge", 1, 1_000).unwrap()[0];
        engine.complete_job(job, Variables::new()).unwrap();
        engine.complete_job(job, Variables::new()).unwrap_err();
        engine.advance(60_000).unwrap();
    }
    engine
}

/// What can be read after a position, and the error that ends it, if one does.
fn read(log: &Log, after: Position) -> (Vec<Batch>, Option<StoreError>) {
    let mut batches = Vec::new();
    for batch in log.read(after) {
        match batch {
            Ok(batch) => batches.push(batch),
            Err(error) => return (batches, Some(error)),
        }
    }
    (batches, None)
}

fn real_batches(instances: usize) -> Vec<Batch> {
    let log = Log::in_memory();
    work(&log, instances);
    read(&log, Position::START).0
}

/// Leaves three partitions at an empty location.
fn assert_has_fixed_partitions(location: &Location) {
    location.create(1).unwrap();
    work(&location.create(3).unwrap()[0], 1);
    for partitions in [1, 4] {
        let error = location.create(partitions).err().unwrap().to_string();
        assert!(error.contains("holds the logs of 3 partitions"), "{error}");
    }
    assert_eq!((location.create(3).unwrap().len(), location.open().unwrap().len()), (3, 3));
}
