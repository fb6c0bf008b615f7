//! Commits that lag and sweeps that stop half-way, through the public API.

use twinrun_bpmn::Variables;
use twinrun_engine::records::{JobCommand, Response};
use twinrun_engine::{Config, Engine, Key, Leader, Log, PartitionId, Sweep};

const PARTITION: PartitionId = PartitionId::FIRST;

/// An engine with one instance, and the key of its job, which is activated for a minute.
fn waiting_engine(log: &Log) -> (Engine, Key) {
    let mut engine = Engine::start(log).unwrap();
    engine.deploy("order.bpmn", include_str!("../../examples/order.bpmn")).unwrap();
    engine.create_instance("order", Variables::new()).unwrap();
    let job = engine.activate_jobs("charge", 1, 60_000).unwrap()[0].0;
    (engine, job)
}

/// Holds commits, and writes two batches: a job's completion, and what comes of it.
fn complete_uncommitted(engine: &mut Engine, job: Key) {
    assert!(engine.hold_commits(PARTITION));
    engine.submit(job, JobCommand::Complete(Default::default())).unwrap();
    assert!(engine.step().unwrap());
    assert_eq!(engine.leaders()[0].uncommitted().len(), 2);
}

#[test]
fn a_reply_and_a_snapshot_wait_for_the_commit_of_their_batch() {
    let log = Log::in_memory();
    let (mut engine, job) = waiting_engine(&log);
    complete_uncommitted(&mut engine, job);
    let snapshot = engine.leader_mut(PARTITION).snapshot().unwrap();

    assert!(engine.commit_held(PARTITION, Some(1)).unwrap());
    assert!(engine.responses().is_empty());
    assert_eq!(log.store().snapshot(), Ok(None));

    assert!(engine.commit_held(PARTITION, Some(1)).unwrap());
    assert_eq!(engine.responses().pop_front().unwrap().1, Response::Accepted(job));
    assert_eq!(log.store().snapshot(), Ok(Some(snapshot)));
}

#[test]
fn a_crash_loses_held_batches_and_their_commands_give_them_again() {
    let log = Log::in_memory();
    let (mut engine, job) = waiting_engine(&log);
    let committed = engine.state().clone();
    complete_uncommitted(&mut engine, job);
    engine.leader_mut(PARTITION).snapshot().unwrap();

    let mut successor = Leader::start(&log, Config::default()).unwrap();
    assert_eq!(successor.state().diff(&committed), []);
    let lost = engine.leaders()[0].uncommitted();
    lost.iter().for_each(|batch| successor.redo(batch).unwrap());
    assert_eq!(successor.uncommitted(), lost);
}

#[test]
fn a_run_until_idle_ends_the_hold() {
    let log = Log::in_memory();
    let (mut engine, job) = waiting_engine(&log);
    complete_uncommitted(&mut engine, job);
    engine.run_within(100).unwrap();
    assert_eq!(log.store().end(), Ok(engine.leaders()[0].position()));
    assert!(!engine.leaders()[0].holds_commits());
}

#[test]
fn a_sweep_writes_what_it_found_although_the_job_has_since_completed() {
    let log = Log::in_memory();
    let (mut engine, job) = waiting_engine(&log);
    engine.set_clock(60_001);
    assert!(engine.sweep_part(Sweep::JobTimeouts, 1).unwrap());
    assert!(!engine.step().unwrap());
    engine.submit(job, JobCommand::Complete(Default::default())).unwrap();
    assert!(engine.step().unwrap());

    assert!(engine.sweep_part(Sweep::JobTimeouts, 1).unwrap());
    assert!(engine.step().unwrap());
    let last = log.read(engine.state().last_processed()).last().unwrap().unwrap();
    assert_eq!(last.records().next().unwrap().unwrap().1.record_type(), "COMMAND_REJECTION");
    assert!(!engine.sweep_part(Sweep::JobTimeouts, 1).unwrap());
}
