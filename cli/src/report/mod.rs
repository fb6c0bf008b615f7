//! `twinrun report`, and the page that it writes.

mod diagram;
mod entry;
mod page;

use std::path::PathBuf;

use twinrun::{Error, Failure};
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::Found;

pub use self::page::page;
use crate::result_files::ResultFiles;
use crate::settings_file::DEFAULT_CORPUS;
use crate::triage::Backlog;
use crate::{Outcome, any_case, output};

/// Write a corpus's failures as one HTML page, with their diagrams, steps and logs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun report --out report.html
  twinrun report --corpus nightly --out nightly.html")]
pub struct Args {
    /// The folder of cases
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
    corpus: PathBuf,
    /// The page to write
    #[arg(long, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    if !args.corpus.is_dir() {
        return Err(Error::file(&args.corpus, "no such folder; `twinrun run` makes it"));
    }
    let corpus = Corpus::new(&args.corpus);
    let mut backlog = Backlog::of(&corpus)?;
    backlog.summary.known = known_bugs(&corpus, &backlog.summary.failures)?;
    let view = backlog.view();
    ResultFiles::default().with_page(Some(args.out.clone())).write(&view)?;
    let (failures, known) =
        (backlog.summary.failures.len() as u64, backlog.summary.known.len() as u64);
    if json {
        output::print_json(
            &serde_json::json!({ "out": args.out, "failures": failures, "known": known }),
        )?;
    } else {
        let (failures, known) =
            (output::count(failures, "failure"), output::count(known, "known bug"));
        output::print(&format!(
            "{failures} and {known}; open {} in a browser\n",
            output::quote_path(&args.out)
        ))?;
    }
    // Writing the page is this command's job; `run` and `triage` say whether there are failures.
    Ok(if view.errors.is_empty() { Outcome::Clean } else { view.conclude() })
}

/// All known bugs of the corpus, whether or not its latest run met them.
fn known_bugs(corpus: &Corpus, failures: &[Found]) -> Result<Vec<Found>, Error> {
    let mut known = Vec::new();
    for folder in corpus.known()? {
        let is_failure = failures.iter().any(|found| found.case.as_ref() == Some(&folder));
        if !is_failure {
            let case = any_case::read(&folder)?;
            // A known case that a person wrote may record no failure.
            let unrecorded = Failure::new("known", "unrecorded", any_case::name_of(&folder));
            known
                .push(case.found(&folder).unwrap_or_else(|| case.found_with(&unrecorded, &folder)));
        }
    }
    Ok(known)
}
