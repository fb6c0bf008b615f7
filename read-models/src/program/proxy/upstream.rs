//! The scratch database, as the proxies of its programs see it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use twinrun_postgres::wire::Wire;

use super::statement::{Statement, words};
use crate::clock::Clock;
use crate::database::SESSION_SETTINGS;
use crate::{Connection, Server, Sql, SqlError, lock};

const MAX_REMEMBERED_STATEMENTS: usize = 1_000;

/// The tables, views, sequences, indexes and functions that the user's schema made.
const SCHEMA_NAMES: &str = "
    SELECT name::text FROM (
        SELECT oid, relname, relnamespace FROM pg_class
        UNION ALL SELECT oid, proname, pronamespace FROM pg_proc
    ) AS object (id, name, space) JOIN pg_namespace ON pg_namespace.oid = space
    WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', 'twinrun_clock')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = id AND deptype = 'e')";

/// The settings with which a client starts its session.
pub(super) type Settings = BTreeMap<String, String>;

pub(crate) struct Upstream {
    pub(super) clock: Clock,
    pub(super) has_had_client: AtomicBool,
    server: Server,
    user: String,
    /// For the proxies' own statements.
    connection: Mutex<Connection>,
    /// Each word of each name in the schema.
    schema_words: BTreeSet<String>,
    statements: Mutex<BTreeMap<String, Arc<Statement>>>,
    /// Connections that a client has left. A new one would cost more than a whole case.
    spare: Mutex<Vec<(Settings, Wire)>>,
}

impl Upstream {
    pub fn new(server: &Server, clock: &Clock) -> Result<Upstream, SqlError> {
        let mut connection = server.connect()?;
        let names = connection.query(SCHEMA_NAMES, &[])?;
        Ok(Upstream {
            clock: clock.clone(),
            has_had_client: AtomicBool::new(false),
            server: server.clone(),
            user: connection.query("SELECT session_user::text", &[])?[0].get(0),
            connection: Mutex::new(connection),
            schema_words: names.iter().flat_map(|row| words(row.get(0))).collect(),
            statements: Mutex::default(),
            spare: Mutex::default(),
        })
    }

    pub(super) fn new_password(&self) -> Result<String, SqlError> {
        let random = "SELECT replace(gen_random_uuid()::text, '-', '')";
        Ok(lock(&self.connection).query(random, &[])?[0].get(0))
    }

    pub(super) fn cancel(&self, process_id: i32) -> Result<(), SqlError> {
        lock(&self.connection).query("SELECT pg_cancel_backend($1)", &[&process_id]).map(drop)
    }

    pub(super) fn connect(&self, asked_for: &Settings) -> Result<Wire, SqlError> {
        self.has_had_client.store(true, Ordering::SeqCst);
        let spare = lock(&self.spare).extract_if(.., |(it, _)| it == asked_for).next();
        if let Some((_, wire)) = spare {
            return Ok(wire);
        }
        // A client may choose its time zone, but no time-out that would make a case depend on speed.
        let mut settings = Settings::from([("timezone".into(), "UTC".into())]);
        settings.extend(asked_for.iter().map(|(name, it)| (name.to_lowercase(), it.clone())));
        settings.extend(SESSION_SETTINGS.map(|(name, value)| (name.into(), value.into())));
        self.server.connect_wire(&self.user, &settings)
    }

    /// Keeps a connection whose session is as it began.
    pub(super) fn keep(&self, asked_for: Settings, wire: Wire) {
        lock(&self.spare).push((asked_for, wire));
    }

    pub(super) fn statement(&self, sql: &str) -> Arc<Statement> {
        let mut statements = lock(&self.statements);
        if let Some(statement) = statements.get(sql) {
            return Arc::clone(statement);
        }
        if statements.len() == MAX_REMEMBERED_STATEMENTS {
            statements.clear();
        }
        let statement = Arc::new(Statement::read(sql, &self.schema_words, &self.clock));
        statements.insert(sql.to_owned(), Arc::clone(&statement));
        statement
    }
}
