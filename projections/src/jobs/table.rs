//! The operations on `job_state`.

use twinrun_postgres::to_timestamp;

use super::{Job, JobKey, NewJob, Status};
use crate::{Error, Fault, Faults, Sql};

/// The operations on `job_state`. Each is safe to repeat, and to run on many connections at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jobs {
    faults: Faults,
}

/// What marking an item did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marked {
    /// The item was counted, and the job now has this status. Exactly one call sees a job end.
    Counted(Status),
    /// Nothing changed, because the item was counted before, or the job has ended or been deleted.
    Ignored,
    /// Nothing changed, because the job has not been created.
    NoSuchJob,
}

const CREATE: &str = "
    WITH fresh AS (INSERT INTO job_tombstone VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1)
    INSERT INTO job_state (id, job_type, correlation_id, owner_id, total_items, status, metadata,
                           created_at, updated_at, completed_at)
    SELECT encode(substr(sha256(convert_to(length($1) || ':' || $1 || $2, 'UTF8')), 1, 16), 'hex')::uuid,
           $1, $2, $3, $4::int, CASE $4 WHEN 0 THEN 'COMPLETED' ELSE 'IN_PROGRESS' END, $5,
           $6::timestamptz, $6, CASE $4 WHEN 0 THEN $6 END
    FROM fresh RETURNING 1";

// The lock makes the ledger and the count change together. `greatest` makes the times independent
// of the order in which parallel handlers arrive.
const MARK: &str = "
    WITH job AS (
        SELECT id FROM job_state
        WHERE job_type = $1 AND correlation_id = $2 AND status = 'IN_PROGRESS' FOR NO KEY UPDATE
    ), item AS (
        INSERT INTO job_item SELECT id, $3, $4 FROM job ON CONFLICT DO NOTHING RETURNING job_id
    ), counted AS (
        UPDATE job_state SET
            completed_items = completed_items + (NOT $4)::int,
            failed_items = failed_items + $4::int,
            status = CASE WHEN completed_items + failed_items + 1 < total_items THEN 'IN_PROGRESS'
                          WHEN failed_items = 0 AND NOT $4 THEN 'COMPLETED'
                          ELSE 'COMPLETED_WITH_ERRORS' END,
            updated_at = greatest(updated_at, $5),
            completed_at = CASE WHEN completed_items + failed_items + 1 >= total_items
                                THEN greatest(updated_at, $5) END,
            version = version + 1
        WHERE id = (SELECT job_id FROM item) RETURNING status
    )
    SELECT (SELECT status FROM counted) FROM job_tombstone WHERE job_type = $1 AND correlation_id = $2";

impl Jobs {
    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        Jobs { faults }
    }

    /// Creates a job, unless its key has ever been used. Returns whether it did.
    pub fn create(self, sql: &mut dyn Sql, job: &NewJob, at_ms: i64) -> Result<bool, Error> {
        let NewJob { key, owner_id, total_items, metadata } = job;
        let at = to_timestamp(at_ms);
        let created = sql.query(
            CREATE,
            &[&key.job_type, &key.correlation_id, owner_id, total_items, metadata, &at],
        )?;
        Ok(!created.is_empty())
    }

    /// Counts an item as completed, and ends the job if it was the last, in one statement.
    pub fn mark_completed(
        self,
        sql: &mut dyn Sql,
        key: &JobKey,
        item_id: &str,
        at_ms: i64,
    ) -> Result<Marked, Error> {
        self.mark(sql, key, item_id, false, at_ms)
    }

    /// Counts an item as failed, and ends the job if it was the last. An item's first outcome
    /// stands.
    pub fn mark_failed(
        self,
        sql: &mut dyn Sql,
        key: &JobKey,
        item_id: &str,
        at_ms: i64,
    ) -> Result<Marked, Error> {
        self.mark(sql, key, item_id, true, at_ms)
    }

    fn mark(
        self,
        sql: &mut dyn Sql,
        key: &JobKey,
        item_id: &str,
        failed: bool,
        at_ms: i64,
    ) -> Result<Marked, Error> {
        let mut statement = std::borrow::Cow::Borrowed(MARK);
        if self.faults.has(Fault::CountIgnoresLedger) {
            statement = MARK.replace("SELECT job_id FROM item", "SELECT id FROM job").into();
        }
        if self.faults.has(Fault::SharedRowSavedWithoutLock)
            && let Some(loaded) = self.get(sql, key)?
        {
            let saved = format!("completed_items = {} +", loaded.completed_items);
            statement = statement.replace("completed_items = completed_items +", &saved).into();
        }
        let at = to_timestamp(at_ms);
        let rows =
            sql.query(&statement, &[&key.job_type, &key.correlation_id, &item_id, &failed, &at])?;
        let Some(row) = rows.first() else { return Ok(Marked::NoSuchJob) };
        let status = row.get::<_, Option<&str>>(0).and_then(|status| status.parse().ok());
        Ok(status.map_or(Marked::Ignored, Marked::Counted))
    }

    /// Ends a job that will get no more outcomes. The items that have none count as failed.
    ///
    /// It is an error if the job has not been created, so that the caller can try again later.
    pub fn close(self, sql: &mut dyn Sql, key: &JobKey, at_ms: i64) -> Result<(), Error> {
        let known = sql.query(
            "WITH closed AS (
                 UPDATE job_state SET
                     failed_items = total_items - completed_items, status = 'COMPLETED_WITH_ERRORS',
                     updated_at = greatest(updated_at, $3), completed_at = greatest(updated_at, $3),
                     version = version + 1
                 WHERE job_type = $1 AND correlation_id = $2 AND status = 'IN_PROGRESS')
             SELECT FROM job_tombstone WHERE job_type = $1 AND correlation_id = $2",
            &[&key.job_type, &key.correlation_id, &to_timestamp(at_ms)],
        )?;
        if known.is_empty() {
            return Err(Error::new(format!("job {} does not exist", key.correlation_id)));
        }
        Ok(())
    }

    /// The job with this key.
    pub fn get(self, sql: &mut dyn Sql, key: &JobKey) -> Result<Option<Job>, Error> {
        let rows = sql.query(
            "SELECT id::text AS id_text, * FROM job_state WHERE job_type = $1 AND correlation_id = $2",
            &[&key.job_type, &key.correlation_id],
        )?;
        rows.first().map(Job::from_row).transpose()
    }

    /// Deletes a job and its ledger. Its tombstone stays, so that no late event brings it back.
    pub fn delete(self, sql: &mut dyn Sql, key: &JobKey, at_ms: i64) -> Result<(), Error> {
        // Two statements: the first waits for a create in flight, and the second then sees its row.
        sql.query(
            "INSERT INTO job_tombstone AS stone VALUES ($1, $2, $3)
             ON CONFLICT (job_type, correlation_id) DO UPDATE SET deleted_at = least(stone.deleted_at, $3)",
            &[&key.job_type, &key.correlation_id, &to_timestamp(at_ms)],
        )?;
        sql.query(
            "DELETE FROM job_state WHERE job_type = $1 AND correlation_id = $2",
            &[&key.job_type, &key.correlation_id],
        )
        .map(drop)
    }

    /// Up to `limit` jobs in progress that have had no event since `before_ms`, in order of id.
    /// Pass the last job of one page as `after` to get the next.
    pub fn stuck(
        self,
        sql: &mut dyn Sql,
        before_ms: i64,
        after: Option<&Job>,
        limit: usize,
    ) -> Result<Vec<Job>, Error> {
        let after = after.map_or("00000000-0000-0000-0000-000000000000", |job| &job.id);
        let rows = sql.query(
            "SELECT id::text AS id_text, * FROM job_state
             WHERE status = 'IN_PROGRESS' AND updated_at < $1 AND id > $2::text::uuid
             ORDER BY id LIMIT $3",
            &[&to_timestamp(before_ms), &after, &i64::try_from(limit).unwrap_or(i64::MAX)],
        )?;
        rows.iter().map(Job::from_row).collect()
    }
}
