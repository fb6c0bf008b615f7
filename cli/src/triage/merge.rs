//! Merges the corpora of several shards.

use std::path::{Path, PathBuf};

use twinrun::corpus::{Corpus, Status, read_header};
use twinrun::{Error, Signature};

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
    let mut pending = Vec::new();
    let mut runs = Vec::new();
    for root in shards {
        if !root.is_dir() {
            return Err(Error::file(root, "no such corpus"));
        }
        let shard = Corpus::new(root);
        pending.extend(shard.pending()?);
        runs.extend(shard.runs(corpus)?);
    }
    keep_distinct(corpus, &pending)?;
    corpus.note_runs(&runs)?;

    let summary = list::standing(corpus)?;
    if json {
        output::print_json(&summary)?;
    } else {
        let figures = if runs.is_empty() { String::new() } else { output::figures(&summary) };
        output::print(&(figures + &list::lines(&summary)))?;
    }
    ci_files.write(&summary)?;
    let missing: Vec<_> = summary.missing_shards().iter().map(ToString::to_string).collect();
    if !missing.is_empty() {
        output::warn(&format!(
            "no summary of shard {}: it was not named, or did not end",
            missing.join(", ")
        ));
    }
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}

/// Keeps the cases that neither a known bug nor another of them covers.
fn keep_distinct(corpus: &Corpus, pending: &[PathBuf]) -> Result<(), Error> {
    let mut known = Vec::new();
    for folder in corpus.accepted()? {
        if read_header(&folder)?.1.status == Status::Known {
            known.extend(identity(&folder)?);
        }
    }
    let identities =
        pending.iter().map(|folder| identity(folder)).collect::<Result<Vec<_>, _>>()?;
    for (folder, own) in pending.iter().zip(&identities) {
        let is_covered = own.as_ref().is_some_and(|(subject, signature)| {
            let others = identities.iter().flatten().filter(|(_, other)| other != signature);
            known.iter().chain(others).any(|(its, other)| {
                its == subject
                    && other.covers(
                        signature,
                        <twinrun_generators::Case as twinrun::search::CaseKind>::WEIGHTY,
                    )
            })
        });
        if !is_covered {
            let name = match own {
                Some((Some(subject), signature)) => signature.folder_name(subject),
                _ => name_of(folder),
            };
            any_case::read(folder)?.keep_in(corpus, &name)?;
        }
    }
    Ok(())
}

/// The subject and the signature of a case that records a failure.
fn identity(folder: &Path) -> Result<Option<(Option<String>, Signature)>, Error> {
    let mut case = any_case::read(folder)?;
    Ok(case.found(folder).map(|found| (case.header().subject.clone(), found.signature)))
}
