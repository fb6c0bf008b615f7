//! What a subject did with a case, step by step.
//!
//! It is recorded when the case is kept, so that a report needs neither the subject nor its faults.

mod frames;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::Case;
use twinrun_generators::case::Label;

use self::frames::Camera;
use crate::driver::{Moment, Run};
use crate::subject::log::History;
use crate::{Failure, Halt, Subject, panics};

/// The most steps that are recorded.
const MOST_FRAMES: usize = 500;
/// The most records of one partition that are recorded.
const MOST_RECORDS: usize = 5_000;
/// The most characters of one record or value.
const LINE_CHARACTERS: usize = 2_000;
/// Telling which step wrote a batch takes a run for each step, so only short cases get it.
const MOST_STEPS_WITH_OWN_RUN: usize = 30;

/// A recording of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Playback {
    /// What the subject showed after each step, as far as it got.
    pub frames: Vec<Frame>,
    /// Each partition's log, if the subject keeps one.
    pub logs: Vec<Vec<Batch>>,
    /// Whether steps, tokens or records were left out for their number.
    pub is_abridged: bool,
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
    pub element: ElementId,
}

/// A live element instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// Its root instance.
    pub instance: Label,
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
    /// Takes a subject through a case. Also says whether it panicked, and so must be replaced.
    pub fn record(subject: &mut dyn Subject, case: &Case) -> (Playback, bool) {
        let mut camera = Camera::new(case);
        let run = panics::catch(|| {
            Run::drive(subject, case, &mut |moment, subject, run| {
                camera.watch(moment, subject, run)
            })
        });
        let whole = run.as_ref().ok().and_then(|run| run.as_ref().ok());
        let mut playback = camera.finish(whole);
        // What a subject committed before it failed is worth asking for, though it may not answer.
        let logs = panics::catch(|| {
            playback.note_logs(subject)?;
            if whole.is_some() && case.steps.len() <= MOST_STEPS_WITH_OWN_RUN {
                playback.note_steps(subject, case)?;
            }
            Ok::<_, Halt>(())
        });
        (playback, run.is_err() || logs.is_err())
    }

    fn note_logs(&mut self, subject: &mut dyn Subject) -> Result<(), Halt> {
        let Some(log) = subject.log() else { return Ok(()) };
        for entries in log.history()?.logs {
            let (mut batches, mut room) = (Vec::new(), MOST_RECORDS);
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

    /// A subject gives its history once a case, so each step's share of it takes a run of its own.
    fn note_steps(&mut self, subject: &mut dyn Subject, case: &Case) -> Result<(), Halt> {
        if self.logs.is_empty() {
            return Ok(());
        }
        for step in self.frames.iter().map(|frame| frame.step) {
            let history = history_after(subject, case, step)?;
            for (batches, entries) in self.logs.iter_mut().zip(&history.logs) {
                let end = entries.last().map_or(0, |entry| entry.position);
                for batch in batches.iter_mut().take_while(|batch| batch.position <= end) {
                    batch.step.get_or_insert(step);
                }
            }
        }
        Ok(())
    }
}

fn history_after(subject: &mut dyn Subject, case: &Case, step: usize) -> Result<History, Halt> {
    let mut history = None;
    let run =
        Run::drive(subject, case, &mut |moment, subject, run| match (moment, subject.log()) {
            (Moment::After(_), Some(log)) if run.step == step => {
                history = Some(log.history()?);
                Err(Failure::new("playback", "stopped", "the run has gone far enough").into())
            }
            _ => Ok(()),
        });
    history.map_or_else(|| run.map(|_| History::default()), Ok)
}

fn shortened(mut record: String) -> String {
    if let Some((cut, _)) = record.char_indices().nth(LINE_CHARACTERS) {
        record.replace_range(cut.., "...");
    }
    record
}
