//! Merges the corpora of several shards.

use std::path::{Path, PathBuf};

use twinrun::Error;
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::Summary;

use crate::any_case::{self, AnyCase, name_of};

/// What the shards hold.
#[derive(Default)]
struct Parts {
    runs: Vec<Summary>,
    pending: Vec<(PathBuf, Box<dyn AnyCase>)>,
}

/// Takes the shards' pending cases and summaries into the corpus, and only reads the shards. The
/// result does not depend on their order, and one that cannot be read does not cost the others.
pub fn merge(corpus: &Corpus, shards: &[PathBuf]) -> Result<(), Error> {
    let scratch = tempfile::tempdir().map_err(|error| Error::file(&std::env::temp_dir(), error))?;
    let mut parts = Parts::default();
    for root in shards {
        parts.add_runs(&Corpus::new(root), corpus);
        parts.add_pending(&Corpus::new(root), &Corpus::new(scratch.path()));
    }
    let known = corpus.known()?.into_iter().map(|folder| any_case::read(&folder));
    let known = known.collect::<Result<Vec<_>, _>>()?;
    parts.pending.retain(|(_, case)| known.iter().all(|it| !is_copy(case.as_ref(), it.as_ref())));
    // Of the cases with one signature the corpus keeps the first of the smallest.
    parts.pending.sort_by_cached_key(|(_, case)| {
        (case.size(), case.digest(), format!("{:?}", case.header()))
    });
    for (folder, case) in &parts.pending {
        let name = match (&case.header().subject, case.found(folder)) {
            (Some(subject), Some(found)) => found.signature.folder_name(subject),
            _ => name_of(folder),
        };
        case.keep_in(corpus, &name)?;
    }
    corpus.note_merge(parts.runs)
}

impl Parts {
    fn add_runs(&mut self, shard: &Corpus, home: &Corpus) {
        match shard.runs(home) {
            Ok(runs) if !runs.is_empty() => {
                let failures = runs.iter().flat_map(|run| &run.failures);
                let cases = failures.filter_map(|found| found.case.as_deref());
                for lost in cases.filter_map(|case| lost_folder(case, shard, home)) {
                    let cause = "the shard's run failed in this case, which is not there";
                    self.add_gap(Error::file(&lost, cause));
                }
                self.runs.extend(runs);
            }
            Ok(_) if !shard.root().is_dir() => {
                self.add_gap(Error::file(shard.root(), "no such corpus"))
            }
            Ok(_) => self.add_gap(Error::file(
                shard.root(),
                "it holds no run that ended; name each shard's own --corpus, with its hidden files",
            )),
            Err(error) => self.add_gap(error),
        }
    }

    fn add_pending(&mut self, shard: &Corpus, scratch: &Corpus) {
        let folders = match shard.pending_without_writing(scratch) {
            Ok(folders) => folders,
            Err(error) => return self.add_gap(error),
        };
        for folder in folders {
            match any_case::read(&folder) {
                Ok(case) => self.pending.push((folder, case)),
                Err(error) => self.add_gap(error),
            }
        }
    }

    /// Notes a part that is missing, so that the merge and its report are no pass.
    fn add_gap(&mut self, error: Error) {
        self.runs.push(Summary { error: Some(error.to_string()), ..Summary::default() });
    }
}

/// Whether a pending case is the very case that has since been accepted as known. A like signature
/// is not enough: only a run can tell whether two cases show one bug, and the shard's run said no.
fn is_copy(pending: &dyn AnyCase, known: &dyn AnyCase) -> bool {
    let (ours, theirs) = (pending.header(), known.header());
    let fails_alike = match (&ours.failure, &theirs.failure) {
        (Some(ours), Some(theirs)) => ours.is_like(theirs),
        _ => false,
    };
    fails_alike
        && (&ours.subject, &ours.faults) == (&theirs.subject, &theirs.faults)
        && pending.size() == known.size()
        && pending.digest() == known.digest()
}

/// Where in its shard a failure's case should be, if neither corpus has it, pending or accepted.
fn lost_folder(case: &Path, shard: &Corpus, home: &Corpus) -> Option<PathBuf> {
    let in_shard = shard.root().join(case.strip_prefix(home.root()).unwrap_or(case));
    let is_accepted = [shard, home].iter().any(|it| it.root().join(name_of(case)).exists());
    (!in_shard.exists() && !case.exists() && !is_accepted).then_some(in_shard)
}
