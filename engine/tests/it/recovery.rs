//! The log, snapshots, epochs and batch limits, through the public API.

use std::sync::Arc;

use twinrun_bpmn::Variables;
use twinrun_engine::log::{Batch, Snapshot, StoreError};
use twinrun_engine::records::{Body, JobCommand, Origin, RejectionType, Response};
use twinrun_engine::{
    Config, Effects, Engine, Error, Follower, Key, Leader, Log, PartitionId, Position, Release,
    Reprocessor, RequestId,
};

const ORDER: &str = include_str!("../../examples/order.bpmn");

fn engine_with(log: &Log, config: Config) -> Engine {
    let mut engine = Engine::cluster(std::slice::from_ref(log), config, ()).unwrap();
    engine.deploy("order.bpmn", ORDER).unwrap();
    engine
}

/// An engine with one instance, and the key of the job that it waits at.
fn waiting_engine(log: &Log, config: Config) -> (Engine, Key) {
    let mut engine = engine_with(log, config);
    engine.create_instance("order", Variables::new()).unwrap();
    let job = engine.activate_jobs("charge", 1, 60_000).unwrap()[0].0;
    (engine, job)
}

fn batches(log: &Log) -> Vec<Batch> {
    log.read(Position::START).map(Result::unwrap).collect()
}

fn rejection_type(result: Result<impl std::fmt::Debug, Error>) -> RejectionType {
    match result {
        Err(Error::Rejected(rejection)) => rejection.kind,
        other => panic!("expected a rejection, got {other:?}"),
    }
}

#[test]
fn a_restart_from_a_compacted_log_carries_on() {
    let log = Log::in_memory();
    let mut lagging = Follower::start(&log, Config::default()).unwrap();
    let (mut engine, job) = waiting_engine(&log, Config::default());
    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    log.compact().unwrap();
    assert!(matches!(log.read(Position::START).next(), Some(Err(StoreError::Compacted { .. }))));

    let mut restarted = Engine::start(&log).unwrap();
    assert_eq!(restarted.state().diff(engine.state()), []);
    restarted.complete_job(job, Variables::new()).unwrap();
    assert_ne!(restarted.state().diff(engine.state()), []);
    lagging.catch_up().unwrap();
    assert_eq!(lagging.state().diff(restarted.state()), []);
}

#[test]
fn the_clock_does_not_go_back_at_a_restart() {
    let log = Log::in_memory();
    let mut engine = engine_with(&log, Config::default());
    engine.set_clock(5_000_000);
    engine.create_instance("order", Variables::new()).unwrap();
    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    log.compact().unwrap();

    let mut restarted = Engine::start(&log).unwrap();
    assert_eq!(restarted.now_ms(), 5_000_000);
    let (_, job) = &restarted.activate_jobs("charge", 1, 60_000).unwrap()[0];
    assert_eq!(job.deadline, Some(5_060_000));
}

#[test]
fn compaction_stops_at_the_slowest_read_model() {
    let log = Log::in_memory();
    let (mut engine, _) = waiting_engine(&log, Config::default());
    let checkpoint = batches(&log)[1].last_position();
    log.store().save_checkpoint("slow", checkpoint).unwrap();
    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    log.compact().unwrap();
    let first = log.read(checkpoint).next().unwrap().unwrap();
    assert_eq!(first.header().first_position, checkpoint.plus(1));
}

#[test]
fn what_is_not_committed_has_no_effect_and_a_deposed_leader_cannot_commit_it() {
    let log = Log::in_memory();
    let (_, job) = waiting_engine(&log, Config::default());
    let mut leader = Leader::start(&log, Config::default()).unwrap();
    let (before, mut effects) = (leader.state().clone(), Effects::default());
    let complete = JobCommand::Complete(Default::default()).into();
    leader.write(job, complete, Origin::Client(RequestId(7)));
    leader.commit(&mut effects).unwrap();
    assert!(leader.process_next());

    let mut successor = Leader::start(&log, Config::default()).unwrap();
    assert!(matches!(leader.commit(&mut effects), Err(Error::Store(StoreError::Deposed { .. }))));
    assert!(effects.responses.is_empty());
    assert_eq!(successor.state().diff(&before), []);

    assert!(successor.process_next());
    successor.commit(&mut effects).unwrap();
    assert_eq!(effects.responses, [(RequestId(7), Response::Accepted(job))]);
    assert_eq!(successor.state().diff(leader.state()), []);
}

#[test]
fn every_batch_limit_gives_the_same_events() {
    let events = |batch_limit| {
        let log = Log::in_memory();
        let (mut engine, job) = waiting_engine(&log, Config { batch_limit, ..Config::default() });
        engine.complete_job(job, Variables::new()).unwrap();
        let batches = batches(&log);
        let events = batches.iter().flat_map(Batch::events).map(|event| event.unwrap().1);
        (events.collect::<Vec<_>>(), batches.len())
    };
    let (expected, fewest_batches) = events(100);
    for batch_limit in 1..4 {
        let (actual, batch_count) = events(batch_limit);
        assert_eq!(actual, expected);
        assert!(batch_count > fewest_batches);
    }
}

#[test]
fn a_batch_over_the_size_limit_is_redone_with_the_commands_that_fit() {
    let log = Log::in_memory();
    engine_with(&log, Config::default());
    let deployed = log.store().end().unwrap();
    let config = Config { batch_limit_bytes: 400, ..Config::default() };
    let mut engine = Engine::cluster(std::slice::from_ref(&log), config, ()).unwrap();
    engine.create_instance("order", Variables::new()).unwrap();
    let sizes: Vec<_> = log.read(deployed).map(|batch| batch.unwrap().bytes().len()).collect();
    assert!(sizes.len() > 2 && sizes.iter().all(|&bytes| bytes < 450), "{sizes:?}");
    assert_eq!(engine.activate_jobs("charge", 1, 1).unwrap().len(), 1);

    let large = Variables::from([("note".into(), "x".repeat(500).as_str().into())]);
    let refused = engine.create_instance("order", large);
    assert_eq!(rejection_type(refused), RejectionType::ExceededBatchRecordSize);
}

#[test]
fn an_unexpected_error_rolls_back_a_clients_command_and_bans_nothing() {
    let (mut engine, job) = waiting_engine(&Log::in_memory(), Config::default());
    let before = engine.state().clone();
    engine.inject_error(usize::MAX);
    let failed = engine.complete_job(job, Variables::new());
    assert_eq!(rejection_type(failed), RejectionType::ProcessingError);
    let changed: Vec<_> = engine.state().diff(&before).iter().map(|row| row.family).collect();
    assert_eq!(changed, ["LAST_PROCESSED"]);
    engine.complete_job(job, Variables::new()).unwrap();
}

#[test]
fn an_unexpected_error_in_a_follow_up_bans_the_instance_until_it_is_canceled() {
    let config = Config { batch_limit: 1, ..Config::default() };
    let (mut engine, job) = waiting_engine(&Log::in_memory(), config);
    engine.submit(job, JobCommand::Complete(Default::default())).unwrap();
    engine.step().unwrap();
    engine.inject_error(0);
    engine.run_until_idle().unwrap();
    let instance = engine.state().banned_instances().next().unwrap();
    engine.cancel_instance(instance).unwrap();
    assert_eq!(rejection_type(engine.cancel_instance(instance)), RejectionType::NotFound);
}

#[test]
fn an_earlier_release_stops_before_an_event_that_it_does_not_know() {
    let earlier = Config { release: Release::Earlier, ..Config::default() };
    let log = Log::in_memory();
    engine_with(&log, earlier);
    let mut follower = Follower::start(&log, earlier).unwrap();
    follower.catch_up().unwrap();
    let before = follower.state().clone();

    let mut engine = Engine::start(&log).unwrap();
    engine.create_instance("order", Variables::new()).unwrap();
    let error = follower.catch_up().unwrap_err();
    assert!(
        matches!(error, Error::UnknownVersion { value_type: "JOB", version: 2, .. }),
        "{error}"
    );
    assert_eq!(follower.catch_up(), Err(error));
    assert_eq!(follower.state().diff(&before), []);

    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    assert!(matches!(Follower::start(&log, earlier), Err(Error::NewerSnapshot(_))));
}

#[test]
fn a_paused_partition_takes_commands_and_processes_them_later() {
    let (mut engine, job) = waiting_engine(&Log::in_memory(), Config::default());
    engine.leader_mut(PartitionId::FIRST).set_paused(true);
    assert_eq!(engine.complete_job(job, Variables::new()), Err(Error::Unanswered));
    engine.leader_mut(PartitionId::FIRST).set_paused(false);
    engine.run_until_idle().unwrap();
    assert!(matches!(engine.responses().pop_front(), Some((_, Response::Accepted(_)))));
}

#[test]
fn instances_are_spread_over_partitions_and_an_activation_visits_them_all() {
    let logs = [(); 3].map(|()| Log::in_memory());
    let mut engine = Engine::cluster(&logs, Config::default(), ()).unwrap();
    engine.deploy("order.bpmn", ORDER).unwrap();
    let mut create = || engine.create_instance("order", Variables::new()).unwrap().partition().0;
    assert_eq!([create(), create(), create(), create()], [1, 2, 3, 1]);
    let mut activate = |max| {
        let jobs = engine.activate_jobs("charge", max, 1000).unwrap();
        jobs.iter().map(|(key, _)| key.partition().0).collect::<Vec<_>>()
    };
    assert_eq!((activate(3), activate(3), activate(3)), (vec![1, 1, 2], vec![3], vec![]));
}

#[test]
fn the_commands_alone_give_the_same_log() {
    let log = Log::in_memory();
    let config = Config { batch_limit: 2, ..Config::default() };
    let (mut engine, job) = waiting_engine(&log, config);
    engine.advance(100_000).unwrap();
    engine.inject_error(1);
    engine.complete_job(job, Variables::new()).unwrap_err();
    engine.complete_job(job, Variables::new()).unwrap();
    let mut again = Reprocessor::start(config).unwrap();
    for batch in batches(&log) {
        assert_eq!(again.redo(&batch).unwrap(), Some(batch));
    }
}

#[test]
fn a_batch_encodes_as_its_records_do_and_no_cut_of_it_or_of_a_snapshot_panics() {
    let log = Log::in_memory();
    let (mut engine, _) = waiting_engine(&log, Config::default());
    for batch in batches(&log) {
        let records: Vec<_> = batch.records().map(|record| record.unwrap().1).collect();
        assert!(!records.iter().any(|record| record.body == Body::Nothing));
        assert_eq!(Batch::new(*batch.header(), &records), batch);
        for length in 0..batch.bytes().len() {
            let cut = Batch::decode(Arc::from(&batch.bytes()[..length]));
            assert!(!cut.is_ok_and(|cut| cut.records().all(|record| record.is_ok())));
        }
    }
    let snapshot = engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    for length in 0..snapshot.bytes().len() {
        let cut = Snapshot::decode(Arc::from(&snapshot.bytes()[..length]));
        let state = cut.and_then(|cut| cut.state());
        assert!(!state.is_ok_and(|state| state.digest() == engine.state().digest()));
    }
}

#[test]
fn a_value_that_nests_without_end_is_refused_in_a_log() {
    const LIST_OF_ONE: [u8; 2] = [5, 1];
    let nested = |depth| [LIST_OF_ONE.repeat(depth), vec![0]].concat();
    assert!(postcard::from_bytes::<twinrun_bpmn::Value>(&nested(1_000_000)).is_err());
    assert!(postcard::from_bytes::<twinrun_bpmn::Value>(&nested(200)).is_ok());
}
