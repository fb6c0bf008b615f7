//! What `explore` has found. Serialized, it is the output of `--json`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use twinrun::Error;
use twinrun::user_models;
use twinrun_bpmn::{ElementId, Refusal};
use twinrun_core::corpus::{Header, Stored};
use twinrun_core::runner::Found;
use twinrun_explore::user_models::Group;
use twinrun_explore::{self as explore, Finding, Kind};
use twinrun_generators::Case;
use twinrun_generators::case::Model;

use super::accepted::AcceptedFinding;
use crate::stopwatch::timed;

/// How much of an id or a file's name goes into a folder's name.
const MAX_NAME_BYTES: usize = 60;

#[derive(Serialize)]
pub struct Results {
    pub seed: u64,
    pub seconds: f64,
    /// What a proof assumes.
    pub bounds: String,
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
    pub findings: Vec<ReportedFinding>,
    pub notes: Vec<ReportedFinding>,
    pub accepted: Vec<ReportedFinding>,
    #[serde(skip)]
    pub source: PathBuf,
    #[serde(skip)]
    pub model: Option<Model>,
    #[serde(skip)]
    pub refusal: Option<Refusal>,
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
    /// Why the team has accepted it, if it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip)]
    pub run: Option<Case>,
}

impl From<Finding> for ReportedFinding {
    fn from(Finding { kind, element, line, message, case, .. }: Finding) -> Self {
        let steps = case.as_ref().map(super::steps::of).unwrap_or_default();
        ReportedFinding { kind, element, line, message, steps, case: None, reason: None, run: case }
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

    pub fn explore(path: &Path, group: &Group, seed: u64) -> Self {
        let (exploration, seconds) = timed(|| explore::explore(group, seed));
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
            assumed: group.assumed.clone(),
            findings: findings.into_iter().map(ReportedFinding::from).collect(),
            notes: notes.into_iter().map(ReportedFinding::from).collect(),
            model: Some(model.clone()),
            ..FileResult::at(path)
        }
    }

    /// Writes the case of each finding that has one, and gives their folders.
    pub fn keep_cases(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let stem = self.source.file_stem().unwrap_or_default().to_string_lossy();
        for finding in &mut self.findings {
            let Some(case) = finding.run.clone() else { continue };
            let hash = xxhash_rust::xxh3::xxh3_64(
                format!("{}\0{}", self.path, finding.element).as_bytes(),
            );
            let name = format!("{}-{}-{:06x}", plain_name(&stem), finding.kind, hash & 0xFF_FFFF);
            let note = Some(format!("{}:{}: {}", self.path, finding.line, finding.message));
            let stored = Stored { header: Header { note, ..Header::default() }, case };
            finding.case = Some(stored.write(&folder.join(name))?);
        }
        Ok(self.findings.iter().filter_map(|finding| finding.case.clone()).collect())
    }
}

fn plain_name(text: &str) -> String {
    let plain = text.chars().map(|part| if part.is_ascii_alphanumeric() { part } else { '-' });
    plain.take(MAX_NAME_BYTES).collect()
}
