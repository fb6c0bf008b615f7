//! The TOML file that describes a read model.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use twinrun_core::Error;
use twinrun_core::input::read_text;

use super::schema::Migration;
use super::{EngineLogs, flyway, sample};
use crate::streams::{Placeholders, field, plain_text};
use crate::{
    Assertion, Emitted, EventType, HandlerCommand, Isolation, Part, Promise, Shape, Streams, Times,
};

const MAX_ITEMS: u32 = 200;
const DEFAULT_TIMEOUT_MS: u32 = 10_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub name: Option<String>,
    #[serde(default)]
    pub ignore: Vec<String>,
    schema: Schema,
    handlers: Option<Handlers>,
    pub delivery: DeliveryTable,
    #[serde(default)]
    source: Source,
    stream: Option<Stream>,
    #[serde(default)]
    pub events: BTreeMap<String, Handling>,
    pub sweeper: Option<Sweeper>,
    #[serde(default, rename = "assert")]
    pub assertions: Vec<Assertion>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DeliveryTable {
    pub promise: Promise,
    pub ordering_key: String,
    pub isolation: Option<Isolation>,
    pub retries: Option<u32>,
    pub acknowledge: Option<Acknowledge>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Acknowledge {
    Offset,
    Event,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Handlers {
    command: String,
    timeout_ms: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Schema {
    flyway: Option<PathBuf>,
    /// The names of files in Flyway's folder that are not run.
    #[serde(default)]
    skip: Vec<String>,
    /// A table of Flyway's placeholders, or `false` if none is to be replaced.
    placeholders: Option<Value>,
    #[serde(default)]
    files: Vec<PathBuf>,
    sql: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Source {
    #[serde(default)]
    engine: bool,
    sample: Option<PathBuf>,
    type_field: Option<String>,
    stream_field: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stream {
    items: Option<Items>,
    shape: Vec<Part>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Items {
    min: u32,
    max: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Handling {
    #[serde(default)]
    fields: serde_json::Map<String, Value>,
    #[serde(default)]
    pub sql: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sweeper {
    #[serde(default)]
    pub sql: String,
    pub sends: Option<String>,
    pub lease_ms: Option<NonZeroU32>,
}

impl File {
    pub fn read(path: &Path) -> Result<File, Error> {
        toml::from_str(&read_text(path)?)
            .map_err(|error| Error::file(path, error.to_string().trim_end()))
    }

    /// The schema's parts in the order in which they run. Paths start at the file's folder.
    pub fn migrations(&self, path: &Path) -> Result<Vec<Migration>, Error> {
        let Schema { flyway, skip, placeholders, files, sql } = &self.schema;
        let placeholders = match placeholders {
            None => Some(BTreeMap::new()),
            Some(Value::Bool(false)) => None,
            Some(Value::Object(table)) => {
                Some(table.iter().map(|(name, it)| (name.to_lowercase(), plain_text(it))).collect())
            }
            Some(_) => {
                return Err(Error::file(path, "schema.placeholders must be a table or false"));
            }
        };
        let mut migrations = match flyway {
            Some(folder) => flyway::read(&beside(path, folder), skip, placeholders.as_ref())?,
            None => Vec::new(),
        };
        for file in files {
            migrations.push(Migration::read(&beside(path, file))?);
        }
        let place = format!("{}: schema.sql", path.display());
        migrations.extend(sql.clone().map(|sql| Migration::new(place, sql)));
        Ok(migrations)
    }

    /// The program that has the handlers. It starts in the file's folder.
    pub fn program(&self, path: &Path) -> Option<HandlerCommand> {
        let Handlers { command, timeout_ms } = self.handlers.as_ref()?;
        let timeout_ms = timeout_ms.map_or(DEFAULT_TIMEOUT_MS, NonZeroU32::get);
        let timeout = Duration::from_millis(timeout_ms.into());
        Some(HandlerCommand {
            command: command.clone(),
            folder: beside(path, ".".as_ref()),
            timeout,
            commits_once: self.delivery.promise == Promise::Checkpoint,
        })
    }

    pub fn streams(&self, path: &Path, engine_logs: EngineLogs) -> Result<Streams, Error> {
        let Source { engine, sample, type_field, stream_field } = &self.source;
        let fields = (type_field.as_deref().unwrap_or("type"), stream_field.as_deref());
        let sample =
            sample.as_ref().map(|it| sample::read(&beside(path, it), fields)).transpose()?;
        let streams = match (&self.stream, sample) {
            (None, None) if *engine => {
                Streams::Recorded(engine_logs(&|name| self.events.contains_key(name))?)
            }
            _ if *engine => {
                return Err(Error::file(path, "source.engine goes with no sample and no [stream]"));
            }
            (None, Some(sample)) => Streams::Recorded(vec![sample]),
            (_, sample) => Streams::Shaped(self.shape(&sample.unwrap_or_default())),
        };
        self.validate(&streams).map_err(|cause| Error::file(path, cause))?;
        Ok(streams)
    }

    fn sent_type(&self) -> Option<&String> {
        self.sweeper.as_ref()?.sends.as_ref()
    }

    fn shape(&self, sample: &[Emitted]) -> Shape {
        let event_type = |(name, handling): (&String, &Handling)| {
            let samples = sample.iter().filter(|event| event.event_type == *name);
            let samples = samples.map(|event| event.payload.clone()).collect();
            let fields = handling.fields.clone().into();
            (name.clone(), EventType { fields, samples, is_malformed: false })
        };
        let types = self.events.iter().map(event_type).collect();
        let Some(Stream { items, shape }) = &self.stream else {
            let events = self.events.keys().filter(|name| Some(*name) != self.sent_type()).cloned();
            let part = Part { events: events.collect(), times: Times::PerItem, overtakes: false };
            return Shape { types, parts: vec![part], items: 1..=6 };
        };
        let items = items.map_or(1..=4, |Items { min, max }| min..=max);
        Shape { types, parts: shape.clone(), items }
    }

    /// Refuses what would make the check test less than its author thinks.
    fn validate(&self, streams: &Streams) -> Result<(), String> {
        self.validate_settings()?;
        let ordering_key = &self.delivery.ordering_key;
        let is_field = match streams {
            Streams::Shaped(_) => {
                self.events.keys().any(|name| !values_of(streams, name, ordering_key).is_empty())
            }
            Streams::Recorded(logs) => {
                logs.iter().flatten().any(|event| field(&event.payload, ordering_key).is_some())
            }
        };
        if !is_field && !["log", "stream", "item", "none"].contains(&ordering_key.as_str()) {
            return Err(format!(
                "delivery.ordering_key: {ordering_key:?} is not log, stream, item, none or a field"
            ));
        }
        let occurs = |name: &String| match streams {
            Streams::Shaped(shape) => shape.part_of(name).is_some(),
            Streams::Recorded(logs) => logs.iter().flatten().any(|event| event.event_type == *name),
        };
        if let Some(name) =
            self.events.keys().find(|name| !occurs(name) && Some(*name) != self.sent_type())
        {
            return Err(format!("events.{name}: no stream has such an event"));
        }
        let mut named: Vec<_> = self.sent_type().into_iter().collect();
        if let Streams::Shaped(shape) = streams {
            validate_shape(shape)?;
            named.extend(shape.parts.iter().flat_map(|part| &part.events));
        }
        match named.into_iter().find(|name| !self.events.contains_key(*name)) {
            Some(name) => Err(format!("there is no [events.{name}]")),
            None => Ok(()),
        }
    }

    /// Refuses settings that do not go together.
    fn validate_settings(&self) -> Result<(), &'static str> {
        let DeliveryTable { promise, isolation, acknowledge, .. } = self.delivery;
        let (has_program, has_checkpoint) =
            (self.handlers.is_some(), promise == Promise::Checkpoint);
        let has_sql = self.events.values().any(|handling| !handling.sql.trim().is_empty());
        let sweeper_has_sql = self.sweeper.as_ref().map(|it| !it.sql.trim().is_empty());
        let has_lease = self.sweeper.as_ref().is_some_and(|it| it.lease_ms.is_some());
        let mistakes = [
            (
                has_checkpoint && isolation == Some(Isolation::Autocommit),
                "delivery: a checkpoint in the same transaction rules out autocommit",
            ),
            (
                has_checkpoint && acknowledge.is_some(),
                "delivery.acknowledge goes with the promise at-least-once",
            ),
            (!has_program && !has_sql, "no event has any sql, and there is no [handlers]"),
            (!has_program && sweeper_has_sql == Some(false), "the sweeper has no sql"),
            (!has_program && has_lease, "sweeper.lease_ms is for a sweeper in [handlers]"),
            (
                has_program && (has_sql || sweeper_has_sql == Some(true)),
                "with [handlers], the program has the statements; leave each sql of an event or a sweeper out",
            ),
            (
                has_program && isolation.is_some(),
                "delivery.isolation: with [handlers], the program opens its own transactions",
            ),
            (
                self.events.is_empty() && (self.source.sample.is_none() || self.stream.is_some()),
                "there are no events: add an [events.TYPE] for each type, or a sample in [source]",
            ),
        ];
        mistakes.into_iter().find(|(is_made, _)| *is_made).map_or(Ok(()), |(_, cause)| Err(cause))
    }
}

fn validate_shape(shape: &Shape) -> Result<(), String> {
    if shape.items.is_empty() || *shape.items.end() > MAX_ITEMS {
        return Err(format!("stream.items: min must not be over max, nor max over {MAX_ITEMS}"));
    }
    for (index, part) in shape.parts.iter().enumerate() {
        let is_repeated =
            |name: &&String| shape.part_of(name).is_some_and(|(first, _)| first != index);
        if let Some(name) = part.events.iter().find(is_repeated) {
            return Err(format!("stream.shape: {name} is in two parts"));
        }
    }
    let placeholders = Placeholders { stream: 1, item: None, items: 0 };
    for (name, event_type) in &shape.types {
        let mut texts =
            event_type.fields.as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
        if let Some(text) =
            texts.find(|text| text.starts_with('$') && placeholders.value_of(text).is_none())
        {
            return Err(format!(
                "events.{name}.fields: {text} is no placeholder; for that text, write [{text:?}]"
            ));
        }
    }
    shape.validate_earlier_values()
}

/// Values that stand for all that a field can have. There are none if the type has no such field.
pub(super) fn values_of(streams: &Streams, event_type: &str, name: &str) -> Vec<Value> {
    match streams {
        Streams::Shaped(shape) => shape.values_of(event_type, name),
        Streams::Recorded(logs) => {
            let events = logs.iter().flatten().filter(|event| event.event_type == event_type);
            events.filter_map(|event| field(&event.payload, name)).cloned().collect()
        }
    }
}

fn beside(file: &Path, relative: &Path) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(relative)
}
