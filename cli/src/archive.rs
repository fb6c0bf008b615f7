//! `twinrun archive`.

use std::path::{Path, PathBuf};

use twinrun::archive::Archive;
use twinrun::{Error, Halt};
use twinrun_core::Failure;
use twinrun_core::corpus::{Stored, read_header};
use twinrun_core::output::write_whole;
use twinrun_core::search::{CaseKind, Search};
use twinrun_generators::Case;

use crate::output::one_line;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, any_case, output};

/// Record an engine's logs and snapshots, and check that a later build replays them alike
#[derive(clap::Args)]
#[command(after_help = "Examples:
  twinrun archive record v1.json.gz --engine ./adapter --keep corpus
  twinrun archive verify v1.json.gz --engine ./adapter")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a new archive, with a log for each kind of step, of record and of change to a row
    Record {
        /// The file to make
        file: PathBuf,
        /// How many cases to look through
        #[arg(long, value_name = "N", default_value_t = 3_000)]
        cases: u64,
        /// The seed of those cases
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Also keep the logs of these cases, or of those in these folders, such as your corpus
        #[arg(long, value_name = "PATH", num_args = 1..)]
        keep: Vec<PathBuf>,
        #[command(flatten)]
        subject: SubjectOptions,
    },
    /// Replay an archive, and fail at the first state that is not the recorded one
    Verify {
        /// The archive
        file: PathBuf,
        #[command(flatten)]
        subject: SubjectOptions,
    },
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let (Action::Record { file, subject, .. } | Action::Verify { file, subject }) = &args.action;
    if subject.is_projection() {
        let cause =
            "a read model writes no log, so it has no archive; use `twinrun projection check`";
        return Err(Error::Unusable(cause.to_owned()));
    }
    let (outcome, done) = match args.action {
        Action::Record { cases, seed, ref keep, .. } => {
            if file.exists() {
                return Err(Error::file(file, "it exists; keep it, and record under a new name"));
            }
            let recorded = record(subject, seed, cases, keep);
            recorded.iter().try_for_each(|archive| archive.write(file))?;
            (recorded, "recorded")
        }
        Action::Verify { .. } => {
            let archive = Archive::read(file)?;
            if archive.is_empty() {
                return Err(Error::file(file, "it holds no log that wrote a row; record another"));
            }
            (verify(subject, &archive).map(|()| archive), "replay as recorded")
        }
    };
    let (archive, failure) = match outcome {
        Ok(archive) => (archive, None),
        Err(Halt::Failed(failure)) => (Archive::default(), Some(failure)),
        Err(Halt::Error(error)) => return Err(error),
    };
    let kept = failure.as_deref().map_or(Ok(Vec::new()), |failure| keep_files(file, failure))?;
    let ((logs, snapshots), lacks) = (archive.counts(), Vec::from_iter(archive.lacks()));
    if json {
        let failures = failure.as_slice();
        let summary = serde_json::json!({"logs": logs, "snapshots": snapshots, "lacks": lacks, "failures": failures, "files": kept});
        output::print_json(&summary)?;
    } else if let Some(failure) = &failure {
        let details: String =
            failure.details.iter().map(|line| format!("  {}\n", one_line(line))).collect();
        let kept: String = kept.iter().map(|path| format!("  see {}\n", one_line(path))).collect();
        let advice = "a released entry must keep its meaning: give the change a new version";
        let advice = if failure.check == "archive" { advice } else { "find it with `twinrun run`" };
        output::print(&format!(
            "{}: {}\n\n{details}\n{kept}  {advice}\n",
            failure.check,
            one_line(&failure.headline)
        ))?;
    } else {
        let logs = output::count(logs as u64, "log");
        let snapshots = output::count(snapshots as u64, "snapshot");
        output::print(&format!("{}: {logs} and {snapshots} {done}\n", file.display()))?;
        if !lacks.is_empty() {
            output::print(&format!(
                "it lacks {}: none took effect, so a change to how they replay would pass\n\
                 record a further archive with more --cases, or with --keep and a case of each\n",
                lacks.join(", ")
            ))?;
        }
    }
    Ok(Outcome::found_if(failure.is_some()))
}

/// Writes the files of the entry that failed into a folder beside the archive, and gives their paths.
fn keep_files(archive: &Path, failure: &Failure) -> Result<Vec<String>, Error> {
    let folder = archive.with_added_extension("failure");
    let keep = |(name, text): (&String, &String)| {
        let path = folder.join(name);
        write_whole(&path, text.as_bytes()).map(|()| path.display().to_string())
    };
    failure.playback.iter().flat_map(|playback| &playback.files).map(keep).collect()
}

fn record(
    subject: &SubjectOptions,
    seed: u64,
    cases: u64,
    keep: &[PathBuf],
) -> Result<Archive, Halt> {
    if let Some(system) = subject.system(&[])? {
        return Ok(system.record_archive(seed, cases, &cases_in(keep, |_| None)?)?.into());
    }
    let harness = subject.harness()?;
    let mut worker = harness.worker(0)?;
    let kept = cases_in::<Case>(keep, |case| harness.refusal(&worker, case))?;
    let mut archive = Archive::record(worker.subject(), seed, cases)?;
    kept.iter().try_for_each(|case| archive.add(worker.subject(), case))?;
    Ok(archive)
}

fn verify(subject: &SubjectOptions, archive: &Archive) -> Result<(), Halt> {
    match subject.system(&[])? {
        Some(system) => system.verify_archive(archive),
        None => archive.verify(subject.harness()?.worker(0)?.subject()),
    }
}

/// The cases of one kind at these paths. One that the subject cannot run is an error.
fn cases_in<C: CaseKind>(
    paths: &[PathBuf],
    refusal: impl Fn(&C) -> Option<String>,
) -> Result<Vec<C>, Error> {
    let mut cases = Vec::new();
    for path in paths {
        for folder in any_case::folders_in(path)? {
            if read_header(&folder)?.0 == C::KIND {
                let case = Stored::read(&folder)?.case;
                if let Some(cause) = refusal(&case) {
                    return Err(Error::file(&folder, cause));
                }
                cases.push(case);
            }
        }
    }
    Ok(cases)
}
