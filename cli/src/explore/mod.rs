//! `twinrun explore`.

mod accepted;
mod ci;
mod page;
mod results;
mod steps;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use rayon::prelude::*;
use twinrun::Error;
use twinrun::runner::{Plan, repro};
use twinrun_explore::bounds;

use self::accepted::Accepted;
use self::results::{FileResult, Results, Status};
use crate::ci_files::write_junit;
use crate::stopwatch::timed;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, model_files, output};

/// Find where your own models break: stuck tokens, uncaught errors, dead elements, endless loops
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun explore .
  twinrun explore processes/ --exclude 'drafts/**' --report explore.html
  twinrun explore . --junit explore.xml --github")]
pub struct Args {
    /// A .bpmn file, or a folder to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Pass over what matches this pattern, as in a .gitignore in each folder named
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// The file of accepted findings [default: twinrun-accepted.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// The cases that show findings go into findings/ in this folder
    #[arg(long, value_name = "DIR", default_value = "corpus")]
    corpus: PathBuf,
    /// The seed of the sampled runs and of the data
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write an HTML page with each diagram, its findings and their steps
    #[arg(long, value_name = "FILE", alias = "out")]
    report: Option<PathBuf>,
    /// Write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also print annotations for GitHub Actions
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let accepted = Accepted::read(args.accepted.as_deref())?;
    let (models, seconds) = timed(|| {
        model_files::pool(args.jobs.unwrap_or(Plan::new(args.seed).jobs))?.install(|| explore(args))
    });
    let mut models = models?;
    let stale = accepted.apply(&mut models);
    let mut cases = Vec::new();
    for model in &mut models {
        cases.extend(model.keep_cases(&args.corpus.join("findings"))?);
    }
    // Each case expects the state that it ends in, so the engine confirms it or fails a check.
    let failures =
        repro(&SubjectOptions::default().harness()?, &cases, &Default::default())?.failures;
    let results = Results { seed: args.seed, seconds, bounds: bounds(), failures, models, stale };

    if json {
        output::print_json(&results)?;
    } else {
        let annotations = if args.github { ci::annotations(&results) } else { String::new() };
        output::print(&(annotations + &text::of(&results)))?;
    }
    args.junit.iter().try_for_each(|path| write_junit(path, ci::junit(&results)))?;
    args.report.iter().try_for_each(|path| page::of(&results).write(path))?;
    let is_clean = results.models.iter().all(|model| model.status == Status::Clean);
    Ok(Outcome::found_if(!is_clean || !results.failures.is_empty()))
}

fn explore(args: &Args) -> Result<Vec<FileResult>, Error> {
    let files = model_files::read_all(&args.paths, &args.exclude)?;
    let groups = model_files::groups(&files);
    let explored =
        groups.par_iter().map(|(file, group)| FileResult::explore(&file.path, group, args.seed));
    let mut explored = explored.collect::<Vec<_>>().into_iter();
    let results = files.iter().filter_map(|file| match &file.model {
        Ok(_) => explored.next(),
        Err(refusal) => Some(FileResult::refused(&file.path, refusal)),
    });
    Ok(results.collect())
}
