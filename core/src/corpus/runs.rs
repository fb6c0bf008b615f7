//! The summaries of a corpus's latest run, one for each shard, for `triage` and `report`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::own_files::remove_if_present;
use super::{Corpus, entries};
use crate::Error;
use crate::input::read_bytes;
use crate::output::write_whole;
use crate::runner::{Shard, Summary};

const FILE_PREFIX: &str = "shard-";

/// The latest run of a corpus with its shards added up, or the runs that its latest merge took in.
#[derive(Default)]
pub struct LatestRun {
    /// The figures of the run with the most cases, and the failures of all.
    pub summary: Summary,
    /// A sentence for each shard or folder that is missing, or that ended early.
    pub gaps: Vec<String>,
    /// The [shortfalls](Summary::shortfalls) of each run, which matter only if nothing failed.
    pub shortfalls: Vec<String>,
    /// The name of each other run, whose figures are left out.
    pub other_runs: Vec<String>,
}

impl Corpus {
    /// Stores a shard's summary. Of the earlier ones, only the other shards of its run stay.
    pub fn note_run(&self, summary: &Summary) -> Result<(), Error> {
        let _lock = self.lock()?;
        let written = self.write_summary(summary.clone())?;
        self.drop_summaries(|path, earlier| {
            let is_other_shard =
                earlier.is_of_same_run(summary) && earlier.shards != summary.shards;
            path != written && !is_other_shard
        })
    }

    /// Stores the summaries that a merge took in. No earlier one stays, since it would stand in for
    /// a shard that is missing now. One with an error and no shard notes a part that had no run.
    pub fn note_merge(&self, summaries: Vec<Summary>) -> Result<(), Error> {
        let _lock = self.lock()?;
        let written = summaries.into_iter().map(|summary| self.write_summary(summary));
        let written = written.collect::<Result<Vec<_>, _>>()?;
        self.drop_summaries(|path, _| written.iter().all(|new| new != path))
    }

    /// Drops what a shard that begins now will replace. Should it be killed, a merge must not take
    /// an earlier run's summary for its own.
    pub(crate) fn forget_shard(&self, seed: u64, shard: Shard) -> Result<(), Error> {
        let _lock = self.lock()?;
        self.drop_summaries(|_, earlier| {
            earlier.seed != seed
                || earlier.shards.is_empty()
                || earlier.shards.iter().any(|&it| it == shard || !it.is_sibling_of(shard))
        })
    }

    /// The summary of each shard of its latest run, with their cases' folders as in `home`.
    pub fn runs(&self, home: &Corpus) -> Result<Vec<Summary>, Error> {
        let paths = self.summary_files()?;
        let mut summaries = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
        summaries.iter_mut().for_each(|summary| summary.move_cases(|case| home.root.join(case)));
        Ok(summaries)
    }

    /// Its latest run, with all shards merged. It has no shard if there was no run.
    pub fn latest_run(&self) -> Result<LatestRun, Error> {
        Ok(LatestRun::of(self.runs(self)?))
    }

    fn write_summary(&self, mut summary: Summary) -> Result<PathBuf, Error> {
        // A corpus is copied between machines, so its cases are named from its root.
        summary.move_cases(|case| case.strip_prefix(&self.root).unwrap_or(case).to_owned());
        let bytes = encode(&summary);
        let shards = summary.shards.iter().map(|it| it.to_string().replace('/', "-of-") + "-");
        let (shards, digest) = (shards.collect::<String>(), xxhash_rust::xxh3::xxh3_64(&bytes));
        let path = self.runs_folder().join(format!("{FILE_PREFIX}{shards}{digest:016x}.json"));
        write_whole(&path, &bytes).map(|()| path)
    }

    /// Removes the summaries that are outdated or cannot be read.
    fn drop_summaries(&self, is_outdated: impl Fn(&Path, &Summary) -> bool) -> Result<(), Error> {
        for path in self.summary_files()? {
            if read(&path).ok().is_none_or(|summary| is_outdated(&path, &summary)) {
                remove_if_present(&path).map_err(|error| Error::file(&path, error))?;
            }
        }
        Ok(())
    }

    fn summary_files(&self) -> Result<Vec<PathBuf>, Error> {
        let folder = self.runs_folder();
        let mut paths = if folder.exists() { entries(&folder)? } else { Vec::new() };
        paths.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(FILE_PREFIX) && name.ends_with(".json")
        });
        Ok(paths)
    }

    /// The folder is hidden, so that `pending/*` names only cases.
    fn runs_folder(&self) -> PathBuf {
        self.pending_folder().join(".runs")
    }
}

impl LatestRun {
    /// The result is the same for any order of the summaries.
    fn of(mut summaries: Vec<Summary>) -> Self {
        summaries.sort_by_cached_key(|it| {
            (it.interrupted || it.error.is_some(), Reverse(it.cases), encode(it))
        });
        let (shards, missing_parts): (Vec<_>, Vec<_>) =
            summaries.into_iter().partition(|summary| !summary.shards.is_empty());
        let mut runs: Vec<(Summary, Vec<String>)> = Vec::new();
        for shard in &shards {
            let ending = shard.early_ending();
            let figures = Summary { error: None, ..shard.clone() };
            match runs.iter_mut().find(|(run, _)| run.is_of_same_run(shard)) {
                // A shard that ran twice took the same cases, so only its better attempt counts.
                Some((run, _)) if shard.shards.iter().all(|it| run.shards.contains(it)) => {}
                Some((run, endings)) => {
                    run.merge(figures);
                    endings.extend(ending);
                }
                None => runs.push((figures, Vec::from_iter(ending))),
            }
        }
        runs.sort_by_key(|(run, _)| Reverse(run.cases));

        let mut shortfalls = Vec::new();
        let mut gaps: Vec<_> = missing_parts.into_iter().filter_map(|it| it.error).collect();
        for (run, endings) in &runs {
            let prefix = if runs.len() > 1 { format!("{}: ", run.name()) } else { String::new() };
            let missing = run
                .missing_shards()
                .into_iter()
                .map(|shard| format!("shard {shard} is missing: it was not named, or did not end"));
            let with_prefix = |sentence| format!("{prefix}{sentence}");
            gaps.extend(missing.chain(endings.iter().cloned()).map(with_prefix));
            shortfalls.extend(run.shortfalls().into_iter().map(with_prefix));
        }
        let mut runs = runs.into_iter().map(|(run, _)| run);
        let mut summary = runs.next().unwrap_or_default();
        summary.gather_cases(&shards);
        LatestRun { summary, gaps, shortfalls, other_runs: runs.map(|run| run.name()).collect() }
    }
}

impl Summary {
    /// Whether both are shards of one run.
    fn is_of_same_run(&self, other: &Summary) -> bool {
        let mut shards = self.shards.iter().zip(&other.shards);
        (&self.subject, self.seed, &self.faults) == (&other.subject, other.seed, &other.faults)
            && shards.all(|(ours, theirs)| ours.is_sibling_of(*theirs))
    }

    fn name(&self) -> String {
        format!("the run of {} with seed {}", self.subject, self.seed)
    }

    /// Says why a shard ended before it had done its share, if it did.
    fn early_ending(&self) -> Option<String> {
        let shard = self.shards.first()?;
        match &self.error {
            Some(error) => Some(format!("shard {shard} ended with an error: {error}")),
            None => self.interrupted.then(|| format!("shard {shard} was interrupted")),
        }
    }

    /// Takes the stored cases that any of these summaries names, each folder once.
    fn gather_cases(&mut self, summaries: &[Summary]) {
        self.failures = summaries.iter().flat_map(|it| it.failures.clone()).collect();
        self.known = summaries.iter().flat_map(|it| it.known.clone()).collect();
        for list in [&mut self.failures, &mut self.known] {
            list.sort_by(|one, other| one.case.cmp(&other.case));
            list.dedup_by(|one, other| one.case == other.case);
        }
        let mut passed: Vec<_> =
            summaries.iter().flat_map(|it| it.no_longer_failing.clone()).collect();
        let failing = || self.failures.iter().chain(&self.known).flat_map(|it| &it.case);
        passed.retain(|folder| failing().all(|other| other != folder));
        passed.sort();
        passed.dedup();
        self.no_longer_failing = passed;
    }
}

fn encode(summary: &Summary) -> Vec<u8> {
    let mut summary = summary.clone();
    // JSON has no form for a path that is not Unicode.
    summary.move_cases(|case| case.to_string_lossy().into_owned().into());
    serde_json::to_vec_pretty(&summary).expect("every part of a summary has a form in JSON")
}

fn read(path: &Path) -> Result<Summary, Error> {
    let bytes = read_bytes(path)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::file(path, error))
}
