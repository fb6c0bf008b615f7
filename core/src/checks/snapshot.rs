//! `snapshot`: any snapshot, or a snapshot of one, plus the log's tail equals full replay.

use super::replica::{Replica, Witness};
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;
use crate::log::{self, Entry, Recovery, ReplicaStart};

const WITNESS: Witness =
    Witness { check: "snapshot", who: "the restored engine", label: "restored" };

pub(super) struct Snapshot;

impl<D: Domain> Check<D> for Snapshot {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn concern(&self) -> Concern {
        Concern::Replicas
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.has_log && subject.snapshots
    }

    fn expected_within(&self) -> Option<u64> {
        Some(super::MANY_CASES)
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        let history = trial.history(subject)?;
        let mut has_compared = false;
        for (index, snapshot) in history.snapshots.iter().enumerate() {
            let partition = snapshot.place.partition;
            let Some(log) = history.logs.get(partition as usize) else { continue };
            // Once two snapshots agree at the later one's place, one tail serves for both.
            let mut later = history.snapshots[index + 1..].iter().map(|later| later.place);
            let next = later.find(|place| place.partition == partition);
            let end = next.map_or(u64::MAX, |next| next.position.max(snapshot.place.position));
            let log = &log[..log.partition_point(|entry| entry.position <= end)];
            has_compared |= recover_twice(trial, subject, snapshot, log)?;
        }
        has_compared |= WITNESS.judge_reported(Recovery::Restored, trial, subject)?;
        Ok(Checked::held_if(has_compared))
    }
}

/// Recovers from the snapshot, takes another at the last moment of recovery, and goes on from that.
/// Says whether any state was compared.
fn recover_twice<D: Domain>(
    trial: &Trial<'_, D>,
    subject: &mut D::Subject,
    snapshot: &log::Snapshot,
    log: &[Entry],
) -> Result<bool, Halt> {
    let (partition, position) = (snapshot.place.partition, snapshot.place.position);
    let is_earlier_release = snapshot.is_from_earlier_release
        && log.last().is_none_or(|entry| entry.is_from_earlier_release);
    let start = |snapshot| ReplicaStart { partition, is_earlier_release, snapshot: Some(snapshot) };
    let tail = |after| &log[log.partition_point(|entry| entry.position <= after)..];

    let entries = tail(snapshot.tail_after);
    let (held, rest) = entries.split_at(entries.partition_point(|it| it.position < position));
    let mut replica = Replica::start(WITNESS, trial, subject, start(snapshot))?;
    replica.follow(held, position)?;
    let Some(second) = replica.snapshot()? else {
        replica.follow(rest, position)?;
        return Ok(replica.has_compared());
    };

    let mut replica = Replica::start(WITNESS, trial, subject, start(&second))?;
    let entries = tail(second.tail_after);
    match log.last() {
        Some(last) if entries.is_empty() => replica.compare(last)?,
        _ => replica.follow(entries, position)?,
    }
    Ok(replica.has_compared())
}
