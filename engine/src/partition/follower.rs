//! The engine that replays a log as it grows.

use super::{Leader, Replayer};
use crate::log::{Batch, Log, Reader, Snapshot, StoreError};
use crate::state::State;
use crate::{Config, Error, ParsedFiles, Position};

/// Replays a log, of which it gets only the encoded bytes. It can take over as the leader.
pub struct Follower {
    log: Log,
    replayer: Replayer,
    reader: Reader,
    /// A batch that was read and could not be replayed yet. The next call tries it again.
    unfinished: Option<Batch>,
}

impl Follower {
    /// Starts from the log's newest snapshot, if it has one, and replays nothing yet.
    pub fn start(log: &Log, config: Config) -> Result<Self, Error> {
        let replayer = Replayer::start(config, log.store().snapshot()?.as_ref())?;
        let reader = log.read(replayer.state().last_processed());
        Ok(Follower { log: log.clone(), replayer, reader, unfinished: None })
    }

    /// Lets the follower take parsed files from a memo, and add to it.
    pub fn share_files(&mut self, files: &ParsedFiles) {
        self.replayer.share_files(files);
    }

    /// The follower's state.
    pub fn state(&self) -> &State {
        self.replayer.state()
    }

    /// How far into the log its state is.
    pub fn position(&self) -> Position {
        self.replayer.position()
    }

    /// Sets the follower's clock, which makes no difference until it is promoted.
    pub fn set_clock(&mut self, now_ms: i64) {
        self.replayer.set_clock(now_ms);
    }

    /// Replays the next batch, or loads the newest snapshot if that batch has been cut. Says
    /// whether there was anything to do. After an error it stands where it stood.
    pub fn replay_next(&mut self) -> Result<bool, Error> {
        let batch = match self.unfinished.take() {
            Some(batch) => batch,
            None => match self.reader.next() {
                None => return Ok(false),
                Some(Ok(batch)) => batch,
                Some(Err(StoreError::Compacted { through })) => return self.skip_past(through),
                Some(Err(error)) => return Err(error.into()),
            },
        };
        let is_finished = self.replay(&batch);
        if is_finished != Ok(true) {
            self.unfinished = Some(batch);
        }
        is_finished.map(|_| true)
    }

    /// Says whether the whole batch is replayed. Only a planted fault stops within one.
    fn replay(&mut self, batch: &Batch) -> Result<bool, Error> {
        #[cfg(feature = "faults")]
        if self.replayer.machine.config.faults.has(crate::Fault::ReplayCommitsEachEvent) {
            return self.replayer.replay_one_event(batch);
        }
        self.replayer.replay(batch).map(|()| true)
    }

    fn skip_past(&mut self, through: Position) -> Result<bool, Error> {
        let mut restarted = Follower::start(&self.log, self.replayer.machine.config)?;
        if restarted.state().last_processed() < through {
            return Err(Error::damaged(through, "the log is cut beyond its snapshot"));
        }
        restarted.set_clock(self.replayer.machine.now_ms);
        *self = restarted;
        Ok(true)
    }

    /// Replays to the end of the log.
    pub fn catch_up(&mut self) -> Result<(), Error> {
        while self.replay_next()? {}
        Ok(())
    }

    /// Takes a snapshot where it stands, and offers it to the log's store.
    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let snapshot = self.replayer.snapshot();
        self.log.store().save_snapshot(&snapshot)?;
        Ok(snapshot)
    }

    /// Deposes the leader, replays the rest of the log, and takes over.
    pub fn promote(mut self) -> Result<Leader, Error> {
        let epoch = self.log.store().begin_epoch()?;
        self.catch_up()?;
        let end = self.replayer.position();
        Leader::resume(self.log, epoch, end, self.replayer.machine)
    }
}
