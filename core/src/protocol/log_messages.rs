//! The requests about a log and its replica, and their replies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::log::{Divergence, Place, Recovery, State};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum LogRequest {
    History {},
    StartReplica { partition: u32, is_earlier_release: bool, snapshot: Option<WireSnapshot> },
    Replay { entry: String },
    ReplayAll { entries: Vec<EntryToReplay> },
    ReplicaState {},
    ReplicaSnapshot {},
    KeepWholeState(Place),
    Reprocess { partition: u32, entries: Vec<WireEntry> },
    Describe { entry: String },
    Explain { entries: Vec<WireEntry>, family: String, key: String },
}

/// The reply `{}`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Done {}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WireHistory {
    pub logs: Vec<Vec<WireEntry>>,
    #[serde(default)]
    pub snapshots: Vec<WireSnapshot>,
    #[serde(default, rename = "sightings")]
    pub replica_states: Vec<WireReplicaState>,
    #[serde(default)]
    pub deliveries: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WireEntry {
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
pub(super) struct WireSnapshot {
    pub place: Place,
    #[serde(default)]
    pub tail_after: Option<u64>,
    #[serde(default)]
    pub is_from_earlier_release: bool,
    pub content: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WireReplicaState {
    #[serde(rename = "way")]
    pub recovery: Recovery,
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
pub(super) struct EntryToReplay {
    pub entry: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ReplayedAll {
    #[serde(rename = "parting", skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Divergence>,
    /// The replica's digest where it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StateReply {
    pub state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SnapshotReply {
    pub snapshot: Option<WireSnapshot>,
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
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}
