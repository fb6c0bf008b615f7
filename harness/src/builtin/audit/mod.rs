//! The built-in engine's own invariants. Each broken rule has a fixed name.
//!
//! None of them needs the model: they hold for any process, between any two batches.

mod bans;
mod batches;
mod counters;
mod indexes;
mod jobs;
mod lifecycles;
mod orphans;
mod partitions;
mod queues;
mod schedules;
mod states;
mod transitions;
mod wording;

use std::fmt::Debug;

use twinrun_engine::log::Batch;
use twinrun_engine::records::{Body, Record, RejectionType};
use twinrun_engine::state::State;
use twinrun_engine::{Leader, Position};

use self::batches::Batches;
use self::lifecycles::Lifecycles;
use self::schedules::Schedules;
use crate::subject::Violation;

type Verdict = Result<(), Box<Violation>>;

/// The families that outlive everything: counters, and the marks by which a repeat is known.
const LASTING_FAMILIES: [&str; 7] = [
    "KEY",
    "LAST_PROCESSED",
    "BANNED_INSTANCE",
    "PROCESS_VERSION",
    "RECEIVED_DISTRIBUTION",
    "MESSAGE_SUBSCRIPTION_FENCES",
    "PROCESS_SUBSCRIPTION_CLOSINGS",
];

/// The most rows that a leftover is shown with.
const MOST_ROWS_SHOWN: usize = 3;

/// Audits the engine during one case.
pub(super) struct Audit {
    partitions: Vec<Partition>,
    /// The first rule that a record broke.
    broken: Option<Violation>,
    /// Whether a send or a command was lost, so that only a resend can make up for it.
    has_loss: bool,
    pub schedules: Schedules,
}

#[derive(Default)]
struct Partition {
    lifecycles: Lifecycles,
    batches: Batches,
    /// The digest of the last state that was found sound.
    sound_digest: u64,
}

impl Audit {
    pub fn new(partitions: usize) -> Self {
        let partitions = (0..partitions).map(|_| Partition::default()).collect();
        Audit { partitions, broken: None, has_loss: false, schedules: Schedules::default() }
    }

    /// Reads a batch that a leader commits.
    pub fn batch(&mut self, leader: &Leader, batch: &Batch, records: &[Record]) {
        if let Some(Record { body: Body::Rejection { rejection, .. }, .. }) = records.first() {
            self.has_loss |= rejection.kind == RejectionType::ProcessingError;
        }
        if self.broken.is_none() {
            self.broken = self.follow(leader, batch, records).err().map(|it| *it);
        }
    }

    fn follow(&mut self, leader: &Leader, batch: &Batch, records: &[Record]) -> Verdict {
        let id = leader.config().partition;
        let partition = &mut self.partitions[id.0 as usize - 1];
        partition.lifecycles.follow(leader, records)?;
        partition.batches.follow(leader, batch, records)?;
        self.schedules.follow(id, batch, records)
    }

    /// Reads where an engine says that its state stands. States are compared by that, so an engine
    /// that is wrong about it would not be compared at all.
    pub fn sighting(&mut self, at: Position, state: &State) {
        let headline = "an engine stands before a command that it has processed";
        let verdict = ensure(at >= state.last_processed(), "batch-position", headline, &at);
        self.note(verdict);
    }

    /// Asks the leader, which has just sent again all that is unanswered, for what is due.
    pub fn probe_resends(leader: &mut Leader) -> Verdict {
        let due = leader.sweep(twinrun_engine::Sweep::Resends, false);
        let headline = "a resend does not wait for its interval";
        ensure(due.is_empty(), "schedule-resend", headline, &due)
    }

    /// Keeps a broken rule, if it is the first.
    pub fn note(&mut self, verdict: Verdict) {
        self.broken = self.broken.take().or(verdict.err().map(|it| *it));
    }

    /// Notes that the engine has run until idle, so that resends have made up for every loss.
    pub fn note_idle(&mut self) {
        self.has_loss = false;
    }

    /// Notes that the network lost a send, or let it overtake another.
    pub fn note_loss(&mut self) {
        self.has_loss = true;
    }

    /// The first rule that is broken.
    pub fn violation(
        &mut self,
        leaders: &[Leader],
        has_sends_in_flight: bool,
    ) -> Option<Violation> {
        let found = self.broken.clone();
        let found =
            found.or_else(|| self.check(leaders, has_sends_in_flight).err().map(|it| *it))?;
        let details = found.details.iter().flat_map(|shown| wording::lines(shown, leaders));
        Some(Violation { details: details.collect(), ..found })
    }

    fn check(&mut self, leaders: &[Leader], has_sends_in_flight: bool) -> Verdict {
        let mut has_changed = false;
        for (leader, partition) in leaders.iter().zip(&mut self.partitions) {
            let state = leader.state();
            let digest = state.digest();
            if digest != partition.sound_digest {
                indexes::check(state)?;
                orphans::check(state)?;
                counters::check(state)?;
                states::check(state)?;
                jobs::check(state)?;
                partition.lifecycles.check(state)?;
                (partition.sound_digest, has_changed) = (digest, true);
            }
            queues::check(leader)?;
        }
        if has_changed {
            partitions::check(leaders)?;
        }
        let is_quiet = !has_sends_in_flight && leaders.iter().all(|it| it.backlog().len() == 0);
        if is_quiet && !self.has_loss {
            partitions::check_answered(leaders)?;
        }
        Ok(())
    }
}

/// The first family that still holds something.
pub(super) fn leftover(leaders: &[Leader]) -> Option<Violation> {
    leaders.iter().map(Leader::state).find_map(|state: &State| {
        let mut families = state.families();
        families.push(("DEFAULT", &state.transient.notes));
        let (name, family) = families
            .into_iter()
            .find(|(name, family)| family.row_count() > 0 && !LASTING_FAMILIES.contains(name))?;
        let rows = family.rows().into_iter().take(MOST_ROWS_SHOWN);
        Some(Violation {
            rule: name.to_owned(),
            headline: format!("{name} is not empty once all is canceled, deleted and expired"),
            details: rows.map(|row| format!("{} = {}", row.key, row.value)).collect(),
        })
    })
}

/// Demands that a rule holds for a row or record, which is shown if it does not.
#[inline]
fn ensure(holds: bool, rule: &str, headline: &str, shown: &dyn Debug) -> Verdict {
    if holds { Ok(()) } else { Err(broken(rule.to_owned(), headline.to_owned(), shown)) }
}

#[cold]
fn broken(rule: String, headline: String, shown: &dyn Debug) -> Box<Violation> {
    Box::new(Violation { rule, headline, details: vec![format!("{shown:?}")] })
}

/// The name of one of a state's families.
#[cold]
fn name_of<T>(state: &State, table: &T) -> &'static str {
    let mut families = state.families().into_iter();
    let found = families.find(|(_, family)| std::ptr::addr_eq(*family, table));
    found.map_or("a family", |(name, _)| name)
}
