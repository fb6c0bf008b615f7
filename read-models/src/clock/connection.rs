//! A connection whose statements read the check's clock.

use std::collections::BTreeMap;

use twinrun_postgres::{Parameters, Row};

use super::Clock;
use crate::transaction_control::Control;
use crate::{Connection, Sql, SqlError};

const MAX_REMEMBERED_STATEMENTS: usize = 1_000;

pub(crate) struct ClockedConnection {
    /// For statements that are the check's own.
    pub plain: Connection,
    clock: Clock,
    /// When the open transaction began, if there is one.
    transaction_ms: Option<i64>,
    /// Each statement that was seen and, if it reads the clock, what is run in its place.
    rewritten: BTreeMap<String, Option<String>>,
}

impl ClockedConnection {
    pub fn new(plain: Connection, clock: &Clock) -> Self {
        let (clock, rewritten) = (clock.clone(), BTreeMap::new());
        ClockedConnection { plain, clock, transaction_ms: None, rewritten }
    }

    pub fn is_in_transaction(&self) -> bool {
        self.transaction_ms.is_some()
    }

    /// Gives up all that the server would take from a lost connection. A new one would cost far more.
    pub fn abandon(&mut self) -> Result<(), SqlError> {
        self.transaction_ms = None;
        self.plain.script("ROLLBACK; SELECT pg_advisory_unlock_all(); DISCARD TEMP")
    }

    /// Lets the schema read the server's own clock, until the next statement that is not `plain`.
    pub fn unset_time(&mut self) -> Result<(), SqlError> {
        if self.clock.is_read_by_schema {
            self.plain.script("SET twinrun.transaction_ms = ''; SET twinrun.statement_ms = ''")?;
        }
        Ok(())
    }
}

impl Sql for ClockedConnection {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, SqlError> {
        if let Some(control) = Control::of_text(statement) {
            match control {
                Control::Begin => self.transaction_ms = Some(self.clock.tick()),
                Control::Commit | Control::Rollback => self.transaction_ms = None,
                Control::SetTransaction | Control::RollbackToSavepoint => {}
            }
            return self.plain.query(statement, parameters);
        }
        if !self.rewritten.contains_key(statement) {
            if self.rewritten.len() == MAX_REMEMBERED_STATEMENTS {
                self.rewritten.clear();
            }
            self.rewritten.insert(statement.into(), self.clock.rewrite(statement));
        }
        let rewritten = self.rewritten[statement].as_deref();
        if rewritten.is_some() || self.clock.is_read_by_schema {
            let mut transaction_ms = self.transaction_ms;
            self.plain.script(&self.clock.settings(&mut transaction_ms).join(";"))?;
        }
        self.plain.query(rewritten.unwrap_or(statement), parameters)
    }
}
