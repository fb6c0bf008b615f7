//! `twinrun explore`.

mod accepted;
mod results;
mod steps;
mod view;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use twinrun::Error;
use twinrun::user_models::{self, ModelFinder};
use twinrun_core::runner::{Plan, repro};
use twinrun_explore::bounds;

use self::accepted::Accepted;
use self::results::{FileResult, Results};
use crate::result_files::ResultFiles;
use crate::settings_file::DEFAULT_CORPUS;
use crate::stopwatch::timed;
use crate::subject_options::SubjectOptions;
use crate::{Outcome, output};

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
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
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
    #[command(flatten)]
    result_files: ResultFiles,
    /// Also print annotations for GitHub Actions
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    args.result_files.with_page(args.report.clone()).write_result_of(|| {
        let results = results(args)?;
        let mut view = view::of(&results);
        if args.github {
            view.note_error(output::print_verbatim(&view.annotations()));
        }
        view.print(json.then_some(&results));
        Ok(view)
    })
}

fn results(args: &Args) -> Result<Results, Error> {
    let accepted = Accepted::read(args.accepted.as_deref())?;
    let threads = user_models::thread_pool(args.jobs.unwrap_or(Plan::new(args.seed).jobs))?;
    let (models, seconds) = timed(|| threads.install(|| explore(args)));
    let mut models = models?;
    let stale = accepted.apply(&mut models);
    let (seed, bounds) = (args.seed, bounds());
    let mut results =
        Results { seed, seconds, bounds, failures: Vec::new(), models, stale, error: None };
    // The findings stand even if their cases cannot be kept.
    if let Err(error) = keep_and_confirm(&mut results, &args.corpus.join("findings")) {
        results.error = Some(error.to_string());
    }
    Ok(results)
}

/// Each case expects the state that it ends in, so the engine confirms it or fails a check.
fn keep_and_confirm(results: &mut Results, folder: &Path) -> Result<(), Error> {
    let mut cases = Vec::new();
    for model in &mut results.models {
        cases.extend(model.keep_cases(folder)?);
    }
    let summary = repro(&SubjectOptions::default().harness()?, &cases, &Default::default())?;
    (results.failures, results.error) = (summary.failures, summary.error);
    Ok(())
}

fn explore(args: &Args) -> Result<Vec<FileResult>, Error> {
    let finder = ModelFinder { excludes: &args.exclude, corpus: Some(&args.corpus) };
    let files = finder.read_all(&args.paths)?;
    let groups = user_models::groups(&files);
    let explored =
        groups.par_iter().map(|(file, group)| FileResult::explore(&file.path, group, args.seed));
    let mut explored = explored.collect::<Vec<_>>().into_iter();
    let results = files.iter().filter_map(|file| match &file.model {
        Ok(_) => explored.next(),
        Err(refusal) => Some(FileResult::refused(&file.path, refusal)),
    });
    Ok(results.collect())
}
