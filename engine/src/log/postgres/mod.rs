//! The store that keeps a log in PostgreSQL.

mod database;
mod jsonb;
mod rows;

pub use database::Database;
use twinrun_postgres::driver::types::{Json, ToSql};
use twinrun_postgres::{from_timestamp, to_timestamp};

use super::{Batch, Epoch, Header, Snapshot, Store, StoreError};
use crate::Position;

/// A read cannot know how long batches are, so it asks for this many records for each.
const RECORDS_PER_BATCH: usize = 4;

// The update of the head is the fence: it takes the row's lock, and matches only for the current
// leader at the log's end. Being one statement, it is also one transaction.
const APPEND: &str = "
    WITH head AS (
        UPDATE log_head SET end_position = $16
        WHERE partition_id = $13 AND epoch = $14 AND end_position = $15 RETURNING 1
    ), records AS (
        SELECT record.* FROM head, unnest(
            $1::int8[], $2::int8[], $3::timestamptz[], $4::text[], $5::text[], $6::text[],
            $7::text[], $8::int8[], $9::text[], $10::int8[], $11::int8[], $12::text[]
        ) AS record (position, source_position, timestamp, record_type, value_type, intent,
                     payload, key, detail, batch_first, batch_last, batch)
    ), commands AS (
        INSERT INTO command_log
        SELECT position, timestamp, value_type, intent, payload::jsonb, $13, source_position,
               key, detail::jsonb, batch_first, batch_last, batch::jsonb
        FROM records WHERE record_type = 'COMMAND'
    ), events AS (
        INSERT INTO event_log
        SELECT position, source_position, timestamp, value_type, intent, payload::jsonb, $13,
               record_type, key, detail::jsonb, batch_first, batch_last, batch::jsonb
        FROM records WHERE record_type <> 'COMMAND'
    )
    SELECT FROM head";

// The range is widened to whole batches. The same statement reads the head, so that both are from
// one snapshot of the database.
const READ: &str = "
    SELECT compacted, end_position, record.* FROM log_head LEFT JOIN LATERAL (
        SELECT position, source_position, timestamp, record_type, value_type, intent, payload::text,
               key, detail::text, batch_first, batch_last, batch::text
        FROM record_log WHERE partition_id = $1
         AND position >= coalesce((SELECT batch_first FROM record_log
                                   WHERE partition_id = $1 AND position = $2::int8 + 1 LIMIT 1), $2 + 1)
         AND position <= coalesce((SELECT batch_last FROM record_log
                                   WHERE partition_id = $1 AND position >= $3
                                   ORDER BY position LIMIT 1), end_position)
    ) AS record ON compacted <= $2 AND $2 < end_position
    WHERE partition_id = $1 ORDER BY position";

// A command stays while an event that stays refers to it, but is no longer read.
const COMPACT: &str = "
    WITH cut AS (
        UPDATE log_head SET compacted = greatest(compacted, coalesce(
            (SELECT batch_first - 1 FROM record_log
             WHERE partition_id = $1 AND position = least($2, end_position) + 1 LIMIT 1),
            CASE WHEN end_position <= $2 THEN end_position END))
        WHERE partition_id = $1 RETURNING compacted, end_position
    ), events AS (
        DELETE FROM event_log WHERE partition_id = $1 AND position <= (SELECT compacted FROM cut)
    )
    DELETE FROM command_log WHERE partition_id = $1 AND position <= (SELECT compacted FROM cut)
       AND position < coalesce(
           (SELECT command_position FROM event_log
            WHERE partition_id = $1 AND position > (SELECT compacted FROM cut) ORDER BY position LIMIT 1),
           (SELECT command_position + 1 FROM event_log WHERE partition_id = $1 ORDER BY position DESC LIMIT 1))";

/// Keeps one partition's log in `command_log` and `event_log`. [`Database::store`] makes one.
pub struct PostgresStore {
    database: Database,
    partition: i64,
}

/// A position as a `BIGINT` to which one can still be added.
fn bigint(position: Position) -> i64 {
    position.0.min(i64::MAX as u64 - 1) as i64
}

impl PostgresStore {
    fn head(&self) -> Result<(Epoch, Position), StoreError> {
        let select = "SELECT epoch, end_position FROM log_head WHERE partition_id = $1";
        let rows = self.database.query(select, &[&self.partition])?;
        let number = |column| rows.first().map_or(0, |row| row.get::<_, i64>(column) as u64);
        Ok((Epoch(number(0)), Position(number(1))))
    }
}

impl Store for PostgresStore {
    fn begin_epoch(&self) -> Result<Epoch, StoreError> {
        let rows = self.database.query(
            "INSERT INTO log_head (partition_id, epoch) VALUES ($1, 1)
             ON CONFLICT (partition_id) DO UPDATE SET epoch = log_head.epoch + 1 RETURNING epoch",
            &[&self.partition],
        )?;
        Ok(Epoch(rows[0].get::<_, i64>(0) as u64))
    }

    fn append(&self, epoch: Epoch, batches: &[Batch]) -> Result<(), StoreError> {
        let after =
            batches.first().map(|it| Position(it.header().first_position.0.saturating_sub(1)));
        if let Some(after) = after
            && let Ok(end) = StoreError::check_append(epoch, after, epoch, batches)
        {
            let mut columns = rows::Columns::default();
            for batch in batches {
                let Header { first_position: position, timestamp_ms, .. } = *batch.header();
                // The batch would be stored with another time, and then fail its checksum.
                if from_timestamp(to_timestamp(timestamp_ms)) != timestamp_ms {
                    let cause =
                        format!("the time {timestamp_ms} ms is beyond what PostgreSQL holds");
                    return Err(StoreError::Unavailable(cause));
                }
                let damaged = |cause| StoreError::Damaged { position, cause: format!("{cause}") };
                columns.push(batch).map_err(damaged)?;
            }
            let fence = [self.partition, epoch.0 as i64, bigint(after), bigint(end)];
            let mut parameters = columns.parameters().to_vec();
            parameters.extend(fence.iter().map(|number| number as &(dyn ToSql + Sync)));
            if !self.database.query(APPEND, &parameters)?.is_empty() {
                return Ok(());
            }
        }
        let (current, end) = self.head()?;
        if StoreError::check_append(current, end, epoch, batches)? == end {
            return Ok(());
        }
        Err(StoreError::Unavailable("the log changed during an append, or has no leader".into()))
    }

    fn read(&self, after: Position, limit: usize) -> Result<Vec<Batch>, StoreError> {
        let through = after.plus(limit.max(1).saturating_mul(RECORDS_PER_BATCH) as u64);
        let rows =
            self.database.query(READ, &[&self.partition, &bigint(after), &bigint(through)])?;
        let Some(head) = rows.first() else { return Ok(Vec::new()) };
        let [compacted, end] = [0, 1].map(|column| Position(head.get::<_, i64>(column) as u64));
        if after < compacted {
            return Err(StoreError::Compacted { through: compacted });
        }
        let (mut page, mut next) = (Vec::new(), after.plus(1));
        let batch_first = |row: &twinrun_postgres::Row| row.get::<_, Option<i64>>("batch_first");
        for rows in rows.chunk_by(|a, b| batch_first(a) == batch_first(b)).take(limit) {
            if batch_first(&rows[0]).is_none_or(|first| first > bigint(next)) {
                break;
            }
            match rows::batch_of(rows, &rows[rows.len() - 1]) {
                Ok(batch) => {
                    next = batch.last_position().plus(1);
                    page.push(batch);
                }
                // What lies before the damage is handed out first.
                Err(_) if !page.is_empty() => break,
                Err(error) => return Err(error),
            }
        }
        if page.is_empty() && after < end && limit > 0 {
            return Err(StoreError::Damaged { position: next, cause: "rows are missing".into() });
        }
        Ok(page)
    }

    fn end(&self) -> Result<Position, StoreError> {
        Ok(self.head()?.1)
    }

    fn save_snapshot(&self, snapshot: &Snapshot) -> Result<(), StoreError> {
        let (migrated_by, rest) = (Json(snapshot.migrated_by()), snapshot.with_migrated_by(None));
        let (bytes, position) = (&rest.bytes()[..], bigint(snapshot.position()));
        self.database.query(
            "WITH saved AS (
                 INSERT INTO log_snapshot VALUES ($1, $2, $3, $4) ON CONFLICT (partition_id)
                 DO UPDATE SET position = $2, bytes = $3, checksum = $4
                 WHERE log_snapshot.position <= $2 RETURNING 1)
             INSERT INTO transient_migrations SELECT $1, $5 FROM saved
             ON CONFLICT (partition_id) DO UPDATE SET migrated_by = $5",
            &[&self.partition, &position, &bytes, &i64::from(crc32fast::hash(bytes)), &migrated_by],
        )?;
        Ok(())
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, StoreError> {
        let rows = self.database.query(
            "SELECT position, bytes, checksum, migrated_by
             FROM log_snapshot LEFT JOIN transient_migrations USING (partition_id)
             WHERE partition_id = $1",
            &[&self.partition],
        )?;
        let Some(row) = rows.first() else { return Ok(None) };
        let damaged = |cause: &dyn std::fmt::Display| StoreError::Damaged {
            position: Position(row.get::<_, i64>(0) as u64),
            cause: format!("its snapshot cannot be read: {cause}"),
        };
        let bytes: &[u8] = row.get(1);
        if i64::from(crc32fast::hash(bytes)) != row.get::<_, i64>(2) {
            return Err(damaged(&"the checksum is wrong"));
        }
        let migrated_by: Option<Json<_>> = row.try_get(3).map_err(|cause| damaged(&cause))?;
        let snapshot = Snapshot::decode(bytes.into()).map_err(|cause| damaged(&cause))?;
        Ok(Some(snapshot.with_migrated_by(migrated_by.and_then(|Json(release)| release))))
    }

    fn save_checkpoint(&self, reader: &str, position: Position) -> Result<(), StoreError> {
        self.database.query(
            "INSERT INTO transient_checkpoints VALUES ($1, $2, $3)
             ON CONFLICT (partition_id, reader) DO UPDATE SET position = $3",
            &[&self.partition, &reader, &bigint(position)],
        )?;
        Ok(())
    }

    fn lowest_checkpoint(&self) -> Result<Option<Position>, StoreError> {
        let select = "SELECT min(position) FROM transient_checkpoints WHERE partition_id = $1";
        let lowest: Option<i64> = self.database.query(select, &[&self.partition])?[0].get(0);
        Ok(lowest.map(|position| Position(position as u64)))
    }

    fn compact(&self, through: Position) -> Result<(), StoreError> {
        self.database.query(COMPACT, &[&self.partition, &bigint(through)]).map(drop)
    }
}
