//! `twinrun archive`.

use std::path::PathBuf;

use twinrun::archive::Archive;
use twinrun::search::Search;
use twinrun::{Error, Halt};

use crate::subject_options::SubjectOptions;
use crate::{Outcome, output};

/// Record an engine's logs and snapshots, and check that a later build replays them alike
#[derive(clap::Args)]
#[command(after_help = "Examples:
  twinrun archive record v1.json.gz --engine ./adapter
  twinrun archive verify v1.json.gz --engine ./adapter")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a new archive, with a small log for each kind of record that generated cases reach
    Record {
        /// The file to make
        file: PathBuf,
        /// How many cases to look through
        #[arg(long, value_name = "N", default_value_t = 3_000)]
        cases: u64,
        /// The seed of those cases
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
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
    let mut worker = subject.harness()?.worker(0)?;
    let (outcome, done) = match args.action {
        Action::Record { cases, seed, .. } => {
            if file.exists() {
                return Err(Error::file(file, "it exists; keep it, and record under a new name"));
            }
            let recorded = Archive::record(worker.subject(), seed, cases);
            recorded.iter().try_for_each(|archive| archive.write(file))?;
            (recorded, "recorded")
        }
        Action::Verify { .. } => {
            let archive = Archive::read(file)?;
            (archive.verify(worker.subject()).map(|()| archive), "replay as recorded")
        }
    };
    let ((logs, snapshots), failure) = match outcome {
        Ok(archive) => (archive.counts(), None),
        Err(Halt::Failed(failure)) => ((0, 0), Some(failure)),
        Err(Halt::Error(error)) => return Err(error),
    };
    if json {
        let failures = failure.as_slice();
        let summary =
            serde_json::json!({"logs": logs, "snapshots": snapshots, "failures": failures});
        output::print_json(&summary)?;
    } else if let Some(failure) = &failure {
        let details: String = failure.details.iter().map(|line| format!("  {line}\n")).collect();
        let advice = "a released entry must keep its meaning: give the change a new version";
        let advice = if failure.check == "archive" { advice } else { "find it with `twinrun run`" };
        output::print(&format!(
            "{}: {}\n\n{details}\n  {advice}\n",
            failure.check, failure.headline
        ))?;
    } else {
        let logs = output::count(logs as u64, "log");
        let snapshots = output::count(snapshots as u64, "snapshot");
        output::print(&format!("{}: {logs} and {snapshots} {done}\n", file.display()))?;
    }
    Ok(Outcome::found_if(failure.is_some()))
}
