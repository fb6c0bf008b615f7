//! The leaders of all partitions, and the network between them.

mod client;
mod gateway;
mod sweeping;

use std::collections::VecDeque;

use self::gateway::Gateway;
use self::sweeping::OpenSweep;
use crate::log::{Batch, Log};
use crate::records::{Body, Command, Origin, Record, Response};
use crate::state::State;
use crate::{
    Config, Effects, Error, InterPartitionCommand, Key, Leader, PartitionId, RequestId, Sweep,
};

/// The rounds of sweeps in a row that may change nothing before the engine stops trying.
const MAX_FRUITLESS_ROUNDS: u32 = 3;

/// Sees what an [`Engine`] does.
pub trait Observer {
    /// A leader has written this batch, and commits it next unless its commits are held.
    /// Its state is that after the batch.
    fn batch(&mut self, _leader: &Leader, _batch: &Batch, _records: &[Record]) {}

    /// A command from one partition has reached another.
    fn delivery(&mut self, _send: &InterPartitionCommand) {}
}

impl Observer for () {}

/// A workflow engine: a leader for each partition, and the sends in flight between them.
///
/// Its client calls, such as [`Engine::deploy`], run it until it is idle. Its stepwise calls, such
/// as [`Engine::submit`] and [`Engine::step`], do one thing each and commit it.
pub struct Engine<O = ()> {
    leaders: Vec<Leader>,
    effects: Effects,
    gateway: Gateway,
    open_sweeps: Vec<OpenSweep>,
    now_ms: i64,
    injected_error: Option<usize>,
    commands_processed: u64,
    events_written: u64,
    observer: O,
}

impl Engine {
    /// Starts an engine with one partition, which recovers what the log holds.
    pub fn start(log: &Log) -> Result<Self, Error> {
        Engine::cluster(std::slice::from_ref(log), Config::default(), ())
    }
}

impl<O: Observer> Engine<O> {
    /// Starts an engine with a partition for each log. It panics if there is no log.
    pub fn cluster(logs: &[Log], config: Config, observer: O) -> Result<Self, Error> {
        assert!(!logs.is_empty(), "an engine needs a partition");
        let partitions = logs.len() as u32;
        let leaders = PartitionId::all(partitions)
            .zip(logs)
            .map(|(partition, log)| Leader::start(log, Config { partition, partitions, ..config }))
            .collect::<Result<Vec<_>, _>>()?;
        let now_ms = leaders.iter().map(Leader::now_ms).max().unwrap_or(0);
        let mut engine = Engine {
            gateway: Gateway::new(partitions, leaders[0].epoch()),
            leaders,
            effects: Effects::default(),
            open_sweeps: Vec::new(),
            now_ms,
            injected_error: None,
            commands_processed: 0,
            events_written: 0,
            observer,
        };
        engine.set_clock(now_ms);
        Ok(engine)
    }

    /// The first partition's state.
    pub fn state(&self) -> &State {
        self.leaders[0].state()
    }

    /// The leaders, in the order of their partitions.
    pub fn leaders(&self) -> &[Leader] {
        &self.leaders
    }

    /// One partition's leader, to pause it or take a snapshot. It panics if there is none.
    pub fn leader_mut(&mut self, partition: PartitionId) -> &mut Leader {
        &mut self.leaders[partition.0 as usize - 1]
    }

    /// Puts a restarted or promoted leader in its partition's place, and gives the old one.
    pub fn replace_leader(&mut self, mut leader: Leader) -> Leader {
        leader.set_clock(self.now_ms);
        let place = self.leader_mut(leader.config().partition);
        leader.set_paused(place.is_paused());
        leader.set_holds_commits(place.holds_commits());
        std::mem::replace(place, leader)
    }

    /// The engine's observer, and the leaders.
    pub fn observer(&mut self) -> (&mut O, &[Leader]) {
        (&mut self.observer, &self.leaders)
    }

    /// The engine's clock, in milliseconds since 1970. It starts at the latest time in the logs, or
    /// at 0.
    pub fn now_ms(&self) -> i64 {
        self.now_ms
    }

    /// Sets the engine's clock. What is then due waits for a sweep.
    pub fn set_clock(&mut self, now_ms: i64) {
        self.now_ms = now_ms;
        self.leaders.iter_mut().for_each(|leader| leader.set_clock(now_ms));
    }

    /// Writes a client's command to the log of the partition that it belongs to.
    pub fn submit(&mut self, key: Key, command: impl Into<Command>) -> Result<RequestId, Error> {
        let command = command.into();
        let (request, partition) = self.gateway.route(key, &command);
        self.write(partition, key, command, Origin::Client(request))?;
        Ok(request)
    }

    /// The id that the next command will get.
    pub fn next_request(&self) -> RequestId {
        self.gateway.next_request
    }

    /// Makes the round-robin over partitions, which places new instances, go on from this turn.
    pub fn set_turn(&mut self, turn: u32) {
        self.gateway.turn = turn;
    }

    /// The responses that have not been taken yet, oldest first.
    pub fn responses(&mut self) -> &mut VecDeque<(RequestId, Response)> {
        &mut self.gateway.responses
    }

    /// The sends in flight, oldest first. One that is removed is lost, or can be
    /// [delivered](Engine::deliver) out of turn.
    pub fn in_flight(&mut self) -> &mut VecDeque<InterPartitionCommand> {
        &mut self.effects.sends
    }

    /// Writes a command from another partition to its receiver's log.
    pub fn deliver(&mut self, send: InterPartitionCommand) -> Result<(), Error> {
        self.observer.delivery(&send);
        self.write(send.to, send.key, send.command, Origin::Partition(send.from))
    }

    /// Makes the next batch meet an unexpected error, once it holds this many records or is
    /// complete. The batch is rolled back, and its command is rejected.
    pub fn inject_error(&mut self, after_records: usize) {
        self.injected_error = Some(after_records);
    }

    /// Has one partition process one batch. Says whether it had one to process.
    pub fn process(&mut self, partition: PartitionId) -> Result<bool, Error> {
        let has_processed = match self.injected_error {
            Some(after_records) => self.leader_mut(partition).fail_next(after_records),
            None => self.leader_mut(partition).process_next(),
        };
        if has_processed {
            self.injected_error = None;
            self.commands_processed += 1;
            self.finish_batch(partition)?;
        }
        Ok(has_processed)
    }

    /// Processes a batch on the first partition that has one, or else delivers the oldest send.
    /// Says whether there was anything to do.
    pub fn step(&mut self) -> Result<bool, Error> {
        for partition in self.partitions() {
            if self.process(partition)? {
                return Ok(true);
            }
        }
        self.effects.sends.pop_front().map_or(Ok(false), |it| self.deliver(it).map(|()| true))
    }

    /// Makes a partition's commits lag. Its leader goes on writing, but its followers, its clients
    /// and the other partitions see only what [`Engine::commit_held`] commits. The hold outlasts a
    /// change of leader. Says whether commits were not held before.
    pub fn hold_commits(&mut self, partition: PartitionId) -> bool {
        let leader = self.leader_mut(partition);
        let was_held = leader.holds_commits();
        leader.set_holds_commits(true);
        !was_held
    }

    /// Commits at most this many of the batches that a partition holds. With no number, it commits
    /// all and ends the hold. Says whether there was anything to do.
    pub fn commit_held(
        &mut self,
        partition: PartitionId,
        batches: Option<usize>,
    ) -> Result<bool, Error> {
        let leader = self.leader_mut(partition);
        let has_work = batches.is_none_or(|count| count.min(leader.uncommitted().len()) > 0);
        if !leader.holds_commits() || !has_work {
            return Ok(false);
        }
        leader.set_holds_commits(batches.is_some());
        self.commit(partition, batches.unwrap_or(usize::MAX)).map(|()| true)
    }

    /// Whether a send between partitions is in flight, or waits for a commit.
    pub fn has_sends_under_way(&self) -> bool {
        !self.effects.sends.is_empty() || self.leaders.iter().any(Leader::withholds_sends)
    }

    /// Steps and sweeps until nothing is left to do, or until it has processed this many commands.
    /// It first ends every hold on commits.
    pub fn run_within(&mut self, budget_commands: u64) -> Result<(), Error> {
        for partition in self.partitions() {
            self.commit_held(partition, None)?;
        }
        let max_commands = self.commands_processed.saturating_add(budget_commands);
        self.drain(max_commands)?;
        let mut fruitless_rounds = 0;
        while fruitless_rounds < MAX_FRUITLESS_ROUNDS {
            let (events_before, mut has_found) = (self.events_written, false);
            for sweep in Sweep::ALL {
                if self.sweep(sweep)? {
                    has_found = true;
                    self.drain(max_commands)?;
                }
            }
            if !has_found {
                return Ok(());
            }
            let is_fruitless = self.events_written == events_before;
            fruitless_rounds = if is_fruitless { fruitless_rounds + 1 } else { 0 };
        }
        // Work for a banned instance or a paused partition stays due for ever, which is no error.
        let is_stopped = |it: &Leader| it.is_paused() || !it.state().bookkeeping.banned.is_empty();
        if self.leaders.iter().any(is_stopped) { Ok(()) } else { Err(Error::NeverIdle) }
    }

    fn drain(&mut self, max_commands: u64) -> Result<(), Error> {
        while self.step()? {
            if self.commands_processed > max_commands {
                return Err(Error::NeverIdle);
            }
        }
        Ok(())
    }

    fn partitions(&self) -> impl Iterator<Item = PartitionId> + use<O> {
        PartitionId::all(self.leaders.len() as u32)
    }

    fn write(
        &mut self,
        partition: PartitionId,
        key: Key,
        command: Command,
        origin: Origin,
    ) -> Result<(), Error> {
        self.leader_mut(partition).write(key, command, origin);
        self.finish_batch(partition)
    }

    /// Shows the observer the batch that a leader has just written, and commits it if it may.
    fn finish_batch(&mut self, partition: PartitionId) -> Result<(), Error> {
        let leader = &mut self.leaders[partition.0 as usize - 1];
        if let Some((batch, records)) = leader.last_written() {
            for record in records {
                match record.body {
                    Body::Event { .. } => self.events_written += 1,
                    Body::Command { origin: Origin::Processed, .. } => self.commands_processed += 1,
                    _ => {}
                }
            }
            self.observer.batch(leader, batch, records);
        }
        if leader.holds_commits() { Ok(()) } else { self.commit(partition, usize::MAX) }
    }

    fn commit(&mut self, partition: PartitionId, batches: usize) -> Result<(), Error> {
        self.leaders[partition.0 as usize - 1].commit_oldest(batches, &mut self.effects)?;
        while let Some((request, response)) = self.effects.responses.pop_front() {
            if let Some((next, command)) = self.gateway.receive(request, response) {
                self.write(next, Key::NONE, command, Origin::Client(request))?;
            }
        }
        Ok(())
    }
}
