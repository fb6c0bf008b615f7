//! The pending failures, a line each.

use twinrun::Error;
use twinrun::corpus::Corpus;
use twinrun::runner::{Found, Summary};

use crate::any_case::{self, name_of};
use crate::ci_files::CiFiles;
use crate::{Outcome, output};

pub fn main(corpus: &Corpus, ci_files: &CiFiles, json: bool) -> Result<Outcome, Error> {
    let summary = standing(corpus)?;
    if json {
        output::print_json(&summary)?;
    } else {
        output::print(&lines(&summary))?;
    }
    ci_files.write(&summary)?;
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}

/// The latest run's figures, with the failures as they stand: those that are pending, and the
/// fixed cases that failed in that run.
pub fn standing(corpus: &Corpus) -> Result<Summary, Error> {
    let mut summary = corpus.latest_run()?.summary;
    let is_accepted =
        |found: &Found| found.case.as_ref().is_some_and(|it| it.parent() == Some(corpus.root()));
    summary.failures.retain(is_accepted);
    for folder in corpus.pending()? {
        summary.failures.extend(any_case::read(&folder)?.found(&folder));
    }
    Ok(summary)
}

pub fn lines(summary: &Summary) -> String {
    let name = |found: &Found| found.case.as_deref().map(name_of).unwrap_or_default();
    let width = summary.failures.iter().map(|found| name(found).len()).max().unwrap_or(0);
    let mut text = String::new();
    for found in &summary.failures {
        let Found { elements, steps, .. } = found;
        let headline = found.headline.replace(char::is_control, " ");
        text +=
            &format!("{:<width$}  {elements:>2} nodes {steps:>2} steps  {headline}\n", name(found));
    }
    match summary.failures.len() as u64 {
        0 => text + "nothing is pending\n",
        count => {
            text + &format!(
                "{} to look at: run `twinrun triage` in a terminal, or `twinrun report`\n",
                output::count(count, "failure")
            )
        }
    }
}
