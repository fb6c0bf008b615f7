//! The messages of the protocol. Each request gets one reply, on one line.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twinrun_bpmn::feel::Dialect;
use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::Feature;
use twinrun_generators::case::{Command, Schedule, Settings};
use twinrun_generators::observation::{Handle, Observation, Sight};
use twinrun_generators::transcript::Reply;
use twinrun_reference::Rule;

use crate::subject::Violation;
use crate::subject::log::{Divergence, Place, Recovery, State};

/// The version of the protocol.
pub const VERSION: u32 = 1;
/// The longest line that either side reads.
pub(super) const MOST_LINE_BYTES: u64 = 64 << 20;

/// What a pipe holds, so that one read empties it.
pub(super) const PIPE_BYTES: usize = 64 << 10;

/// The room that a line starts with: enough for a usual log, which would else be copied as it grows.
pub(super) const USUAL_LINE_BYTES: usize = 128 << 10;

/// Reads a line. Checking all of its text at once is cheaper than checking each string.
pub(super) fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    str::from_utf8(line).map_or_else(|_| serde_json::from_slice(line), serde_json::from_str)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Hello { version: u32, worker: usize },
    Reset { settings: Settings, now_ms: i64 },
    Resume { settings: Settings, now_ms: i64 },
    Run(Run),
    Schedule(Schedule),
    Leftover {},
    Executed {},
    History {},
    StartReplica { partition: u32, is_earlier_release: bool, snapshot: Option<Snapshot> },
    Replay { entry: String },
    ReplayAll { entries: Vec<Offered> },
    ReplicaState {},
    ReplicaSnapshot {},
    KeepWholeState(Place),
    Reprocess { partition: u32, entries: Vec<Entry> },
    Describe { entry: String },
    Explain { entries: Vec<Entry>, family: String, key: String },
}

/// What an adapter declares, in its reply to `hello`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hello {
    /// The version of the protocol that it speaks.
    pub version: u32,
    /// The engine's name.
    pub name: String,
    /// The elements, commands and schedules that it has.
    pub features: BTreeSet<Feature>,
    /// The rules of Camunda 8 that it promises.
    #[serde(default)]
    pub rules: BTreeSet<Rule>,
    /// How much its observations show.
    #[serde(default)]
    pub sight: Sight,
    /// The language that it reads conditions in.
    #[serde(default)]
    pub dialect: Dialect,
    /// Whether it runs on the real clock, so that no case can move time.
    #[serde(default)]
    pub real_clock: bool,
    /// For how long what it shows may lag behind a command; 0 if it never does.
    #[serde(default)]
    pub settles_within_ms: u64,
    /// How long a reply may take before the engine counts as hung.
    #[serde(default = "default_timeout_ms")]
    pub timeout_ms: u64,
    /// Whether a leader's `restart` kills its process, after which it gets `resume`.
    #[serde(default)]
    pub survives_kill: bool,
    /// Whether it answers `history` and the requests about a replica.
    #[serde(default)]
    pub log: bool,
    /// Whether it answers `replay_all`, which saves a round trip for each entry.
    #[serde(default)]
    pub replays_all: bool,
    /// The families of its state that a replay need not rebuild.
    #[serde(default)]
    pub transient: BTreeSet<String>,
    /// Whether its replies to `run` name a broken invariant.
    #[serde(default)]
    pub audits: bool,
    /// Whether it answers `leftover`.
    #[serde(default)]
    pub leftovers: bool,
    /// What its replies to `executed` can name. If this is empty, it is not asked.
    #[serde(default)]
    pub coverage: BTreeSet<Text>,
}

pub(super) fn default_timeout_ms() -> u64 {
    10_000
}

/// The reply to any request at which the engine threw an exception.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Thrown {
    pub error: String,
    /// A fixed word that tells this exception from others.
    #[serde(default)]
    pub kind: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Done {}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Run {
    pub now_ms: i64,
    pub commands: Vec<Queued>,
    /// Absent, the engine runs until it is idle or has spent the budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<u32>,
    pub budget: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Queued {
    pub ticket: usize,
    pub command: Command<Handle>,
    /// The XML of the files that a deployment names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<Text, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ran {
    #[serde(default)]
    pub replies: Vec<Answer>,
    pub observation: Observation,
    #[serde(default)]
    pub gave_up: bool,
    #[serde(default)]
    pub violation: Option<Violation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    pub ticket: usize,
    pub reply: Reply,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scheduled {
    pub done: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Leftover {
    #[serde(default)]
    pub violation: Option<Violation>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Executed {
    pub elements: Vec<(ElementId, ElementId)>,
    pub features: Vec<Text>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct History {
    pub logs: Vec<Vec<Entry>>,
    #[serde(default)]
    pub snapshots: Vec<Snapshot>,
    #[serde(default)]
    pub sightings: Vec<Sighting>,
    #[serde(default)]
    pub deliveries: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub position: u64,
    pub entry: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_earlier_release: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Snapshot {
    pub place: Place,
    #[serde(default)]
    pub tail_after: Option<u64>,
    #[serde(default)]
    pub is_from_earlier_release: bool,
    pub content: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sighting {
    pub way: Recovery,
    pub place: Place,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

/// The reply to `start_replica` and `replay`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Replayed {
    /// Why the replica stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

/// An entry to replay, with the digest that the replica should then have.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Offered {
    pub entry: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ReplayedAll {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parting: Option<Divergence>,
    /// The replica's digest where it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReplicaState {
    pub state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ReplicaSnapshot {
    pub snapshot: Option<Snapshot>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Reprocessed {
    pub entries: Option<Vec<String>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Described {
    pub lines: Option<Vec<String>>,
}
