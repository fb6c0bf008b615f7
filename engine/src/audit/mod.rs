//! The engine's own invariants. Each rule has a fixed name.
//!
//! No rule needs the model: they hold for any process, between any two batches.

mod bans;
mod batches;
mod counters;
mod indexes;
mod jobs;
mod leftovers;
mod lifecycles;
mod orphans;
mod partitions;
mod queues;
mod schedules;
mod sources;
mod states;
#[cfg(test)]
mod tests;
mod transitions;
mod violation;

use self::batches::Batches;
use self::lifecycles::Lifecycles;
use self::schedules::Schedules;
use self::sources::Sources;
pub use self::violation::Violation;
use self::violation::{Verdict, broken, ensure, evidence};
use crate::log::Batch;
use crate::records::{Body, Record, RejectionType};
use crate::state::{State, Wording};
use crate::{InterPartitionCommand, Leader, PartitionId, Position};

/// Checks an engine's invariants, from its first batch on.
///
/// Hand it each committed batch from an [`Observer`](crate::Observer), tell it through the `note_`
/// methods what the test does to the engine, and ask it for a [`violation`](Audit::violation) at
/// any time.
pub struct Audit {
    partitions: Vec<Partition>,
    schedules: Schedules,
    /// The first rule that a record broke.
    broken: Option<Box<Violation>>,
    /// Whether a send or a command was lost, so that only a resend can make up for it.
    has_loss: bool,
    /// Whether a sweep may act on a state that it read some batches ago.
    has_split_sweep: bool,
    write_time: fn(i64) -> String,
}

#[derive(Default)]
struct Partition {
    lifecycles: Lifecycles,
    batches: Batches,
    sources: Sources,
    /// The digest of the last state that was found sound.
    sound_digest: u64,
}

impl Audit {
    /// An audit of an engine with this many partitions. Its messages show each instant, which is in
    /// milliseconds since 1970, as `write_time` gives it.
    pub fn new(partitions: usize, write_time: fn(i64) -> String) -> Self {
        let partitions = (0..partitions).map(|_| Partition::default()).collect();
        let schedules = Schedules::default();
        Audit {
            partitions,
            schedules,
            broken: None,
            has_loss: false,
            has_split_sweep: false,
            write_time,
        }
    }

    /// Reads a batch that a leader commits.
    pub fn batch(&mut self, leader: &Leader, batch: &Batch, records: &[Record]) {
        if let Some(Record { body: Body::Rejection { rejection, .. }, .. }) = records.first() {
            self.has_loss |= rejection.kind == RejectionType::ProcessingError;
        }
        if self.broken.is_none() {
            self.broken = self.follow(leader, batch, records).err();
        }
    }

    fn follow(&mut self, leader: &Leader, batch: &Batch, records: &[Record]) -> Verdict {
        let (id, words) = (leader.config().partition, self.wording(leader.state()));
        let partition = &mut self.partitions[id.0 as usize - 1];
        partition.lifecycles.follow(words, id, records)?;
        partition.sources.follow(batch, records)?;
        bans::check_work(words, records, self.has_split_sweep)?;
        partition.batches.follow(words, leader, batch, records)?;
        self.schedules.follow(words, id, batch, records)
    }

    /// Notes the position that a follower or a new leader gives for its state. States are compared
    /// by position, so an engine that is wrong about it would not be compared at all.
    pub fn note_position(&mut self, position: Position, state: &State) {
        let processed = state.last_processed();
        let headline = "an engine stands before a command that it has processed";
        self.keep_first(ensure(position >= processed, "batch-position", headline, || {
            evidence("the engine's position", format!("at least {processed}"), position)
        }));
    }

    /// Notes what a sweep of resends gave that kept to the retry interval, straight after one that
    /// ignored it. It must be empty.
    pub fn note_second_resend(&mut self, state: &State, resent: &[InterPartitionCommand]) {
        let Some(send) = resent.first() else { return };
        let subject = self.wording(state).command(send.key, &send.command);
        let details = evidence(subject, "no resend, as no time has passed", "it is sent again");
        self.keep_first(broken(
            "schedule-resend",
            "a resend does not wait for its interval",
            details,
        ));
    }

    /// Notes that the engine has run until idle, so that resends have made up for every loss, and
    /// every sweep has ended.
    pub fn note_idle(&mut self) {
        (self.has_loss, self.has_split_sweep) = (false, false);
    }

    /// Notes that a sweep may stop half-way.
    pub fn note_split_sweep(&mut self) {
        self.has_split_sweep = true;
    }

    /// Notes that the network lost a send, or let it overtake another.
    pub fn note_loss(&mut self) {
        self.has_loss = true;
    }

    /// Notes that a partition was paused or resumed.
    pub fn note_paused(&mut self, partition: PartitionId, is_paused: bool) {
        self.schedules.paused.retain(|&other| other != partition);
        if is_paused {
            self.schedules.paused.push(partition);
        }
    }

    /// Notes that an error was injected, which must fail the next batch.
    pub fn note_injected_error(&mut self) {
        self.schedules.has_injected_error = true;
    }

    /// Notes that the case is over, so that every exchange between partitions has ended.
    pub fn note_end_of_case(&mut self) {
        self.schedules.is_over = true;
    }

    /// Notes that a send is about to be delivered again. After the case, that must write no event.
    pub fn note_repeat(&mut self) {
        self.schedules.has_only_repeats = self.schedules.is_over;
    }

    /// The first rule that a record has broken so far, or else one that the leaders break now.
    pub fn violation(
        &mut self,
        leaders: &[Leader],
        has_sends_in_flight: bool,
    ) -> Option<Violation> {
        let found = self.broken.clone().or_else(|| self.check(leaders, has_sends_in_flight).err());
        found.map(|violation| *violation)
    }

    /// The first family that still has a row, although all instances are canceled, all definitions
    /// deleted and all messages expired.
    pub fn leftover(&self, leaders: &[Leader]) -> Option<Violation> {
        let mut partitions = leaders.iter().map(|leader| self.wording(leader.state()));
        partitions.try_for_each(leftovers::check).err().map(|violation| *violation)
    }

    fn check(&mut self, leaders: &[Leader], has_sends_in_flight: bool) -> Verdict {
        let mut has_changed = false;
        for (index, leader) in leaders.iter().enumerate() {
            let (words, digest) = (self.wording(leader.state()), leader.state().digest());
            let partition = &mut self.partitions[index];
            if digest != partition.sound_digest {
                indexes::check(words)?;
                orphans::check(words)?;
                counters::check(words)?;
                states::check(words)?;
                jobs::check(words)?;
                partition.lifecycles.check(words)?;
                (partition.sound_digest, has_changed) = (digest, true);
            }
            partition.sources.check(leader.state())?;
            queues::check(words, leader)?;
        }
        if has_changed {
            for leader in leaders {
                partitions::check_subscriptions(self.wording(leader.state()), leaders)?;
            }
            partitions::check_definitions(leaders)?;
        }
        let is_quiet = !has_sends_in_flight && leaders.iter().all(|it| it.backlog().len() == 0);
        if is_quiet && !self.has_loss {
            for leader in leaders {
                partitions::check_answered(self.wording(leader.state()))?;
            }
        }
        Ok(())
    }

    fn keep_first(&mut self, verdict: Verdict) {
        self.broken = self.broken.take().or(verdict.err());
    }

    fn wording<'a>(&self, state: &'a State) -> Wording<'a> {
        Wording { state, write_time: self.write_time }
    }
}
