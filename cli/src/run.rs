//! `twinrun run`.

use std::path::PathBuf;

use twinrun::Error;
use twinrun::runner::Summary;
use twinrun::search::Search;
use twinrun_generators::Feature;

use crate::ci_files::CiFiles;
use crate::search_options::SearchOptions;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, output, progress, run_models};

/// Generate cases, check an engine on them, and shrink and keep what fails
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun run
  twinrun run --time 8h --seed 7 --shard 2/4
  twinrun run --models processes/
  twinrun run --fault S1 --checks reference")]
pub struct Args {
    #[command(flatten)]
    pub search: SearchOptions,
    #[command(flatten)]
    pub subject: SubjectOptions,
    /// Walk these .bpmn files, and those in these folders, in place of generated models
    #[arg(long, value_name = "PATH", num_args = 1..)]
    pub models: Vec<PathBuf>,
    /// Keep these features out of generated cases, to look past a known bug
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = parse_feature)]
    pub without: Vec<Feature>,
    #[command(flatten)]
    pub ci_files: CiFiles,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let Args { search: options, subject, ci_files, .. } = args;
    if subject.is_projection() {
        return search(&subject.projection_check()?, options, subject, ci_files, json);
    }
    let harness = args.without.iter().fold(subject.harness()?, |it, &each| it.without(each));
    if args.models.is_empty() {
        return search(&harness, options, subject, ci_files, json);
    }
    let mut report = run_models::run(&harness, &args.models, options.plan())?;
    if !json {
        output::print(&report.files_text())?;
        // Users' files need not have every kind of element, so a list of those missed is noise.
        report.summary.coverage.clear();
    }
    let outcome = conclude(&report.summary, subject, ci_files, json.then_some(&report))?;
    Ok(if report.has_refusal() { Outcome::Found } else { outcome })
}

/// Runs a search and tells what it found.
pub fn search(
    search: &impl Search,
    options: &SearchOptions,
    subject: &SubjectOptions,
    ci_files: &CiFiles,
    json: bool,
) -> Result<Outcome, Error> {
    let summary = progress::run_with_bar(search, options.plan())?;
    conclude(&summary, subject, ci_files, json.then_some(&summary))
}

/// Prints `json` if it is given, or else the summary, and writes the files for CI.
fn conclude(
    summary: &Summary,
    subject: &SubjectOptions,
    ci_files: &CiFiles,
    json: Option<&impl serde::Serialize>,
) -> Result<Outcome, Error> {
    match json {
        Some(json) => output::print_json(json)?,
        None => output::print(&output::summary(summary, &subject.flags()))?,
    }
    // After the result, which a path that cannot be written must not cost.
    ci_files.write(summary)?;
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}

pub fn parse_feature(name: &str) -> Result<Feature, String> {
    name.parse().map_err(|_| {
        let names: Vec<_> =
            twinrun_generators::Features::all().iter().map(|it| it.to_string()).collect();
        format!("the features are {}", names.join(", "))
    })
}
