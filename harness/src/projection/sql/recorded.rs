//! Streams that really happened: a user's sample, or the logs of the built-in engine.

use std::path::Path;

use serde_json::Value;
use twinrun_engine::PartitionId;
use twinrun_engine::log::Batch;
use twinrun_generators::{Features, Options, generate};

use crate::Error;
use crate::builtin::BuiltIn;
use crate::driver::Run;
use crate::input::read_text;
use crate::projection::Emitted;
use crate::projection::shape::field;
use crate::subject::log::Log as _;

const ENGINE_CASES: u64 = 500;

/// A value as text, without the quotes of a JSON string.
pub(super) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Reads a file with one JSON object a line. Without a field for the stream, it is all one.
pub(super) fn sample(
    path: &Path,
    (type_field, stream_field): (&str, Option<&str>),
) -> Result<Vec<Emitted>, Error> {
    let event = |payload: Value| -> Result<Emitted, String> {
        let text =
            |name| field(&payload, name).map(plain_text).ok_or(format!("it has no field {name:?}"));
        let stream = stream_field.map_or(Ok("the sample".into()), text)?;
        Ok(Emitted { event_type: text(type_field)?, stream, item: None, payload })
    };
    let text = read_text(path)?;
    let mut payloads = serde_json::Deserializer::from_str(&text).into_iter();
    let mut events = Vec::new();
    while let Some(payload) = payloads.next() {
        events.push(event(payload.map_err(|error| Error::file(path, error))?).map_err(
            |cause| {
                let line = text[..payloads.byte_offset()].lines().count();
                Error::file(path, format!("line {line}: {cause}"))
            },
        )?);
    }
    Ok(events)
}

/// The wanted events of generated cases on the built-in engine, a log for each case. A type is
/// `VALUE_TYPE.INTENT`, a stream is a process instance, and a payload is a value with its `key`.
pub(super) fn engine(is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Vec<Emitted>>, Error> {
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
                    let stream =
                        payload.get("processInstanceKey").map_or("the log".into(), plain_text);
                    log.push(Emitted { event_type, stream, item: None, payload });
                }
            }
        }
        logs.extend((!log.is_empty()).then_some(log));
    }
    Ok(logs)
}
