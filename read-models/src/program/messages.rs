//! The requests that a program with handlers gets after `hello`, and its answer to each.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Emitted, Event};

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request<'a> {
    Reset { node: &'a str, now_ms: i64 },
    Handle { event: Delivered<'a>, now_ms: i64 },
    Sweep { now_ms: i64 },
    GoOn {},
}

#[derive(Serialize)]
pub(super) struct Delivered<'a> {
    #[serde(rename = "type")]
    event_type: &'a str,
    stream: &'a str,
    position: i64,
    timestamp_ms: i64,
    payload: &'a Value,
}

impl<'a> From<&'a Event> for Delivered<'a> {
    fn from(Event { position, stream, event_type, timestamp_ms, payload }: &'a Event) -> Self {
        Delivered { event_type, stream, position: *position, timestamp_ms: *timestamp_ms, payload }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    /// An event that the sweeper is sending. It waits there for `go_on`.
    pub sends: Option<Emitted>,
    /// Whether it has used `now_ms`, so that a rebuild at another time is worth trying.
    #[serde(default)]
    pub has_read_clock: bool,
}
