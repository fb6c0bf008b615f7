//! The summaries of a corpus's latest run, one for each shard, for `triage` and `report`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Corpus, entries};
use crate::Error;
use crate::input::read_bytes;
use crate::runner::Summary;

impl Corpus {
    /// Stores a shard's summary, and drops those of any other run.
    pub fn note_run(&self, summary: &Summary) -> Result<(), Error> {
        let _lock = self.lock()?;
        let folder = self.runs_folder();
        fs::create_dir_all(&folder).map_err(|error| Error::file(&folder, error))?;
        for path in entries(&folder)? {
            if !read(&path).is_ok_and(|other| other.is_of_same_run(summary)) {
                fs::remove_file(&path).map_err(|error| Error::file(&path, error))?;
            }
        }
        // A corpus is copied between machines, so its cases are named from its root.
        let mut summary = summary.clone();
        summary.move_cases(|case| case.strip_prefix(&self.root).unwrap_or(case).to_owned());
        let shards: Vec<_> =
            summary.shards.iter().map(|it| it.to_string().replace('/', "-of-")).collect();
        let path = folder.join(format!("shard-{}.json", shards.join("-")));
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(&serde_json::to_vec_pretty(&summary)?)?;
            draft.persist(&path).map(drop).map_err(std::io::Error::from)
        };
        write().map_err(|error| Error::file(&path, error))
    }

    /// The summary of each shard of its latest run, with their cases' folders as in `home`.
    pub fn runs(&self, home: &Corpus) -> Result<Vec<Summary>, Error> {
        let folder = self.runs_folder();
        let paths = if folder.exists() { entries(&folder)? } else { Vec::new() };
        let mut summaries = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
        summaries.iter_mut().for_each(|summary| summary.move_cases(|case| home.root.join(case)));
        Ok(summaries)
    }

    /// Its latest run, with all shards merged.
    pub fn latest_run(&self) -> Result<Option<Summary>, Error> {
        Ok(self.runs(self)?.into_iter().reduce(|mut sum, shard| {
            sum.merge(shard);
            sum
        }))
    }

    /// Hidden, so that `pending/*` names only cases.
    fn runs_folder(&self) -> PathBuf {
        self.pending_folder().join(".runs")
    }
}

impl Summary {
    /// Whether both are shards of one run.
    pub fn is_of_same_run(&self, other: &Summary) -> bool {
        let mut shards = self.shards.iter().zip(&other.shards);
        (&self.subject, self.seed, &self.faults) == (&other.subject, other.seed, &other.faults)
            && shards.all(|(ours, theirs)| ours.is_sibling_of(*theirs))
    }
}

fn read(path: &Path) -> Result<Summary, Error> {
    let bytes = read_bytes(path)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::file(path, error))
}
