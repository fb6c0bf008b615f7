//! Logs and snapshots of today's system, with the states that they gave, for later builds to replay.
//!
//! The `upgrade` check needs both releases in one build. An archive needs only a file, and notices
//! any change in how old entries replay, even one made in shared code.

mod file;
mod marks;
mod recording;

use std::collections::BTreeSet;

use self::marks::Marks;
use self::recording::Recording;
use crate::log::{Bytes, Entry, History, Log};
use crate::{Error, Halt, Text};

/// Reading every state of a case takes far longer than running it, and soon shows nothing new.
const CASES_WITH_ROWS: u64 = 500;

/// A subject, with the cases whose logs an archive may keep.
pub trait Source {
    /// Its kind of case.
    type Case;

    /// The case with this number in this seed's sequence.
    fn generate(&mut self, seed: u64, number: u64) -> Result<Self::Case, Halt>;

    /// The kinds of command and step that the subject declares.
    fn declared_steps(&mut self) -> Result<BTreeSet<Text>, Halt>;

    /// Runs a case; `None` if the subject never goes idle.
    fn play(&mut self, case: &Self::Case) -> Result<Option<Played>, Halt>;

    /// The subject's log, ready to start replicas even if no case has run.
    fn log(&mut self) -> Result<&mut dyn Log, Halt>;
}

/// What a subject did with one case.
pub struct Played {
    /// What it committed.
    pub history: History,
    /// The kinds of command and step that took effect. One that was refused does not count.
    pub steps: BTreeSet<Text>,
    /// What else the case has. These stand in for a log that names no [kinds](Log::kinds).
    pub other_kinds: BTreeSet<Text>,
}

/// Recorded logs of one system. Keep the file of each release, and never record it again.
#[derive(Clone, Debug, Default)]
pub struct Archive {
    recordings: Vec<Recording>,
    /// Every family that an entry wrote to.
    families: BTreeSet<String>,
    /// Known only while it is being recorded.
    lacking_steps: BTreeSet<Text>,
}

impl Archive {
    /// Runs generated cases once each, and keeps each log for as far as it has something new: a
    /// kind of step, a [kind](Log::kinds) of record, or a way in which a family's rows change.
    pub fn record(source: &mut impl Source, seed: u64, cases: u64) -> Result<Self, Halt> {
        let mut archive = Archive { lacking_steps: source.declared_steps()?, ..Archive::default() };
        let mut marks = Marks::default();
        for number in 0..cases {
            let case = source.generate(seed, number)?;
            let Some(played) = source.play(&case)? else { continue };
            let log = source.log()?;
            let kinds_of = |entries: &Vec<Entry>| -> Vec<_> {
                entries.iter().map(|entry| log.kinds(&entry.bytes)).collect()
            };
            let kinds: Vec<_> = played.history.logs.iter().map(kinds_of).collect();
            let names_kinds = kinds.iter().flatten().any(|kinds| !kinds.is_empty());
            let is_kept_whole = marks.note_case(&played, names_kinds);
            for ((partition, entries), kinds) in (0..).zip(&played.history.logs).zip(&kinds) {
                let with_new_kinds = marks.note_kinds(kinds);
                let wanted = if is_kept_whole { entries.len() } else { with_new_kinds };
                let read = if number < CASES_WITH_ROWS { entries } else { &entries[..wanted] };
                let Some(mut recording) = archive.read_rows(log, partition, read)? else {
                    continue;
                };
                let length = wanted.max(marks.note_rows(&recording, entries, kinds));
                recording.entries.truncate(length);
                if length > 0 {
                    archive.recordings.push(recording);
                }
            }
            if is_kept_whole {
                archive.lacking_steps.retain(|step| !played.steps.contains(step));
            }
        }
        Ok(archive)
    }

    /// Runs a case, and keeps its logs.
    pub fn add<S: Source>(&mut self, source: &mut S, case: &S::Case) -> Result<(), Halt> {
        let Some(played) = source.play(case)? else { return Ok(()) };
        for (partition, entries) in (0..).zip(&played.history.logs) {
            let recording = self.read_rows(source.log()?, partition, entries)?;
            self.recordings.extend(recording);
        }
        self.lacking_steps.retain(|step| !played.steps.contains(step));
        Ok(())
    }

    /// Puts the shortest logs first, so that the first one that fails is the easiest to read.
    pub(crate) fn sort_by_size(&mut self) {
        let size = |log: &Recording| log.entries.iter().map(|it| it.bytes.len()).sum::<usize>();
        self.recordings.sort_by_key(size);
    }

    /// Replays every log, from its start and from each of its snapshots, and fails at the first
    /// state that is not the recorded one. An archive that holds no row is an error.
    pub fn verify(&self, log: &mut dyn Log) -> Result<(), Halt> {
        if self.is_empty() {
            let cause = "the archive holds no log that wrote a row, so there is nothing to verify";
            return Err(Error::Unusable(cause.to_owned()).into());
        }
        for (number, recording) in (1..).zip(&self.recordings) {
            recording.verify(log, number, None)?;
            for snapshot in &recording.snapshots {
                recording.verify(log, number, Some(snapshot))?;
            }
        }
        Ok(())
    }

    /// The declared kinds of command and step that took effect in none of the recorded cases. A
    /// change to how they replay would pass. An archive that was read from a file names none.
    pub fn lacks(&self) -> impl Iterator<Item = &str> {
        self.lacking_steps.iter().map(Text::as_str)
    }

    /// Whether it holds no row, so that no change could fail it.
    pub fn is_empty(&self) -> bool {
        self.families.is_empty()
    }

    /// Every entry of every log.
    pub fn entries(&self) -> impl Iterator<Item = &Bytes> {
        self.recordings.iter().flat_map(|it| &it.entries).map(|entry| &entry.bytes)
    }

    /// Every family that an entry wrote to.
    pub fn families(&self) -> impl Iterator<Item = &str> {
        self.families.iter().map(String::as_str)
    }

    /// How many logs and how many snapshots it holds.
    pub fn counts(&self) -> (usize, usize) {
        (self.recordings.len(), self.recordings.iter().map(|it| it.snapshots.len()).sum())
    }

    /// Replays entries, if there are any, with a snapshot wherever a family first has rows.
    fn read_rows(
        &mut self,
        log: &mut dyn Log,
        partition: u32,
        entries: &[Entry],
    ) -> Result<Option<Recording>, Halt> {
        let mut is_new = |family: &str| self.families.insert(family.to_owned());
        (!entries.is_empty())
            .then(|| Recording::of(log, partition, entries, &mut is_new))
            .transpose()
    }
}
