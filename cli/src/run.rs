//! `twinrun run`.

use twinrun::Error;
use twinrun::search::Search;
use twinrun_generators::Feature;

use crate::ci_files::CiFiles;
use crate::search_options::SearchOptions;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, output, progress};

/// Generate cases, check an engine on them, and shrink and keep what fails
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun run
  twinrun run --time 8h --seed 7 --shard 2/4
  twinrun run --fault S1 --checks reference")]
pub struct Args {
    #[command(flatten)]
    pub search: SearchOptions,
    #[command(flatten)]
    pub subject: SubjectOptions,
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
    search(&harness, options, subject, ci_files, json)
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
    ci_files.write(&summary)?;
    if json {
        output::print_json(&summary)?;
    } else {
        output::print(&output::summary(&summary, &subject.flags()))?;
    }
    Ok(Outcome::found_if(!summary.failures.is_empty()))
}

pub fn parse_feature(name: &str) -> Result<Feature, String> {
    name.parse().map_err(|_| {
        let names: Vec<_> =
            twinrun_generators::Features::all().iter().map(|it| it.to_string()).collect();
        format!("the features are {}", names.join(", "))
    })
}
