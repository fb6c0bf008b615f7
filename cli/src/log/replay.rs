//! Replaying a stored log, in memory that does not grow with its length.

use std::collections::BTreeSet;

use serde::Serialize;
use twinrun::Error;
use twinrun_core::diff::Difference;
use twinrun_engine::log::{Batch, Snapshot, StoreError};
use twinrun_engine::records::Record;
use twinrun_engine::state::State;
use twinrun_engine::{Config, Error as EngineError, Log, PartitionId, Position, Replayer};

use super::Stop;
use crate::output;

pub struct Partition {
    pub log: Log,
    pub config: Config,
}

#[derive(Serialize)]
pub struct Verified {
    partition: PartitionId,
    /// The last position that has been cut.
    compacted: Position,
    position: Position,
    snapshot: Option<Position>,
    digest: String,
}

impl Verified {
    pub fn line(&self) -> String {
        let Verified { partition, compacted, position, snapshot, digest } = self;
        let records = output::count(position.0 - compacted.0, "record");
        let snapshot = match snapshot {
            None => String::new(),
            Some(at) if *compacted == Position::START => format!(", equal to the snapshot at {at}"),
            Some(at) => format!(", from the snapshot at {at}"),
        };
        format!(
            "partition {partition}: {records} replayed to position {position}{snapshot}; state {digest}\n"
        )
    }
}

pub fn digest(state: &State) -> String {
    format!("{:016x}", state.digest())
}

pub fn records(batch: &Batch) -> Result<Vec<(Position, Record)>, StoreError> {
    let position = batch.header().first_position;
    let records: Result<_, _> = batch.records().collect();
    records.map_err(|cause| StoreError::Damaged { position, cause: cause.to_string() })
}

fn compare_with_replay(snapshot: &Snapshot, replayed: &State) -> Result<(), Stop> {
    let stored = snapshot.state().map_err(EngineError::Snapshot)?;
    if stored.digest() == replayed.digest() {
        return Ok(());
    }
    let (labels, states) = (["snapshot", "replay"], [&(&stored).into(), &replayed.into()]);
    let no_names = &mut |_: &str, _: &str| Default::default();
    let Some(difference) = Difference::between(labels, states, &BTreeSet::new(), no_names) else {
        return Ok(());
    };
    Err(Stop::Found(format!(
        "the snapshot at position {} differs from replay in {}\n  {}",
        snapshot.position(),
        difference.family,
        difference.lines.join("\n  ")
    )))
}

impl Partition {
    /// The last position that has been cut.
    pub fn compacted(&self) -> Result<Position, StoreError> {
        match self.log.store().read(Position::START, 1) {
            Err(StoreError::Compacted { through }) => Ok(through),
            read => read.map(|_| Position::START),
        }
    }

    fn start(&self, snapshot: Option<&Snapshot>) -> Result<Replayer, Stop> {
        let (replayer, compacted) = (Replayer::start(self.config, snapshot)?, self.compacted()?);
        if replayer.state().last_processed() < compacted {
            let cause = "it and all before it are gone, and no snapshot stands in for them".into();
            return Err(StoreError::Damaged { position: compacted, cause }.into());
        }
        Ok(replayer)
    }

    pub fn verify(&self) -> Result<Verified, Stop> {
        let partition = self.config.partition;
        self.replay_all().map_err(|stop| match stop {
            Stop::Found(cause) => Stop::Found(format!("partition {partition}: {cause}")),
            error => error,
        })
    }

    fn replay_all(&self) -> Result<Verified, Stop> {
        let (snapshot, compacted) = (self.log.store().snapshot()?, self.compacted()?);
        let mut replayer = self.start(snapshot.as_ref().filter(|_| compacted > Position::START))?;
        let mut end = compacted;
        for batch in self.log.read(compacted) {
            let batch = batch?;
            // Replay passes over commands, which must be readable too.
            records(&batch)?;
            replayer.replay(&batch)?;
            end = batch.last_position();
            if let Some(snapshot) = snapshot.as_ref().filter(|it| it.position() == end) {
                compare_with_replay(snapshot, replayer.state())?;
            }
        }
        let snapshot = snapshot.as_ref().map(Snapshot::position);
        if let Some(at) = snapshot.filter(|&at| at > end) {
            let cause = format!("the log ends before it, but its snapshot is from position {at}");
            return Err(StoreError::Damaged { position: end.plus(1), cause }.into());
        }
        let (partition, digest) = (self.config.partition, digest(replayer.state()));
        Ok(Verified { partition, compacted, position: end, snapshot, digest })
    }

    /// The state after every event up to a position, also one within a batch.
    pub fn state_at(&self, position: Position) -> Result<State, Stop> {
        let end = match self.log.store().end() {
            Err(StoreError::Damaged { position: damaged, .. }) if position < damaged => {
                Position(damaged.0 - 1)
            }
            end => end?,
        };
        let snapshot = self.log.store().snapshot()?;
        let earliest = snapshot.as_ref().filter(|_| self.compacted() != Ok(Position::START));
        let earliest = earliest.map_or(Position::START, Snapshot::position);
        if !(earliest..=end).contains(&position) {
            let cause =
                format!("the log has states for the positions {earliest} to {end}, not {position}");
            return Err(Error::Unusable(cause).into());
        }
        let mut replayer = self.start(snapshot.as_ref().filter(|it| it.position() <= position))?;
        let mut batches = self.log.read(replayer.state().last_processed());
        while replayer.position() < position
            && let Some(batch) = batches.next().transpose()?
        {
            if batch.last_position() <= position {
                replayer.replay(&batch)?;
                continue;
            }
            let events =
                records(&batch)?.into_iter().filter(|(_, record)| record.event().is_some());
            let Some(last) = events.map(|(at, _)| at).rfind(|&at| at <= position) else { break };
            let mut within = State::default();
            replayer.replay_watching(&batch, |at, _, state| {
                if at == last {
                    within = state.clone();
                }
            })?;
            return Ok(within);
        }
        Ok(replayer.state().clone())
    }
}
