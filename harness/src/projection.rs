//! Checks a read model's handlers on a real PostgreSQL server.
//!
//! This is the crate `twinrun-read-models`, with the built-in engine as one more source of events.
//! A test that has no use for the engine can depend on that crate alone.

use std::path::Path;

use serde_json::Value;
use twinrun_engine::PartitionId;
use twinrun_engine::log::Batch;
use twinrun_generators::{Features, Options, generate};
pub use twinrun_read_models::{
    Assertion, Connection, Contract, Delivery, Emitted, Event, EventType, Fault, Faults, Handler,
    HandlerCommand, Isolation, JobTracking, Part, Projection, ProjectionCase, ProjectionCheck,
    Promise, Server, Shape, Sql, SqlError, Streams, Sweeping, Times, When,
};

use crate::Error;
use crate::builtin::BuiltIn;
use crate::driver::Run;
use crate::subject::log::Log as _;

const ENGINE_CASES: u64 = 500;
/// A longer log is left out, since a case might not be able to hold its streams whole.
const MAX_LOG_EVENTS: usize = 2_000;

/// A read model whose handlers are SQL statements in a TOML file, which may have `source.engine`.
pub struct SqlProjection(twinrun_read_models::SqlProjection);

impl SqlProjection {
    /// How its [`Contract::name`] begins.
    pub const NAME_PREFIX: &str = twinrun_read_models::SqlProjection::NAME_PREFIX;

    /// Reads the file, and those that it names. Its SQL is checked when a server first runs it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        twinrun_read_models::SqlProjection::read_with_engine(path, &engine_logs).map(SqlProjection)
    }
}

impl Projection for SqlProjection {
    fn contract(&self) -> &Contract {
        self.0.contract()
    }

    fn create_schema(&self, connection: &mut Connection) -> Result<(), SqlError> {
        self.0.create_schema(connection)
    }

    fn handler(&self) -> Box<dyn Handler> {
        self.0.handler()
    }

    fn retries(&self) -> Option<u32> {
        self.0.retries()
    }

    fn acknowledges_each_event(&self) -> bool {
        self.0.acknowledges_each_event()
    }

    fn program(&self) -> Option<&HandlerCommand> {
        self.0.program()
    }

    fn sweep(
        &self,
        sql: &mut dyn Sql,
        node: &str,
        now_ms: i64,
        send: &mut dyn FnMut(Emitted),
    ) -> Result<(), SqlError> {
        self.0.sweep(sql, node, now_ms, send)
    }
}

/// The wanted events of generated cases on the built-in engine, a log for each case. A type is
/// `VALUE_TYPE.INTENT`, a stream is a process instance, and a payload is a value with its `key`.
fn engine_logs(is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Vec<Emitted>>, Error> {
    let (mut engine, mut logs) = (BuiltIn::new(), Vec::new());
    let options = Options { features: Features::all() };
    for number in 1..=ENGINE_CASES {
        let mut case = generate(0, number, &options);
        case.settings.partitions = 1;
        let history =
            Run::drive(&mut engine, &case, &mut |_, _, _| Ok(())).and_then(|_| engine.history());
        let entries = history.map(|history| history.logs.concat()).unwrap_or_default();
        let mut log = Vec::new();
        for batch in entries.into_iter().filter_map(|entry| Batch::decode(entry.bytes).ok()) {
            for (position, record) in batch.events().flatten() {
                let (value_type, intent) = record.name();
                let event_type = format!("{value_type}.{intent}");
                if is_wanted(&event_type) {
                    let exported = record.export(PartitionId::FIRST, position, batch.header());
                    let mut payload = exported
                        .map_err(|error| Error::Unusable(error.to_string()))?["value"]
                        .take();
                    payload["key"] = record.key.0.into();
                    let stream = payload
                        .get("processInstanceKey")
                        .map_or("the log".into(), Value::to_string);
                    log.push(Emitted { event_type, stream, item: None, payload });
                }
            }
        }
        if (1..=MAX_LOG_EVENTS).contains(&log.len()) {
            logs.push(log);
        }
    }
    Ok(logs)
}
