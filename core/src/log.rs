//! The optional capability of an engine that keeps a log.
//!
//! The engine processes a case as usual and notes its [`History`]. The checks then start a
//! *replica*, a second engine that only replays, and hand it the log's entries as opaque bytes.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::Halt;

/// An engine's log, and one replica at a time. A replica must share nothing with the engine that
/// processes, and should run under another clock.
///
/// The four methods without a default are enough for `replay` and `rerun`.
pub trait Log {
    /// What the engine has committed since its reset. It is asked once a case, at the end.
    fn history(&mut self) -> Result<History, Halt>;

    /// Drops the replica, and starts another.
    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt>;

    /// Hands the replica its next entry. The inner error is the replica's reason for stopping.
    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt>;

    /// Hands the replica entries for as long as it takes them and, after each that has a digest,
    /// has that digest. Only an engine for which a call is costly needs its own.
    fn replay_all(
        &mut self,
        entries: &[(&Bytes, Option<u64>)],
    ) -> Result<Option<Divergence>, Halt> {
        replay_each(self, entries)
    }

    /// The replica's state.
    fn replica_state(&mut self) -> Result<State, Halt>;

    /// The digest of the replica's state, made as those of [`Fingerprint::Digest`] are.
    fn replica_digest(&mut self) -> Result<u64, Halt> {
        Ok(self.replica_state()?.digest())
    }

    /// A snapshot of the replica, if the engine has snapshots.
    fn replica_snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        Ok(None)
    }

    /// Whether the replica runs in another process. Its digests may then differ for equal rows.
    fn is_elsewhere(&self) -> bool {
        false
    }

    /// Asks for [`Fingerprint::Whole`] at this place in the next case, which repeats one that
    /// failed. It may be asked for several places. Only an engine that gives digests needs it.
    fn keep_whole_state(&mut self, _place: Place) {}

    /// Whether [`Log::history`] can be asked again after [`Log::keep_whole_state`], and then gives
    /// the whole states of the run that has just ended. That saves running the case again.
    fn remembers_states(&self) -> bool {
        false
    }

    /// Whether two entries say the same.
    fn are_same(&self, first: &Bytes, second: &Bytes) -> bool {
        first == second
    }

    /// Processes the commands of one partition's entries again in a fresh engine, and gives the
    /// entries that this writes; `None` if the engine cannot.
    fn reprocess(&mut self, _partition: u32, _log: &[Entry]) -> Result<Option<Vec<Bytes>>, Halt> {
        Ok(None)
    }

    /// An entry's records in words, one a line.
    fn describe(&mut self, entry: &Bytes) -> Vec<String> {
        vec![String::from_utf8_lossy(entry).into_owned()]
    }

    /// An entry as files for the system's own tools, by name. A failure keeps those of its log's
    /// last entry.
    fn files(&mut self, _entry: &Bytes) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// The kinds of record in an entry, each version apart. An archive keeps a log for each kind.
    /// If none is named, it keeps logs for each kind of element and step instead.
    fn kinds(&mut self, _entry: &Bytes) -> Vec<String> {
        Vec::new()
    }

    /// Says what a row is, given its partition's entries up to where two states differ in it.
    fn explain(&mut self, _log: &[Entry], _family: &str, _key: &str) -> Explanation {
        Explanation::default()
    }
}

/// The entry at which [`Log::replay_all`] ended early.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Divergence {
    /// Its place among the entries, from 0.
    pub index: usize,
    /// The replica's reason, if it refused the entry. Otherwise it has another digest after it.
    pub stopped: Option<String>,
}

/// [`Log::replay_all`], one entry at a time.
pub fn replay_each(
    log: &mut (impl Log + ?Sized),
    entries: &[(&Bytes, Option<u64>)],
) -> Result<Option<Divergence>, Halt> {
    for (index, &(entry, digest)) in entries.iter().enumerate() {
        let stopped = log.replay(entry)?.err();
        if stopped.is_some() || digest.is_some() && digest != Some(log.replica_digest()?) {
            return Ok(Some(Divergence { index, stopped }));
        }
    }
    Ok(None)
}

/// Bytes that only the engine understands.
pub type Bytes = Arc<[u8]>;

/// A point in one partition's log: just after the entry with this position, or 0 for its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Place {
    /// The partition, from 0.
    pub partition: u32,
    /// The position.
    pub position: u64,
}

/// What an engine has committed, and what its schedule made it do.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Each partition's entries in order, those that compaction has cut included.
    pub logs: Vec<Vec<Entry>>,
    /// The snapshots that the schedule asked for.
    pub snapshots: Vec<Snapshot>,
    /// The states of its own followers and new leaders.
    pub replica_states: Vec<ReplicaState>,
    /// How many sends between partitions have arrived.
    pub deliveries: usize,
}

impl History {
    /// One partition's entries, up to and with the one at a place.
    pub fn entries_through(&self, place: Place) -> &[Entry] {
        let log = self.logs.get(place.partition as usize).map_or(&[][..], Vec::as_slice);
        &log[..log.partition_point(|entry| entry.position <= place.position)]
    }

    /// The processing engine's state at a place, if it gave one there.
    pub fn processed_state(&self, place: Place) -> Option<&Fingerprint> {
        self.entries_through(place).last()?.state.as_ref()
    }

    /// The same history with only the states that are whole.
    pub(crate) fn without_digests(mut self) -> Self {
        let is_digest = |state: &Fingerprint| matches!(state, Fingerprint::Digest(_));
        for entry in self.logs.iter_mut().flatten() {
            entry.state.take_if(|state| is_digest(state));
        }
        self.replica_states.retain(|reported| !is_digest(&reported.state));
        self
    }

    /// A place in words.
    pub fn name(&self, Place { partition, position }: Place) -> String {
        match self.logs.len() {
            1 => format!("position {position}"),
            _ => format!("position {position} of partition {}", partition + 1),
        }
    }
}

/// What is committed at once: a batch, or a single event.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its position, or that of its last record. Positions rise, from 1.
    pub position: u64,
    /// What it holds.
    pub bytes: Bytes,
    /// The processing engine's state after it. States are compared wherever there is one.
    pub state: Option<Fingerprint>,
    /// Whether the engine's earlier release wrote it.
    pub is_from_earlier_release: bool,
}

/// A copy of a state.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// How far its engine had got.
    pub place: Place,
    /// Recovery reads the entries after this position, which may lie before `place`.
    pub tail_after: u64,
    /// Whether the engine's earlier release took it.
    pub is_from_earlier_release: bool,
    /// What it holds.
    pub bytes: Bytes,
}

/// The state that one of the subject's own engines had at some place.
#[derive(Clone, Debug)]
pub struct ReplicaState {
    /// How the engine got there.
    pub recovery: Recovery,
    /// Where it stood. For a new leader, it is the last entry committed before the crash.
    pub place: Place,
    /// Its state.
    pub state: Fingerprint,
}

/// How an engine came by its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// It is a follower that replayed the log from its start.
    Replayed,
    /// It is a follower that began from a snapshot.
    Restored,
    /// It took over as the leader, after a restart or a promotion.
    TookOver,
    /// It read what an earlier release wrote.
    Upgraded,
}

/// How a replica starts.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReplicaStart<'a> {
    /// Its partition, from 0.
    pub partition: u32,
    /// Whether it runs as the engine's earlier release.
    pub is_earlier_release: bool,
    /// The snapshot that it starts from, if it does not start empty.
    pub snapshot: Option<&'a Snapshot>,
}

/// A state, or just enough of it to tell it from others.
#[derive(Clone, Debug)]
pub enum Fingerprint {
    /// The whole state, which is simplest.
    Whole(State),
    /// A digest, which is fastest. It needs [`Log::replica_digest`] and [`Log::keep_whole_state`].
    Digest(u64),
}

/// Rows by key, in families by name. Transient families are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct State(pub BTreeMap<String, BTreeMap<String, serde_json::Value>>);

impl State {
    /// Adds a row. It panics if the value has no form in JSON.
    pub fn insert(&mut self, family: &str, key: impl ToString, value: impl serde::Serialize) {
        let value = serde_json::to_value(value).expect("a row must have a form in JSON");
        self.0.entry(family.to_owned()).or_default().insert(key.to_string(), value);
    }

    /// Every row, as family, key and value.
    pub fn rows(&self) -> impl Iterator<Item = (&str, &str, &serde_json::Value)> {
        self.0.iter().flat_map(|(family, rows)| {
            rows.iter().map(move |(key, value)| (family.as_str(), key.as_str(), value))
        })
    }

    /// One row's value.
    pub fn get(&self, family: &str, key: &str) -> Option<&serde_json::Value> {
        self.0.get(family)?.get(key)
    }

    /// Equal for states with equal rows.
    pub fn digest(&self) -> u64 {
        use std::hash::{Hash, Hasher};
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        self.rows().for_each(|row| row.hash(&mut hasher));
        hasher.finish()
    }
}

/// A row in a person's words.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Explanation {
    /// What it is about, such as `job of task_1`.
    pub subject: Option<String>,
    /// What wrote it last, as a line such as `last written by JOB CREATED, position 9`.
    pub writer: Option<String>,
    /// What its keys stand for, such as `2251799813685251` for `task_1`.
    pub names: BTreeMap<i64, String>,
}

impl Explanation {
    /// A key as what it stands for, an instant as the time since the case began, and anything
    /// else as JSON.
    pub fn words(&self, value: &serde_json::Value) -> String {
        const DAY_SECONDS: i64 = 24 * 60 * 60;
        const LONGEST_CASE_MS: i64 = 10_000 * DAY_SECONDS * 1000;
        let Some(number) = value.as_i64() else { return value.to_string() };
        let elapsed_ms = number.saturating_sub(crate::clock::START_MS);
        if let Some(name) = self.names.get(&number) {
            name.clone()
        } else if (0..LONGEST_CASE_MS).contains(&elapsed_ms) {
            let (seconds, ms) = (elapsed_ms / 1000, elapsed_ms % 1000);
            let fraction = if ms == 0 { String::new() } else { format!(".{ms:03}") };
            format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        } else {
            number.to_string()
        }
    }
}
