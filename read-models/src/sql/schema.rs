//! A user's schema: reading its files, and running them in the scratch database and nowhere else.

use std::path::Path;

use twinrun_core::Error;
use twinrun_core::input::read_text;

use super::flyway::{Placeholders, replace_placeholders};
use crate::transaction_control::Control;
use crate::{Connection, Sql, SqlError, lexer};

/// The catalogs that this transaction has changed and that all databases share. `pg_shdepend` does
/// not count: it records who owns the scratch database's objects, and those rows are dropped with it.
const CHANGED_SHARED_CATALOGS: &str = "
    SELECT relname::text FROM pg_class WHERE relisshared AND relkind = 'r' AND relname <> 'pg_shdepend'
       AND pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
           + pg_stat_get_xact_tuples_deleted(oid) > 0";

/// Some SQL, and where it is from.
pub(super) struct Migration {
    place: String,
    sql: String,
    /// Flyway's placeholders, if they are to be replaced in it.
    pub placeholders: Option<Placeholders>,
    /// Statements that put the session back once it has run.
    pub afterwards: &'static str,
}

impl Migration {
    pub fn new(place: String, sql: String) -> Migration {
        Migration { place, sql, placeholders: None, afterwards: "" }
    }

    pub fn read(path: &Path) -> Result<Migration, Error> {
        Ok(Migration::new(path.display().to_string(), read_text(path)?))
    }

    /// Runs it as one transaction, which is rolled back if it changed a role, a database or the
    /// like. What cannot be rolled back, such as `ALTER SYSTEM`, the server refuses in one.
    pub fn run(&self, connection: &mut Connection) -> Result<(), SqlError> {
        let sql = match &self.placeholders {
            Some(placeholders) => replace_placeholders(connection, &self.sql, placeholders)
                .map_err(|error| error.context(&self.place))?,
            None => self.sql.clone(),
        };
        let sql = self.as_one_transaction(&sql)?;
        if !connection.query("SELECT current_setting('track_counts')::bool", &[])?[0]
            .get::<_, bool>(0)
        {
            let cause = "the server needs track_counts = on, to tell what a schema file changes";
            return Err(SqlError::new(cause));
        }
        connection.script("BEGIN")?;
        connection.script(&sql).map_err(|error| {
            let before = error.position().map(|position| sql.chars().take(position - 1));
            match before.map(|before| before.filter(|&letter| letter == '\n').count() + 1) {
                Some(line) => error.context(format!("{}, line {line}", self.place)),
                None => error.context(&self.place),
            }
        })?;
        if let Some(catalog) = connection.query(CHANGED_SHARED_CATALOGS, &[])?.first() {
            connection.script("ROLLBACK")?;
            return Err(self.refuse(&format!("it changes {}", catalog.get::<_, &str>(0))));
        }
        connection.script("COMMIT").map_err(|error| error.context(&self.place))?;
        connection.script(self.afterwards)
    }

    fn refuse(&self, reason: &str) -> SqlError {
        let cause = "which reaches beyond the scratch database; leave that statement out";
        SqlError::new(format!("{}: {reason}, {cause}", self.place))
    }

    /// Blanks the script's own transaction control, `CONCURRENTLY`, which no transaction allows, and
    /// the two lines that `pg_dump` writes for psql alone.
    fn as_one_transaction(&self, sql: &str) -> Result<String, SqlError> {
        let is_for_psql =
            |line: &str| ["\\restrict ", "\\unrestrict "].iter().any(|it| line.starts_with(it));
        let lines = sql.split_inclusive('\n');
        let script: String =
            lines.map(|line| if is_for_psql(line) { "\n" } else { line }).collect();
        let (mut sql, mut is_in_body) = (script.clone(), false);
        for tokens in lexer::statements(&script) {
            let (first, control) = (&tokens[0], Control::of(&tokens));
            let rolls_back =
                matches!(control, Some(Control::Rollback | Control::RollbackToSavepoint));
            if rolls_back || first.is_one_of(&["COPY", "PREPARE", "LOAD"]) {
                return Err(self.refuse(&format!("it has {}", first.text)));
            }
            let controls = matches!(control, Some(Control::Begin | Control::Commit)) && !is_in_body;
            // The body of a function between BEGIN ATOMIC and END has semicolons of its own.
            is_in_body &= !first.is_one_of(&["END"]);
            is_in_body |= tokens
                .windows(2)
                .any(|it| it[0].is_one_of(&["BEGIN"]) && it[1].is_one_of(&["ATOMIC"]));
            for token in
                tokens.iter().filter(|token| controls || token.is_one_of(&["CONCURRENTLY"]))
            {
                sql.replace_range(token.range.clone(), &" ".repeat(token.range.len()));
            }
        }
        Ok(sql)
    }
}
