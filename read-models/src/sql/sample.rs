//! A user's sample of events that really happened.

use std::path::Path;

use serde_json::Value;
use twinrun_core::Error;
use twinrun_core::input::read_text;

use crate::Emitted;
use crate::streams::{field, plain_text};

/// Reads a file with one JSON object a line. Without a field for the stream, it is all one.
pub(super) fn read(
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
