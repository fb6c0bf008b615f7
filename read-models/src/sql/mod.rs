//! A read model in a TOML file, whose handlers are SQL statements or a program.

mod file;
mod flyway;
mod parameter;
mod sample;
mod schema;
mod statement;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use file::{Acknowledge, DeliveryTable, File, Sweeper, values_of};
use parameter::ParameterType;
use schema::Migration;
use serde_json::{Value, json};
use statement::Script;
pub(crate) use statement::VERBS;
use twinrun_core::Error;

use crate::streams::{field, plain_text};
use crate::{
    Connection, Contract, Delivery, Emitted, Event, Handler, HandlerCommand, Projection, Sql,
    SqlError, Sweeping,
};

/// Gives logs of an engine, with only the events whose types are wanted.
pub type EngineLogs<'a> = &'a dyn Fn(&dyn Fn(&str) -> bool) -> Result<Vec<Vec<Emitted>>, Error>;

/// A read model in a TOML file, whose handlers are SQL statements or a program.
pub struct SqlProjection {
    path: PathBuf,
    contract: Contract,
    retries: Option<u32>,
    acknowledge: Option<Acknowledge>,
    program: Option<HandlerCommand>,
    migrations: Vec<Migration>,
    handlers: BTreeMap<String, String>,
    sweeper: Option<Sweeper>,
    /// Known once a server has said what the statements' columns are.
    prepared: Arc<OnceLock<Prepared>>,
}

struct Prepared {
    handlers: BTreeMap<String, Script>,
    sweeper: Option<Script>,
}

/// Left to itself, the server would read `:now - interval '1 hour'` as an interval.
fn time_type() -> ParameterType {
    ParameterType::Fixed("timestamptz".into())
}

fn time(time_ms: i64) -> Value {
    json!(jiff::Timestamp::from_millisecond(time_ms).ok().map(|time| time.to_string()))
}

impl SqlProjection {
    /// How its [`Contract::name`] begins.
    pub const NAME_PREFIX: &str = "the read model ";

    /// Reads the file, and those that it names. Its SQL is checked when a server first runs it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let cause = "source.engine needs the engine: use twinrun::projection::SqlProjection";
        SqlProjection::read_with_engine(path, &|_| Err(Error::file(path, cause)))
    }

    /// As [`read`](Self::read), with the engine whose events `source.engine` asks for.
    pub fn read_with_engine(path: &Path, engine: EngineLogs) -> Result<Self, Error> {
        let file = File::read(path)?;
        let (migrations, streams) = (file.migrations(path)?, file.streams(path, engine)?);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let program = file.program(path);
        let DeliveryTable { promise, ordering_key, isolation, retries, acknowledge } =
            file.delivery;
        let isolation = isolation.unwrap_or_default();
        let contract = Contract {
            name: format!("{}{}", Self::NAME_PREFIX, file.name.as_deref().unwrap_or(&stem)),
            streams,
            delivery: Delivery { promise, ordering_key, isolation },
            also_through_reader: false,
            sweeping: file
                .sweeper
                .as_ref()
                .map(|it| Sweeping { lease_ms: it.lease_ms.map(|ms| ms.get().into()) }),
            ignored: file.ignore,
            assertions: file.assertions,
        };
        let handlers =
            file.events.into_iter().map(|(name, handling)| (name, handling.sql)).collect();
        let (path, sweeper, prepared) = (path.to_owned(), file.sweeper, Arc::default());
        Ok(SqlProjection {
            path,
            contract,
            retries,
            acknowledge,
            program,
            migrations,
            handlers,
            sweeper,
            prepared,
        })
    }

    /// The type of a handler's parameter, if events of this type have one with this name.
    fn parameter_type(
        &self,
        event_type: &str,
        name: &str,
        sweeper: Option<&Script>,
    ) -> Option<ParameterType> {
        match name {
            "position" => return Some(ParameterType::Preferred("int8".into())),
            "timestamp" => return Some(time_type()),
            "event_type" | "stream" => return Some(ParameterType::Text),
            "payload" => return Some(ParameterType::Preferred("jsonb".into())),
            _ => {}
        }
        let name = name.strip_prefix("payload.").unwrap_or(name);
        let values = values_of(&self.contract.streams, event_type, name);
        let is_sent = self.sweeper.as_ref().and_then(|it| it.sends.as_deref()) == Some(event_type);
        let column = name.split('.').next().unwrap_or_default();
        match sweeper.filter(|_| is_sent).and_then(|sweeper| sweeper.fields.get(column)) {
            Some(sql_type) if column == name && values.is_empty() => {
                Some(ParameterType::Preferred(sql_type.clone()))
            }
            Some(_) => Some(ParameterType::Unknown),
            None if values.is_empty() => None,
            None => Some(ParameterType::of_values(&values)),
        }
    }
}

impl Projection for SqlProjection {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn create_schema(&self, connection: &mut Connection) -> Result<(), SqlError> {
        self.migrations.iter().try_for_each(|migration| migration.run(connection))?;
        // A dump empties the search path, but the handlers will have the usual one.
        connection.script("RESET ALL")?;
        let path = self.path.display();
        let sweeper = self.sweeper.as_ref().map(|Sweeper { sql, sends, .. }| {
            Script::prepare(
                connection,
                format!("{path}: sweeper"),
                sql,
                &|name| (name == "now").then(time_type),
                sends.is_some(),
            )
        });
        let sweeper = sweeper.transpose()?;
        let mut handlers = BTreeMap::new();
        for (event_type, sql) in &self.handlers {
            let type_of = |name: &str| self.parameter_type(event_type, name, sweeper.as_ref());
            let place = format!("{path}: events.{event_type}");
            handlers.insert(
                event_type.clone(),
                Script::prepare(connection, place, sql, &type_of, false)?,
            );
        }
        self.prepared.get_or_init(|| Prepared { handlers, sweeper });
        Ok(())
    }

    fn handler(&self) -> Box<dyn Handler> {
        Box::new(SqlHandler {
            prepared: Arc::clone(&self.prepared),
            wants_all: self.program.is_some(),
        })
    }

    fn retries(&self) -> Option<u32> {
        self.retries
    }

    fn acknowledges_each_event(&self) -> bool {
        self.acknowledge == Some(Acknowledge::Event)
    }

    fn program(&self) -> Option<&HandlerCommand> {
        self.program.as_ref()
    }

    fn sweep(
        &self,
        sql: &mut dyn Sql,
        _node: &str,
        now_ms: i64,
        send: &mut dyn FnMut(Emitted),
    ) -> Result<(), SqlError> {
        let Some(script) = self.prepared.get().and_then(|it| it.sweeper.as_ref()) else {
            return Ok(());
        };
        let run = |sql: &mut dyn Sql| script.run(sql, &|_| time(now_ms));
        let rows = self.contract.delivery.isolation.around(sql, run)?;
        let Some(event_type) = self.sweeper.as_ref().and_then(|it| it.sends.as_ref()) else {
            return Ok(());
        };
        let mut payloads: Vec<Value> = rows.iter().map(|row| row.get(0)).collect();
        // The order of a query's rows can depend on earlier cases.
        payloads.sort_by_cached_key(Value::to_string);
        for payload in payloads {
            let stream = payload.get("stream").map(plain_text);
            let stream = stream
                .ok_or_else(|| SqlError::new("its last statement has no column named stream"))?;
            send(Emitted { event_type: event_type.clone(), stream, item: None, payload });
        }
        Ok(())
    }
}

struct SqlHandler {
    prepared: Arc<OnceLock<Prepared>>,
    /// A program gets every event, and decides for itself.
    wants_all: bool,
}

impl SqlHandler {
    fn script(&self, event: &Event) -> Option<&Script> {
        self.prepared.get()?.handlers.get(&event.event_type)
    }
}

impl Handler for SqlHandler {
    fn wants(&self, event: &Event) -> bool {
        self.wants_all || self.script(event).is_some()
    }

    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), SqlError> {
        let value_of = |name: &str| match name {
            "position" => json!(event.position),
            "timestamp" => time(event.timestamp_ms),
            "event_type" => json!(event.event_type),
            "stream" => json!(event.stream),
            "payload" => event.payload.clone(),
            _ => field(&event.payload, name.strip_prefix("payload.").unwrap_or(name))
                .cloned()
                .unwrap_or_default(),
        };
        self.script(event).map_or(Ok(()), |script| script.run(sql, &value_of).map(drop))
    }
}
