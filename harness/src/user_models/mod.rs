//! Tests an engine on cases made from users' own models.

mod files;
mod search;

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use serde::Serialize;
use twinrun_bpmn::ElementId;
use twinrun_explore::user_models::Group;
use twinrun_generators::case::Model;
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Case, Feature};

pub use self::files::{ModelFile, ModelFinder, groups, is_input_name, refusal_lines, rules};
use self::search::ModelSearch;
use crate::driver::Run;
use crate::search::Search;
use crate::{Error, Halt, Harness, Worker, panics};
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::{self, Plan, Shard, Summary};
use twinrun_core::stack::thread_pool;

/// What a run over users' files did and found. Serialized, it is the output of `--json`.
#[derive(Serialize)]
pub struct ModelsSummary {
    /// The figures and the failures of the run.
    #[serde(flatten)]
    pub summary: Summary,
    /// Each file, in the order in which they were found.
    pub models: Vec<FileCoverage>,
}

/// How much of one file a run executed.
#[derive(Default, Serialize)]
pub struct FileCoverage {
    /// Where it is.
    pub path: String,
    /// Whether it could be run.
    pub status: FileStatus,
    /// Why it was not run, with a line for each problem.
    pub reason: Option<String>,
    /// The name of the rules that it is held to.
    pub rules: Option<&'static str>,
    /// The flow nodes that it draws.
    pub elements: usize,
    /// Those that the engine executed in cases in which no operator moved a token, or mended one.
    pub reached: usize,
    /// The ids of the others.
    pub unreached: Vec<ElementId>,
    /// Those at which every run of its tour that got there stopped at an incident.
    pub stopped: Vec<ElementId>,
    /// The called processes that no file defines.
    pub assumed: Vec<ElementId>,
    /// The cases made from it.
    pub cases: u64,
    /// The cases on which the engine failed a check.
    pub failed_cases: u64,
    /// Always empty: `explore` judges models, and `run` judges the engine.
    findings: [(); 0],
}

/// Whether a file could be run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    /// The engine takes it.
    #[default]
    Clean,
    /// It cannot be read, the engine lacks what it needs, or the engine will not deploy it.
    Refused,
}

/// Runs the harness's checks on cases made from these files, and from those in these folders.
pub fn run(harness: &Harness, paths: &[PathBuf], mut plan: Plan) -> Result<ModelsSummary, Error> {
    let finder = ModelFinder { excludes: &[], corpus: plan.corpus.as_ref().map(Corpus::root) };
    let files = thread_pool(plan.jobs)?.install(|| finder.read_all(paths))?;
    let mut groups = groups(&files).into_iter().map(|(_, group)| group);
    let files = Vec::from_iter(
        files.iter().filter(|file| file.model.as_ref().ok().is_none_or(Model::is_bpmn)),
    );

    let mut search = ModelSearch::new(harness);
    let mut worker = harness.worker(0)?;
    let mut refusals = Vec::new();
    for file in &files {
        let refusal = match &file.model {
            Err(refusal) => Some(refusal.clone()),
            Ok(_) => {
                let mut group = groups.next().expect("each file that can be deployed has a group");
                // Forms are Camunda 8's, and no other engine would deploy one.
                if !harness.features().has(Feature::RichExpression) {
                    group.models.retain(|model| model.form_id().is_none());
                }
                let cause = match missing_features(harness, &group) {
                    None if !plan.interrupt.load(Ordering::Relaxed) => {
                        rejected_deployment(harness, &mut worker, &group)?
                    }
                    cause => cause,
                };
                if cause.is_none() {
                    search.add(group);
                }
                cause.map(|cause| twinrun_bpmn::Problem { line: 0, element: None, cause }.into())
            }
        };
        refusals.push(refusal);
    }
    drop(worker);

    if search.is_empty() {
        plan.cases = Some(0);
    }
    let summary = runner::run(&search, &plan)?;
    let mut coverage = search.coverage();
    let models = files.iter().zip(refusals).map(|(file, refusal)| {
        let path = file.path.display().to_string();
        match refusal {
            None => FileCoverage { path, ..coverage.next().expect("each file that ran has one") },
            Some(refusal) => {
                let reason = Some(refusal_lines(&file.path, &refusal).join("\n"));
                FileCoverage { path, status: FileStatus::Refused, reason, ..Default::default() }
            }
        }
    });
    Ok(ModelsSummary { summary, models: models.collect() })
}

impl ModelsSummary {
    /// Says so if a file that could be run got no case. A shard need not reach every file.
    pub fn shortfall(&self) -> Option<String> {
        let is_left_out =
            |file: &&FileCoverage| file.status == FileStatus::Clean && file.cases == 0;
        let (left_out, all) = (self.models.iter().filter(is_left_out).count(), self.models.len());
        (left_out > 0 && self.summary.shards == [Shard::WHOLE])
            .then(|| format!("{left_out} of {all} files got no case; give more --cases or --time"))
    }
}

/// Names the features of a group that the subject lacks, or that `--without` has switched off.
fn missing_features(harness: &Harness, group: &Group) -> Option<String> {
    let missing = group.needs().into_iter().filter(|&feature| !harness.features().has(feature));
    let missing: Vec<_> = missing.map(|feature| feature.to_string()).collect();
    (!missing.is_empty()).then(|| format!("it needs what this run lacks: {}", missing.join(", ")))
}

/// Says so if the engine will not deploy a group. Every case would then pass by doing nothing.
fn rejected_deployment(
    harness: &Harness,
    worker: &mut Worker,
    group: &Group,
) -> Result<Option<String>, Error> {
    let case = Case { models: group.models.clone(), settings: Default::default(), steps: vec![] };
    let run = match panics::catch(|| Run::drive(worker.subject(), &case, &mut |_, _, _| Ok(()))) {
        Ok(Ok(run)) => run,
        Ok(Err(Halt::Error(error))) => return Err(error),
        // A crash is the engine's bug. The run meets it again, and keeps a case.
        Ok(Err(Halt::Failed(_))) | Err(_) => {
            *worker = harness.worker(0)?;
            return Ok(None);
        }
    };
    let callees = if group.files.len() > 1 { " with the files that it calls" } else { "" };
    Ok(run.commands().find_map(|(_, _, reply)| match reply {
        Some(Reply::Rejected(rejection)) => {
            Some(format!("the engine will not deploy it{callees}: {rejection}"))
        }
        _ => None,
    }))
}
