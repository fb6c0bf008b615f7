//! The log of an engine in another process.

use super::Remote;
use super::coding::Coding;
use super::wire::{self, Done, Request};
use crate::subject::log::{
    Bytes, Divergence, Entry, Explanation, Fingerprint, History, Log, Place, ReplicaStart,
    Snapshot, State, replay_each,
};
use crate::{Error, Halt};

const AS_IT_IS: Coding = Coding {
    encode: |bytes| match str::from_utf8(bytes) {
        // This is several times as fast as the lossy way.
        Ok(text) => text.to_owned(),
        Err(_) => String::from_utf8_lossy(bytes).into_owned(),
    },
    decode: |text| text.into_bytes().into(),
};

impl Remote {
    fn drop_transient(&self, state: &mut State) {
        state.0.retain(|family, _| !self.hello.transient.contains(family));
    }
}

impl Log for Remote {
    fn history(&mut self) -> Result<History, Halt> {
        let mut history = AS_IT_IS.read_history(self.ask(&Request::History {})?);
        let after_entries = history.logs.iter_mut().flatten().flat_map(|entry| &mut entry.state);
        for state in after_entries.chain(history.replica_states.iter_mut().map(|it| &mut it.state))
        {
            if let Fingerprint::Whole(state) = state {
                self.drop_transient(state);
            }
        }
        Ok(history)
    }

    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt> {
        let ReplicaStart { partition, is_earlier_release, snapshot } = start;
        let snapshot = snapshot.map(|snapshot| AS_IT_IS.write_snapshot(snapshot));
        let request = Request::StartReplica { partition, is_earlier_release, snapshot };
        self.replica_digest = self.ask::<wire::Replayed>(&request)?.digest;
        Ok(())
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        let wire::Replayed { stopped, digest } =
            self.ask(&Request::Replay { entry: (AS_IT_IS.encode)(entry) })?;
        self.replica_digest = digest;
        Ok(stopped.map_or(Ok(()), Err))
    }

    fn replay_all(
        &mut self,
        entries: &[(&Bytes, Option<u64>)],
    ) -> Result<Option<Divergence>, Halt> {
        if !self.hello.replays_all {
            return replay_each(self, entries);
        }
        let offer = |&(entry, digest): &(&Bytes, _)| wire::Offered {
            entry: (AS_IT_IS.encode)(entry),
            digest,
        };
        let request = Request::ReplayAll { entries: entries.iter().map(offer).collect() };
        let wire::ReplayedAll { parting, digest } = self.ask(&request)?;
        self.replica_digest = digest;
        match parting {
            Some(Divergence { index, .. }) if index >= entries.len() => {
                let count = entries.len();
                let cause = format!(
                    "the reply to `replay_all` names entry {index} of {count}, counted from 0"
                );
                Err(Error::Unusable(format!("the engine broke the protocol: {cause}")).into())
            }
            parting => Ok(parting),
        }
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        let wire::ReplicaState { mut state } = self.ask(&Request::ReplicaState {})?;
        self.drop_transient(&mut state);
        Ok(state)
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        self.replica_digest.map_or_else(|| Ok(self.replica_state()?.digest()), Ok)
    }

    fn replica_snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        let wire::ReplicaSnapshot { snapshot } = self.ask(&Request::ReplicaSnapshot {})?;
        Ok(snapshot.map(|snapshot| AS_IT_IS.read_snapshot(snapshot)))
    }

    fn keep_whole_state(&mut self, place: Place) {
        // This and the last two only improve the words for a failure that is already certain.
        let _ = self.ask::<Done>(&Request::KeepWholeState(place));
    }

    fn reprocess(&mut self, partition: u32, log: &[Entry]) -> Result<Option<Vec<Bytes>>, Halt> {
        let entries = AS_IT_IS.write_entries(log, false);
        let wire::Reprocessed { entries } = self.ask(&Request::Reprocess { partition, entries })?;
        Ok(entries.map(|entries| entries.into_iter().map(AS_IT_IS.decode).collect()))
    }

    fn describe(&mut self, entry: &Bytes) -> Vec<String> {
        let entry = (AS_IT_IS.encode)(entry);
        let described = self.ask::<wire::Described>(&Request::Describe { entry: entry.clone() });
        described.ok().and_then(|it| it.lines).unwrap_or(vec![entry])
    }

    fn explain(&mut self, log: &[Entry], family: &str, key: &str) -> Explanation {
        let entries = AS_IT_IS.write_entries(log, false);
        let request = Request::Explain { entries, family: family.into(), key: key.into() };
        self.ask(&request).unwrap_or_default()
    }
}
