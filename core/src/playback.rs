//! What a subject did with a case, step by step.
//!
//! It is recorded when the case is kept, so that a report needs neither the subject nor its faults.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::corpus::is_free_name;
use crate::cut::cut_after;
use crate::log::{Bytes, History, Log};
use crate::{Halt, Text};

/// The most records of one partition that are recorded.
const MAX_RECORDS: usize = 5_000;
/// Telling which step wrote an entry takes a run for each step, so only short cases get it.
const MAX_STEPS_WITH_OWN_RUN: usize = 30;
/// The most characters of one record or value.
const MAX_LINE_CHARACTERS: usize = 2_000;

/// A recording of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Playback {
    /// What the subject showed after each step, as far as it got.
    pub frames: Vec<Frame>,
    /// Each partition's log, if the subject keeps one.
    pub logs: Vec<Vec<Batch>>,
    /// Whether steps, tokens or records were left out for their number.
    pub is_abridged: bool,
    /// The log in the forms that the subject's own tools read, by name. Each is a file of its own.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
}

/// What a subject showed after one step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The step, from 1; 0 is the implied deployment.
    pub step: usize,
    /// The time since the case began.
    pub elapsed_ms: i64,
    /// Whether the subject was idle.
    pub is_idle: bool,
    /// The live element instances, each after the one that holds it.
    pub tokens: Vec<Token>,
    /// The elements that completed in this step.
    pub completed: Vec<Spot>,
    /// Why the step's command was rejected, or that it had nothing to act on.
    pub remark: Option<String>,
}

/// An element of one of a case's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spot {
    /// The file's name; empty if no deployed file has the element.
    pub file: Text,
    /// The element.
    pub element: Text,
}

/// A live element instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Its root instance.
    pub instance: Text,
    /// Where it is.
    pub spot: Spot,
    /// The number of element instances around it.
    pub depth: usize,
    /// Whether it holds no other element instance.
    pub is_innermost: bool,
    /// Whether it has an incident.
    pub has_incident: bool,
    /// Its incidents, job, user task and subscriptions, in words.
    pub waits: Vec<String>,
    /// Its local variables, each value as JSON text, which a browser will not round.
    pub variables: Vec<(Text, String)>,
}

/// One entry of a log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    /// Its position.
    pub position: u64,
    /// The step during which it was committed, if that is known.
    pub step: Option<usize>,
    /// Its records in words.
    pub records: Vec<String>,
}

impl Playback {
    /// Records the entries of a subject's log, in words.
    pub fn note_logs(&mut self, log: &mut dyn Log) -> Result<(), Halt> {
        for entries in log.history()?.logs {
            if let Some(last) = entries.last() {
                self.note_files(log, &last.bytes);
            }
            let (mut batches, mut room) = (Vec::new(), MAX_RECORDS);
            for entry in entries {
                let mut records = log.describe(&entry.bytes);
                self.is_abridged |= records.len() > room;
                if room == 0 {
                    break;
                }
                records.truncate(room);
                room -= records.len();
                let records = records.into_iter().map(shortened).collect();
                batches.push(Batch { position: entry.position, step: None, records });
            }
            self.logs.push(batches);
        }
        Ok(())
    }

    /// Keeps an entry's files, but for any whose name would leave a case's folder or is ours.
    pub(crate) fn note_files(&mut self, log: &mut dyn Log, entry: &Bytes) {
        self.files.extend(log.files(entry).into_iter().filter(|(name, _)| is_free_name(name)));
    }

    /// Notes which step wrote each entry. A subject gives its history once a case, so
    /// `history_after` must run the case again as far as the step that it is given.
    pub fn note_steps(
        &mut self,
        history_after: &mut dyn FnMut(usize) -> Result<History, Halt>,
    ) -> Result<(), Halt> {
        let is_long = self.frames.last().is_some_and(|last| last.step > MAX_STEPS_WITH_OWN_RUN);
        if self.logs.is_empty() || is_long {
            return Ok(());
        }
        for step in self.frames.iter().map(|frame| frame.step) {
            for (batches, entries) in self.logs.iter_mut().zip(&history_after(step)?.logs) {
                let end = entries.last().map_or(0, |entry| entry.position);
                for batch in batches.iter_mut().take_while(|batch| batch.position <= end) {
                    batch.step.get_or_insert(step);
                }
            }
        }
        Ok(())
    }
}

/// A record or a value, cut to the length that a playback keeps.
pub fn shortened(record: String) -> String {
    cut_after(record, MAX_LINE_CHARACTERS)
}
