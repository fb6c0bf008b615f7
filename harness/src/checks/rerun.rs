//! `rerun`: the same case gives the same log, and so does reprocessing the logged commands.

use std::collections::BTreeSet;

use super::compare::{Twin, log_of, side_by_side};
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::subject::log::{Bytes, Entry, History, Place};
use crate::{Failure, Halt, Subject};

const NAME: &str = "rerun";

pub(super) struct Rerun;

impl Check for Rerun {
    fn name(&self) -> &'static str {
        NAME
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.has_log
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        // The history must be taken while the subject is as the run left it.
        trial.history(subject).map(|_| false)
    }

    fn rerun(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        if trial.run.gave_up() {
            return Ok(false);
        }
        let history = trial.history(subject)?;
        // `failover` has paid for this twin. If even it wrote the same log, that is proof enough.
        let (twin, second) = trial.twin_without_crashes(subject)?;
        let mut difference = first_difference(history, second);
        if difference.is_some() && !twin.omitted.is_empty() {
            let (_, third) = Twin::drive_with_history(trial, subject, BTreeSet::new())?;
            difference = first_difference(history, &third);
        }
        if let Some(difference) = difference {
            return Err(difference.fail(subject, history, "rerun", "a second run of the case"));
        }
        for (partition, log) in (0..).zip(&history.logs) {
            let Some(again) = log_of(subject)?.reprocess(partition, log)? else { break };
            if let Some(difference) = Difference::find(partition, log, again.iter()) {
                return Err(difference.fail(
                    subject,
                    history,
                    "reprocess",
                    "reprocessing its commands",
                ));
            }
        }
        Ok(true)
    }
}

/// The first entry at which two logs differ.
struct Difference {
    place: Place,
    entries: [Option<Bytes>; 2],
}

fn first_difference(first: &History, second: &History) -> Option<Difference> {
    (0..).zip(first.logs.iter().zip(&second.logs)).find_map(|(partition, (first, second))| {
        Difference::find(partition, first, second.iter().map(|entry| &entry.bytes))
    })
}

impl Difference {
    fn find<'a>(
        partition: u32,
        first: &'a [Entry],
        mut second: impl Iterator<Item = &'a Bytes>,
    ) -> Option<Difference> {
        let mut position = 0;
        for entry in first.iter().map(Some).chain([None]) {
            position = entry.map_or(position + 1, |entry| entry.position);
            let entries = [entry.map(|entry| &entry.bytes), second.next()];
            if entries[0] != entries[1] {
                let entries = entries.map(Option::<&Bytes>::cloned);
                return Some(Difference { place: Place { partition, position }, entries });
            }
        }
        None
    }

    fn fail(self, subject: &mut dyn Subject, history: &History, rule: &str, cause: &str) -> Halt {
        let log = match log_of(subject) {
            Ok(log) => log,
            Err(halt) => return halt,
        };
        let [first, second] = self.entries.map(|it| it.map_or(Vec::new(), |it| log.describe(&it)));
        let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
        let records = [&first, &second].map(|it| it.get(shared).map_or("nothing", String::as_str));
        let headline = format!("{cause} gives another log, by {}", history.name(self.place));
        let lines = side_by_side(["first", "second"], records);
        Failure::new(NAME, rule, headline).at(self.place).with_details(lines).into()
    }
}
