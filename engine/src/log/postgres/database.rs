//! A database of logs, and the connections that they share.

use std::sync::{Arc, Mutex, PoisonError};

use twinrun_postgres::{Connection, Error, Parameters, Row, Server, Sql};

use super::PostgresStore;
use crate::PartitionId;
use crate::log::StoreError;

const FORMAT: &str = "twinrun log 1";

/// A PostgreSQL database that holds the logs of one cluster. Its clones share their connections.
#[derive(Clone)]
pub struct Database {
    server: Arc<Server>,
    idle: Arc<Mutex<Vec<Connection>>>,
}

impl Database {
    /// Opens the logs in a database, and makes their tables if it has none.
    pub fn create(server: &Server) -> Result<Database, StoreError> {
        let database = Database::at(server);
        if !database.has_tables()? {
            database.with_connection(|it| it.script(include_str!("schema.sql")))?;
        }
        Ok(database)
    }

    /// Opens the logs in a database without changing it.
    pub fn open(server: &Server) -> Result<Database, StoreError> {
        let database = Database::at(server);
        let missing = || StoreError::Unavailable(format!("{server} holds no log"));
        database.has_tables()?.then_some(database).ok_or_else(missing)
    }

    fn at(server: &Server) -> Database {
        Database { server: Arc::new(server.clone()), idle: Arc::default() }
    }

    fn has_tables(&self) -> Result<bool, StoreError> {
        let described = "SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class
                         WHERE oid = to_regclass('log_head')";
        match self.query(described, &[])?.first().map(|row| row.get(0)) {
            None => Ok(false),
            Some(FORMAT) => Ok(true),
            Some(_) => Err(StoreError::Unavailable(format!(
                "{}: its table log_head is not in format 1 of twinrun's log",
                self.server
            ))),
        }
    }

    /// The store of one partition's log.
    pub fn store(&self, partition: PartitionId) -> PostgresStore {
        PostgresStore { database: self.clone(), partition: i64::from(partition.0) }
    }

    /// The partitions that have a log.
    pub(crate) fn partitions(&self) -> Result<Vec<PartitionId>, StoreError> {
        let rows = self.query("SELECT partition_id FROM log_head ORDER BY 1", &[])?;
        Ok(rows.iter().map(|row| PartitionId(row.get::<_, i64>(0) as u32)).collect())
    }

    /// Gives the partitions from 1 to this number an empty log, where they have none.
    pub(crate) fn add_partitions(&self, count: u32) -> Result<(), StoreError> {
        let insert = "INSERT INTO log_head (partition_id) SELECT generate_series(1, $1::bigint)
                      ON CONFLICT DO NOTHING";
        self.query(insert, &[&i64::from(count)]).map(drop)
    }

    /// Deletes a partition's log, with its snapshot and checkpoints.
    pub fn delete(&self, partition: PartitionId) -> Result<(), StoreError> {
        let tables = "event_log command_log log_head log_snapshot transient_migrations transient_checkpoints";
        let delete = |table| format!("DELETE FROM {table} WHERE partition_id = {partition};");
        self.with_connection(|it| it.script(&tables.split(' ').map(delete).collect::<String>()))
    }

    pub(super) fn query(
        &self,
        statement: &str,
        parameters: &Parameters,
    ) -> Result<Vec<Row>, StoreError> {
        self.with_connection(|connection| connection.query(statement, parameters))
    }

    /// After a broken connection the next call makes a new one, so a log outlives a server's
    /// restart.
    fn with_connection<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T, Error>,
    ) -> Result<T, StoreError> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut connection = reused
            .map_or_else(|| self.connect(), Ok)
            .map_err(|error| StoreError::Unavailable(error.to_string()))?;
        let result = work(&mut connection);
        match &result {
            Err(error) if error.is_disconnected() => idle().clear(),
            _ => idle().push(connection),
        }
        result.map_err(|error| StoreError::Unavailable(format!("{}: {error}", self.server)))
    }

    fn connect(&self) -> Result<Connection, Error> {
        let mut connection = self.server.connect()?;
        // Every statement here finds its rows by key, whatever stale statistics suggest; and an
        // acknowledged batch must be on disk, whatever the server's default.
        connection.script(
            "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
             SET plan_cache_mode = force_generic_plan;
             SET default_transaction_isolation = 'read committed';
             SELECT set_config('synchronous_commit', 'on', false)
             WHERE current_setting('synchronous_commit') = 'off'",
        )?;
        Ok(connection)
    }
}
