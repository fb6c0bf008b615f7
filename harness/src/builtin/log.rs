//! The built-in engine's log capability.

use twinrun_core::clock::REPLICA_AHEAD_MS;
use twinrun_engine::log::{Batch, Snapshot as EngineSnapshot};
use twinrun_engine::records::ProcessInstanceEvent::ElementActivated;
use twinrun_engine::records::{Body, Event, Record};
use twinrun_engine::state::State as EngineState;
use twinrun_engine::{
    Audit, Config, Error as EngineError, InterPartitionCommand, Leader, Observer, PartitionId,
    Position, Release, Replayer, Reprocessor,
};
use twinrun_generators::case::START_MS;

use super::observe::Tracker;
use super::{BuiltIn, explain, release};
use crate::subject::log::{
    Bytes, Entry, Explanation, Fingerprint, History, Log, Place, Recovery, ReplicaStart,
    ReplicaState, Snapshot, State,
};
use crate::{Error, Halt};

/// Notes what the engine does during one case.
pub(super) struct Recorder {
    pub tracker: Tracker,
    pub audit: Audit,
    /// The sends that have arrived, oldest first.
    pub delivered: Vec<InterPartitionCommand>,
    history: History,
    whole_states: Vec<Place>,
}

impl Recorder {
    pub fn new(partitions: usize, whole_states: Vec<Place>) -> Self {
        let history = History { logs: vec![Vec::new(); partitions], ..History::default() };
        Recorder {
            tracker: Tracker::default(),
            audit: Audit::new(partitions, explain::time),
            delivered: Vec::new(),
            history,
            whole_states,
        }
    }

    pub fn note_snapshot(&mut self, config: &Config, snapshot: &EngineSnapshot) {
        self.history.snapshots.push(core_snapshot(config, snapshot));
    }

    pub fn note_replica_state(
        &mut self,
        recovery: Recovery,
        index: usize,
        at: Position,
        state: &EngineState,
    ) {
        self.audit.note_position(at, state);
        let place = Place { partition: index as u32, position: at.0 };
        self.history.replica_states.push(ReplicaState {
            recovery,
            place,
            state: self.fingerprint(place, state),
        });
    }

    fn fingerprint(&self, place: Place, state: &EngineState) -> Fingerprint {
        if self.whole_states.contains(&place) {
            Fingerprint::Whole(state.into())
        } else {
            Fingerprint::Digest(state.digest())
        }
    }
}

impl Observer for Recorder {
    fn batch(&mut self, leader: &Leader, batch: &Batch, records: &[Record]) {
        self.tracker.batch(leader, records);
        self.audit.batch(leader, batch, records);
        let place = place(leader.config(), batch.last_position());
        let entry = Entry {
            position: place.position,
            bytes: batch.bytes().clone(),
            state: Some(self.fingerprint(place, leader.state())),
            is_from_earlier_release: batch.header().release == Release::Earlier,
        };
        self.history.logs[place.partition as usize].push(entry);
    }

    fn delivery(&mut self, send: &InterPartitionCommand) {
        self.delivered.push(send.clone());
    }
}

fn place(config: &Config, position: Position) -> Place {
    Place { partition: config.partition.0 - 1, position: position.0 }
}

fn core_snapshot(config: &Config, snapshot: &EngineSnapshot) -> Snapshot {
    Snapshot {
        place: place(config, snapshot.position()),
        tail_after: snapshot.last_processed().0,
        is_from_earlier_release: config.release == Release::Earlier,
        bytes: snapshot.bytes().clone(),
    }
}

impl BuiltIn {
    /// How one partition of the case's engine is set up.
    fn config(&self, partition: u32) -> Config {
        let of_case = self.cluster.as_ref().map(|it| *it.engine.leaders()[0].config());
        let partition = PartitionId(partition.saturating_add(1));
        Config { partition, faults: self.faults, ..of_case.unwrap_or_default() }
    }

    fn replica(&mut self) -> Result<&mut (Config, Replayer), Halt> {
        self.replica.as_mut().ok_or_else(|| Error::Unusable("no replica runs".to_owned()).into())
    }
}

impl Log for BuiltIn {
    fn history(&mut self) -> Result<History, Halt> {
        let recorder = self.cluster().engine.observer().0;
        recorder.audit.note_end_of_case();
        let logs = vec![Vec::new(); recorder.history.logs.len()];
        let history =
            std::mem::replace(&mut recorder.history, History { logs, ..History::default() });
        Ok(History { deliveries: recorder.delivered.len(), ..history })
    }

    fn start_replica(&mut self, start: ReplicaStart<'_>) -> Result<(), Halt> {
        let config =
            Config { release: release(start.is_earlier_release), ..self.config(start.partition) };
        let snapshot =
            start.snapshot.map(|snapshot| EngineSnapshot::decode(snapshot.bytes.clone()));
        let snapshot = snapshot.transpose().map_err(EngineError::Snapshot)?;
        let mut replayer = Replayer::start(config, snapshot.as_ref())?;
        replayer.share_files(&self.cluster_files);
        replayer.set_clock(START_MS + REPLICA_AHEAD_MS);
        self.replica = Some((config, replayer));
        Ok(())
    }

    fn replay(&mut self, entry: &Bytes) -> Result<Result<(), String>, Halt> {
        let (_, replayer) = self.replica()?;
        let batch = Batch::decode(entry.clone()).map_err(|cause| cause.to_string());
        Ok(batch.and_then(|batch| replayer.replay(&batch).map_err(|error| error.to_string())))
    }

    fn replica_state(&mut self) -> Result<State, Halt> {
        Ok(self.replica()?.1.state().into())
    }

    fn replica_digest(&mut self) -> Result<u64, Halt> {
        Ok(self.replica()?.1.state().digest())
    }

    fn replica_snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        let (config, replayer) = self.replica()?;
        Ok(Some(core_snapshot(config, &replayer.snapshot())))
    }

    fn keep_whole_state(&mut self, place: Place) {
        self.next_whole_states.push(place);
    }

    fn reprocess(&mut self, partition: u32, log: &[Entry]) -> Result<Option<Vec<Bytes>>, Halt> {
        let mut engine = Reprocessor::start(self.config(partition))?;
        engine.share_files(&self.reprocessed_files);
        let mut written = Vec::with_capacity(log.len());
        for batch in batches(log) {
            if let Some(redone) = engine.redo(&batch)? {
                written.push(redone.bytes().clone());
            }
        }
        Ok(Some(written))
    }

    fn describe(&mut self, entry: &Bytes) -> Vec<String> {
        Batch::decode(entry.clone())
            .map_or_else(|it| vec![it.to_string()], |it| explain::batch(&it))
    }

    fn kinds(&mut self, entry: &Bytes) -> Vec<String> {
        let Ok(batch) = Batch::decode(entry.clone()) else { return Vec::new() };
        let kind = |(_, record): (_, Record)| {
            let (value_type, intent) = record.name();
            match record.body {
                // Appliers consult the parsed model, so each release's reading of each element
                // counts.
                Body::Event { event: Event::ProcessInstance(ElementActivated(it)), .. } => {
                    let release = batch.header().release;
                    format!("{:?} {:?} {release:?}", it.bpmn_element_type, it.bpmn_event_type)
                }
                Body::Event { version, .. } => format!("{value_type} {intent} v{version}"),
                Body::Command { .. } => format!("{value_type} {intent}"),
                Body::Rejection { .. } | Body::Nothing => record.record_type().to_owned(),
            }
        };
        batch.records().flatten().map(kind).collect()
    }

    fn explain(&mut self, log: &[Entry], family: &str, key: &str) -> Explanation {
        let Ok(mut replayer) = Replayer::start(self.config(0), None) else {
            return Explanation::default();
        };
        replayer.set_clock(START_MS + REPLICA_AHEAD_MS);
        explain::row(replayer, batches(log), family, key)
    }
}

/// The entries as batches, up to the first that is not one.
fn batches(log: &[Entry]) -> impl Iterator<Item = Batch> {
    log.iter().map_while(|entry| Batch::decode(entry.bytes.clone()).ok())
}
