//! Merges the corpora of several shards.

use std::collections::BTreeSet;
use std::path::PathBuf;

use twinrun::Error;
use twinrun::corpus::{Corpus, Status, read_header};

use super::list;
use crate::any_case::{self, name_of};
use crate::ci_files::CiFiles;
use crate::{Outcome, output};

pub fn main(
    corpus: &Corpus,
    shards: &[PathBuf],
    ci_files: &CiFiles,
    json: bool,
) -> Result<Outcome, Error> {
    let mut known = BTreeSet::new();
    for folder in corpus.accepted()? {
        let (_, header) = read_header(&folder)?;
        if header.status == Status::Known {
            known.insert((header.subject, header.signature));
        }
    }
    let mut runs = Vec::new();
    for root in shards {
        if !root.is_dir() {
            return Err(Error::file(root, "no such corpus"));
        }
        let shard = Corpus::new(root);
        for folder in shard.pending()? {
            let mut case = any_case::read(&folder)?;
            let header = case.header();
            if !known.contains(&(header.subject.clone(), header.signature.clone())) {
                case.keep_in(corpus, &name_of(&folder))?;
            }
        }
        runs.extend(shard.runs(corpus)?.into_iter().map(|run| (root, run)));
    }
    // Failures from anywhere belong together, but the figures of different runs do not add up.
    for (root, run) in &runs {
        if run.is_of_same_run(&runs[0].1) {
            corpus.note_run(run)?;
        } else {
            let root = root.display();
            output::warn(&format!(
                "{root}: its failures are merged, but its figures are another run's"
            ));
        }
    }

    let summary = list::standing(corpus)?;
    ci_files.write(&summary)?;
    if json {
        output::print_json(&summary)?;
    } else {
        let figures = if runs.is_empty() { String::new() } else { output::figures(&summary) };
        output::print(&(figures + &list::lines(&summary)))?;
    }
    let missing: Vec<_> = summary.missing_shards().iter().map(ToString::to_string).collect();
    if !missing.is_empty() {
        output::warn(&format!(
            "no summary of shard {}: it was not named, or did not end",
            missing.join(", ")
        ));
    }
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}
