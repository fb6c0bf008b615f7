//! `twinrun report`, and the page that it writes.

mod entry;
mod page;

use std::path::PathBuf;

use twinrun::Error;
use twinrun::corpus::{Corpus, Status, read_header};
use twinrun::runner::Summary;

pub use self::entry::{Entry, File};
pub use self::page::Page;
use crate::{Outcome, output, triage};

/// Write a corpus's failures as one HTML page, with their diagrams, steps and logs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun report --out report.html
  twinrun report --corpus nightly --out nightly.html")]
pub struct Args {
    /// The folder of cases
    #[arg(long, value_name = "DIR", default_value = "corpus")]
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
    let summary = triage::standing(&corpus)?;
    let mut entries = Vec::new();
    for found in &summary.failures {
        entries.extend(
            found
                .case
                .as_deref()
                .map(|folder| Entry::of_failure(folder, Some(found)))
                .transpose()?,
        );
    }
    entries.sort_by(|a, b| a.subtitle.cmp(&b.subtitle));
    let failures = entries.len() as u64;
    for folder in corpus.accepted()? {
        let is_listed = summary.failures.iter().any(|found| found.case.as_ref() == Some(&folder));
        if read_header(&folder)?.1.status == Status::Known && !is_listed {
            entries.push(Entry::of_failure(&folder, None)?);
        }
    }
    let known = entries.len() as u64 - failures;
    let title =
        if failures == 0 { "No failures".to_owned() } else { output::count(failures, "failure") };
    let run = (!summary.shards.is_empty()).then_some(&summary);
    Page { title, facts: run.map_or_else(Vec::new, facts), entries, run: run.map(Into::into) }
        .write(&args.out)?;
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
    Ok(Outcome::Clean)
}

fn facts(summary: &Summary) -> Vec<String> {
    let mut facts = vec![
        summary.subject.clone(),
        format!("{} in {:.1} s", output::count(summary.cases, "case"), summary.seconds),
        format!("seed {}", summary.seed),
    ];
    if !summary.faults.is_empty() {
        facts.push(format!("planted {}", summary.faults.join(", ")));
    }
    facts.extend(summary.missing_shards().iter().map(|shard| format!("shard {shard} is missing")));
    facts.extend(summary.interrupted.then(|| "interrupted".to_owned()));
    facts
}
