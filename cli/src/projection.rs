//! `twinrun projection`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use twinrun::Error;

use crate::result_files::ResultFiles;
use crate::search_options::{SearchOptions, interrupt};
use crate::subject_options::{AnyFault, SubjectOptions, parse_fault};
use crate::view::ResultView;
use crate::{Outcome, run};

/// Test read models on PostgreSQL
#[derive(clap::Args)]
#[command(after_help = "Example:\n  twinrun projection check job_state.toml")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Check(CheckArgs),
}

/// Check that a read model's handlers survive rebuilds, redeliveries, crashes and races
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun projection check job_state.toml
  twinrun projection check job_state.toml --store postgres://localhost/postgres
  twinrun projection check --built-in --fault P1

On a server of yours it works in scratch databases of its own, so the role needs CREATEDB.")]
struct CheckArgs {
    /// The TOML file with the schema, the events, and their statements or the program that handles them
    #[arg(required_unless_present = "built_in")]
    file: Option<PathBuf>,
    /// Check the job tracking of the crate twinrun-projections instead
    #[arg(long, conflicts_with = "file")]
    built_in: bool,
    /// The server; PGPASSWORD may hold the password [default: a throwaway one, from the installed binaries]
    #[arg(long, value_name = "postgres://...")]
    store: Option<String>,
    /// Plant a catalogued fault, P1 to P11, in the built-in job tracking
    #[arg(long = "fault", value_name = "ID", value_delimiter = ',', value_parser = parse_fault)]
    faults: Vec<AnyFault>,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    result_files: ResultFiles,
}

pub fn main(Args { command: Command::Check(args) }: &Args, json: bool) -> Result<Outcome, Error> {
    let subject = SubjectOptions {
        faults: args.faults.clone(),
        store: args.store.clone(),
        projection: args.file.clone(),
        ..SubjectOptions::default()
    };
    // A server and a program take time to start, and a signal in that time is an interruption too.
    interrupt();
    args.result_files.write_result_of(|| search(&subject, &args.search, json))
}

/// Checks the read model that the flags name, and prints what was found.
pub fn search(
    subject: &SubjectOptions,
    options: &SearchOptions,
    json: bool,
) -> Result<ResultView, Error> {
    let (check, mut options) = (subject.projection_check()?, options.clone());
    if check.has_program() {
        // Each job starts five processes with their pools, which one for each core would make too many.
        options.jobs.get_or_insert(NonZeroUsize::MIN);
    }
    run::search(&check, &options, subject, json)
}
