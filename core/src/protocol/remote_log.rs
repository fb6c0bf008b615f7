//! The log of a system behind the protocol, with its replica in another process.

use std::collections::BTreeMap;

use super::Adapter;
use super::log_messages::{self as wire, LogRequest};
use super::quoting::{cited, one_line};
use crate::Halt;
use crate::clock::{REPLICA_AHEAD_MS, START_MS};
use crate::log::{
    Bytes, Divergence, Entry, Explanation, Fingerprint, History, Log, Place, ReplicaStart,
    Snapshot, State, replay_each,
};

/// A replica's reason for stopping, with each of its lines marked as the adapter's.
fn cited_lines(reason: &str) -> String {
    reason.split('\n').map(cited).collect::<Vec<_>>().join("\n")
}

impl Adapter {
    /// Leaves these families out of all later states, as if they were declared `transient`.
    pub fn leave_out(&mut self, families: impl IntoIterator<Item = String>) {
        self.hello.transient.extend(families);
    }

    fn drop_transient(&self, state: &mut State) {
        state.0.retain(|family, _| !self.hello.transient.contains(family));
    }
}

impl Log for Adapter {
    fn history(&mut self) -> Result<History, Halt> {
        let mut history = self.coding.read_history(self.ask(&LogRequest::History {})?);
        let after_entries = history.logs.iter_mut().flatten().flat_map(|entry| &mut entry.state);
        let of_replicas = history.replica_states.iter_mut().map(|it| &mut it.state);
        for state in after_entries.chain(of_replicas) {
            if let Fingerprint::Whole(state) = state {
                self.drop_transient(state);
            }
        }
        Ok(history)
    }

    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt> {
        self.prepare_for_replicas(START_MS + REPLICA_AHEAD_MS)?;
        let ReplicaStart { partition, is_earlier_release, snapshot } = start;
        let snapshot = snapshot.map(|snapshot| self.coding.write_snapshot(snapshot));
        let request = LogRequest::StartReplica { partition, is_earlier_release, snapshot };
        self.replica_digest = self.ask_replica::<wire::Replayed>(&request)?.digest;
        Ok(())
    }

    fn is_elsewhere(&self) -> bool {
        true
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        let wire::Replayed { stopped, digest } =
            self.ask_replica(&LogRequest::Replay { entry: (self.coding.encode)(entry) })?;
        self.replica_digest = digest;
        Ok(stopped.map_or(Ok(()), |reason| Err(cited_lines(&reason))))
    }

    fn replay_all(
        &mut self,
        entries: &[(&Bytes, Option<u64>)],
    ) -> Result<Option<Divergence>, Halt> {
        if !self.hello.replays_all {
            return replay_each(self, entries);
        }
        let encode = |&(entry, digest): &(&Bytes, _)| wire::EntryToReplay {
            entry: (self.coding.encode)(entry),
            digest,
        };
        let request = LogRequest::ReplayAll { entries: entries.iter().map(encode).collect() };
        let wire::ReplayedAll { divergence, digest } = self.ask_replica(&request)?;
        self.replica_digest = digest;
        let Some(Divergence { index, stopped }) = divergence else { return Ok(None) };
        if index >= entries.len() {
            let count = entries.len();
            let cause =
                format!("the reply to `replay_all` names entry {index} of {count}, counted from 0");
            return Err(self.broken(&cause).into());
        }
        Ok(Some(Divergence { index, stopped: stopped.as_deref().map(cited_lines) }))
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        let wire::StateReply { mut state } = self.ask_replica(&LogRequest::ReplicaState {})?;
        self.drop_transient(&mut state);
        Ok(state)
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        self.replica_digest.map_or_else(|| Ok(self.replica_state()?.digest()), Ok)
    }

    fn replica_snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        let wire::SnapshotReply { snapshot } = self.ask_replica(&LogRequest::ReplicaSnapshot {})?;
        Ok(snapshot.map(|snapshot| self.coding.read_snapshot(snapshot)))
    }

    fn keep_whole_state(&mut self, place: Place) {
        self.next_whole_states.push(place);
    }

    fn reprocess(&mut self, partition: u32, log: &[Entry]) -> Result<Option<Vec<Bytes>>, Halt> {
        self.prepare_for_replicas(START_MS)?;
        let entries = self.coding.write_entries(log, false);
        let wire::Reprocessed { entries } =
            self.ask_replica(&LogRequest::Reprocess { partition, entries })?;
        Ok(entries.map(|entries| entries.into_iter().map(self.coding.decode).collect()))
    }

    // The last three only improve the words for a failure that is already certain.
    fn describe(&mut self, entry: &Bytes) -> Vec<String> {
        let entry = (self.coding.encode)(entry);
        let described = self.ask::<wire::Described>(&LogRequest::Describe { entry: entry.clone() });
        described.ok().and_then(|it| it.lines).unwrap_or(vec![entry])
    }

    fn files(&mut self, entry: &Bytes) -> BTreeMap<String, String> {
        let request = LogRequest::Describe { entry: (self.coding.encode)(entry) };
        self.ask::<wire::Described>(&request).unwrap_or_default().files
    }

    fn explain(&mut self, log: &[Entry], family: &str, key: &str) -> Explanation {
        let entries = self.coding.write_entries(log, false);
        let request = LogRequest::Explain { entries, family: family.into(), key: key.into() };
        let explanation: Explanation = self.ask(&request).unwrap_or_default();
        Explanation { writer: explanation.writer.as_deref().map(one_line), ..explanation }
    }
}
