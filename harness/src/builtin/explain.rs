//! The built-in engine's records and rows, in a person's words.

use serde_json::Value;
use twinrun_engine::Replayer;
use twinrun_engine::log::Batch;
use twinrun_engine::records::{Body, Record};
use twinrun_engine::state::State;

use crate::subject::log::Explanation;

/// The search for the event that last wrote a row gives up after it has turned this many rows into
/// JSON.
const MAX_ROWS_READ: usize = 200_000;

/// One line for each record of a batch.
pub(super) fn batch(batch: &Batch) -> Vec<String> {
    let line = |(position, record): (_, Record)| {
        let (value_type, intent) = record.name();
        let value = record.payload().unwrap_or_default();
        let element = record.element_id().map(|id| format!(" {id}")).unwrap_or_default();
        let rejection = match &record.body {
            Body::Rejection { rejection, .. } => format!(" rejected with {rejection}"),
            _ => String::new(),
        };
        format!("{position} {value_type} {intent}{element}{rejection}, key {} {value}", record.key)
    };
    batch.records().map(|record| record.map_or_else(|cause| cause.to_string(), line)).collect()
}

/// Replays the batches to learn what their keys stand for, and which event last wrote a row.
pub(super) fn row(
    mut replayer: Replayer,
    batches: impl Iterator<Item = Batch>,
    family: &str,
    key: &str,
) -> Explanation {
    let mut explanation = Explanation::default();
    let mut watch = RowWatch { family, key, digest: 0, value: None, rows_read: 0 };
    let mut writer = "no event writes it on replay".to_owned();
    for batch in batches {
        let replayed = replayer.replay_watching(&batch, |position, record, state| {
            explanation.names.entry(record.key.0).or_insert_with(|| name(record));
            if watch.has_changed(state) {
                let (value_type, intent) = record.name();
                writer = format!("last written by {value_type} {intent}, position {position}");
            }
        });
        if watch.has_changed(replayer.state()) {
            let position = batch.header().first_position;
            writer = format!("last written by the header of the batch at position {position}");
        }
        if replayed.is_err() {
            return explanation;
        }
    }
    explanation.names.retain(|&key, _| key >= 0);
    explanation.writer = (watch.rows_read <= MAX_ROWS_READ).then_some(writer);
    explanation.subject = match serde_json::from_str(key) {
        Ok(Value::Null) => Some(String::new()),
        Ok(Value::Array(parts)) => {
            Some(parts.iter().map(|part| explanation.words(part)).collect::<Vec<_>>().join(", "))
        }
        Ok(part) => Some(explanation.words(&part)),
        Err(_) => None,
    };
    explanation
}

struct RowWatch<'a> {
    family: &'a str,
    key: &'a str,
    digest: u64,
    value: Option<Value>,
    rows_read: usize,
}

impl RowWatch<'_> {
    fn has_changed(&mut self, state: &State) -> bool {
        let Some(family) = state.families().find(|family| family.name == self.family) else {
            return false;
        };
        if family.digest() == self.digest || self.rows_read > MAX_ROWS_READ {
            return false;
        }
        self.digest = family.digest();
        self.rows_read += family.row_count();
        let key: Value = serde_json::from_str(self.key).unwrap_or_default();
        let value = family.rows().into_iter().find(|row| row.key == key).map(|row| row.value);
        std::mem::replace(&mut self.value, value) != self.value
    }
}

/// What the key of an entity's first event stands for, such as `job of task_1`.
fn name(record: &Record) -> String {
    let kind = record.name().0.to_lowercase().replace('_', " ");
    let value = record.payload().unwrap_or_default();
    let named = || ["name", "bpmnProcessId"].iter().find_map(|field| value.get(field)?.as_str());
    match (record.element_id(), named()) {
        (Some(element), _) if kind == "process instance" => element,
        _ if kind == "process instance creation" => "the process instance".to_owned(),
        (Some(element), _) => format!("{kind} of {element}"),
        (None, Some(name)) => format!("{kind} {name}"),
        (None, None) => format!("{kind} {}", record.key.counter()),
    }
}

/// An instant as the time since the case began.
pub(super) fn time(time_ms: i64) -> String {
    Explanation::default().words(&time_ms.into())
}
