//! A scratch database with a read model's tables, and the connections that a case drives.

mod conductor;
mod rows;
mod serials;
mod session;
mod tables;
mod turn;

use std::sync::Arc;

pub(super) use conductor::{Conductor, Finished};
pub(super) use rows::{Places, Rows};
pub(super) use session::{Host, Work, without_panic};
pub(super) use turn::{Order, Turn};

use serials::Serials;
use session::{Gate, Session};
use tables::Tables;
use twinrun_core::Error;
use twinrun_core::diff::Difference;
use twinrun_postgres::{Connection, Scratch, Server, Sql};
use twinrun_projections::READER_SCHEMA;

use crate::case::WORKERS;
use crate::clock::{Clock, ClockedConnection};
use crate::program::{Program, Upstream};
use crate::{Assertion, Projection, SqlError};

/// Deleted rows are cleared away after this many resets.
const RESETS_PER_VACUUM: u64 = 200;
/// The first sequence skips so many values, the second twice as many, and so on.
const SKIPPED_IDS: i64 = 1_000;

/// One thread's scratch database.
pub struct Database {
    pub(super) conductor: Conductor,
    /// The connection for resets, rebuilds, assertions and reading the rows.
    pub(super) inspector: ClockedConnection,
    /// Where a user's program has the handlers, the process for rebuilds, in which no case runs.
    rebuilder: Option<Program>,
    pub(super) clock: Clock,
    /// The rows that the schema itself made.
    pub(super) seed_rows: Rows,
    tables: Tables,
    /// The columns that hold a sequence's values: those that the schema shows, and those that the
    /// present case does.
    serials: Serials,
    resets: u64,
    // Last, so that it is dropped after the connections.
    _scratch: Scratch,
}

/// Crashes are the workers', never the server's, so nothing needs to reach the disk. The check
/// breaks deadlocks itself, and holds transactions open on purpose.
pub(super) const SESSION_SETTINGS: [(&str, &str); 5] = [
    ("synchronous_commit", "off"),
    ("jit", "off"),
    ("statement_timeout", "20s"),
    ("lock_timeout", "0"),
    ("idle_in_transaction_session_timeout", "0"),
];

fn connect(scratch: &Scratch) -> Result<Connection, SqlError> {
    let mut connection = scratch.server().connect()?;
    let settings = SESSION_SETTINGS.map(|(name, value)| format!("SET {name} = '{value}';"));
    connection.script(&format!("{} SET TIME ZONE 'UTC'", settings.concat()))?;
    Ok(connection)
}

impl Database {
    /// Makes the database of the thread with this number, from 0.
    pub(super) fn create(
        server: &Server,
        projection: &dyn Projection,
        number: usize,
    ) -> Result<Database, Error> {
        let (scratch, contract) = (Scratch::create(server)?, projection.contract());
        projection.create_schema(&mut scratch.server().connect()?)?;
        let mut inspector = connect(&scratch)?;
        if contract.also_through_reader {
            inspector.script(READER_SCHEMA)?;
        }
        let clock = Clock::install(&mut inspector)?;
        let tables = Tables::find(&mut inspector, contract)?;
        let seed_rows = tables.rows(&mut inspector)?;
        for assertion in &contract.assertions {
            inspector.prepare(&assertion.query()).map_err(|error| assertion.blame(error))?;
        }
        let monitor = connect(&scratch)?;
        let (conductor, rebuilder) = match projection.program() {
            Some(command) => {
                let upstream = Arc::new(Upstream::new(scratch.server(), &clock)?);
                let start = |index, turn| {
                    Program::start(command, number * (WORKERS + 1) + index, &upstream, turn)
                };
                let session = |index, turn| Ok(Session::Program(start(index, Some(turn))?.into()));
                (Conductor::start(monitor, session)?, Some(start(WORKERS, None)?))
            }
            None => {
                let session = |_, turn| {
                    let connection = ClockedConnection::new(connect(&scratch)?, &clock);
                    Ok(Session::Gate(Gate::new(connection, turn)?.into()))
                };
                (Conductor::start(monitor, session)?, None)
            }
        };
        let inspector = ClockedConnection::new(inspector, &clock);
        Ok(Database {
            conductor,
            inspector,
            rebuilder,
            clock,
            seed_rows,
            serials: tables.serials.clone(),
            tables,
            resets: 0,
            _scratch: scratch,
        })
    }

    /// Where a rebuild's handlers run.
    pub(super) fn rebuild_host(&mut self) -> Host<'_> {
        self.rebuilder.as_mut().map_or(Host::Sql(&mut self.inspector), Host::Program)
    }

    /// Puts the tables back as the schema left them. No worker may be at work.
    pub(super) fn reset(&mut self) -> Result<(), Error> {
        self.resets += 1;
        let vacuums = self.resets.is_multiple_of(RESETS_PER_VACUUM);
        self.inspector.unset_time()?;
        Ok(self.tables.reset(&mut self.inspector.plain, vacuums)?)
    }

    pub(super) fn rows(&mut self) -> Result<Rows, Error> {
        Ok(self.tables.rows(&mut self.inspector.plain)?)
    }

    /// Has each sequence that these rows drew from skip another number of values, if it has room.
    pub(super) fn skip_ids(&mut self, rows: &Rows) -> Result<(), Error> {
        for (sequence, place) in rows.drawn.keys().zip(1..) {
            let count = SKIPPED_IDS * place;
            self.inspector.plain.script(&format!(
                "SELECT setval(seqrelid, nextval(seqrelid) + seqincrement * ({count} - 1))
                 FROM pg_sequence WHERE seqrelid = {sequence}
                 AND coalesce(pg_sequence_last_value(seqrelid), seqstart)
                     + seqincrement * 2.0 * {count} BETWEEN seqmin AND seqmax"
            ))?;
        }
        Ok(())
    }

    /// Learns which columns copy a sequence's values, from rows that were made again after
    /// [`Database::skip_ids`]. That holds until [`Database::forget_copied_ids`].
    pub(super) fn learn_copied_ids(&mut self, rows: &Rows, shifted: &Rows) {
        self.serials.add_copies(rows, shifted);
    }

    pub(super) fn forget_copied_ids(&mut self) {
        self.serials.clone_from(&self.tables.serials);
    }

    /// How two sets of rows differ outside these places, whatever numbers their serial ids have.
    pub(super) fn difference(
        &self,
        [left, right]: [&Rows; 2],
        labels: [&str; 2],
        left_out: &Places,
    ) -> Option<Difference> {
        if left == right {
            return None;
        }
        let renumbered = self.serials.renumber(left, right);
        let left_out = left_out | &self.tables.ignored_serials;
        let mut difference = renumbered.difference(right, labels, &left_out)?;
        let ids_differ =
            !right.drawn.is_empty() && (left.drawn != right.drawn || renumbered != *left);
        if let Some(line) = self.ignore_line(&difference).filter(|_| ids_differ) {
            difference
                .lines
                .push(format!("if that is made from a serial id and may change, add: {line}"));
        }
        Some(difference)
    }

    /// The line of a TOML file that ignores the columns of a difference, if it is in any.
    pub(super) fn ignore_line(&self, difference: &Difference) -> Option<String> {
        let is_column = |place: &&String| self.seed_rows.tables.iter().all(|it| it.name != **place);
        let columns = Vec::from_iter(difference.places.iter().filter(is_column));
        (!columns.is_empty()).then(|| format!("ignore = {columns:?}"))
    }

    /// The committed rows, unless a worker has locked a whole table.
    pub(super) fn rows_unless_locked(&mut self) -> Result<Option<Rows>, Error> {
        Ok(self.unless_locked(|database| database.tables.rows(&mut database.inspector.plain))?)
    }

    /// The first few rows that break an assertion, unless a worker has locked a table that it reads.
    pub(super) fn offenders(
        &mut self,
        assertion: &Assertion,
        handled: &serde_json::Value,
    ) -> Result<Option<Vec<String>>, Error> {
        let rows = self.unless_locked(|it| it.inspector.query(&assertion.query(), &[handled]));
        let rows = rows.map_err(|error| assertion.blame(error))?;
        Ok(rows.map(|rows| rows.iter().map(|row| row.get(0)).collect()))
    }

    /// A read cannot wait for a worker's lock, since that worker waits for the check. While all
    /// workers are idle it must wait, since the lock is then held by the server's own vacuum.
    fn unless_locked<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, SqlError>,
    ) -> Result<Option<T>, SqlError> {
        const LOCK_NOT_AVAILABLE: &str = "55P03";
        if self.conductor.is_idle() {
            return read(self).map(Some);
        }
        self.inspector.plain.script("SET lock_timeout = '50ms'")?;
        let result = read(self);
        self.inspector.plain.script("SET lock_timeout = 0")?;
        match result {
            Err(error) if error.code() == LOCK_NOT_AVAILABLE => Ok(None),
            other => other.map(Some),
        }
    }
}

impl Assertion {
    fn query(&self) -> String {
        format!(
            "WITH handled_event AS (SELECT * FROM jsonb_to_recordset($1)
                 AS event (position int8, event_type text, stream text, item int, payload jsonb))
             SELECT row_to_json(offender)::text FROM ({}\n) AS offender LIMIT 3",
            self.no_rows.trim_end().trim_end_matches(';')
        )
    }

    fn blame(&self, error: SqlError) -> SqlError {
        error.context(format!("the assertion {:?}", self.name))
    }
}
