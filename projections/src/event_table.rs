//! A table that many writers append to under a `BIGSERIAL`.

use twinrun_postgres::{Row, from_timestamp, quote_identifier, to_timestamp};

use crate::{Error, Event, Fault, Faults, Page, Source, Sql};

/// A table with the columns of `projection_event`, as a [`Source`].
///
/// A writer takes its position before it commits, so a gap may be an event still to come or one
/// that was rolled back. An `INSERT` locks the table before it takes a position and until its
/// transaction ends. So once every transaction that held that lock at some moment has ended, all
/// positions taken by that moment are settled. This needs no time-out and no help from writers.
#[derive(Clone, Debug)]
pub struct EventTable {
    table: String,
    /// Every position up to here is either visible or was rolled back.
    settled: i64,
    awaited: Option<AwaitedWriters>,
    faults: Faults,
}

/// The last position taken at one moment, and the transactions that were writing then.
#[derive(Clone, Debug)]
struct AwaitedWriters {
    position: i64,
    writers: Vec<String>,
    #[cfg(feature = "faults")]
    seen_ms: i64,
}

/// How long [`Fault::ReaderGivesUpOnGap`] waits for a writer.
#[cfg(feature = "faults")]
const FAULTY_GAP_TIMEOUT_MS: i64 = 3_000;

impl Default for EventTable {
    fn default() -> Self {
        EventTable::named("projection_event")
    }
}

impl EventTable {
    /// A table on the search path.
    pub fn named(table: &str) -> Self {
        let (table, faults) = (quote_identifier(table), Faults::default());
        EventTable { table, settled: 0, awaited: None, faults }
    }

    /// Switches planted faults on.
    #[must_use]
    pub fn with_faults(self, faults: Faults) -> Self {
        EventTable { faults, ..self }
    }

    /// Appends an event in the caller's transaction, and returns the position that it was given
    /// in place of its own.
    pub fn append(&self, sql: &mut dyn Sql, event: &Event) -> Result<i64, Error> {
        let insert = format!(
            "INSERT INTO {} (stream, event_type, timestamp, payload) VALUES ($1, $2, $3, $4)
             RETURNING position",
            self.table
        );
        let timestamp = to_timestamp(event.timestamp_ms);
        let rows =
            sql.query(&insert, &[&event.stream, &event.event_type, &timestamp, &event.payload])?;
        Ok(rows[0].get(0))
    }

    /// Raises `settled` as far as is safe, and returns the last position taken.
    #[cfg_attr(
        not(feature = "faults"),
        expect(unused_variables, reason = "only a fault reads the time")
    )]
    fn settle(&mut self, sql: &mut dyn Sql, now_ms: i64) -> Result<i64, Error> {
        let sequence = sql.query(
            "SELECT coalesce(pg_sequence_last_value(seqrelid), 0) FROM pg_sequence
             WHERE seqrelid = pg_get_serial_sequence($1, 'position')::regclass AND seqcache = 1",
            &[&self.table],
        )?;
        let position: i64 = sequence.first().map(|row| row.get(0)).ok_or_else(|| {
            Error::new(format!("{}.position must be a BIGSERIAL with CACHE 1", self.table))
        })?;
        let locks = sql.query(
            "SELECT virtualtransaction FROM pg_locks
             WHERE relation = $1::text::regclass AND mode = 'RowExclusiveLock'
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            &[&self.table],
        )?;
        let writers: Vec<String> = locks.iter().map(|row| row.get(0)).collect();

        let passed = self.awaited.take_if(|awaited| {
            #[cfg(feature = "faults")]
            if self.faults.has(Fault::ReaderGivesUpOnGap)
                && now_ms - awaited.seen_ms > FAULTY_GAP_TIMEOUT_MS
            {
                return true;
            }
            !awaited.writers.iter().any(|writer| writers.contains(writer))
        });
        if writers.is_empty() {
            self.settled = position;
        } else {
            self.settled = passed.map_or(self.settled, |awaited| awaited.position);
            self.awaited.get_or_insert(AwaitedWriters {
                position,
                writers,
                #[cfg(feature = "faults")]
                seen_ms: now_ms,
            });
        }
        Ok(position)
    }
}

impl Source for EventTable {
    fn read(
        &mut self,
        sql: &mut dyn Sql,
        after: i64,
        limit: usize,
        now_ms: i64,
    ) -> Result<Page, Error> {
        // Settling comes first, because only a later query is sure to see every settled row.
        let last_taken = self.settle(sql, now_ms)?;
        let select = format!(
            "SELECT position, stream, event_type, timestamp, payload FROM {}
             WHERE position > $1 ORDER BY position LIMIT $2",
            self.table
        );
        let rows = sql.query(&select, &[&after, &(limit as i64)])?;
        let (mut events, mut end) = (Vec::with_capacity(rows.len()), after);
        for row in &rows {
            let event = event_of(row)?;
            if event.position - 1 > end.max(self.settled)
                && !self.faults.has(Fault::ReaderSkipsUncommittedEvent)
            {
                break;
            }
            end = event.position;
            events.push(event);
        }
        if events.len() < limit && !self.faults.has(Fault::ReaderStallsAtLastGap) {
            end = end.max(self.settled);
        }
        Ok(Page { events, end, is_last: end >= last_taken })
    }
}

fn event_of(row: &Row) -> Result<Event, Error> {
    Ok(Event {
        position: row.try_get(0)?,
        stream: row.try_get(1)?,
        event_type: row.try_get(2)?,
        timestamp_ms: from_timestamp(row.try_get(3)?),
        payload: row.try_get(4)?,
    })
}
