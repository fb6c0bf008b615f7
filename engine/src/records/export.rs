//! Records in the JSON shape that Zeebe's exporters write.

use serde_json::{Map, Value, json};

use super::{Body, Record};
use crate::log::Header;
use crate::{PartitionId, Position};

/// Our names for what Zeebe calls otherwise.
const RENAMED: [(&str, &str); 4] = [
    ("backoffMs", "retryBackoff"),
    ("maxJobs", "maxJobsToActivate"),
    ("timeToLiveMs", "timeToLive"),
    ("timeoutMs", "timeout"),
];

/// The parts that we nest, and Zeebe spreads out.
const NESTED: [&str; 5] = ["owner", "message", "metadata", "file", "lock"];

/// The numbers that Zeebe writes as -1 when they are not set.
const OPTIONAL_NUMBERS: [&str; 5] =
    ["deadline", "recurringTime", "repetitions", "retries", "timeout"];

impl Record {
    /// The record's value as JSON, as this engine keeps it: null for an intent that has none.
    pub fn payload(&self) -> serde_json::Result<Value> {
        let mut named = match &self.body {
            Body::Command { command, .. } | Body::Rejection { command, .. } => {
                serde_json::to_value(command)?
            }
            Body::Event { event, .. } => serde_json::to_value(event)?,
            Body::Nothing => Value::Null,
        };
        let (value_type, intent) = self.name();
        let payload = named.get_mut(value_type).and_then(|intents| intents.get_mut(intent));
        Ok(payload.map(Value::take).unwrap_or_default())
    }

    /// The id of the element that the record is about, if its value names one.
    pub fn element_id(&self) -> Option<String> {
        let value = self.payload().ok()?;
        let id = value.get("elementId").or_else(|| value.get("owner")?.get("elementId"))?;
        id.as_str().map(str::to_owned)
    }

    /// The record in Zeebe's envelope. The value has the fields that this engine keeps, under
    /// Zeebe's names.
    pub fn export(
        &self,
        partition: PartitionId,
        position: Position,
        header: &Header,
    ) -> serde_json::Result<Value> {
        let (value_type, intent) = self.name();
        let (rejection_type, rejection_reason, version) = match &self.body {
            Body::Rejection { rejection, .. } => (json!(rejection.kind), &*rejection.reason, 1),
            Body::Event { version, .. } => (json!("NULL_VAL"), "", *version),
            Body::Command { .. } | Body::Nothing => (json!("NULL_VAL"), "", 1),
        };
        Ok(json!({
            "partitionId": partition,
            "position": position,
            "sourceRecordPosition": header.source_position.map_or(json!(-1), |source| json!(source)),
            "key": self.key,
            "timestamp": header.timestamp_ms,
            "recordType": self.record_type(),
            "valueType": value_type,
            "intent": intent,
            "recordVersion": version,
            "rejectionType": rejection_type,
            "rejectionReason": rejection_reason,
            "value": value_of(value_type, self.payload()?),
        }))
    }
}

fn value_of(value_type: &str, payload: Value) -> Map<String, Value> {
    let mut value = match payload {
        Value::Object(_) if value_type == "PROCESS_INSTANCE_RESULT" => {
            Map::from_iter([("variables".into(), payload)])
        }
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        other => Map::from_iter([("value".into(), other)]),
    };
    for name in NESTED {
        if let Some(Value::Object(fields)) =
            value.get_mut(name).filter(|it| it.is_object()).map(Value::take)
        {
            value.remove(name);
            value.extend(fields);
        }
    }
    for (ours, theirs) in RENAMED {
        if let Some(field) = value.remove(ours) {
            value.insert(theirs.into(), field);
        }
    }
    let mut listener_event = None;
    for (name, field) in &mut value {
        *field = match (name.as_str(), field.take()) {
            (name, Value::Null) if OPTIONAL_NUMBERS.contains(&name) => json!(-1),
            ("value", variable) if value_type == "VARIABLE" => json!(variable.to_string()),
            ("customHeaders", Value::Array(pairs)) => pairs
                .iter()
                .map(|pair| (pair[0].as_str().unwrap_or_default(), pair[1].clone()))
                .collect(),
            ("jobKind", Value::Object(kind)) => {
                listener_event =
                    kind.values().next().and_then(|it| it["event"].as_str()).map(str::to_uppercase);
                let is_execution =
                    matches!(listener_event.as_deref(), Some("START" | "END" | "BEFORE_ALL"));
                json!(if is_execution { "EXECUTION_LISTENER" } else { "TASK_LISTENER" })
            }
            (_, other) => other,
        };
    }
    if let Some(event) = listener_event {
        value.insert("jobListenerEventType".into(), json!(event));
    }
    value.insert("tenantId".into(), json!("<default>"));
    value
}
