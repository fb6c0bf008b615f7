//! Between batches and the rows of `command_log` and `event_log`.

use std::error::Error;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use twinrun_postgres::driver::types::ToSql;
use twinrun_postgres::{Row, from_timestamp, to_timestamp};

use super::jsonb::{from_payload, from_text, to_payload, to_text};
use crate::log::{Batch, Header, StoreError};
use crate::records::{Body, Record};
use crate::{Key, Position, Release};

/// The column `batch`, which only a batch's last row fills.
#[derive(Serialize, Deserialize)]
struct BatchTrailer {
    highest_key: Key,
    release: Release,
    /// The checksum of the batch's binary encoding, so that what is read is exactly what was
    /// appended.
    checksum: u32,
}

/// The column `detail` of an event. A command has its origin there, and a rejection its cause.
#[derive(Serialize, Deserialize)]
struct Versioned {
    version: u8,
}

/// Rows to insert, column by column.
#[derive(Default)]
pub(super) struct Columns {
    position: Vec<i64>,
    source_position: Vec<Option<i64>>,
    timestamp: Vec<SystemTime>,
    record_type: Vec<&'static str>,
    value_type: Vec<&'static str>,
    intent: Vec<&'static str>,
    payload: Vec<String>,
    key: Vec<i64>,
    detail: Vec<String>,
    batch_first: Vec<i64>,
    batch_last: Vec<i64>,
    batch: Vec<Option<String>>,
}

impl Columns {
    pub fn push(&mut self, batch: &Batch) -> Result<(), Box<dyn Error>> {
        let Header { first_position, source_position, timestamp_ms, highest_key, release } =
            *batch.header();
        let trailer =
            BatchTrailer { highest_key, release, checksum: crc32fast::hash(batch.bytes()) };
        for decoded in batch.records() {
            let (position, record) = decoded?;
            let (value_type, intent) = record.name();
            let (payload, detail) = match &record.body {
                Body::Command { command, origin } => (to_payload(command)?, to_text(origin)?),
                Body::Event { event, version } => {
                    (to_payload(event)?, to_text(&Versioned { version: *version })?)
                }
                Body::Rejection { command, rejection } => {
                    (to_payload(command)?, to_text(rejection)?)
                }
                Body::Nothing => (to_text(&())?, to_text(&())?),
            };
            self.position.push(position.0 as i64);
            self.source_position.push(source_position.map(|source| source.0 as i64));
            self.timestamp.push(to_timestamp(timestamp_ms));
            self.record_type.push(record.record_type());
            self.value_type.push(value_type);
            self.intent.push(intent);
            self.payload.push(payload);
            self.key.push(record.key.0);
            self.detail.push(detail);
            self.batch_first.push(first_position.0 as i64);
            self.batch_last.push(batch.last_position().0 as i64);
            let is_last = position == batch.last_position();
            self.batch.push(is_last.then(|| serde_json::to_string(&trailer)).transpose()?);
        }
        Ok(())
    }

    /// The columns in the order of the view `record_log`.
    pub fn parameters(&self) -> [&(dyn ToSql + Sync); 12] {
        [
            &self.position,
            &self.source_position,
            &self.timestamp,
            &self.record_type,
            &self.value_type,
            &self.intent,
            &self.payload,
            &self.key,
            &self.detail,
            &self.batch_first,
            &self.batch_last,
            &self.batch,
        ]
    }
}

/// Puts the rows of one batch together. They are rows of `record_log`, with JSON as text.
pub(super) fn batch_of(rows: &[Row], last: &Row) -> Result<Batch, StoreError> {
    let position_in = |row: &Row, column| Position(row.get::<_, i64>(column) as u64);
    let damaged = |position, cause: String| StoreError::Damaged { position, cause };
    let first_position = position_in(last, "batch_first");
    let header_in = |row: &Row| -> (Option<i64>, SystemTime, i64) {
        (row.get("source_position"), row.get("timestamp"), row.get("batch_last"))
    };
    let shared @ (source, timestamp, _) = header_in(last);
    let mut records = Vec::with_capacity(rows.len());
    for row in rows {
        let position = first_position.plus(records.len() as u64);
        if position_in(row, "position") != position {
            return Err(damaged(position, "its row is missing".into()));
        }
        if header_in(row) != shared {
            return Err(damaged(position, "its row disagrees with its batch's last".into()));
        }
        records.push(record_of(row).map_err(|cause| damaged(position, cause.to_string()))?);
    }
    let trailer = last.get::<_, Option<&str>>("batch").and_then(|it| serde_json::from_str(it).ok());
    let Some(BatchTrailer { highest_key, release, checksum }) = trailer else {
        return Err(damaged(position_in(last, "batch_last"), "its batch has no last row".into()));
    };
    let header = Header {
        first_position,
        source_position: source.map(|source| Position(source as u64)),
        timestamp_ms: from_timestamp(timestamp),
        highest_key,
        release,
    };
    let batch = Batch::new(header, &records);
    if crc32fast::hash(batch.bytes()) != checksum {
        let cause = format!("a row from there to {} has been changed", batch.last_position());
        return Err(damaged(first_position, cause));
    }
    Ok(batch)
}

fn record_of(row: &Row) -> Result<Record, Box<dyn Error>> {
    let name = (row.get("value_type"), row.get("intent"));
    let (payload, detail) = (row.get("payload"), row.get("detail"));
    let body = match row.get("record_type") {
        "COMMAND" => {
            Body::Command { command: from_payload(name, payload)?, origin: from_text(detail)? }
        }
        "EVENT" => {
            let Versioned { version } = from_text(detail)?;
            Body::Event { event: from_payload(name, payload)?, version }
        }
        "COMMAND_REJECTION" => {
            Body::Rejection { command: from_payload(name, payload)?, rejection: from_text(detail)? }
        }
        "NOTHING" => Body::Nothing,
        other => return Err(format!("{other} is no type of record").into()),
    };
    Ok(Record { key: Key(row.get("key")), body })
}
