//! What `explore` has found. Serialized, it is the output of `--json`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use twinrun::user_models;
use twinrun_bpmn::model::Platform;
use twinrun_bpmn::{ElementId, Refusal, Text};
use twinrun_core::runner::Found;
use twinrun_explore::user_models::Group;
use twinrun_explore::{self as explore, Exploration, Finding, Kind, ProcessTests};
use twinrun_generators::Case;
use twinrun_generators::case::Model;

use super::accepted::AcceptedFinding;

#[derive(Default, Serialize)]
pub struct Results {
    pub seed: u64,
    pub seconds: f64,
    /// What a proof assumes.
    pub bounds: String,
    /// The engine that ran the cases, if there were any.
    pub subject: Option<String>,
    /// The flags that name an engine other than the built-in one, each after a space.
    #[serde(skip)]
    pub engine_flags: String,
    /// The random paths that need what the engine lacks.
    pub paths_not_run: usize,
    /// The cases that the engine did not confirm.
    pub failures: Vec<Found>,
    pub models: Vec<FileResult>,
    /// The accepted findings that are no longer found.
    pub stale: Vec<AcceptedFinding>,
    /// The error that kept the cases from being written or confirmed.
    pub error: Option<String>,
}

#[derive(Default, Serialize)]
pub struct FileResult {
    pub path: String,
    pub status: Status,
    /// Why it is refused, or why it is sampled and not proved.
    pub reason: Option<String>,
    pub rules: Option<&'static str>,
    /// Whether nothing goes wrong within the bounds, and every element can be reached.
    pub proved: bool,
    pub states: usize,
    pub seconds: f64,
    pub elements: usize,
    pub reached: usize,
    pub unreached: Vec<ElementId>,
    pub assumed: Vec<ElementId>,
    /// The variables that it expects from its starter or from workers.
    pub inputs: Vec<Text>,
    /// How many of the team's rules it was held to.
    pub team_rules: usize,
    /// The folders of its random paths.
    pub paths: Vec<PathBuf>,
    pub tests: Option<Tests>,
    pub findings: Vec<ReportedFinding>,
    pub notes: Vec<ReportedFinding>,
    pub accepted: Vec<ReportedFinding>,
    #[serde(skip)]
    pub source: PathBuf,
    #[serde(skip)]
    pub model: Option<Model>,
    #[serde(skip)]
    pub refusal: Option<Refusal>,
    /// The command that repeats its result.
    pub command: String,
    /// Its random paths, until they are written.
    #[serde(skip)]
    pub random_paths: Vec<Case>,
}

/// What `--tests` has written for one model.
#[derive(Serialize)]
pub struct Tests {
    pub file: Option<PathBuf>,
    pub count: usize,
    pub flows: usize,
    /// The sequence flows that no test takes.
    pub uncovered: Vec<ElementId>,
    /// The file's content. As text it takes a fraction of the memory that a tree of JSON does.
    #[serde(skip)]
    pub text: Box<str>,
}

/// What the engine of `--engine` has made of a finding's case.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confirmation {
    Agrees,
    Disagrees,
    /// The case needs a feature that it lacks, or Camunda 8 does not allow what a plain file draws.
    Unsupported,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Clean,
    Findings,
    Refused,
}

/// A finding or a note.
#[derive(Serialize)]
pub struct ReportedFinding {
    pub kind: Kind,
    pub element: ElementId,
    pub line: u32,
    pub message: String,
    /// The steps that show it, in words.
    pub steps: Vec<String>,
    /// The folder of the case that shows it.
    pub case: Option<PathBuf>,
    /// The folder of the same case in the form that the engine can run, if there is one.
    #[serde(skip)]
    pub case_for_engine: Option<PathBuf>,
    #[serde(rename = "engine")]
    pub confirmation: Option<Confirmation>,
    #[serde(skip)]
    pub depends_on_engine: bool,
    /// Why the team has accepted it, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip)]
    pub run: Option<Case>,
}

impl From<Finding> for ReportedFinding {
    fn from(
        Finding { kind, element, line, message, case, depends_on_engine, .. }: Finding,
    ) -> Self {
        let steps = case.as_ref().map(super::steps::of).unwrap_or_default();
        ReportedFinding {
            kind,
            element,
            line,
            message,
            steps,
            case: None,
            case_for_engine: None,
            reason: None,
            confirmation: None,
            depends_on_engine,
            run: case,
        }
    }
}

impl FileResult {
    fn at(path: &Path) -> Self {
        let shown = path.strip_prefix(".").unwrap_or(path).display().to_string();
        FileResult { path: shown, source: path.to_owned(), ..FileResult::default() }
    }

    pub fn refused(path: &Path, refusal: &Refusal) -> Self {
        let blank = FileResult::at(path);
        let reason = Some(user_models::refusal_lines(Path::new(&blank.path), refusal).join("\n"));
        FileResult { status: Status::Refused, reason, refusal: Some(refusal.clone()), ..blank }
    }

    pub fn of(path: &Path, group: &Group, exploration: Exploration, seconds: f64) -> Self {
        let (model, proved) = (&group.models[0], exploration.is_proved());
        let nodes = model.definitions().processes.iter().flat_map(|process| &process.nodes[1..]);
        let elements = nodes.filter(|node| !node.is_implied).count();
        let (notes, findings): (Vec<_>, Vec<_>) =
            exploration.findings.into_iter().partition(|it| it.is_note);
        FileResult {
            status: if findings.is_empty() { Status::Clean } else { Status::Findings },
            reason: exploration.sampled_because.map(str::to_owned),
            rules: Some(user_models::rules(model)),
            proved,
            states: exploration.states,
            seconds,
            elements,
            reached: elements - exploration.unreached.len(),
            unreached: exploration.unreached,
            assumed: group.assumed_calls(),
            inputs: exploration.inputs.into_iter().collect(),
            team_rules: group.rules().count(),
            findings: findings.into_iter().map(ReportedFinding::from).collect(),
            notes: notes.into_iter().map(ReportedFinding::from).collect(),
            model: Some(model.clone()),
            ..FileResult::at(path)
        }
    }

    /// Makes findings of the notes of these kinds.
    pub fn deny(&mut self, is_denied: &dyn Fn(Kind) -> bool) {
        self.findings.extend(self.notes.extract_if(.., |note| is_denied(note.kind)));
        self.findings.sort_by_key(|finding| finding.line);
        if !self.findings.is_empty() {
            self.status = Status::Findings;
        }
    }

    /// Only a Camunda 8 file gets either.
    pub fn add_paths_and_tests(
        &mut self,
        group: &Group,
        exploration: &Exploration,
        seed: u64,
        path_count: usize,
        wants_tests: bool,
    ) {
        if group.models[0].definitions().platform != Platform::Camunda8 {
            return;
        }
        if path_count > 0 && self.findings.is_empty() {
            self.random_paths = explore::random_paths(group, exploration, seed, path_count);
        }
        if wants_tests {
            let ProcessTests { json, count, covered, uncovered } =
                explore::process_tests(group, exploration, seed);
            self.tests = Some(Tests {
                file: None,
                count,
                flows: covered.len() + uncovered.len(),
                uncovered,
                text: format!("{json:#}\n").into(),
            });
        }
    }
}
