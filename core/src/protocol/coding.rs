//! A log's entries, snapshots and history, to and from their form on the wire.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::log_messages::{WireEntry, WireHistory, WireReplicaState, WireSnapshot};
use crate::log::{self, Fingerprint, State};

/// Turns the strings that stand for entries and snapshots into bytes and back. We keep
/// an adapter's strings as they are; a served subject's bytes travel as base64.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    pub encode: fn(&[u8]) -> String,
    pub decode: fn(String) -> log::Bytes,
}

pub(super) const AS_IT_IS: Coding = Coding {
    encode: |bytes| match str::from_utf8(bytes) {
        // This is several times as fast as the lossy way.
        Ok(text) => text.to_owned(),
        Err(_) => String::from_utf8_lossy(bytes).into_owned(),
    },
    decode: |text| text.into_bytes().into(),
};

pub(super) const BASE64: Coding = Coding {
    encode: |bytes| BASE64_STANDARD.encode(bytes),
    // A subject refuses an empty entry or snapshot as it would any other damaged one.
    decode: |text| BASE64_STANDARD.decode(text).unwrap_or_default().into(),
};

fn split(state: Option<&Fingerprint>) -> (Option<State>, Option<u64>) {
    match state {
        Some(Fingerprint::Whole(state)) => (Some(state.clone()), None),
        Some(Fingerprint::Digest(digest)) => (None, Some(*digest)),
        None => (None, None),
    }
}

fn join(state: Option<State>, digest: Option<u64>) -> Option<Fingerprint> {
    state.map(Fingerprint::Whole).or(digest.map(Fingerprint::Digest))
}

impl Coding {
    pub fn write_entries(self, entries: &[log::Entry], with_states: bool) -> Vec<WireEntry> {
        let write = |it: &log::Entry| {
            let (state, digest) = split(it.state.as_ref().filter(|_| with_states));
            let log::Entry { position, is_from_earlier_release, .. } = *it;
            let entry = (self.encode)(&it.bytes);
            WireEntry { position, entry, state, digest, is_from_earlier_release }
        };
        entries.iter().map(write).collect()
    }

    pub fn read_entries(self, entries: Vec<WireEntry>) -> Vec<log::Entry> {
        let read = |WireEntry { position, entry, state, digest, is_from_earlier_release }| {
            let (bytes, state) = ((self.decode)(entry), join(state, digest));
            log::Entry { position, bytes, state, is_from_earlier_release }
        };
        entries.into_iter().map(read).collect()
    }

    pub fn write_snapshot(self, it: &log::Snapshot) -> WireSnapshot {
        let log::Snapshot { place, tail_after, is_from_earlier_release, .. } = *it;
        let content = (self.encode)(&it.bytes);
        WireSnapshot { place, tail_after: Some(tail_after), is_from_earlier_release, content }
    }

    pub fn read_snapshot(self, it: WireSnapshot) -> log::Snapshot {
        let WireSnapshot { place, tail_after, is_from_earlier_release, content } = it;
        let (tail_after, bytes) = (tail_after.unwrap_or(place.position), (self.decode)(content));
        log::Snapshot { place, tail_after, is_from_earlier_release, bytes }
    }

    pub fn write_history(self, it: &log::History) -> WireHistory {
        let replica_state = |it: &log::ReplicaState| {
            let (state, digest) = split(Some(&it.state));
            WireReplicaState { recovery: it.recovery, place: it.place, state, digest }
        };
        WireHistory {
            logs: it.logs.iter().map(|log| self.write_entries(log, true)).collect(),
            snapshots: it.snapshots.iter().map(|it| self.write_snapshot(it)).collect(),
            replica_states: it.replica_states.iter().map(replica_state).collect(),
            deliveries: it.deliveries,
        }
    }

    pub fn read_history(self, it: WireHistory) -> log::History {
        let replica_state = |WireReplicaState { recovery, place, state, digest }| {
            Some(log::ReplicaState { recovery, place, state: join(state, digest)? })
        };
        log::History {
            logs: it.logs.into_iter().map(|log| self.read_entries(log)).collect(),
            snapshots: it.snapshots.into_iter().map(|it| self.read_snapshot(it)).collect(),
            replica_states: it.replica_states.into_iter().filter_map(replica_state).collect(),
            deliveries: it.deliveries,
        }
    }
}
