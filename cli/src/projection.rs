//! `twinrun projection`.

use std::path::PathBuf;

use twinrun::Error;

use crate::result_files::ResultFiles;
use crate::search_options::SearchOptions;
use crate::subject_options::{AnyFault, SubjectOptions, parse_fault};
use crate::{Outcome, run};

/// Test read models on PostgreSQL
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  twinrun projection check job_state.toml --store postgres://localhost/postgres"
)]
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
  twinrun projection check job_state.toml --store postgres://localhost/postgres
  twinrun projection check --built-in --fault P1 --store postgres://localhost/postgres

It works in scratch databases of its own, so the role needs CREATEDB.")]
struct CheckArgs {
    /// The TOML file with the schema, the events and their statements
    #[arg(required_unless_present = "built_in")]
    file: Option<PathBuf>,
    /// Check the job tracking of the crate twinrun-projections instead
    #[arg(long, conflicts_with = "file")]
    built_in: bool,
    /// The server; PGPASSWORD may hold the password
    #[arg(long, value_name = "postgres://...")]
    store: String,
    /// Plant a catalogued fault, P1 to P10, in the built-in job tracking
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
        store: Some(args.store.clone()),
        projection: args.file.clone(),
        ..SubjectOptions::default()
    };
    let check = || run::search(&subject.projection_check()?, &args.search, &subject, json);
    args.result_files.write_result_of(check)
}
