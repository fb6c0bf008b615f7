//! `snapshot`: any snapshot, or a snapshot of one, plus the log's tail equals full replay.

use twinrun_generators::Feature;

use super::compare::{Replica, Witness};
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::subject::log::{self, Entry, Recovery, ReplicaStart};
use crate::{Halt, Subject};

const WITNESS: Witness =
    Witness { check: "snapshot", who: "the restored engine", label: "restored" };

pub(super) struct Snapshot;

impl Check for Snapshot {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.has_log && subject.features.has(Feature::Snapshot)
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let history = trial.history(subject)?;
        for (index, snapshot) in history.snapshots.iter().enumerate() {
            let partition = snapshot.place.partition;
            let Some(log) = history.logs.get(partition as usize) else { continue };
            // Once two snapshots agree at the later one's place, one tail serves for both.
            let mut later = history.snapshots[index + 1..].iter().map(|later| later.place);
            let next = later.find(|place| place.partition == partition);
            let end = next.map_or(u64::MAX, |next| next.position.max(snapshot.place.position));
            let log = &log[..log.partition_point(|entry| entry.position <= end)];
            recover_twice(trial, subject, snapshot, log)?;
        }
        let has_sightings = WITNESS.judge_sightings(Recovery::Restored, trial, subject)?;
        Ok(has_sightings || !history.snapshots.is_empty())
    }
}

/// Recovers from the snapshot, takes another at the last moment of recovery, and goes on from that.
fn recover_twice(
    trial: &Trial<'_>,
    subject: &mut dyn Subject,
    snapshot: &log::Snapshot,
    log: &[Entry],
) -> Result<(), Halt> {
    let (partition, position) = (snapshot.place.partition, snapshot.place.position);
    let is_earlier_release = snapshot.is_from_earlier_release
        && log.last().is_none_or(|entry| entry.is_from_earlier_release);
    let start = |snapshot| ReplicaStart { partition, is_earlier_release, snapshot: Some(snapshot) };
    let tail = |after| &log[log.partition_point(|entry| entry.position <= after)..];

    let entries = tail(snapshot.tail_after);
    let (held, rest) = entries.split_at(entries.partition_point(|it| it.position < position));
    let mut replica = Replica::start(WITNESS, trial, subject, start(snapshot))?;
    replica.follow(held, position)?;
    let Some(second) = replica.snapshot()? else { return replica.follow(rest, position) };

    let mut replica = Replica::start(WITNESS, trial, subject, start(&second))?;
    let entries = tail(second.tail_after);
    match log.last() {
        Some(last) if entries.is_empty() => replica.compare(last),
        _ => replica.follow(entries, position),
    }
}
