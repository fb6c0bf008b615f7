//! A user's schema: reading its files, and running them in the scratch database and nowhere else.

use std::path::{Path, PathBuf};

use twinrun_core::Error;
use twinrun_core::input::read_text;

use super::lexer;
use crate::{Connection, Sql, SqlError};

const MAX_FOLDER_DEPTH: usize = 16;

/// The catalogs that all databases share, of those that this transaction has changed.
/// Ownership of what lies in the scratch database is recorded in one too, and goes with it.
const CHANGED_SHARED_CATALOGS: &str = "
    SELECT relname::text FROM pg_class WHERE relisshared AND relkind = 'r' AND relname <> 'pg_shdepend'
       AND pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid)
           + pg_stat_get_xact_tuples_deleted(oid) > 0";

/// Some SQL, and where it is from.
pub(super) struct Migration {
    pub place: String,
    pub sql: String,
}

impl Migration {
    pub fn read(path: &Path) -> Result<Migration, Error> {
        Ok(Migration { place: path.display().to_string(), sql: read_text(path)? })
    }

    /// A Flyway folder's versioned migrations by version, then its repeatable ones by name.
    pub fn read_flyway(folder: &Path) -> Result<Vec<Migration>, Error> {
        let mut ordered = Vec::new();
        for path in files_under(folder, MAX_FOLDER_DEPTH)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let Some(stem) = name.strip_suffix(".sql") else { continue };
            let (prefix, description) = stem.split_once("__").unwrap_or((stem, ""));
            let numbers =
                |version: &str| version.split(['.', '_']).map(|it| it.parse().ok()).collect();
            let version: Option<Vec<u128>> = prefix.strip_prefix('V').and_then(numbers);
            if version.is_some() || prefix == "R" {
                ordered.push((version.is_none(), version, description.to_owned(), path));
            }
        }
        if ordered.is_empty() {
            return Err(Error::file(folder, "it has no migration named like V1__tables.sql"));
        }
        ordered.sort();
        ordered.iter().map(|(.., path)| Migration::read(path)).collect()
    }

    /// Runs it as one transaction, which is rolled back if it changed a role, a database or the
    /// like. What cannot be rolled back, such as `ALTER SYSTEM`, the server refuses in one.
    pub fn run(&self, connection: &mut Connection) -> Result<(), SqlError> {
        let sql = self.as_one_transaction()?;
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
        connection.script("COMMIT").map_err(|error| error.context(&self.place))
    }

    fn refuse(&self, deed: &str) -> SqlError {
        let cause = "which reaches beyond the scratch database; leave that statement out";
        SqlError::new(format!("{}: {deed}, {cause}", self.place))
    }

    /// Blanks the script's own transaction control, `CONCURRENTLY`, which no transaction allows, and
    /// the two lines that `pg_dump` writes for psql alone.
    fn as_one_transaction(&self) -> Result<String, SqlError> {
        let is_for_psql =
            |line: &str| ["\\restrict ", "\\unrestrict "].iter().any(|it| line.starts_with(it));
        let lines = self.sql.split_inclusive('\n');
        let script: String =
            lines.map(|line| if is_for_psql(line) { "\n" } else { line }).collect();
        let (mut sql, mut is_in_body) = (script.clone(), false);
        for tokens in lexer::statements(&script) {
            let first = &tokens[0];
            if first.is_one_of(&["COPY", "ROLLBACK", "ABORT", "PREPARE", "LOAD"]) {
                return Err(self.refuse(&format!("it has {}", first.text)));
            }
            let controls = first.is_one_of(&["BEGIN", "START", "COMMIT", "END"]) && !is_in_body;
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

fn files_under(folder: &Path, depth: usize) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(|error| Error::file(folder, error))? {
        match entry.map_err(|error| Error::file(folder, error))?.path() {
            path if path.is_dir() && depth > 0 => files.extend(files_under(&path, depth - 1)?),
            path => files.push(path),
        }
    }
    Ok(files)
}
