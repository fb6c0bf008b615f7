use twinrun_bpmn::Value;
use twinrun_engine::log::StoreError;
use twinrun_engine::{Engine, Log, PartitionId, Position, Variables};
use twinrun_projections::jobs::{EngineFeed, JobHandler, cancel_instance};
use twinrun_projections::{Lease, Progress, Reader, SCHEMA, Sql, Sweeper};

use super::database;

type JobReader = Reader<EngineFeed, JobHandler>;

fn catch_up(reader: &mut JobReader, sql: &mut dyn Sql) {
    assert!((0..1_000).any(|_| reader.poll(sql, 0).unwrap() == Progress::CaughtUp));
}

fn column(sql: &mut dyn Sql, expression: &str) -> Vec<String> {
    let select = format!("SELECT {expression} FROM job_state ORDER BY correlation_id");
    sql.query(&select, &[]).unwrap().iter().map(|row| row.get(0)).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn bodies_are_tracked_timed_out_and_rebuilt() {
    const COUNTS: &str = "concat_ws(' ', status, total_items, completed_items, failed_items)";
    let ((_scratch, mut sql), log) = (database(), Log::in_memory());
    let mut engine = Engine::start(&log).unwrap();
    let mut reader =
        Reader::new("jobs", "node", EngineFeed::new(&log, "jobs"), JobHandler::default());
    reader.batch_size = 1;
    catch_up(&mut reader, &mut sql);

    engine.deploy("import.bpmn", include_str!("import.bpmn")).unwrap();
    for (items, completed) in [(0, 0), (2, 2), (3, 1)] {
        let items: Vec<Value> = (0..items).map(Value::from).collect();
        engine
            .create_instance("caller", Variables::from([("items".into(), items.into())]))
            .unwrap();
        for _ in 0..completed {
            let (job, _) = engine.activate_jobs("row", 1, 1_000).unwrap()[0];
            engine.complete_job(job, Variables::new()).unwrap();
        }
    }
    engine.leader_mut(PartitionId::FIRST).snapshot().unwrap();
    log.compact().unwrap();
    catch_up(&mut reader, &mut sql);
    assert_eq!(
        column(&mut sql, COUNTS),
        ["COMPLETED 0 0 0", "COMPLETED 2 2 0", "IN_PROGRESS 3 1 0"]
    );

    engine.advance(120_000).unwrap();
    let sweeper = Sweeper { lease: Lease::new("sweep", "node", 1_000), stuck_after_ms: 60_000 };
    let sweep = sweeper.sweep(&mut sql, engine.now_ms(), |job| cancel_instance(&mut engine, job));
    assert_eq!(sweep.unwrap().map(|sweep| (sweep.sent, sweep.failed)), Some((1, vec![])));
    assert_eq!(engine.state().element_instances().count(), 0);
    catch_up(&mut reader, &mut sql);
    assert_eq!(column(&mut sql, COUNTS)[2], "COMPLETED_WITH_ERRORS 3 1 2");

    let live = column(&mut sql, "job_state::text");
    sql.script(&format!("DROP TABLE job_state CASCADE; {SCHEMA}")).unwrap();
    reader.rewind(&mut sql).unwrap();
    reader.batch_size = 500;
    catch_up(&mut reader, &mut sql);
    assert_eq!(column(&mut sql, "job_state::text"), live);

    catch_up(&mut reader, &mut sql);
    log.compact().unwrap();
    assert!(matches!(log.store().read(Position::START, 1), Err(StoreError::Compacted { .. })));
}
