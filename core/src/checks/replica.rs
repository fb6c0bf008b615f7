//! Compares an engine's state with the one that the processing engine had at the same place.

use std::collections::BTreeSet;

use super::{Domain, Trial};
use crate::diff::Difference;
use crate::log::{
    Divergence, Entry, Explanation, Fingerprint, History, Place, Recovery, ReplicaStart, Snapshot,
    State,
};
use crate::{Failure, Halt};

/// The rule that is broken when two digests differ and no row does.
pub(super) const DIGEST: &str = "digest";
/// The rule that is broken when a replica refuses an entry.
pub(super) const STOPPED: &str = "stopped";
/// Where digests cannot be used, rows are compared after about this many entries of each log.
const MAX_PLACES_WITH_ROWS: usize = 32;

/// The engine that a check compares with the processing one.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    pub check: &'static str,
    /// Who it is, such as `the replaying engine`.
    pub who: &'static str,
    /// One word for it, beside its values.
    pub label: &'static str,
}

/// A subject's replica, while a check feeds it.
pub(super) struct Replica<'a, D: Domain> {
    witness: Witness,
    trial: &'a Trial<'a, D>,
    subject: &'a mut D::Subject,
    partition: u32,
    has_compared: bool,
}

fn agree(left: &Fingerprint, right: &Fingerprint, ignored: &BTreeSet<String>) -> bool {
    match (left, right) {
        (Fingerprint::Whole(left), Fingerprint::Whole(right)) => rows_agree(left, right, ignored),
        (Fingerprint::Digest(left), Fingerprint::Digest(right)) => left == right,
        (Fingerprint::Whole(state), Fingerprint::Digest(digest))
        | (Fingerprint::Digest(digest), Fingerprint::Whole(state)) => state.digest() == *digest,
    }
}

fn rows_agree(left: &State, right: &State, ignored: &BTreeSet<String>) -> bool {
    let no_words = &mut |_: &str, _: &str| Explanation::default();
    left.rows().eq(right.rows())
        || Difference::between(["", ""], [left, right], ignored, no_words).is_none()
}

/// That two empty states agree says nothing: a subject that shows none of its state has only those.
fn has_rows(fingerprint: &Fingerprint) -> bool {
    match fingerprint {
        Fingerprint::Whole(state) => state.rows().next().is_some(),
        Fingerprint::Digest(digest) => *digest != State::default().digest(),
    }
}

fn whole(fingerprint: Option<&Fingerprint>) -> Option<&State> {
    match fingerprint? {
        Fingerprint::Whole(state) => Some(state),
        Fingerprint::Digest(_) => None,
    }
}

fn history_of<D: Domain>(subject: &mut D::Subject, case: &D::Case) -> Result<History, Halt> {
    D::drive(subject, case, &BTreeSet::new(), &mut |_, _, _| Ok(()))?;
    D::log_of(subject)?.history()
}

/// Has the subject keep whole states, at a sample of places, in its next run of the case.
pub(super) fn ask_for_rows<D: Domain>(
    subject: &mut D::Subject,
    case: &D::Case,
) -> Result<(), Halt> {
    let history = history_of::<D>(subject, case)?;
    let log = D::log_of(subject)?;
    history.replica_states.iter().for_each(|state| log.keep_whole_state(state.place));
    for (partition, entries) in (0..).zip(&history.logs) {
        let stretches = entries.chunks(entries.len().div_ceil(MAX_PLACES_WITH_ROWS).max(1));
        for entry in stretches.filter_map(<[Entry]>::last) {
            log.keep_whole_state(Place { partition, position: entry.position });
        }
    }
    Ok(())
}

/// Whether the subject shows that each leader that took over in this case had the right state.
pub(super) fn took_over_rightly<D: Domain>(
    subject: &mut D::Subject,
    case: &D::Case,
) -> Result<bool, Halt> {
    let history = history_of::<D>(subject, case)?;
    let mut leaders = (history.replica_states.iter())
        .filter(|it| matches!(it.recovery, Recovery::TookOver | Recovery::Upgraded))
        .peekable();
    Ok(leaders.peek().is_some()
        && leaders.all(|leader| {
            let processed = history.processed_state(leader.place);
            processed.is_none_or(|processed| agree(processed, &leader.state, &BTreeSet::new()))
        }))
}

impl Witness {
    /// Compares the states that the subject reports of its own engines, of those that recovered in
    /// one way. Says whether there were any.
    pub fn judge_reported<D: Domain>(
        self,
        recovery: Recovery,
        trial: &Trial<'_, D>,
        subject: &mut D::Subject,
    ) -> Result<bool, Halt> {
        let history = trial.history(subject)?;
        let mut has_compared = false;
        for (index, reported) in history.replica_states.iter().enumerate() {
            let processed = history.processed_state(reported.place);
            let Some(processed) = processed.filter(|_| reported.recovery == recovery) else {
                continue;
            };
            has_compared |= has_rows(processed);
            if !agree(processed, &reported.state, trial.comparison.ignored) {
                let again = with_whole_states(trial, subject, reported.place)?;
                let state = whole(again.replica_states.get(index).map(|it| &it.state));
                return Err(self.differs(trial, subject, &again, reported.place, state)?.into());
            }
        }
        Ok(has_compared)
    }

    fn differs<D: Domain>(
        self,
        trial: &Trial<'_, D>,
        subject: &mut D::Subject,
        history: &History,
        place: Place,
        state: Option<&State>,
    ) -> Result<Failure, Halt> {
        let (log, entries) = (D::log_of(subject)?, history.entries_through(place));
        let difference = whole(history.processed_state(place)).zip(state).and_then(|states| {
            let explain = &mut |family: &str, key: &str| log.explain(entries, family, key);
            let labels = ["processing", self.label];
            Difference::between(labels, states.into(), trial.comparison.ignored, explain)
        });
        let headline = format!("{}'s state differs at {}", self.who, history.name(place));
        let failure = match difference {
            Some(difference) => difference.into_failure(self.check, headline),
            None => Failure::new(self.check, DIGEST, headline).with_details([
                "the digests differed, but a second run showed no row that does".to_owned(),
            ]),
        };
        Ok(failure.at(place))
    }
}

/// The case's history, with whole states at one place. Digests may cost a second run.
fn with_whole_states<D: Domain>(
    trial: &Trial<'_, D>,
    subject: &mut D::Subject,
    place: Place,
) -> Result<History, Halt> {
    let history = trial.history(subject)?;
    if whole(history.processed_state(place)).is_some() {
        return Ok(history.clone());
    }
    let log = D::log_of(subject)?;
    log.keep_whole_state(place);
    if log.remembers_states() { log.history() } else { history_of::<D>(subject, trial.case) }
}

impl<'a, D: Domain> Replica<'a, D> {
    pub fn start(
        witness: Witness,
        trial: &'a Trial<'a, D>,
        subject: &'a mut D::Subject,
        start: ReplicaStart<'_>,
    ) -> Result<Self, Halt> {
        D::log_of(subject)?.start_replica(start)?;
        Ok(Replica { witness, trial, subject, partition: start.partition, has_compared: false })
    }

    /// Whether any of its states has been compared.
    pub fn has_compared(&self) -> bool {
        self.has_compared
    }

    /// Replays entries, and compares the state after each that lies at or beyond a position.
    pub fn follow(&mut self, entries: &[Entry], compare_from: u64) -> Result<(), Halt> {
        let is_compared = |entry: &Entry| entry.position >= compare_from && entry.state.is_some();
        let counts =
            |entry: &Entry| is_compared(entry) && entry.state.as_ref().is_some_and(has_rows);
        self.has_compared |= entries.iter().any(counts);
        // A whole state is compared here, so the replica must pause at each.
        let needs_pause =
            |entry: &Entry| is_compared(entry) && whole(entry.state.as_ref()).is_some();
        for stretch in entries.split_inclusive(needs_pause) {
            if let Some(Divergence { index, stopped }) = self.offer_all(stretch, compare_from)? {
                let entry = &stretch[index];
                let Some(reason) = stopped else { return Err(self.differs(entry)?.into()) };
                let place = self.trial.history(self.subject)?.name(self.place(entry));
                let headline = format!("{} stopped at {place}", self.witness.who);
                let failure = Failure::new(self.witness.check, STOPPED, headline);
                let lines = reason.lines().map(str::to_owned);
                return Err(failure.at(self.place(entry)).with_details(lines).into());
            }
            if let Some(last) = stretch.last().filter(|last| needs_pause(last)) {
                self.compare(last)?;
            }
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
        D::log_of(self.subject)?.replay_all(&entries)
    }

    /// Hands it an entry, which it may refuse.
    pub fn offer(&mut self, entry: &Entry) -> Result<Result<(), String>, Halt> {
        D::log_of(self.subject)?.replay(&entry.bytes)
    }

    /// Replays entries, and says whether it took them all and has the right state after the last.
    pub fn reaches(&mut self, entries: &[Entry]) -> Result<bool, Halt> {
        if self.offer_all(entries, u64::MAX)?.is_some() {
            return Ok(false);
        }
        entries.last().map_or(Ok(true), |last| self.agrees(last))
    }

    fn agrees(&mut self, entry: &Entry) -> Result<bool, Halt> {
        let log = D::log_of(self.subject)?;
        self.has_compared |= entry.state.as_ref().is_some_and(has_rows);
        Ok(match &entry.state {
            None => true,
            Some(Fingerprint::Digest(digest)) => log.replica_digest()? == *digest,
            Some(Fingerprint::Whole(state)) => {
                rows_agree(state, &log.replica_state()?, self.trial.comparison.ignored)
            }
        })
    }

    /// Fails unless it has the state that the processing engine had after this entry.
    pub fn compare(&mut self, entry: &Entry) -> Result<(), Halt> {
        if self.agrees(entry)? { Ok(()) } else { Err(self.differs(entry)?.into()) }
    }

    fn differs(&mut self, entry: &Entry) -> Result<Failure, Halt> {
        let (state, place) = (D::log_of(self.subject)?.replica_state()?, self.place(entry));
        let history = with_whole_states(self.trial, self.subject, place)?;
        self.witness.differs(self.trial, self.subject, &history, place, Some(&state))
    }

    pub fn snapshot(&mut self) -> Result<Option<Snapshot>, Halt> {
        D::log_of(self.subject)?.replica_snapshot()
    }

    fn place(&self, entry: &Entry) -> Place {
        Place { partition: self.partition, position: entry.position }
    }
}
