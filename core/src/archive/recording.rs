//! One log in an archive, with every row that each entry changed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::diff::Difference;
use crate::log::{Bytes, Entry, Log, Place, ReplicaStart, Snapshot, State};
use crate::playback::Playback;
use crate::{Failure, Halt};

const CHECK: &str = "archive";

/// One partition's log.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Recording {
    pub partition: u32,
    pub entries: Vec<RecordedEntry>,
    pub snapshots: Vec<RecordedSnapshot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RecordedEntry {
    pub position: u64,
    #[serde(with = "super::file::base64_bytes")]
    pub bytes: Bytes,
    /// The rows that it wrote, as family, key and value.
    pub written: Vec<(String, String, Value)>,
    /// The rows that it removed, as family and key.
    pub removed: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RecordedSnapshot {
    pub position: u64,
    pub tail_after: u64,
    #[serde(with = "super::file::base64_bytes")]
    pub bytes: Bytes,
}

fn replay(log: &mut dyn Log, entry: &Bytes, place: &str) -> Result<(), Halt> {
    log.replay(entry)?.map_err(|reason| {
        let headline = format!("this build stops at {place}");
        let mut playback = Box::<Playback>::default();
        playback.note_files(log, entry);
        let failure = Failure::new(CHECK, "stopped", headline);
        let failure = failure.with_details(reason.lines().map(str::to_owned));
        Failure { playback: Some(playback), ..failure }.into()
    })
}

impl Recording {
    /// Replays a log, with a snapshot after each entry that writes to a family that `is_new`.
    pub fn of(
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
            // Every family must be seen by `is_new`, which `any` would not ensure.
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

    pub fn verify(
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
