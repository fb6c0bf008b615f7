//! `twinrun explore`.

mod accepted;
mod confirmation;
mod results;
mod steps;
mod test_files;
mod view;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;
use strum::VariantNames;
use twinrun::Error;
use twinrun::user_models::{self, ModelFile, ModelFinder};
use twinrun_core::runner::Plan;
use twinrun_core::stack::thread_pool;
use twinrun_explore::user_models::Group;
use twinrun_explore::{Declarations, Kind, bounds};

use self::accepted::Accepted;
use self::results::{FileResult, Results};
use crate::output::quote_path;
use crate::result_files::ResultFiles;
use crate::settings_file::{self, DEFAULT_CORPUS, settings};
use crate::stopwatch::timed;
use crate::{Outcome, output};

const DEFAULT_SEED: u64 = 1;

/// Find where your own models break: stuck tokens, incidents, unset variables, broken rules
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  twinrun explore .
  twinrun explore processes/ --exclude 'drafts/**' --report explore.html
  twinrun explore . --deny unset-variable,missing-callee --junit explore.xml --sarif explore.sarif
  twinrun explore . --engine adapters/zeebe/run --paths 200
  twinrun explore . --tests src/test/resources/test-cases")]
pub struct Args {
    /// A .bpmn file, or a folder to search for them. Decisions and forms are read from beside them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Pass over what matches this pattern, as in a .gitignore in each folder named
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Let notes of these kinds fail the run
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = kind_parser())]
    deny: Vec<Kind>,
    /// Let every note fail the run, and so assume no callee, caller or decision
    #[arg(long)]
    strict: bool,
    /// Run each finding's case on the engine that this shell command starts, and say if it agrees
    #[arg(long, value_name = "COMMAND")]
    engine: Option<String>,
    /// Also run N random paths through each Camunda 8 file without findings, and expect no incident
    #[arg(long = "paths", value_name = "N", default_value_t = 0, hide_default_value = true)]
    path_count: usize,
    /// Write tests that take every flow into this folder, as JSON for Camunda Process Test
    #[arg(long, value_name = "DIR")]
    tests: Option<PathBuf>,
    /// The file of accepted findings [default: twinrun-accepted.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// The cases that show findings go into findings/ in this folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_CORPUS)]
    corpus: PathBuf,
    /// The seed of the sampled runs and of the data
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    /// The number of threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write an HTML page with each diagram, its findings and their steps
    #[arg(long, value_name = "FILE", alias = "out")]
    report: Option<PathBuf>,
    #[command(flatten)]
    result_files: ResultFiles,
    /// Also write the findings and notes as SARIF, for code scanning
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Also print annotations for GitHub Actions
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::VARIANTS).try_map(|name| name.parse::<Kind>())
}

impl Args {
    /// The kinds of note that fail the run without `--strict`.
    fn denied(&self) -> &[Kind] {
        if self.deny.is_empty() { &settings().deny } else { &self.deny }
    }

    /// The command that repeats one file's result, with the other files that bear on it.
    fn command(&self, group: &Group, files: &[&ModelFile]) -> String {
        let mut command = "twinrun explore".to_owned();
        for &file in
            group.files.iter().chain(group.related.iter().filter(|it| !group.files.contains(it)))
        {
            let path = &files[file].path;
            // A name that starts with a dash would be read as a flag.
            let short =
                path.strip_prefix(".").ok().filter(|it| !it.to_string_lossy().starts_with('-'));
            command += &format!(" {}", quote_path(short.unwrap_or(path)));
        }
        if self.seed != DEFAULT_SEED {
            command += &format!(" --seed {}", self.seed);
        }
        if self.strict {
            command += " --strict";
        } else if !self.deny.is_empty() {
            command += &format!(
                " --deny {}",
                Vec::from_iter(self.deny.iter().map(Kind::to_string)).join(",")
            );
        }
        command
    }
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    args.result_files.with_page(args.report.clone()).with_sarif(args.sarif.clone()).write_result_of(
        || {
            let results = results(args)?;
            let mut view = view::of(&results);
            if args.github {
                view.note_error(output::print_verbatim(&view.annotations()));
            }
            view.print(json.then_some(&results));
            Ok(view)
        },
    )
}

fn results(args: &Args) -> Result<Results, Error> {
    let accepted = Accepted::read(args.accepted.as_deref())?;
    let threads = thread_pool(args.jobs.unwrap_or(Plan::new(args.seed).jobs))?;
    let (models, seconds) = timed(|| threads.install(|| explore(args)));
    let mut models = models?;
    let stale = accepted.apply(&mut models);
    let (seed, bounds) = (args.seed, bounds());
    let mut results = Results { seed, seconds, bounds, models, stale, ..Results::default() };
    // The findings stand even if their cases or the tests cannot be kept.
    let confirmed = confirmation::keep_and_confirm(&mut results, &args.corpus, args.engine.clone());
    let written =
        args.tests.as_ref().map_or(Ok(()), |folder| test_files::write(&mut results.models, folder));
    if let Err(error) = confirmed.and(written) {
        results.error = Some(error.to_string());
    }
    Ok(results)
}

fn explore(args: &Args) -> Result<Vec<FileResult>, Error> {
    let finder = ModelFinder { excludes: &args.exclude, corpus: Some(&args.corpus) };
    let files = finder.read_all(&args.paths)?;
    let declarations = Arc::new(settings().declarations());
    check_names(&declarations, &files, &args.corpus)?;
    let mut groups = user_models::groups(&files);
    for (_, group) in &mut groups {
        group.declarations = declarations.clone();
        group.check_rules().map_err(in_settings)?;
    }
    let deployable = Vec::from_iter(files.iter().filter(|file| file.model.is_ok()));
    let explored: Vec<_> = (groups.par_iter())
        .map(|(_, group)| timed(|| twinrun_explore::explore(group, args.seed)))
        .collect();
    let unproved = groups.iter().zip(&explored).filter(|(_, (it, _))| !it.is_proved());
    let unproved: BTreeSet<_> = unproved.map(|((_, group), _)| group.files[0]).collect();
    let explored = groups.par_iter().zip(explored).map(|((file, group), explored)| {
        let (mut exploration, seconds) = explored;
        // What may go wrong in a called process is said there, and stops its callers too.
        if exploration.is_proved() && group.files.iter().any(|it| unproved.contains(it)) {
            exploration.sampled_because = Some("a process that it calls is not proved");
        }
        let mut result = FileResult::of(&file.path, group, exploration.clone(), seconds);
        result.command = args.command(group, &deployable);
        result.deny(&|kind| args.strict || args.denied().contains(&kind));
        result.add_paths_and_tests(
            group,
            &exploration,
            args.seed,
            args.path_count,
            args.tests.is_some(),
        );
        result
    });
    let mut explored = explored.collect::<Vec<_>>().into_iter();
    let results = files.iter().filter_map(|file| match &file.model {
        Ok(model) if model.is_bpmn() => explored.next(),
        Ok(_) => None,
        Err(refusal) => Some(FileResult::refused(&file.path, refusal)),
    });
    Ok(results.collect())
}

fn in_settings(cause: String) -> Error {
    Error::file(Path::new(settings_file::FILE_NAME), cause)
}

/// The settings speak of the whole working folder, of which this run may explore only a part. A
/// name that no model has is an error, unless it may lie in a file that this run refuses.
fn check_names(
    declarations: &Declarations,
    explored: &[ModelFile],
    corpus: &Path,
) -> Result<(), Error> {
    let check = |others: &[ModelFile]| {
        let models = explored.iter().chain(others).filter_map(|file| file.model.as_ref().ok());
        declarations.check_names(&Vec::from_iter(models))
    };
    if check(&[]).is_ok() || explored.iter().any(|file| file.model.is_err()) {
        return Ok(());
    }
    let others = ModelFinder { excludes: &[], corpus: Some(corpus) }.read_all(&[".".into()]);
    check(&others.unwrap_or_default()).map_err(in_settings)
}
