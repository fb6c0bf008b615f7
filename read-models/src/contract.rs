//! What a read model may count on, and what must hold of it.

use serde::Deserialize;
use serde_json::Value;
use twinrun_postgres::transaction;

use crate::streams::field;
use crate::{Emitted, Shape, Sql, SqlError};

/// What a read model may count on, and what must hold of it. Only schedules that it allows are generated.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The read model's name. A stored case is replayed only on the one that it names.
    pub name: String,
    /// Its events.
    pub streams: Streams,
    /// How they reach its handlers.
    pub delivery: Delivery,
    /// Whether some cases instead append the events to a table, from which several nodes feed
    /// the handlers with [`twinrun_projections::Reader`].
    pub also_through_reader: bool,
    /// Its sweeper, if it has one.
    pub sweeping: Option<Sweeping>,
    /// What is not compared: `column`, `table.column` or `table.*`.
    pub ignored: Vec<String>,
    /// What must hold of its rows.
    pub assertions: Vec<Assertion>,
}

/// Where a case's events come from.
#[derive(Clone, Debug)]
pub enum Streams {
    /// They are generated.
    Shaped(Shape),
    /// They are a few whole streams of one of these logs, with the streams that those refer to.
    Recorded(Vec<Vec<Emitted>>),
}

/// How events reach the handlers.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delivery {
    /// How often an event may be handled.
    pub promise: Promise,
    /// Events with the same key are handled one at a time, in order: `log` (all of them), `stream`,
    /// `item`, `none`, or the name of a field.
    pub ordering_key: String,
    /// The transaction around one event.
    #[serde(default)]
    pub isolation: Isolation,
}

/// How often an event may be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Promise {
    /// Any event may come again, followed again by the later ones with its ordering key.
    AtLeastOnce,
    /// A checkpoint commits with the rows, so an event comes again only if it was rolled back.
    Checkpoint,
}

/// The transaction around one event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// None: each statement commits by itself.
    Autocommit,
    /// PostgreSQL's default.
    #[default]
    #[serde(alias = "read committed")]
    ReadCommitted,
    /// One snapshot for the transaction.
    #[serde(alias = "repeatable read")]
    RepeatableRead,
    /// As if one at a time.
    Serializable,
}

/// What is known of a sweeper.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sweeping {
    /// If it holds a lease of this length, two nodes must never send at once within it.
    pub lease_ms: Option<i64>,
}

/// A query for the rows that must not exist.
///
/// Beside the read model's tables it may use `handled_event(position, event_type, stream, item,
/// payload)`, which has each event once from when it is first committed.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// What must hold, in words.
    pub name: String,
    /// When it must hold.
    #[serde(default)]
    pub when: When,
    /// The query.
    pub no_rows: String,
}

/// When an assertion must hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum When {
    /// After each commit.
    #[default]
    Commit,
    /// Once every event has been handled.
    End,
}

impl Delivery {
    /// The event's ordering key, if it has one.
    pub(crate) fn key_of(&self, event: &Emitted) -> Option<String> {
        match self.ordering_key.as_str() {
            "none" => None,
            "log" => Some(String::new()),
            "stream" => Some(event.stream.clone()),
            "item" => Some(format!("{}/{:?}", event.stream, event.item)),
            name => field(&event.payload, name).map(Value::to_string),
        }
    }
}

impl Isolation {
    /// Runs `work` in a transaction of this level.
    pub(crate) fn around<T>(
        self,
        sql: &mut dyn Sql,
        work: impl FnOnce(&mut dyn Sql) -> Result<T, SqlError>,
    ) -> Result<T, SqlError> {
        let level = match self {
            Isolation::Autocommit => return work(sql),
            Isolation::ReadCommitted => return transaction(sql, work),
            Isolation::RepeatableRead => "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            Isolation::Serializable => "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
        };
        transaction(sql, |sql| sql.query(level, &[]).and_then(|_| work(sql)))
    }
}

impl Contract {
    pub(crate) fn shape(&self) -> Option<&Shape> {
        match &self.streams {
            Streams::Shaped(shape) => Some(shape),
            Streams::Recorded(_) => None,
        }
    }

    /// Whether a case may stop in the middle of a stream. It may not if something is asserted of the end.
    pub(crate) fn allows_unfinished_streams(&self) -> bool {
        self.assertions.iter().all(|assertion| assertion.when != When::End)
    }

    /// Whether the handlers are meant to refuse the event.
    pub(crate) fn is_malformed(&self, event_type: &str) -> bool {
        self.shape().and_then(|shape| shape.types.get(event_type)).is_some_and(|it| it.is_malformed)
    }
}
