//! The engine that processes commands and writes the log.

use std::collections::VecDeque;

use super::processing::{PendingCommand, Processing};
use super::uncommitted::{Effects, Uncommitted};
use super::{Follower, StateMachine};
use crate::context::InterPartitionCommand;
use crate::log::{Batch, Epoch, Header, Log, Snapshot};
use crate::records::{Body, Command, Origin, Record};
use crate::state::State;
use crate::sweeps::Sweeper;
use crate::{Config, Error, Key, ParsedFiles, Position, Sweep};

/// Processes one partition's commands. It does nothing by itself: each step is a call.
///
/// What it writes is lost with it, and has no outside effect, until [`Leader::commit`].
pub struct Leader {
    log: Log,
    epoch: Epoch,
    pub(super) machine: StateMachine,
    pub(super) processing: Processing,
    /// The commands in the log that are not processed yet, in order.
    backlog: VecDeque<PendingCommand>,
    end: Position,
    pub(super) uncommitted: Uncommitted,
    holds_commits: bool,
    is_paused: bool,
    /// The marks of [`Fault::SweepMarksAfterWriting`](crate::Fault::SweepMarksAfterWriting): the
    /// key and intent of each command that a sweep is not to write again.
    #[cfg(feature = "faults")]
    pub(crate) marked_in_flight: Vec<(Key, &'static str)>,
}

impl Leader {
    /// Deposes the log's leader, and recovers from its newest snapshot and its tail.
    pub fn start(log: &Log, config: Config) -> Result<Self, Error> {
        Follower::start(log, config)?.promote()
    }

    pub(super) fn resume(
        log: Log,
        epoch: Epoch,
        end: Position,
        mut machine: StateMachine,
    ) -> Result<Self, Error> {
        let processed = machine.state.last_processed();
        let mut backlog = VecDeque::new();
        for batch in log.read(processed) {
            let batch = batch?;
            let Header { first_position, timestamp_ms, .. } = *batch.header();
            // Deadlines in the state count from the log's times, so the clock must not start
            // earlier.
            machine.now_ms = machine.now_ms.max(timestamp_ms);
            for decoded in batch.waiting_commands() {
                let (position, record) =
                    decoded.map_err(|cause| Error::damaged(first_position, cause))?;
                if position > processed
                    && let Some(waiting) = PendingCommand::of(&record, position, timestamp_ms)
                {
                    backlog.push_back(waiting);
                }
            }
        }
        machine.state.each_mut(|_, family| family.start_journal());
        Ok(Leader {
            log,
            epoch,
            machine,
            processing: Processing::new(),
            backlog,
            end,
            uncommitted: Uncommitted::default(),
            holds_commits: false,
            is_paused: false,
            #[cfg(feature = "faults")]
            marked_in_flight: Vec::new(),
        })
    }

    /// Lets the leader take parsed files from a memo, and add to it.
    pub fn share_files(&mut self, files: &ParsedFiles) {
        self.machine.definition_cache.shared = Some(files.clone());
    }

    /// The leader's state, with all that it has written.
    pub fn state(&self) -> &State {
        &self.machine.state
    }

    /// How the leader is set up.
    pub fn config(&self) -> &Config {
        &self.machine.config
    }

    /// The leader's log.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The leader's term.
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// The position of the last record that the leader has written.
    pub fn position(&self) -> Position {
        self.end
    }

    /// The commands in the leader's log that are not processed yet, in order.
    pub(crate) fn backlog(&self) -> impl ExactSizeIterator<Item = (Key, &Command, Origin)> {
        self.backlog.iter().map(|waiting| (waiting.key, &waiting.command, waiting.origin))
    }

    pub(crate) fn now_ms(&self) -> i64 {
        self.machine.now_ms
    }

    /// Sets the leader's clock, which starts at the time of the log's last batch.
    pub fn set_clock(&mut self, now_ms: i64) {
        self.machine.now_ms = now_ms;
    }

    /// Whether the leader takes commands but processes none.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Pauses or resumes processing.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Whether its commits lag, so that it must be told when a batch is committed.
    pub fn holds_commits(&self) -> bool {
        self.holds_commits
    }

    pub(crate) fn set_holds_commits(&mut self, holds_commits: bool) {
        self.holds_commits = holds_commits;
    }

    /// The batches that it has written and not committed, oldest first.
    pub fn uncommitted(&self) -> &[Batch] {
        &self.uncommitted.batches
    }

    pub(crate) fn withholds_sends(&self) -> bool {
        self.uncommitted.has_sends()
    }

    /// Writes a command from outside the loop, as a batch of its own.
    pub fn write(&mut self, key: Key, command: Command, origin: Origin) {
        self.processing.hold(Record { key, body: Body::Command { command, origin } });
        self.seal(None);
    }

    /// Processes the oldest waiting command and its follow-ups, as one batch. Says whether it did.
    pub fn process_next(&mut self) -> bool {
        self.process(None)
    }

    /// Like [`Leader::process_next`], but the batch meets an unexpected error, once it holds this
    /// many records or is complete. It is rolled back, and its command is rejected.
    pub(crate) fn fail_next(&mut self, after_records: usize) -> bool {
        self.process(Some(after_records))
    }

    fn process(&mut self, fail_after_records: Option<usize>) -> bool {
        let is_running = !self.is_paused;
        let Some(source) = self.backlog.pop_front_if(|_| is_running) else { return false };
        self.processing.run(&mut self.machine, &source, fail_after_records);
        let StateMachine { state, .. } = &mut self.machine;
        let output = &mut self.processing.output;
        state.bookkeeping.highest_key.insert((), output.highest_key);
        state.bookkeeping.last_processed.insert((), source.position);
        state.each_mut(|_, family| family.commit());
        #[cfg(feature = "faults")]
        self.marked_in_flight.retain(|&mark| mark != (source.key, source.command.intent()));
        // Only a planted fault leaves no record.
        if !output.records.is_empty() {
            self.seal(Some(source.position));
        }
        self.uncommitted.withhold(&mut self.processing.output, self.end);
        true
    }

    fn seal(&mut self, source_position: Option<Position>) {
        let StateMachine { config, state, now_ms, .. } = &self.machine;
        let batch = self.processing.frames.seal(Header {
            first_position: self.end.plus(1),
            source_position,
            timestamp_ms: *now_ms,
            highest_key: state.highest_key(config.partition),
            release: config.release,
        });
        for record in &self.processing.output.records {
            self.end = self.end.plus(1);
            if let Some(waiting) = PendingCommand::of(record, self.end, *now_ms) {
                self.backlog.push_back(waiting);
            }
        }
        self.uncommitted.batches.push(batch);
    }

    /// The batch that the leader has just written, with its records, unless that is committed.
    pub(crate) fn last_written(&self) -> Option<(&Batch, &[Record])> {
        let records = &self.processing.output.records;
        Some((self.uncommitted.batches.last().filter(|_| !records.is_empty())?, records))
    }

    /// Runs a sweep, and gives the commands that it wants written or sent. With
    /// `ignores_retry_interval`, it resends everything that is unacknowledged at once.
    pub fn sweep(
        &mut self,
        sweep: Sweep,
        ignores_retry_interval: bool,
    ) -> Vec<InterPartitionCommand> {
        if !sweep.may_find(&self.machine.state) {
            return Vec::new();
        }
        let swept = self.backlog.iter().filter(|waiting| waiting.origin == Origin::Sweep);
        let mut queued: Vec<_> =
            swept.map(|waiting| (waiting.key, waiting.command.intent())).collect();
        #[cfg(feature = "faults")]
        queued.extend(&self.marked_in_flight);
        queued.sort_unstable();
        let StateMachine { config, state, now_ms, .. } = &mut self.machine;
        let mut notes = std::mem::take(&mut state.transient.notes);
        let mut sweeper = Sweeper {
            state,
            notes: &mut notes,
            config,
            now_ms: *now_ms,
            ignores_retry_interval,
            queued: &queued,
            sends: Vec::new(),
        };
        sweep.run(&mut sweeper);
        let sends = sweeper.sends;
        state.transient.notes = notes;
        sends
    }

    /// Commits what the leader has written, and then adds its effects to those given. If the store
    /// fails, nothing is released and the call can be repeated. If that gives `OutOfOrder`, the
    /// failed call did reach the log: start a new leader.
    pub fn commit(&mut self, effects: &mut Effects) -> Result<(), Error> {
        self.commit_oldest(usize::MAX, effects)
    }

    /// Like [`Leader::commit`], for at most this many of the oldest batches.
    pub fn commit_oldest(&mut self, batches: usize, effects: &mut Effects) -> Result<(), Error> {
        self.uncommitted.append(batches, &self.log, self.epoch)?;
        self.uncommitted.release(effects);
        Ok(())
    }

    /// Takes a snapshot, and offers it to the log's store. A snapshot must not be ahead of the
    /// log, so what it has written is committed first. While commits are held, the snapshot waits
    /// for them, and is lost with them in a crash.
    pub fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let snapshot = Snapshot::of(&self.machine.state, self.end);
        if self.holds_commits {
            self.uncommitted.withhold_snapshot(snapshot.clone(), &self.machine.config);
            self.uncommitted.append(0, &self.log, self.epoch)?;
        } else {
            self.uncommitted.append(usize::MAX, &self.log, self.epoch)?;
            self.log.store().save_snapshot(&snapshot)?;
        }
        Ok(snapshot)
    }
}
