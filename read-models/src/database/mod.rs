//! A scratch database with a read model's tables, and the connections that a case drives.

mod conductor;
mod rows;
mod session;
mod tables;

pub(super) use conductor::{Conductor, Finished};
pub(super) use rows::{Difference, Rows};
pub(super) use session::{Work, without_panic};

use tables::Tables;
use twinrun_core::Error;
use twinrun_postgres::{Connection, Scratch, Server, Sql};
use twinrun_projections::READER_SCHEMA;

use crate::{Assertion, Projection, SqlError};

/// Deleted rows are cleared away after this many resets.
const RESETS_A_VACUUM: u64 = 200;

/// One thread's scratch database.
pub struct Database {
    pub(super) conductor: Conductor,
    /// For all that is no worker's: resets, rebuilds, assertions and reading the rows.
    pub(super) inspector: Connection,
    tables: Tables,
    resets: u64,
    // Last, so that it is dropped after the connections.
    _scratch: Scratch,
}

fn connect(scratch: &Scratch) -> Result<Connection, SqlError> {
    let mut connection = scratch.server().connect()?;
    // Crashes are the workers', never the server's, so nothing needs to reach the disk. The check
    // breaks deadlocks itself, and holds transactions open on purpose.
    connection.script(
        "SET synchronous_commit = off; SET TIME ZONE 'UTC'; SET jit = off;
         SET statement_timeout = '20s'; SET lock_timeout = 0;
         SET idle_in_transaction_session_timeout = 0",
    )?;
    Ok(connection)
}

impl Database {
    pub(super) fn create(server: &Server, projection: &dyn Projection) -> Result<Database, Error> {
        let (scratch, contract) = (Scratch::create(server)?, projection.contract());
        projection.create_schema(&mut scratch.server().connect()?)?;
        let mut inspector = connect(&scratch)?;
        if contract.also_through_reader {
            inspector.script(READER_SCHEMA)?;
        }
        let tables = Tables::find(&mut inspector, contract)?;
        for assertion in &contract.assertions {
            inspector.prepare(&assertion.query()).map_err(|error| assertion.blame(error))?;
        }
        let conductor = Conductor::start(|| connect(&scratch))?;
        Ok(Database { conductor, inspector, tables, resets: 0, _scratch: scratch })
    }

    /// Puts the tables back as the schema left them. No worker may be at work.
    pub(super) fn reset(&mut self) -> Result<(), Error> {
        self.resets += 1;
        let vacuums = self.resets.is_multiple_of(RESETS_A_VACUUM);
        Ok(self.tables.reset(&mut self.inspector, vacuums)?)
    }

    pub(super) fn rows(&mut self) -> Result<Rows, Error> {
        Ok(self.tables.rows(&mut self.inspector)?)
    }

    /// The first few rows that break an assertion.
    pub(super) fn offenders(
        &mut self,
        assertion: &Assertion,
        handled: &serde_json::Value,
    ) -> Result<Vec<String>, Error> {
        const LOCK_NOT_AVAILABLE: &str = "55P03";
        // It cannot wait for a worker that holds a whole table, as that worker waits for us. With
        // no worker in the way it must wait, since the holder is then the server's own vacuum.
        let is_impatient = !self.conductor.is_idle();
        if is_impatient {
            self.inspector.script("SET lock_timeout = '50ms'")?;
        }
        let rows = self.inspector.query(&assertion.query(), &[handled]);
        if is_impatient {
            self.inspector.script("SET lock_timeout = 0")?;
        }
        match rows {
            Ok(rows) => Ok(rows.iter().map(|row| row.get(0)).collect()),
            Err(error) if error.code() == LOCK_NOT_AVAILABLE && is_impatient => Ok(Vec::new()),
            Err(error) => Err(assertion.blame(error).into()),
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
