//! The log and the snapshots that twinrun keeps for a Rust system, and its replicas.
//!
//! States are compared as Rust values. An entry's digest is only its position, and a replica has
//! that digest if its state equals the one that the leader had there.

use std::rc::Rc;

use serde_json::Value;

use super::earlier::{Earlier, EarlierState};
use super::in_process::replay;
use super::{EventSourced, InProcess, json};
use crate::log::{
    Bytes, Entry, Explanation, Fingerprint, History, Log, Place, Recovery, ReplicaStart,
    ReplicaState, Snapshot, State,
};
use crate::system::step;
use crate::{Error, Failure, Halt};

/// Leads an entry that the earlier release wrote. The rest is a JSON list of events, as always.
pub(super) const EARLIER_MARK: &[u8] = b"earlier ";
/// The digest of a state that is not the leader's.
const DIFFERENT: u64 = u64::MAX;

/// A state at some moment. Of the earlier release's, only the rows that both releases have count.
#[derive(Clone, PartialEq)]
pub enum Recorded<S> {
    Current(Rc<S>),
    Earlier(Rc<State>),
}

impl<S: EventSourced> Recorded<S> {
    pub(super) fn rows(&self) -> State {
        match self {
            Recorded::Current(state) => json::rows(&**state),
            Recorded::Earlier(rows) => State::clone(rows),
        }
    }
}

/// What one command wrote, and the leader's state after it.
pub(super) struct StoredEntry<S> {
    pub bytes: Bytes,
    state: Recorded<S>,
}

impl<S> StoredEntry<S> {
    pub fn is_from_earlier_release(&self) -> bool {
        matches!(self.state, Recorded::Earlier(_))
    }
}

/// What a case has stored.
#[derive(Default)]
pub(super) struct Store<S> {
    pub entries: Vec<StoredEntry<S>>,
    pub snapshots: Vec<Snapshot>,
    /// The states of the system's own followers and new leaders, each with its position.
    pub reported: Vec<(Recovery, usize, Recorded<S>)>,
    /// Whether the next history is to have rows in the place of digests.
    gives_rows: bool,
}

impl<S: EventSourced> Store<S> {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.snapshots.clear();
        self.reported.clear();
    }

    pub fn append(&mut self, bytes: Bytes, state: Recorded<S>) {
        self.entries.push(StoredEntry { bytes, state });
    }

    pub fn snapshot(&mut self, state: &S, position: usize) -> Result<(), Error> {
        self.snapshots.push(snapshot_of(state, position)?);
        Ok(())
    }

    fn state_at(&self, position: usize) -> Option<&Recorded<S>> {
        self.entries.get(position.checked_sub(1)?).map(|entry| &entry.state)
    }
}

fn snapshot_of(state: &impl EventSourced, position: usize) -> Result<Snapshot, Error> {
    let bytes = serde_json::to_vec(state).map_err(|error| {
        let advice = "add `.without(\"snapshot\")` if the system takes no snapshots";
        Error::Unusable(format!("the state cannot be written as JSON: {error}; {advice}"))
    })?;
    let (place, tail_after) = (place(position), position as u64);
    Ok(Snapshot { place, tail_after, is_from_earlier_release: false, bytes: bytes.into() })
}

fn place(position: usize) -> Place {
    Place { partition: 0, position: position as u64 }
}

/// A copy of the system that only replays.
#[derive(Default)]
pub(super) struct Replica<S> {
    pub state: S,
    /// How many entries it has taken in.
    pub position: usize,
    /// Its state in the place of `state`, if it runs as the earlier release.
    earlier_state: Option<Box<dyn EarlierState>>,
    /// Whether the earlier release wrote the last entry that it replayed.
    is_in_earlier_log: bool,
}

impl<S: EventSourced> Replica<S> {
    /// Starts empty, or from a snapshot of the log that the store holds.
    pub fn start(snapshot: Option<&Snapshot>, store: &Store<S>) -> Result<Self, Halt> {
        let Some(Snapshot { place, bytes, .. }) = snapshot else { return Ok(Replica::default()) };
        let state = serde_json::from_slice(bytes).map_err(|error| {
            let details = [error.to_string(), String::from_utf8_lossy(bytes).into_owned()];
            Failure::new("snapshot", "unreadable", "a snapshot cannot be read")
                .with_details(details)
        })?;
        let position = place.position as usize;
        let is_in_earlier_log = matches!(store.state_at(position), Some(Recorded::Earlier(_)));
        Ok(Replica { state, position, earlier_state: None, is_in_earlier_log })
    }

    pub fn replay(&mut self, entry: &[u8]) -> Result<(), String> {
        let earlier_events = entry.strip_prefix(EARLIER_MARK);
        match (&mut self.earlier_state, earlier_events) {
            (Some(state), Some(events)) => state.replay(events)?,
            (Some(_), None) => return Err("the earlier release is not run on later entries".into()),
            (None, events) => replay(&mut self.state, events.unwrap_or(entry))?,
        }
        self.position += 1;
        self.is_in_earlier_log = earlier_events.is_some();
        Ok(())
    }

    /// Its state, in the form that the leader's has at its position.
    pub fn recorded(&self, earlier: Option<&Earlier>) -> Recorded<S> {
        let Some(earlier) = earlier.filter(|_| self.is_in_earlier_log) else {
            return Recorded::Current(Rc::new(self.state.clone()));
        };
        let state = self.earlier_state.as_deref().unwrap_or(&self.state);
        Recorded::Earlier(Rc::new(earlier.shared(state.json())))
    }
}

/// An entry's events, with the items of their sets in order.
fn events<S: EventSourced>(entry: &[u8]) -> Vec<Value> {
    let entry = entry.strip_prefix(EARLIER_MARK).unwrap_or(entry);
    let written: Vec<Value> = serde_json::from_slice(entry).unwrap_or_default();
    let in_order = |written: Value| {
        let read = serde_json::from_value::<S::Event>(written.clone());
        // An event that changes on being read is shown as it was written.
        let is_whole = |json: &Value| json.to_string().len() == written.to_string().len();
        read.and_then(|event| json::canonical(&event)).ok().filter(is_whole).unwrap_or(written)
    };
    written.into_iter().map(in_order).collect()
}

pub(super) fn describe<S: EventSourced>(entry: &[u8]) -> Vec<String> {
    let words = |event: &Value| step::describe(&step::to_line(event).unwrap_or_default());
    events::<S>(entry).iter().map(words).collect()
}

impl<S: EventSourced> Log for InProcess<S> {
    fn history(&mut self) -> Result<History, Halt> {
        let gives_rows = std::mem::take(&mut self.store.gives_rows);
        let store = &self.store;
        let fingerprint = |state: &Recorded<S>, digest| match gives_rows {
            true => Fingerprint::Whole(state.rows()),
            false => Fingerprint::Digest(digest),
        };
        let entries = (1..).zip(&store.entries).map(|(position, entry)| Entry {
            position,
            bytes: entry.bytes.clone(),
            state: Some(fingerprint(&entry.state, position)),
            is_from_earlier_release: entry.is_from_earlier_release(),
        });
        let reported = store.reported.iter().map(|&(recovery, position, ref state)| {
            let is_right = store.state_at(position) == Some(state);
            let digest = if is_right { position as u64 } else { DIFFERENT };
            ReplicaState { recovery, place: place(position), state: fingerprint(state, digest) }
        });
        Ok(History {
            logs: vec![entries.collect()],
            snapshots: store.snapshots.clone(),
            replica_states: reported.collect(),
            deliveries: 0,
        })
    }

    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt> {
        let earlier = self.earlier.as_ref().filter(|_| start.is_earlier_release);
        let earlier_state = earlier.map(|earlier| (earlier.start)());
        self.replica = Replica { earlier_state, ..Replica::start(start.snapshot, &self.store)? };
        Ok(())
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        Ok(self.replica.replay(entry))
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        Ok(self.replica.recorded(self.earlier.as_ref()).rows())
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        let is_right = match self.store.state_at(self.replica.position) {
            Some(Recorded::Current(state)) => **state == self.replica.state,
            earlier => earlier == Some(&self.replica.recorded(self.earlier.as_ref())),
        };
        Ok(if is_right { self.replica.position as u64 } else { DIFFERENT })
    }

    fn replica_snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        Ok(Some(snapshot_of(&self.replica.state, self.replica.position)?))
    }

    fn keep_whole_state(&mut self, _: Place) {
        self.store.gives_rows = true;
    }

    fn remembers_states(&self) -> bool {
        true
    }

    fn are_same(&self, first: &Bytes, second: &Bytes) -> bool {
        first == second || events::<S>(first) == events::<S>(second)
    }

    fn describe(&mut self, entry: &Bytes) -> Vec<String> {
        describe::<S>(entry)
    }

    fn kinds(&mut self, entry: &Bytes) -> Vec<String> {
        events::<S>(entry).iter().map(|event| step::name_of(event).into()).collect()
    }

    fn explain(&mut self, log: &[Entry], family: &str, key: &str) -> Explanation {
        let events = log.last().map(|entry| describe::<S>(&entry.bytes)).unwrap_or_default();
        let writer = match events.join("; ") {
            _ if family.starts_with(json::UNSERIALIZED) => {
                "the state's JSON loses this field".to_owned()
            }
            events if events.is_empty() => "after a command that wrote no event".to_owned(),
            events => format!("after {events}"),
        };
        Explanation {
            subject: Some(key.to_owned()),
            writer: Some(writer),
            ..Explanation::default()
        }
    }
}
