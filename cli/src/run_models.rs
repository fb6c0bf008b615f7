//! `twinrun run --models`: the engine's checks, on cases made from users' files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde::Serialize;
use twinrun::playback::Playback;
use twinrun::runner::{Plan, Summary};
use twinrun::search::{Scope, Search};
use twinrun::{Error, Failure, Harness, Tally, Worker};
use twinrun_bpmn::ElementId;
use twinrun_explore::user_models::{CaseGenerator, Group};
use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Model};

use crate::model_files::{self, ModelFile};
use crate::{output, progress};

/// The most unreached elements that a file's line names. The JSON has them all.
const MOST_NAMED: usize = 6;

/// What a run over users' files did and found. Serialized, it is the output of `--json`.
#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    models: Vec<FileReport>,
}

#[derive(Default, Serialize)]
struct FileReport {
    path: String,
    status: Status,
    reason: Option<String>,
    rules: Option<&'static str>,
    /// The flow nodes that the file draws.
    elements: usize,
    /// Those that the engine executed in cases with no start instruction or modification.
    reached: usize,
    unreached: Vec<ElementId>,
    assumed: Vec<ElementId>,
    cases: u64,
    /// The cases on which the engine failed a check.
    failed_cases: u64,
    /// Always empty: `explore` judges models, and `run` judges the engine.
    findings: [(); 0],
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    #[default]
    Clean,
    Refused,
}

/// Takes the files in turn: each one's tour first, and then random cases.
struct ModelSearch<'a> {
    harness: &'a Harness,
    entries: Vec<Entry>,
    /// Tells a case's entry by the address of its first model's graphs, which it shares.
    entry_by_address: BTreeMap<usize, usize>,
}

struct Entry {
    group: Group,
    /// Made by the first thread that needs it.
    seeker_and_tour: OnceLock<(CaseGenerator, Vec<Case>)>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    cases: u64,
    failed_cases: u64,
    reached: BTreeSet<(ElementId, ElementId)>,
}

pub fn run(harness: &Harness, paths: &[PathBuf], mut plan: Plan) -> Result<Report, Error> {
    let files = model_files::pool(plan.jobs)?.install(|| model_files::read_all(paths, &[]))?;
    // A first worker asks the subject what it has.
    drop(harness.worker(0)?);
    let groups = model_files::groups(&files).into_iter().map(|(_, group)| group);
    let (groups, beyond): (Vec<_>, Vec<_>) =
        groups.partition(|group| lacking(harness, group).is_empty());
    let search = ModelSearch::new(harness, groups.into_iter());
    if search.entries.is_empty() {
        plan.cases = Some(0);
    }
    let summary = progress::run_with_bar(&search, plan)?;
    let beyond: BTreeMap<_, _> =
        beyond.iter().map(|group| (address(&group.models[0]), group)).collect();
    let report = |file: &ModelFile| match &file.model {
        Err(refusal) => {
            FileReport::refused(file, model_files::refusal_lines(&file.path, refusal).join("\n"))
        }
        Ok(model) => match search.entry(model) {
            Some(entry) => entry.report(file, model),
            None => {
                let features = lacking(harness, beyond[&address(model)]).join(", ");
                FileReport::refused(
                    file,
                    format!("{}: it needs what this run lacks: {features}", file.path.display()),
                )
            }
        },
    };
    let models = files.iter().map(report).collect();
    Ok(Report { summary, models })
}

/// The features of a group that the subject lacks, or that `--without` has switched off.
fn lacking(harness: &Harness, group: &Group) -> Vec<String> {
    let needs = group.needs().into_iter();
    needs
        .filter(|&feature| !harness.features().has(feature))
        .map(|feature| feature.to_string())
        .collect()
}

fn address(model: &Model) -> usize {
    Arc::as_ptr(model.definitions()).addr()
}

/// Whether a case can reach a node without walking to it.
fn jumps(case: &Case) -> bool {
    case.steps.iter().any(|step| match &step.action {
        Action::Client(Command::Create { start_at, .. }) => !start_at.is_empty(),
        Action::Client(command) => {
            matches!(command, Command::Modify { .. } | Command::Migrate { .. })
        }
        _ => false,
    })
}

impl Entry {
    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, file: &ModelFile, model: &Model) -> FileReport {
        let record = self.record();
        let drawn = model.definitions().processes.iter().flat_map(|process| {
            let nodes = process.nodes.iter().skip(1).filter(|node| !node.is_implied);
            nodes.map(|node| (process.id().clone(), node.id.clone()))
        });
        let (reached, unreached): (Vec<_>, Vec<_>) =
            drawn.partition(|node| record.reached.contains(node));
        FileReport {
            path: file.path.display().to_string(),
            reason: (record.cases == 0).then(|| "the run ended before its first case".to_owned()),
            rules: Some(model_files::rules(model)),
            elements: reached.len() + unreached.len(),
            reached: reached.len(),
            unreached: unreached.into_iter().map(|(_, element)| element).collect(),
            assumed: self.group.assumed.clone(),
            cases: record.cases,
            failed_cases: record.failed_cases,
            ..FileReport::default()
        }
    }
}

impl<'a> ModelSearch<'a> {
    fn new(harness: &'a Harness, groups: impl Iterator<Item = Group>) -> Self {
        let entry =
            |group| Entry { group, seeker_and_tour: OnceLock::new(), record: Mutex::default() };
        let entries: Vec<_> = groups.map(entry).collect();
        let entry_by_address =
            entries.iter().map(|entry| address(&entry.group.models[0])).zip(0..).collect();
        ModelSearch { harness, entries, entry_by_address }
    }

    fn entry(&self, model: &Model) -> Option<&Entry> {
        self.entry_by_address.get(&address(model)).map(|&number| &self.entries[number])
    }
}

impl Search for ModelSearch<'_> {
    type Case = Case;
    type Worker = Worker;

    fn worker(&self, number: usize) -> Result<Worker, Error> {
        self.harness.worker(number)
    }

    fn scope(&self, worker: &Worker) -> Scope {
        self.harness.scope(worker)
    }

    fn generate(&self, seed: u64, number: u64) -> Case {
        let count = self.entries.len() as u64;
        let (entry, round) = (&self.entries[((number - 1) % count) as usize], (number - 1) / count);
        let features = self.harness.features();
        let (seeker, tour) = entry.seeker_and_tour.get_or_init(|| {
            let seeker = CaseGenerator::new(&entry.group);
            let tour = seeker.tour(seed, features).cases;
            (seeker, tour)
        });
        tour.get(round as usize).cloned().unwrap_or_else(|| seeker.case(seed, number, features))
    }

    fn examine(
        &self,
        worker: &mut Worker,
        case: &Case,
        focus: twinrun::search::Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        let failure = self.harness.examine(worker, case, focus, tally)?;
        if let Some(entry) = case.models.first().and_then(|model| self.entry(model))
            && !tally.is_discarded
        {
            let mut record = entry.record();
            record.cases += 1;
            record.failed_cases += u64::from(failure.is_some());
            if !jumps(case) {
                record.reached.extend(worker.reached().iter().cloned());
            }
        }
        Ok(failure)
    }

    fn cause(
        &self,
        worker: &mut Worker,
        case: &Case,
        failure: &Failure,
    ) -> Result<Option<(Case, Failure)>, Error> {
        self.harness.cause(worker, case, failure)
    }

    fn play(&self, worker: &mut Worker, case: &Case) -> Result<Option<Playback>, Error> {
        self.harness.play(worker, case)
    }

    fn shrink(&self, case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        self.harness.shrink(case, still_fails)
    }
}

impl FileReport {
    fn refused(file: &ModelFile, reason: String) -> Self {
        let path = file.path.display().to_string();
        FileReport { path, status: Status::Refused, reason: Some(reason), ..FileReport::default() }
    }

    fn text(&self) -> String {
        let Some(rules) = self.rules else {
            let lines = self.reason.iter().flat_map(|reason| reason.lines());
            return lines.map(|line| format!("refused   {line}\n")).collect();
        };
        let names = |ids: &[ElementId]| {
            let named: Vec<_> = ids.iter().take(MOST_NAMED).map(ElementId::as_str).collect();
            named.join(", ") + if ids.len() > MOST_NAMED { ", ..." } else { "" }
        };
        let share = format!("{}/{}", self.reached, self.elements);
        let mut text = format!("{share:<9} {} ({rules})\n", self.path);
        let mut note = |applies: bool, note: String| {
            text.extend(applies.then(|| format!("{:12}{note}\n", "")))
        };
        note(self.cases == 0, self.reason.clone().unwrap_or_default());
        note(
            self.cases > 0 && !self.unreached.is_empty(),
            format!("not reached: {}", names(&self.unreached)),
        );
        note(
            !self.assumed.is_empty(),
            format!("assumed to complete, throw or escalate: {}", names(&self.assumed)),
        );
        note(
            self.failed_cases > 0,
            format!("the engine failed in {}", output::count(self.failed_cases, "case")),
        );
        text
    }
}

impl Report {
    pub fn has_refusal(&self) -> bool {
        self.models.iter().any(|file| file.status == Status::Refused)
    }

    /// A line for each file, the refused ones last, and their totals.
    pub fn files_text(&self) -> String {
        let (refused, rest): (Vec<_>, Vec<_>) =
            self.models.iter().partition(|file| file.status == Status::Refused);
        let lines: String = rest.iter().chain(&refused).map(|file| file.text()).collect();
        let total = |count: fn(&FileReport) -> usize| self.models.iter().map(count).sum::<usize>();
        let ran = output::count(total(|file| usize::from(file.cases > 0)) as u64, "file");
        let (reached, elements) = (total(|file| file.reached), total(|file| file.elements));
        format!(
            "{lines}\n{ran} ran and reached {reached} of {elements} flow nodes; {} refused\n\n",
            refused.len()
        )
    }
}
