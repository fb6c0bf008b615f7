//! `twinrun run`.

use std::path::PathBuf;
use std::time::Duration;

use twinrun::Error;
use twinrun::{runner, user_models};
use twinrun_core::search::Search;
use twinrun_generators::Feature;

use crate::result_files::ResultFiles;
use crate::search_options::{Guidance, SearchOptions};
use crate::subject_options::SubjectOptions;
use crate::view::ResultView;
use crate::{Outcome, progress};

/// Each request to an adapter has its own time limit, so a case that takes long is only slow.
const ADAPTER_HANG_AFTER: Duration = Duration::from_secs(60 * 60);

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
    /// Keep these features, or commands of a system, out of generated cases, to look past a known bug
    #[arg(long, value_name = "a,b", value_delimiter = ',')]
    pub without: Vec<String>,
    #[command(flatten)]
    pub guidance: Guidance,
    #[command(flatten)]
    pub result_files: ResultFiles,
}

pub fn main(args: &Args, json: bool) -> Result<Outcome, Error> {
    let Args { search: options, subject, models, .. } = args;
    args.result_files.write_result_of(|| {
        if subject.is_projection() || !models.is_empty() || subject.is_system()? {
            args.guidance.refuse()?;
        }
        if subject.is_projection() {
            if !models.is_empty() || !args.without.is_empty() {
                let cause = "--models and --without are for engines, not for read models";
                return Err(Error::Unusable(cause.to_owned()));
            }
            return crate::projection::search(subject, options, json);
        }
        if models.is_empty()
            && let Some(system) = subject.system(&args.without)?
        {
            return search(&system, options, subject, json);
        }
        let mut harness = args.guidance.apply(subject.harness()?);
        for name in &args.without {
            let unknown = |cause| Error::Unusable(format!("--without {name}: {cause}"));
            harness = harness.without(parse_feature(name).map_err(unknown)?);
        }
        if models.is_empty() {
            return search(&harness, options, subject, json);
        }
        let result =
            progress::with_bar(options.plan(), |plan| user_models::run(&harness, models, plan))?;
        let mut view = ResultView::of_models(&result, |_| subject.flags());
        view.print(json.then_some(&result));
        Ok(view)
    })
}

/// Runs a search and prints what it found.
pub fn search(
    search: &impl Search,
    options: &SearchOptions,
    subject: &SubjectOptions,
    json: bool,
) -> Result<ResultView, Error> {
    let mut plan = options.plan();
    if subject.adapter().is_some() {
        plan.hang_after = ADAPTER_HANG_AFTER;
    }
    let summary = progress::with_bar(plan, |plan| runner::run(search, &plan))?;
    let mut view = ResultView::of_run(&summary, |_| subject.flags());
    view.print(json.then_some(&summary));
    Ok(view)
}

pub fn parse_feature(name: &str) -> Result<Feature, String> {
    name.parse().map_err(|_| {
        let names: Vec<_> =
            twinrun_generators::Features::all().iter().map(|it| it.to_string()).collect();
        format!("the features are {}", names.join(", "))
    })
}
