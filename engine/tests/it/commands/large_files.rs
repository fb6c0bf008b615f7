//! A file with many processes is logged and stored once, if a copy for each would not fit in a
//! batch.

use twinrun_engine::records::{Body, ResourceDeletionCommand, Selector};
use twinrun_engine::{Config, Engine, Follower, Key, Log, PartitionId, Position, Variables};

use crate::elements::script::file;

/// The processes `q0` to `q<count - 1>`, each of which waits at a job, after the process `p`.
fn many_processes(count: usize) -> String {
    let process = |n| format!("\nprocess q{n}\n<startEvent id=\"s{n}\"/>\njobs t{n}\ns{n} -> t{n}");
    file(&format!(r#"<startEvent id="start"/>{}"#, (0..count).map(process).collect::<String>()))
}

fn deployed(logs: &[Log], count: usize) -> Engine {
    let mut engine = Engine::cluster(logs, Config::default(), ()).unwrap();
    assert_eq!(engine.deploy("many.bpmn", many_processes(count)).unwrap().len(), count + 1);
    engine
}

#[test]
fn the_log_and_the_snapshot_grow_in_step_with_the_file() {
    for count in [300, 1_200] {
        let log = Log::in_memory();
        let mut engine = deployed(std::slice::from_ref(&log), count);
        let logged: usize = log.read(Position::START).map(|it| it.unwrap().bytes().len()).sum();
        let stored = engine.leader_mut(PartitionId::FIRST).snapshot().unwrap().bytes().len();
        let file = many_processes(count).len();
        assert!(logged < 3 * file && stored < 2 * file, "{logged} and {stored} for {file} bytes");
    }
}

#[test]
fn copies_that_fit_are_logged_as_they_always_were() {
    let log = Log::in_memory();
    deployed(std::slice::from_ref(&log), 3);
    let batch = log.read(Position::START).last().unwrap().unwrap();
    let records = batch.events().map(|event| event.unwrap().1);
    let created: Vec<_> = records.filter(|it| it.name() == ("PROCESS", "CREATED")).collect();
    assert_eq!(created.len(), 4);
    for record in created {
        assert!(matches!(record.body, Body::Event { version: 1, .. }));
        assert_eq!(record.payload().unwrap()["file"]["resource"], many_processes(3));
    }
}

#[test]
fn a_shared_file_outlives_the_definition_that_held_it_on_every_partition() {
    // The copies of 110 processes fit in a batch, but not twice, as their distribution needs.
    for count in [110, 300] {
        let logs = [Log::in_memory(), Log::in_memory()];
        let mut engine = deployed(&logs, count);
        let again = engine.deploy("many.bpmn", many_processes(count)).unwrap();
        assert!(again.iter().all(|process| process.version == 1), "the same file is a duplicate");
        for process in ["q1", "p", "q0"] {
            let deletion = ResourceDeletionCommand::Delete(Selector::Newest(process.into()));
            engine.execute(Key::NONE, deletion).unwrap();
        }
        for (partition, log) in PartitionId::all(2).zip(&logs) {
            let leader = engine.leader_mut(partition);
            let mut follower = Follower::start(log, *leader.config()).unwrap();
            follower.catch_up().unwrap();
            assert_eq!(leader.state().diff(follower.state()), []);
            leader.snapshot().unwrap();
        }

        let mut restarted = Engine::cluster(&logs, Config::default(), ()).unwrap();
        for process in ["q2", "q99"] {
            restarted.create_instance(process, Variables::new()).unwrap();
        }
        let jobs = restarted.activate_jobs("work", 9, 1_000).unwrap();
        let places =
            jobs.iter().map(|(key, job)| (key.partition().0, job.owner.element_id.as_str()));
        assert_eq!(places.collect::<Vec<_>>(), [(1, "t2"), (2, "t99")]);
    }
}
