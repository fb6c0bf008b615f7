//! The clock that SQL sees in a scratch database.
//!
//! A rebuild follows its case within milliseconds, so on the server's own clock a row with
//! `CURRENT_DATE` would come out the same. Every reading of the clock, in statements and in the
//! schema, is therefore turned into a call of a function whose time the check sets.

mod connection;
mod event_time;
mod rewrite;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

pub(crate) use connection::ClockedConnection;
pub(crate) use event_time::{earliest_ms, happened_ms};
use rewrite::Rewriter;

use crate::{Connection, Sql, SqlError};

/// When the first event of a case is dated: 1 January 2024, a Monday.
pub(crate) const START_MS: i64 = 1_704_067_200_000;

/// When a late rebuild begins: 13:47:31 on 23 July 2124, a Sunday. It differs from [`START_MS`] in
/// every unit, so that a time shows however it is rounded.
pub(crate) const LATE_MS: i64 = 4_877_416_051_000;

/// The same time on 26 July 2037, for a read model whose count of seconds overflows in 2038.
pub(crate) const LESS_LATE_MS: i64 = 2_132_228_851_000;

/// A table that is partitioned by time has partitions for the present, but none for the check's times.
const MISSING_PARTITIONS: &str = "
    SELECT format('CREATE TABLE %s.%I PARTITION OF %s DEFAULT',
                  relnamespace::regnamespace, left(relname, 50) || '_other_times', partrelid::regclass)
    FROM pg_partitioned_table JOIN pg_class ON pg_class.oid = partrelid
    JOIN pg_attribute ON (attrelid, attnum) = (partrelid, partattrs[0])
    WHERE partstrat = 'r' AND partdefid = 0
      AND atttypid IN ('timestamptz'::regtype, 'timestamp'::regtype, 'date'::regtype)";

const HAS_OWN_AGE: &str = "
    SELECT EXISTS (SELECT FROM pg_proc WHERE proname = 'age' AND pronamespace <> 'pg_catalog'::regnamespace)
        OR EXISTS (SELECT FROM pg_class WHERE relname = 'age')";

/// One scratch database's clock, which all its connections share.
#[derive(Clone)]
pub(crate) struct Clock {
    time_ms: Arc<AtomicI64>,
    was_read: Arc<AtomicBool>,
    rewriter: Rewriter,
    /// Whether a default, function, view or the like reads it, so that any statement may.
    pub is_read_by_schema: bool,
}

impl Clock {
    /// Adds the clock's functions to a database, and makes its schema call them.
    pub fn install(connection: &mut Connection) -> Result<Clock, SqlError> {
        let rewriter = Rewriter { has_own_age: connection.query(HAS_OWN_AGE, &[])?[0].get(0) };
        let definitions = connection.query(include_str!("definitions.sql"), &[])?;
        connection.script(include_str!("functions.sql"))?;
        let mut is_read_by_schema = false;
        for row in definitions {
            if let Some(definition) = rewriter.definition(row.get(0)) {
                is_read_by_schema = true;
                // A body may name what only its callers' search path has.
                connection
                    .script(&format!("SET LOCAL check_function_bodies = off; {definition}"))
                    .map_err(|error| error.context("cannot put the schema on the check's clock"))?;
            }
        }
        for row in connection.query(MISSING_PARTITIONS, &[])? {
            connection.script(row.get(0))?;
        }
        let time_ms = Arc::new(AtomicI64::new(START_MS));
        Ok(Clock { time_ms, was_read: Arc::default(), rewriter, is_read_by_schema })
    }

    pub fn set(&self, time_ms: i64) {
        self.time_ms.store(time_ms, Ordering::Relaxed);
    }

    /// Moves it on to this time, unless it is there already.
    pub fn advance_to(&self, time_ms: i64) {
        self.time_ms.fetch_max(time_ms, Ordering::Relaxed);
    }

    /// Moves it on by a millisecond, since no two transactions of a real server begin at once.
    fn tick(&self) -> i64 {
        self.time_ms.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub fn now_ms(&self) -> i64 {
        self.time_ms.load(Ordering::Relaxed)
    }

    /// The statement on this clock, or `None` if its text reads no clock.
    pub fn rewrite(&self, statement: &str) -> Option<String> {
        self.rewriter.statement(statement)
    }

    /// What to run before a statement that reads it. A transaction with no time yet gets that of
    /// the statement. Unlike a query, `SET` does not make the transaction take its snapshot.
    pub fn settings(&self, transaction_ms: &mut Option<i64>) -> [String; 2] {
        self.note_read();
        let statement_ms = self.tick();
        let transaction_ms = transaction_ms.get_or_insert(statement_ms);
        [
            format!("SET twinrun.transaction_ms = '{transaction_ms}'"),
            format!("SET twinrun.statement_ms = '{statement_ms}'"),
        ]
    }

    pub fn note_read(&self) {
        self.was_read.store(true, Ordering::Relaxed);
    }

    /// Whether a statement may have read it since this was last asked.
    pub fn take_was_read(&self) -> bool {
        self.was_read.swap(false, Ordering::Relaxed)
    }
}
