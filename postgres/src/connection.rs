//! Running statements.

use std::collections::BTreeMap;

use postgres::types::ToSql;
use postgres::{Client, Row, Statement, Transaction};

use crate::Error;

/// The values of a statement's `$1`, `$2` and so on.
pub type Parameters<'a> = [&'a (dyn ToSql + Sync)];

/// Something that runs statements, one at a time.
///
/// Read models are written against this trait, so that a check can hold each statement back and
/// choose how transactions interleave.
pub trait Sql {
    /// Runs one statement and returns its rows.
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, Error>;
}

/// Runs `work` between `BEGIN` and `COMMIT`, or rolls back if it fails.
///
/// The level is READ COMMITTED whatever the server's default; `work` may begin by setting another.
pub fn transaction<T>(
    sql: &mut dyn Sql,
    work: impl FnOnce(&mut dyn Sql) -> Result<T, Error>,
) -> Result<T, Error> {
    sql.query("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
    let result = work(sql);
    if result.is_ok() {
        sql.query("COMMIT", &[])?;
    } else {
        // On a broken connection this fails too, and the first error is the one that explains.
        let _ = sql.query("ROLLBACK", &[]);
    }
    result
}

/// A name as SQL reads it, whatever characters it has.
pub fn quote_identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A connection that prepares each distinct statement once.
pub struct Connection {
    client: Client,
    prepared: BTreeMap<String, Statement>,
}

const MAX_PREPARED_STATEMENTS: usize = 1_000;

impl Connection {
    /// Runs statements separated by semicolons, in one transaction unless they say otherwise.
    pub fn script(&mut self, statements: &str) -> Result<(), Error> {
        Ok(self.client.batch_execute(statements)?)
    }

    /// Has the server parse a statement, which tells the types of its parameters and columns.
    pub fn prepare(&mut self, statement: &str) -> Result<Statement, Error> {
        if let Some(prepared) = self.prepared.get(statement) {
            return Ok(prepared.clone());
        }
        if self.prepared.len() == MAX_PREPARED_STATEMENTS {
            self.prepared.clear();
        }
        let prepared = self.client.prepare(statement)?;
        self.prepared.insert(statement.into(), prepared.clone());
        Ok(prepared)
    }
}

impl From<Client> for Connection {
    fn from(client: Client) -> Self {
        Connection { client, prepared: BTreeMap::new() }
    }
}

impl Sql for Connection {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, Error> {
        let prepared = self.prepare(statement)?;
        Ok(self.client.query(&prepared, parameters)?)
    }
}

impl Sql for Client {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, Error> {
        Ok(Client::query(self, statement, parameters)?)
    }
}

impl Sql for Transaction<'_> {
    fn query(&mut self, statement: &str, parameters: &Parameters) -> Result<Vec<Row>, Error> {
        Ok(Transaction::query(self, statement, parameters)?)
    }
}
