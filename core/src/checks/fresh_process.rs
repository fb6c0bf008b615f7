//! The part of `replay` that uses a process which has never processed a command.
//!
//! The subject's own replica has passed by then, so the two replicas are compared. They are
//! compared by rows, since a digest need not mean the same in another process.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::sync::Arc;

use serde_json::Value;

use super::replica::STOPPED;
use super::{Domain, Trial};
use crate::diff::Difference;
use crate::log::{Divergence, Entry, Explanation, History, Log, Place, ReplicaStart};
use crate::search::CaseKind;
use crate::{Failure, Halt};

/// One generated case in this many is replayed there too.
const ONE_IN: u64 = 8;
/// Rows are compared after about this many entries of each log.
const MAX_PLACES: usize = 32;
/// How often a log is replayed again here, to learn which rows differ by mere chance.
const CONTROL_REPLAYS: usize = 16;
const LABELS: [&str; 2] = ["this process", "fresh process"];

/// A process that has replicas of the subject, and nothing else of it.
pub trait FreshProcess: Send + Sync {
    /// Starts it, unless that was tried before. Says whether it runs the subject with this name.
    fn start(&self, subject: &str) -> bool;

    /// Lends its log, ready for a case with these settings. Only `work` can use it meanwhile.
    fn with_log(
        &self,
        settings: &Value,
        work: &mut dyn FnMut(&mut dyn Log) -> Result<(), Halt>,
    ) -> Result<(), Halt>;
}

/// A worker's subject, as either side of a [`FreshProcess`] needs it.
pub trait Replicas {
    /// Has `replay` use this process too, unless the subject's replicas run elsewhere anyway.
    fn use_fresh_process(&mut self, process: Arc<dyn FreshProcess>);

    /// Resets the subject with a case's settings, and has it process nothing.
    fn reset(&mut self, settings: Value) -> Result<(), Halt>;

    /// The subject's log, if it keeps one.
    fn log(&mut self) -> Option<&mut dyn Log>;
}

/// Whether a case is in the sample. Its log decides, so that every run takes the same cases.
fn is_sampled(history: &History) -> bool {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    history.logs.iter().flatten().for_each(|entry| hasher.write(&entry.bytes));
    hasher.finish().is_multiple_of(ONE_IN)
}

/// Replays the trial's logs in the fresh process, if there is one and the case is in the sample.
pub(super) fn replay_there<D: Domain>(
    check: &str,
    trial: &Trial<'_, D>,
    subject: &mut D::Subject,
) -> Result<(), Halt> {
    let Some(process) = trial.fresh_process else { return Ok(()) };
    let history = trial.history(subject)?;
    if trial.is_generated && !is_sampled(history) {
        return Ok(());
    }
    let settings = serde_json::to_value(trial.case.to_bare_parts().settings);
    let (here, ignored) = (D::log_of(subject)?, trial.comparison.ignored);
    process.with_log(&settings.expect("settings have a form in JSON"), &mut |there| {
        let mut pair = Pair { check, history, here: &mut *here, there, ignored: ignored.clone() };
        (0..).zip(&history.logs).try_for_each(|(partition, log)| pair.follow(partition, log))
    })
}

/// A replica in this process, and one in the fresh process.
struct Pair<'a> {
    check: &'a str,
    history: &'a History,
    here: &'a mut dyn Log,
    there: &'a mut dyn Log,
    ignored: BTreeSet<String>,
}

impl Pair<'_> {
    fn follow(&mut self, partition: u32, log: &[Entry]) -> Result<(), Halt> {
        let start = ReplicaStart { partition, ..ReplicaStart::default() };
        self.here.start_replica(start)?;
        self.there.start_replica(start).map_err(|halt| self.adopt(halt))?;
        for stretch in log.chunks(log.len().div_ceil(MAX_PLACES).max(1)) {
            let place = |index: usize| Place { partition, position: stretch[index].position };
            // An entry of the earlier release that this one refuses is for `upgrade` to report.
            if replay(self.here, stretch)?.is_some() {
                break;
            }
            let divergence = replay(self.there, stretch).map_err(|halt| self.adopt(halt))?;
            if let Some(Divergence { index, stopped }) = divergence {
                let headline =
                    format!("a fresh process stopped at {}", self.history.name(place(index)));
                let failure = Failure::new(self.check, STOPPED, headline).with_details(stopped);
                return Err(with_hint(failure.at(place(index))));
            }
            self.compare(start, place(stretch.len() - 1))?;
        }
        Ok(())
    }

    fn compare(&mut self, start: ReplicaStart<'_>, place: Place) -> Result<(), Halt> {
        let ours = self.here.replica_state()?;
        let theirs = self.there.replica_state().map_err(|halt| self.adopt(halt))?;
        let no_words = &mut |_: &str, _: &str| Explanation::default();
        if Difference::between(LABELS, [&ours, &theirs], &self.ignored, no_words).is_none() {
            return Ok(());
        }
        // The subject counts two of its replicas here as equal, whatever differs in their rows.
        let entries = self.history.entries_through(place);
        for _ in 0..CONTROL_REPLAYS {
            self.here.start_replica(start)?;
            replay(self.here, entries)?;
            let states = [&ours, &self.here.replica_state()?];
            let by_chance = Difference::between(LABELS, states, &self.ignored, no_words);
            self.ignored.extend(by_chance.into_iter().flat_map(|difference| difference.places));
        }
        let explain = &mut |family: &str, key: &str| self.here.explain(entries, family, key);
        let Some(difference) =
            Difference::between(LABELS, [&ours, &theirs], &self.ignored, explain)
        else {
            return Ok(());
        };
        let headline = format!("a fresh process's state differs at {}", self.history.name(place));
        Err(with_hint(difference.into_failure(self.check, headline).at(place)))
    }

    /// A panic or a crash there is this check's finding, since the same entries replay here.
    fn adopt(&self, halt: Halt) -> Halt {
        let Halt::Failed(failure) = halt else { return halt };
        let headline = format!("in a fresh process, {}", failure.headline);
        with_hint(Failure { check: self.check.to_owned(), headline, ..*failure })
    }
}

fn replay(log: &mut dyn Log, entries: &[Entry]) -> Result<Option<Divergence>, Halt> {
    log.replay_all(&Vec::from_iter(entries.iter().map(|entry| (&entry.bytes, None))))
}

fn with_hint(failure: Failure) -> Halt {
    let hint = "the log replays in the process that wrote it: look for a static or a cache";
    failure.with_details([hint.to_owned()]).into()
}
