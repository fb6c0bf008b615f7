//! `rerun`: the same case gives the same log, and so does reprocessing the logged commands.

use std::collections::BTreeSet;

use super::twin::Twin;
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::diff::side_by_side;
use crate::log::{Bytes, Entry, History, Log, Place};
use crate::{Failure, Halt};

const NAME: &str = "rerun";

pub(super) struct Rerun;

impl<D: Domain> Check<D> for Rerun {
    fn name(&self) -> &'static str {
        NAME
    }

    fn concern(&self) -> Concern {
        Concern::Twins
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.has_log
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        // The history must be taken while the subject is as the run left it.
        trial.history(subject).map(|_| Checked::Nothing)
    }

    fn rerun(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        if trial.skips_twins || D::gave_up(&trial.run) {
            return Ok(Checked::Nothing);
        }
        let history = trial.history(subject)?;
        // `failover` has already run a twin without the crashes. If that one wrote the same log, no
        // further run is needed.
        let (twin, second) = trial.twin_without_crashes(subject)?;
        let mut difference = first_difference(D::log_of(subject)?, history, second);
        if difference.is_some() && !twin.omitted.is_empty() {
            let (_, third) = Twin::drive_with_history(trial, subject, BTreeSet::new())?;
            difference = first_difference(D::log_of(subject)?, history, &third);
        }
        let log = D::log_of(subject)?;
        if let Some(difference) = difference {
            return Err(difference.fail(log, history, "rerun", "a second run of the case"));
        }
        for (partition, entries) in (0..).zip(&history.logs) {
            let Some(again) = log.reprocess(partition, entries)? else { break };
            if let Some(difference) = LogDifference::find(log, partition, entries, again.iter()) {
                return Err(difference.fail(
                    log,
                    history,
                    "reprocess",
                    "reprocessing its commands",
                ));
            }
        }
        Ok(Checked::held_if(history.logs.iter().any(|entries| !entries.is_empty())))
    }
}

/// The first entry at which two logs differ.
struct LogDifference {
    place: Place,
    entries: [Option<Bytes>; 2],
}

fn first_difference(log: &dyn Log, first: &History, second: &History) -> Option<LogDifference> {
    (0..).zip(first.logs.iter().zip(&second.logs)).find_map(|(partition, (first, second))| {
        LogDifference::find(log, partition, first, second.iter().map(|entry| &entry.bytes))
    })
}

impl LogDifference {
    fn find<'a>(
        log: &dyn Log,
        partition: u32,
        first: &'a [Entry],
        mut second: impl Iterator<Item = &'a Bytes>,
    ) -> Option<Self> {
        let mut position = 0;
        for entry in first.iter().map(Some).chain([None]) {
            position = entry.map_or(position + 1, |entry| entry.position);
            match [entry.map(|entry| &entry.bytes), second.next()] {
                [None, None] => {}
                [Some(first), Some(second)] if log.are_same(first, second) => {}
                entries => {
                    let entries = entries.map(Option::<&Bytes>::cloned);
                    return Some(LogDifference { place: Place { partition, position }, entries });
                }
            }
        }
        None
    }

    fn fail(self, log: &mut dyn Log, history: &History, rule: &str, cause: &str) -> Halt {
        let [first, second] = self.entries.map(|it| it.map_or(Vec::new(), |it| log.describe(&it)));
        let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
        let records = [&first, &second].map(|it| it.get(shared).map_or("nothing", String::as_str));
        let headline = format!("{cause} gives another log, by {}", history.name(self.place));
        let lines = side_by_side(["first", "second"], records);
        Failure::new(NAME, rule, headline).at(self.place).with_details(lines).into()
    }
}
