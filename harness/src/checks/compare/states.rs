//! Comparing an engine's state with the one that the processing engine had at the same place.

use twinrun_core::diff::Difference;

use crate::checks::Trial;
use crate::driver::Run;
use crate::subject::log::{
    Divergence, Entry, Fingerprint, History, Log, Place, Recovery, ReplicaStart, ReplicaState,
    Snapshot, State,
};
use crate::{Error, Failure, Halt, Subject};

/// The engine that a check compares with the processing one.
#[derive(Clone, Copy)]
pub(in crate::checks) struct Witness {
    pub check: &'static str,
    /// Who it is, such as `the replaying engine`.
    pub who: &'static str,
    /// One word for it, beside its values.
    pub label: &'static str,
}

/// A subject's replica, while a check feeds it.
pub(in crate::checks) struct Replica<'a> {
    witness: Witness,
    trial: &'a Trial<'a>,
    subject: &'a mut dyn Subject,
    partition: u32,
}

pub(crate) fn log_of(subject: &mut dyn Subject) -> Result<&mut dyn Log, Halt> {
    let cause = "the subject has no log";
    subject.log().ok_or_else(|| Error::Unusable(cause.to_owned()).into())
}

fn entries_through(history: &History, place: Place) -> &[Entry] {
    let log = history.logs.get(place.partition as usize).map_or(&[][..], Vec::as_slice);
    &log[..log.partition_point(|entry| entry.position <= place.position)]
}

fn processed_state(history: &History, place: Place) -> Option<&Fingerprint> {
    entries_through(history, place).last()?.state.as_ref()
}

fn agree(left: &Fingerprint, right: &Fingerprint) -> bool {
    match (left, right) {
        (Fingerprint::Whole(left), Fingerprint::Whole(right)) => left.rows().eq(right.rows()),
        (Fingerprint::Digest(left), Fingerprint::Digest(right)) => left == right,
        (Fingerprint::Whole(state), Fingerprint::Digest(digest))
        | (Fingerprint::Digest(digest), Fingerprint::Whole(state)) => state.digest() == *digest,
    }
}

fn whole(fingerprint: Option<&Fingerprint>) -> Option<&State> {
    match fingerprint? {
        Fingerprint::Whole(state) => Some(state),
        Fingerprint::Digest(_) => None,
    }
}

impl Witness {
    /// Compares the subject's own engines that came by their state in one way. Says whether there
    /// were any.
    pub fn judge_sightings(
        self,
        recovery: Recovery,
        trial: &Trial<'_>,
        subject: &mut dyn Subject,
    ) -> Result<bool, Halt> {
        let history = trial.history(subject)?;
        let mut has_compared = false;
        for (index, ReplicaState { place, state, .. }) in history
            .replica_states
            .iter()
            .enumerate()
            .filter(|(_, sighting)| sighting.recovery == recovery)
        {
            let Some(processed) = processed_state(history, *place) else { continue };
            has_compared = true;
            if !agree(processed, state) {
                let again = with_whole_states(trial, subject, *place)?;
                let state = whole(again.replica_states.get(index).map(|sighting| &sighting.state));
                return Err(self.differs(subject, &again, *place, state)?.into());
            }
        }
        Ok(has_compared)
    }

    fn differs(
        self,
        subject: &mut dyn Subject,
        history: &History,
        place: Place,
        state: Option<&State>,
    ) -> Result<Failure, Halt> {
        let (log, entries) = (log_of(subject)?, entries_through(history, place));
        let difference = whole(processed_state(history, place)).zip(state).and_then(|states| {
            let explain = &mut |family: &str, key: &str| log.explain(entries, family, key);
            let labels = ["processing", self.label];
            Difference::between(labels, states.into(), &Default::default(), explain)
                .map(|it| (it.family, it.lines))
        });
        let (family, lines) = difference.unwrap_or_else(|| {
            let line = "the digests differed, but a second run showed no row that does";
            ("digest".to_owned(), vec![line.to_owned()])
        });
        let headline = format!("{}'s state differs at {}", self.who, history.name(place));
        Ok(Failure::new(self.check, family, headline).at(place).with_details(lines))
    }
}

/// The case's history, with whole states at one place. Digests cost a second run.
fn with_whole_states(
    trial: &Trial<'_>,
    subject: &mut dyn Subject,
    place: Place,
) -> Result<History, Halt> {
    let history = trial.history(subject)?;
    if whole(processed_state(history, place)).is_some() {
        return Ok(history.clone());
    }
    log_of(subject)?.keep_whole_state(place);
    Run::drive(subject, trial.case, &mut |_, _, _| Ok(()))?;
    log_of(subject)?.history()
}

impl<'a> Replica<'a> {
    pub fn start(
        witness: Witness,
        trial: &'a Trial<'a>,
        subject: &'a mut dyn Subject,
        start: ReplicaStart<'_>,
    ) -> Result<Self, Halt> {
        log_of(subject)?.start_replica(start)?;
        Ok(Replica { witness, trial, subject, partition: start.partition })
    }

    /// Replays entries, and compares the state after each that lies at or beyond a position.
    pub fn follow(&mut self, entries: &[Entry], compare_from: u64) -> Result<(), Halt> {
        let is_compared = |entry: &Entry| entry.position >= compare_from;
        // A whole state is compared here, so the replica must pause at each.
        let needs_pause =
            |entry: &Entry| is_compared(entry) && whole(entry.state.as_ref()).is_some();
        for stretch in entries.split_inclusive(needs_pause) {
            let Some(Divergence { index, stopped }) = self.offer_all(stretch, compare_from)? else {
                stretch
                    .last()
                    .filter(|it| needs_pause(it))
                    .map(|it| self.compare(it))
                    .transpose()?;
                continue;
            };
            let entry = &stretch[index];
            let Some(reason) = stopped else { return Err(self.differs(entry)?.into()) };
            let place = self.trial.history(self.subject)?.name(self.place(entry));
            let headline = format!("{} stopped at {place}", self.witness.who);
            let failure = Failure::new(self.witness.check, "stopped", headline);
            return Err(failure.at(self.place(entry)).with_details([reason]).into());
        }
        Ok(())
    }

    fn offer_all(
        &mut self,
        entries: &[Entry],
        compare_from: u64,
    ) -> Result<Option<Divergence>, Halt> {
        let digest = |entry: &Entry| match entry.state {
            Some(Fingerprint::Digest(digest)) if entry.position >= compare_from => Some(digest),
            _ => None,
        };
        let entries: Vec<_> = entries.iter().map(|entry| (&entry.bytes, digest(entry))).collect();
        log_of(self.subject)?.replay_all(&entries)
    }

    /// Hands it an entry, which it may refuse.
    pub fn offer(&mut self, entry: &Entry) -> Result<Result<(), String>, Halt> {
        log_of(self.subject)?.replay(&entry.bytes)
    }

    /// Replays entries, and says whether it took them all and has the right state after the last.
    pub fn reaches(&mut self, entries: &[Entry]) -> Result<bool, Halt> {
        if self.offer_all(entries, u64::MAX)?.is_some() {
            return Ok(false);
        }
        entries.last().map_or(Ok(true), |last| self.agrees(last))
    }

    fn agrees(&mut self, entry: &Entry) -> Result<bool, Halt> {
        let log = log_of(self.subject)?;
        Ok(match &entry.state {
            None => true,
            Some(Fingerprint::Digest(digest)) => log.replica_digest()? == *digest,
            Some(Fingerprint::Whole(state)) => log.replica_state()?.rows().eq(state.rows()),
        })
    }

    /// Fails unless it has the state that the processing engine had after this entry.
    pub fn compare(&mut self, entry: &Entry) -> Result<(), Halt> {
        if self.agrees(entry)? { Ok(()) } else { Err(self.differs(entry)?.into()) }
    }

    fn differs(&mut self, entry: &Entry) -> Result<Failure, Halt> {
        let (state, place) = (log_of(self.subject)?.replica_state()?, self.place(entry));
        let history = with_whole_states(self.trial, self.subject, place)?;
        self.witness.differs(self.subject, &history, place, Some(&state))
    }

    pub fn snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        log_of(self.subject)?.replica_snapshot()
    }

    fn place(&self, entry: &Entry) -> Place {
        Place { partition: self.partition, position: entry.position }
    }
}
