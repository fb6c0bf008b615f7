//! Logs and snapshots of today's engine, with the states that they gave, for later builds to replay.
//!
//! The `upgrade` check needs both releases in one build. An archive needs only a file, and notices
//! any change in how old entries replay, even one made in shared code.

mod file;
mod traits;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use twinrun_core::diff::Difference;
use twinrun_generators::case::Settings;
use twinrun_generators::{Case, Options, generate, smaller};

use self::traits::{Trait, traits};
use crate::driver::Run;
use crate::subject::log::{Bytes, Entry, History, Log, Place, ReplicaStart, Snapshot, State};
use crate::subject::log_of;
use crate::{Failure, Halt, Subject};

const CHECK: &str = "archive";

/// Reading every state of a case takes far longer than running it, and soon shows nothing new.
const CASES_WITH_ROWS: u64 = 500;

/// Recorded logs of one engine. Keep the file of each release, and never record it again.
///
/// ```
/// use twinrun::archive::Archive;
/// use twinrun::builtin::BuiltIn;
///
/// let archive = Archive::record(&mut BuiltIn::new(), 1, 1).unwrap();
/// // A release writes it to a file, which the tests of later builds read.
/// archive.verify(&mut BuiltIn::new()).unwrap();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Archive {
    recordings: Vec<Recording>,
}

/// One partition's log.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Recording {
    partition: u32,
    entries: Vec<RecordedEntry>,
    snapshots: Vec<RecordedSnapshot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordedEntry {
    position: u64,
    #[serde(with = "file::base64_bytes")]
    bytes: Bytes,
    /// The rows that it wrote, as family, key and value.
    written: Vec<(String, String, Value)>,
    /// The rows that it removed, as family and key.
    removed: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordedSnapshot {
    position: u64,
    tail_after: u64,
    #[serde(with = "file::base64_bytes")]
    bytes: Bytes,
}

impl Archive {
    /// Runs generated cases, and keeps each that has something new, shrunk as far as it still does:
    /// a [kind](Log::kinds) of record, or a way in which a family's rows change.
    pub fn record(subject: &mut dyn Subject, seed: u64, cases: u64) -> Result<Self, Halt> {
        let options = Options { features: subject.declaration().features };
        let (mut archive, mut covered) = (Archive::default(), BTreeSet::new());
        for number in 0..cases {
            let case = generate(seed, number, &options);
            let reads_rows = number < CASES_WITH_ROWS;
            let new = &traits(subject, &case, reads_rows)? - &covered;
            if new.is_empty() {
                continue;
            }
            let needs_rows = new.iter().any(|it| matches!(it, Trait::Rows(..)));
            let mut has_new =
                |case: &Case| traits(subject, case, needs_rows).is_ok_and(|it| new.is_subset(&it));
            let case = smaller::shrink_within(case, options.features, &mut has_new);
            covered.extend(traits(subject, &case, true)?);
            archive.add(subject, &case)?;
        }
        Ok(archive)
    }

    /// Runs a case, and keeps its logs. It takes a snapshot wherever a family first has rows.
    pub fn add(&mut self, subject: &mut dyn Subject, case: &Case) -> Result<(), Halt> {
        let history = history(subject, case)?;
        for (partition, entries) in (0..).zip(&history.logs) {
            let mut seen: BTreeSet<_> = self.families().map(str::to_owned).collect();
            let mut is_new = |family: &str| seen.insert(family.to_owned());
            self.recordings.push(Recording::of(log_of(subject)?, partition, entries, &mut is_new)?);
        }
        Ok(())
    }

    /// Replays every log, from its start and from each of its snapshots, and fails at the first
    /// state that is not the recorded one.
    pub fn verify(&self, subject: &mut dyn Subject) -> Result<(), Halt> {
        subject.reset(&Settings::default())?;
        for (number, recording) in (1..).zip(&self.recordings) {
            recording.verify(log_of(subject)?, number, None)?;
            for snapshot in &recording.snapshots {
                recording.verify(log_of(subject)?, number, Some(snapshot))?;
            }
        }
        Ok(())
    }

    /// Every entry of every log.
    pub fn entries(&self) -> impl Iterator<Item = &Bytes> {
        self.recordings.iter().flat_map(|it| &it.entries).map(|entry| &entry.bytes)
    }

    /// The family of every row that an entry wrote.
    pub fn families(&self) -> impl Iterator<Item = &str> {
        let entries = self.recordings.iter().flat_map(|it| &it.entries);
        entries.flat_map(|entry| &entry.written).map(|(family, ..)| family.as_str())
    }

    /// How many logs and how many snapshots it holds.
    pub fn counts(&self) -> (usize, usize) {
        (self.recordings.len(), self.recordings.iter().map(|it| it.snapshots.len()).sum())
    }
}

/// What the subject commits in a case; nothing, if it never goes idle.
fn history(subject: &mut dyn Subject, case: &Case) -> Result<History, Halt> {
    if Run::drive(subject, case, &mut |_, _, _| Ok(()))?.gave_up() {
        return Ok(History::default());
    }
    log_of(subject)?.history()
}

fn replay(log: &mut dyn Log, entry: &Bytes, place: &str) -> Result<(), Halt> {
    log.replay(entry)?.map_err(|reason| {
        let headline = format!("this build stops at {place}");
        Failure::new(CHECK, "stopped", headline).with_details([reason]).into()
    })
}

impl Recording {
    /// Replays a log, with a snapshot after each entry that writes to a family that `is_new`.
    fn of(
        log: &mut dyn Log,
        partition: u32,
        entries: &[Entry],
        is_new: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Self, Halt> {
        let mut recording = Recording { partition, entries: Vec::new(), snapshots: Vec::new() };
        log.start_replica(ReplicaStart { partition, ..ReplicaStart::default() })?;
        let mut before = State::default();
        for Entry { position, bytes, .. } in entries.iter().cloned() {
            replay(log, &bytes, &format!("position {position} of its own log"))?;
            let after = log.replica_state()?;
            let written: Vec<_> = (after.rows())
                .filter(|&(family, key, value)| before.get(family, key) != Some(value))
                .map(|(family, key, value)| (family.to_owned(), key.to_owned(), value.clone()))
                .collect();
            let removed = (before.rows())
                .filter(|(family, key, _)| after.get(family, key).is_none())
                .map(|(family, key, _)| (family.to_owned(), key.to_owned()))
                .collect();
            if written.iter().filter(|(family, ..)| is_new(family)).count() > 0 {
                recording.snapshots.extend(log.replica_snapshot()?.map(|snapshot| {
                    let Snapshot { tail_after, bytes, .. } = snapshot;
                    RecordedSnapshot { position, tail_after, bytes }
                }));
            }
            recording.entries.push(RecordedEntry { position, bytes, written, removed });
            before = after;
        }
        Ok(recording)
    }

    fn verify(
        &self,
        log: &mut dyn Log,
        number: usize,
        from: Option<&RecordedSnapshot>,
    ) -> Result<(), Halt> {
        let partition = self.partition;
        let snapshot = from.map(|recorded| Snapshot {
            place: Place { partition, position: recorded.position },
            tail_after: recorded.tail_after,
            is_from_earlier_release: false,
            bytes: recorded.bytes.clone(),
        });
        let start = ReplicaStart { partition, snapshot: snapshot.as_ref(), ..Default::default() };
        log.start_replica(start)?;
        let origin = from.map(|it| format!(", from its snapshot at {}", it.position));
        let (mut recorded, mut entries) = (State::default(), Vec::new());
        for RecordedEntry { position, bytes, written, removed } in &self.entries {
            let place = format!(
                "position {position} of recorded log {number}{}",
                origin.as_deref().unwrap_or_default()
            );
            written.iter().for_each(|(family, key, value)| recorded.insert(family, key, value));
            for (family, key) in removed {
                recorded.0.get_mut(family).and_then(|rows| rows.remove(key));
            }
            let (position, bytes) = (*position, bytes.clone());
            if from.is_none_or(|snapshot| position > snapshot.tail_after) {
                replay(log, &bytes, &place)?;
            }
            entries.push(Entry { position, bytes, state: None, is_from_earlier_release: false });
            if from.is_some_and(|snapshot| position < snapshot.position) {
                continue;
            }
            let states = [&recorded, &log.replica_state()?];
            let explain = &mut |family: &str, key: &str| log.explain(&entries, family, key);
            let labels = ["recorded", "now"];
            if let Some(difference) = Difference::between(labels, states, &BTreeSet::new(), explain)
            {
                let headline = format!("this build's state differs at {place}");
                return Err(difference.into_failure(CHECK, headline).into());
            }
        }
        Ok(())
    }
}
