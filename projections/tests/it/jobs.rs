use twinrun_projections::jobs::{JobKey, Jobs, Marked, NewJob, Status};
use twinrun_projections::{Error, Lease, Sql, Sweeper};

use super::database;

fn create(sql: &mut dyn Sql, id: &str, total_items: i32, at_ms: i64) -> (JobKey, bool) {
    let key = JobKey::new("import", id);
    let job = NewJob { key: key.clone(), owner_id: "ann".into(), total_items, metadata: 7.into() };
    (key, Jobs::default().create(sql, &job, at_ms).unwrap())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_job_counts_each_item_once_and_stays_deleted() {
    let ((_scratch, mut connection), jobs) = (database(), Jobs::default());
    let sql = &mut connection;
    assert_eq!(
        jobs.mark_completed(sql, &JobKey::new("import", "a"), "1", 0),
        Ok(Marked::NoSuchJob)
    );
    let (key, _) = create(sql, "a", 2, 10);
    assert_eq!(jobs.mark_completed(sql, &key, "1", 30), Ok(Marked::Counted(Status::InProgress)));
    assert_eq!(jobs.mark_failed(sql, &key, "1", 40), Ok(Marked::Ignored));
    assert_eq!(
        jobs.mark_failed(sql, &key, "2", 20),
        Ok(Marked::Counted(Status::CompletedWithErrors))
    );
    assert_eq!(jobs.mark_completed(sql, &key, "3", 50), Ok(Marked::Ignored));

    let job = jobs.get(sql, &key).unwrap().unwrap();
    assert_eq!(
        (job.completed_items, job.failed_items, job.version, job.metadata),
        (1, 1, 2, 7.into())
    );
    assert_eq!((job.created_at_ms, job.updated_at_ms, job.completed_at_ms), (10, 30, Some(30)));

    jobs.delete(sql, &key, 60).unwrap();
    assert!(!create(sql, "a", 2, 10).1);
    assert_eq!(jobs.mark_completed(sql, &key, "1", 30), Ok(Marked::Ignored));
    assert_eq!(jobs.get(sql, &key), Ok(None));

    let (empty, _) = create(sql, "empty", 0, 70);
    assert_eq!(jobs.get(sql, &empty).unwrap().unwrap().status, Status::Completed);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_sweep_reaches_every_stuck_job_though_commands_fail() {
    let (scratch, mut sql) = database();
    sql.script("SET synchronous_commit = off").unwrap();
    // More than a page.
    (0..1_200).for_each(|number| drop(create(&mut sql, &number.to_string(), 1, 0)));
    create(&mut sql, "recent", 1, 9_000);
    create(&mut sql, "done", 0, 0);

    let sweeper =
        |owner| Sweeper { lease: Lease::new("sweep", owner, 1_000), stuck_after_ms: 5_000 };
    let mut rival = scratch.server().connect().unwrap();
    let sweep =
        sweeper("a").sweep(&mut sql, 10_000, |job| match job.key.correlation_id.ends_with("00") {
            true => {
                assert_eq!(sweeper("b").sweep(&mut rival, 10_999, |_| Ok(())), Ok(None));
                Err(Error::new("refused"))
            }
            false => Ok(()),
        });
    let sweep = sweep.unwrap().unwrap();
    assert_eq!((sweep.sent, sweep.failed.len()), (1_189, 11));
    assert_eq!(sweeper("b").sweep(&mut rival, 10_001, |_| Ok(())).unwrap().unwrap().sent, 1_200);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_close_that_overtakes_its_job_fails_and_can_be_repeated() {
    let ((_scratch, mut connection), jobs) = (database(), Jobs::default());
    let (sql, key) = (&mut connection, JobKey::new("import", "a"));
    assert_eq!(jobs.close(sql, &key, 20), Err(Error::new("job a does not exist")));
    create(sql, "a", 2, 10);
    for _ in 0..2 {
        assert_eq!(jobs.close(sql, &key, 20), Ok(()));
        let job = jobs.get(sql, &key).unwrap().unwrap();
        assert_eq!(
            (job.status, job.failed_items, job.version),
            (Status::CompletedWithErrors, 2, 1)
        );
    }
    jobs.delete(sql, &key, 30).unwrap();
    assert_eq!(jobs.close(sql, &key, 20), Ok(()));
}
