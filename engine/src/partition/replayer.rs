//! Rebuilding a state from batches.

use super::{StateMachine, USUAL_BATCH_RECORDS};
use crate::definition_cache::DefinitionCache;
use crate::log::{Batch, Snapshot};
use crate::records::{Body, Record};
use crate::state::State;
use crate::{Config, Error, Fault, ParsedFiles, Position};

/// Rebuilds a state from the batches that it is handed. It runs no processor and has no effects.
#[derive(Debug)]
pub struct Replayer {
    pub(super) machine: StateMachine,
    /// The last command whose effects its snapshot held.
    snapshot_processed: Position,
    position: Position,
    events: Vec<(Position, Record)>,
    /// How many of `events` a planted fault has applied one at a time.
    #[cfg(feature = "faults")]
    events_applied: usize,
}

impl Replayer {
    /// Starts from a snapshot, or from nothing. Hand it the batches that end after
    /// [`State::last_processed`], in order.
    pub fn start(config: Config, snapshot: Option<&Snapshot>) -> Result<Self, Error> {
        let mut state: Box<State> = match snapshot {
            Some(snapshot) => Box::new(snapshot.state().map_err(Error::Snapshot)?),
            None => Box::default(),
        };
        let migrations = &mut state.transient.migrated_by;
        if let Some(&newer) = migrations.get(&()).filter(|&&release| release > config.release) {
            return Err(Error::NewerSnapshot(newer));
        }
        migrations.insert((), config.release);
        Ok(Replayer {
            snapshot_processed: state.last_processed(),
            position: snapshot.map_or(Position::START, Snapshot::position),
            machine: StateMachine {
                config,
                state,
                definition_cache: DefinitionCache::default(),
                now_ms: 0,
            },
            events: Vec::with_capacity(USUAL_BATCH_RECORDS),
            #[cfg(feature = "faults")]
            events_applied: 0,
        })
    }

    /// Lets the replayer take parsed files from a memo, and add to it.
    pub fn share_files(&mut self, files: &ParsedFiles) {
        self.machine.definition_cache.shared = Some(files.clone());
    }

    /// The replayer's state.
    pub fn state(&self) -> &State {
        &self.machine.state
    }

    /// How far into the log its state is.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Sets the replayer's clock, which must make no difference.
    pub fn set_clock(&mut self, now_ms: i64) {
        self.machine.now_ms = now_ms;
    }

    /// A copy of the replayer's state.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::of(&self.machine.state, self.position)
    }

    /// Applies a batch's events, all or none.
    pub fn replay(&mut self, batch: &Batch) -> Result<(), Error> {
        self.replay_watching(batch, |_, _, _| {})
    }

    /// Like [`Replayer::replay`], and shows each event, its position and the state after it.
    pub fn replay_watching(
        &mut self,
        batch: &Batch,
        mut watch: impl FnMut(Position, &Record, &State),
    ) -> Result<(), Error> {
        if self.prepare(batch)? {
            for (position, event) in &self.events {
                self.machine.apply(event);
                watch(*position, event, &self.machine.state);
            }
            self.store_header(batch);
        }
        self.position = self.position.max(batch.last_position());
        Ok(())
    }

    /// Applies a batch's next event as if it were a batch, as [`Fault::ReplayCommitsEachEvent`]
    /// does. Says whether that was the last one.
    #[cfg(feature = "faults")]
    pub(super) fn replay_one_event(&mut self, batch: &Batch) -> Result<bool, Error> {
        if self.prepare(batch)? {
            if let Some((_, event)) = self.events.get(self.events_applied) {
                self.machine.apply(event);
            }
            self.store_header(batch);
            self.events_applied += 1;
            if self.events_applied < self.events.len() {
                return Ok(false);
            }
        }
        self.events_applied = 0;
        self.position = self.position.max(batch.last_position());
        Ok(true)
    }

    /// Decodes and checks every event before any is applied. Says whether the batch must be
    /// applied, which it need not be if the snapshot holds it.
    fn prepare(&mut self, batch: &Batch) -> Result<bool, Error> {
        let StateMachine { config, state, .. } = &mut self.machine;
        let first = batch.header().first_position;
        if first > self.position.plus(1) {
            return Err(Error::damaged(self.position.plus(1), "the record is missing"));
        }
        let Some(source) = batch.header().source_position else { return Ok(false) };
        if source <= self.snapshot_processed {
            if config.faults.has(Fault::ReplayRewindsLastProcessed) {
                state.bookkeeping.last_processed.insert((), source);
            }
            return Ok(false);
        }
        self.events.clear();
        for decoded in batch.events() {
            let (position, record) = decoded.map_err(|cause| Error::damaged(first, cause))?;
            let Body::Event { ref event, version } = record.body else {
                return Err(Error::damaged(position, "the record is framed as an event"));
            };
            if (1..=event.version(config.release)).contains(&version) {
                self.events.push((position, record));
            } else if !config.faults.has(Fault::UnknownEventVersionSkipped) {
                let (value_type, intent) = record.name();
                return Err(Error::UnknownVersion { position, value_type, intent, version });
            }
        }
        Ok(true)
    }

    fn store_header(&mut self, batch: &Batch) {
        let StateMachine { config, state, .. } = &mut self.machine;
        let mut highest_key = batch.header().highest_key;
        if config.faults.has(Fault::ReplayTrustsClientKeys) {
            let keys = batch.records().flatten().map(|(_, record)| record.key);
            let own_keys = keys.filter(|key| key.partition() == config.partition);
            highest_key = own_keys.fold(highest_key, Ord::max);
        }
        if !config.faults.has(Fault::ReplayForgetsKeyCounter) {
            state.bookkeeping.highest_key.insert((), highest_key);
        }
        let source = batch
            .header()
            .source_position
            .filter(|_| !config.faults.has(Fault::ReplayStoresEventPosition));
        state.bookkeeping.last_processed.insert((), source.unwrap_or(batch.last_position()));
    }
}
