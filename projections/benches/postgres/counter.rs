//! Eight handlers count the items of one job: in one statement, or by optimistic locking.

use std::time::Instant;

use twinrun_postgres::{Error, Sql};
use twinrun_projections::SCHEMA;
use twinrun_projections::jobs::{JobKey, Jobs, NewJob, Status};

use super::{Outcome, scratch};

const HANDLERS: i32 = 8;
const ITEMS: i32 = 4_000;

/// Counts an item, and gives the number of retries that it took.
type Count = fn(&mut dyn Sql, &JobKey, &str) -> Result<u64, Error>;

fn atomic(sql: &mut dyn Sql, key: &JobKey, item: &str) -> Result<u64, Error> {
    Jobs::default().mark_completed(sql, key, item, 0).map(|_| 0)
}

/// Keeps the same ledger, so that both do the same work.
fn optimistic(sql: &mut dyn Sql, key: &JobKey, item: &str) -> Result<u64, Error> {
    for retries in 0..1_000_000 {
        let job = Jobs::default().get(sql, key)?.ok_or_else(|| Error::new("the job is gone"))?;
        let completed = job.completed_items + 1;
        let status =
            if completed == job.total_items { Status::Completed } else { Status::InProgress };
        let saved = sql.query(
            "WITH saved AS (UPDATE job_state SET completed_items = $3, status = $4, version = $2 + 1::int8
                            WHERE id = $1::text::uuid AND version = $2 RETURNING id)
             INSERT INTO job_item SELECT id, $5, false FROM saved RETURNING 1",
            &[&job.id, &job.version, &completed, &status.to_string(), &item],
        )?;
        if !saved.is_empty() {
            return Ok(retries);
        }
    }
    Err(Error::new("a handler starved"))
}

pub fn run() -> Outcome {
    let scratch = scratch()?;
    let mut sql = scratch.server().connect()?;
    sql.script(SCHEMA)?;
    for (name, count) in [("atomic", atomic as Count), ("optimistic", optimistic)] {
        let key = &JobKey::new("bench", name);
        let job = NewJob {
            key: key.clone(),
            owner_id: String::new(),
            total_items: ITEMS,
            metadata: ().into(),
        };
        Jobs::default().create(&mut sql, &job, 0)?;
        let connections =
            (0..HANDLERS).map(|_| scratch.server().connect()).collect::<Result<Vec<_>, _>>()?;
        let start = Instant::now();
        let retries: Result<u64, Error> = std::thread::scope(|scope| {
            let handlers = (0..).zip(connections).map(|(first, mut sql)| {
                let items = (first..ITEMS).step_by(HANDLERS as usize);
                scope.spawn(move || {
                    items
                        .map(|item| count(&mut sql, key, &item.to_string()))
                        .sum::<Result<u64, _>>()
                })
            });
            handlers
                .collect::<Vec<_>>()
                .into_iter()
                .map(|it| it.join().expect("no handler panics"))
                .sum()
        });
        let (rate, retries) = (f64::from(ITEMS) / start.elapsed().as_secs_f64(), retries?);
        let job = Jobs::default().get(&mut sql, key)?.ok_or("the job is gone")?;
        assert_eq!((job.completed_items, job.status), (ITEMS, Status::Completed));
        println!(
            "{name} counter, {HANDLERS} handlers: {rate:.0} items a second, {retries} retries for {ITEMS} items"
        );
    }
    Ok(())
}
