//! What the proxy must know of a program's SQL: whether it may run, and whether it is held.

use std::collections::BTreeSet;

use crate::clock::Clock;
use crate::lexer::{self, Token};
use crate::sql::VERBS;
use crate::transaction_control::Control;

/// What a driver may run beside a handler's [`VERBS`]. None of it outlasts its session.
const SESSION_VERBS: [&str; 16] = [
    "TABLE",
    "EXPLAIN",
    "SET",
    "SHOW",
    "RESET",
    "DISCARD",
    "SAVEPOINT",
    "RELEASE",
    "DEALLOCATE",
    "DECLARE",
    "CLOSE",
    "LISTEN",
    "UNLISTEN",
    "NOTIFY",
    "REFRESH",
    "ANALYZE",
];

/// These run what an earlier statement prepared, so their own text tells nothing.
const INDIRECT_VERBS: [&str; 3] = ["EXECUTE", "FETCH", "MOVE"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// It names nothing of the schema, so no other worker can tell when it ran. Drivers and pools
    /// run such statements at times of their own, and holding them would make cases unrepeatable.
    Private,
    Begin,
    /// It uses the schema, or an advisory lock.
    Shared,
    Commit,
    Rollback,
    /// It could change the schema, or reach beyond the scratch database.
    Refused,
}

pub(super) struct Statement {
    /// What the server gets.
    pub sql: String,
    /// What the program sent.
    pub original: String,
    pub kind: Kind,
    pub reads_clock: bool,
    /// Whether it is sure to change no row.
    pub only_reads: bool,
    /// Its statements, if it has several that can be run one by one.
    pub parts: Vec<Statement>,
}

/// The words of a name or of SQL, those in strings and quotes included.
pub(super) fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Statement {
    pub fn read(sql: &str, schema_words: &BTreeSet<String>, clock: &Clock) -> Statement {
        let statements = lexer::statements(sql);
        let kinds = Vec::from_iter(statements.iter().map(|it| kind_of(it, schema_words)));
        let kind = match kinds[..] {
            [kind] => kind,
            _ if kinds.contains(&Kind::Refused) => Kind::Refused,
            _ if kinds.iter().all(|kind| *kind == Kind::Private) => Kind::Private,
            _ => Kind::Shared,
        };
        let begins_with = |verbs| statements.iter().any(|tokens| tokens[0].is_one_of(verbs));
        // The server takes LOCK outside a transaction only among the statements of one query.
        let has_parts = statements.len() > 1 && !begins_with(&["LOCK"]);
        let read_part =
            |tokens| Statement::read(&sql[lexer::range_of(tokens)], schema_words, clock);
        let parts = statements.iter().filter(|_| has_parts).map(Vec::as_slice).map(read_part);
        let rewritten = clock.rewrite(sql);
        Statement {
            reads_clock: rewritten.is_some()
                || begins_with(&INDIRECT_VERBS)
                || kind == Kind::Shared && clock.is_read_by_schema,
            only_reads: statements.iter().all(|tokens| only_reads(tokens, schema_words)),
            sql: rewritten.unwrap_or_else(|| sql.to_owned()),
            original: sql.to_owned(),
            parts: parts.collect(),
            kind,
        }
    }
}

/// A `SELECT` may write through a function of the schema.
fn only_reads(tokens: &[Token], schema_words: &BTreeSet<String>) -> bool {
    let is_own_call = |pair: &[Token]| {
        pair[1].text == "(" && words(pair[0].text).any(|word| schema_words.contains(&word))
    };
    tokens[0].is_one_of(&["SELECT"]) && !tokens.windows(2).any(is_own_call)
}

/// Some of the server's own tables are shared with its other databases.
fn writes_catalogue(tokens: &[Token]) -> bool {
    let mut rest = tokens.iter().filter(|it| !it.is_one_of(&["ONLY", "FROM", "TABLE"])).peekable();
    let is_catalogue = |name: String| name.starts_with("pg_") && name != "pg_temp";
    while rest.any(|it| it.is_one_of(&["UPDATE", "INTO", "DELETE", "TRUNCATE"])) {
        if rest.peek().and_then(|target| words(target.text).next()).is_some_and(is_catalogue) {
            return true;
        }
    }
    false
}

fn kind_of(tokens: &[Token], schema_words: &BTreeSet<String>) -> Kind {
    let is = |index, words| lexer::is_at(tokens, index, words);
    let is_shared = |token: &Token| {
        words(token.text).any(|word| schema_words.contains(&word) || word.contains("_advisory_"))
    };
    let by_names = if tokens.iter().any(is_shared) { Kind::Shared } else { Kind::Private };
    // Frameworks often make sure of their tables as they start.
    let names_what_exists = || {
        let mut rest = tokens.iter().skip_while(|it| !it.is_one_of(&["EXISTS"])).skip(1);
        let is_known =
            rest.by_ref().take_while(|it| it.text != "(" && !it.is_one_of(&["ON"])).last();
        (is(1, &["TABLE", "INDEX", "SEQUENCE", "UNIQUE"]) && (is(2, &["IF"]) || is(3, &["IF"])))
            && is_known.is_some_and(is_shared)
    };
    match Control::of(tokens) {
        // A prepared transaction would outlast its session, and keep the database from being dropped.
        _ if is(0, &["PREPARE"]) && is(1, &["TRANSACTION"]) => Kind::Refused,
        Some(_) if is(1, &["PREPARED"]) => Kind::Refused,
        _ if writes_catalogue(tokens) => Kind::Refused,
        Some(Control::Begin) => Kind::Begin,
        Some(Control::Commit) => Kind::Commit,
        Some(Control::Rollback) => Kind::Rollback,
        Some(Control::SetTransaction | Control::RollbackToSavepoint) => Kind::Private,
        None if is(0, &["PREPARE", "SET", "SHOW"]) => Kind::Private,
        None if is(0, &INDIRECT_VERBS) => Kind::Shared,
        None if is(0, &VERBS) || is(0, &SESSION_VERBS) || tokens[0].text == "(" => by_names,
        None if is(0, &["CREATE"]) && (is(1, &["TEMP", "TEMPORARY"]) || names_what_exists()) => {
            by_names
        }
        None => Kind::Refused,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_select_only_reads_unless_it_calls_the_schema() {
        let schema_words = words("job add_item").collect();
        for (expected, statements) in [
            (true, "SELECT count(*) FROM job WHERE id IN (1); select pg_advisory_lock(1)"),
            (false, "SELECT public.add_item(1); UPDATE job SET n = 1; EXECUTE load"),
            (false, "WITH gone AS (DELETE FROM job) SELECT 1"),
        ] {
            for tokens in lexer::statements(statements) {
                assert_eq!(only_reads(&tokens, &schema_words), expected, "{tokens:?}");
            }
        }
    }

    #[test]
    fn only_what_another_worker_could_notice_is_held() {
        let schema_words = words("job_state ids").collect();
        for (expected, statements) in [
            (Kind::Private, "select pg_catalog.version(); SELECT 1 -- job_state\n; SHOW ids"),
            (Kind::Private, "SAVEPOINT a; ROLLBACK TO a; ROLLBACK WORK TO SAVEPOINT a"),
            (Kind::Shared, "(TABLE public.\"job_state\"); SELECT nextval('ids'); EXECUTE load"),
            (Kind::Shared, "SELECT pg_try_advisory_lock(1); update JOB_STATE set n = 1"),
            (Kind::Shared, "CREATE TABLE IF NOT EXISTS public.job_state (n int)"),
            (Kind::Shared, "SELECT prepared FROM job_state"),
            (Kind::Begin, "/* pool */ begin; START TRANSACTION READ ONLY"),
            (Kind::Commit, "COMMIT; end"),
            (Kind::Rollback, "ROLLBACK; ABORT"),
            (Kind::Refused, "DROP DATABASE shop; ALTER ROLE ann LOGIN; DO $$ BEGIN END $$"),
            (Kind::Refused, "UPDATE ONLY pg_database SET a = 1; DELETE FROM pg_catalog.pg_authid"),
            (Kind::Private, "SELECT 1 FROM pg_database; INSERT INTO pg_temp.own VALUES (1)"),
            (Kind::Refused, "COPY job_state TO PROGRAM 'cat'; PREPARE TRANSACTION 'a'"),
            (Kind::Refused, "COMMIT PREPARED 'a'; CREATE TABLE IF NOT EXISTS other (ids int)"),
        ] {
            for tokens in lexer::statements(statements) {
                assert_eq!(kind_of(&tokens, &schema_words), expected, "{tokens:?}");
            }
        }
    }
}
