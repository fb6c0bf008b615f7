//! The search that takes users' files in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Node, Trigger};
use twinrun_explore::user_models::{CaseGenerator, Group, Tour};
use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Model};

use super::{FileCoverage, rules};
use crate::playback::Playback;
use crate::search::{Focus, Scope, Search};
use crate::{Error, Failure, Harness, Tally, Worker};

/// Gives each file its tour first, and then random cases.
pub(super) struct ModelSearch<'a> {
    harness: &'a Harness,
    files: Vec<SearchedFile>,
    /// Finds the file of a case by the address of its first model's graphs, which they share.
    file_by_address: BTreeMap<usize, usize>,
}

struct SearchedFile {
    group: Group,
    /// The first thread that needs them makes them.
    generator_and_tour: OnceLock<(CaseGenerator, Tour)>,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    cases: u64,
    failed_cases: u64,
    /// The flow nodes that were executed, as process id and element id.
    reached: BTreeSet<(ElementId, ElementId)>,
}

impl<'a> ModelSearch<'a> {
    pub fn new(harness: &'a Harness) -> Self {
        ModelSearch { harness, files: Vec::new(), file_by_address: BTreeMap::new() }
    }

    pub fn add(&mut self, group: Group) {
        self.file_by_address.insert(address(&group.models[0]), self.files.len());
        let (generator_and_tour, counts) = Default::default();
        self.files.push(SearchedFile { group, generator_and_tour, counts });
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// What was executed of each file, in the order in which they were added. The paths are blank.
    pub fn coverage(&self) -> impl Iterator<Item = FileCoverage> {
        self.files.iter().map(SearchedFile::coverage)
    }

    fn file_of(&self, model: &Model) -> Option<&SearchedFile> {
        self.file_by_address.get(&address(model)).map(|&number| &self.files[number])
    }
}

impl SearchedFile {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn coverage(&self) -> FileCoverage {
        let (model, counts) = (&self.group.models[0], self.counts());
        let drawn = model.definitions().processes.iter().flat_map(|process| {
            let nodes = process.nodes.iter().skip(1).filter(|node| !node.is_implied);
            nodes.map(|node| (process.id().clone(), node.id.clone()))
        });
        let (reached, unreached): (Vec<_>, Vec<_>) =
            drawn.partition(|node| counts.reached.contains(node));
        FileCoverage {
            reason: (counts.cases == 0).then(|| "the run ended before its first case".to_owned()),
            rules: Some(rules(model)),
            elements: reached.len() + unreached.len(),
            reached: reached.len(),
            unreached: unreached.into_iter().map(|(_, element)| element).collect(),
            stopped: self
                .generator_and_tour
                .get()
                .map(|it| it.1.stopped.clone())
                .unwrap_or_default(),
            assumed: self.group.assumed_calls(),
            cases: counts.cases,
            failed_cases: counts.failed_cases,
            ..FileCoverage::default()
        }
    }
}

impl Search for ModelSearch<'_> {
    type Case = Case;
    type Worker = Worker;

    fn worker(&self, number: usize) -> Result<Worker, Error> {
        self.harness.worker(number)
    }

    fn scope(&self, worker: &Worker) -> Scope {
        let mut scope = self.harness.scope(worker);
        // A user's models may have no message, and then nothing can be delivered again.
        scope.expected_within.remove("redelivery");
        scope
    }

    fn refusal(&self, worker: &Worker, case: &Case) -> Option<String> {
        self.harness.refusal(worker, case)
    }

    fn generate(&self, seed: u64, number: u64) -> Case {
        let count = self.files.len() as u64;
        let (file, round) = (&self.files[((number - 1) % count) as usize], (number - 1) / count);
        let features = self.harness.features();
        let (generator, tour) = file.generator_and_tour.get_or_init(|| {
            let generator = CaseGenerator::new(&file.group);
            let tour = generator.tour(seed, features);
            (generator, tour)
        });
        let toured = tour.cases.get(round as usize).cloned();
        toured.unwrap_or_else(|| generator.case(seed, number, features))
    }

    fn examine(
        &self,
        worker: &mut Worker,
        case: &Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        let failure = self.harness.examine(worker, case, focus, tally)?;
        // A case that is run again to get past a known bug was counted in its first run.
        if let Some(file) = case.models.first().and_then(|model| self.file_of(model))
            && !tally.is_discarded
            && focus.past.is_empty()
        {
            let mut counts = file.counts();
            counts.cases += 1;
            counts.failed_cases += u64::from(failure.is_some());
            if !jumps(case) {
                counts.reached.extend(worker.reached().iter().cloned());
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

    fn renew(&self, worker: &mut Worker, failure: &Failure) -> Result<bool, Error> {
        self.harness.renew(worker, failure)
    }

    fn play(&self, worker: &mut Worker, case: &Case) -> Result<Option<Playback>, Error> {
        self.harness.play(worker, case)
    }

    fn shrink(&self, case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        self.harness.shrink(case, still_fails)
    }

    fn feature_to_avoid(&self, case: &Case, failure: &Failure) -> Option<String> {
        self.harness.feature_to_avoid(case, failure)
    }

    fn before_exit(&self) {
        self.harness.before_exit();
    }
}

fn address(model: &Model) -> usize {
    Arc::as_ptr(model.definitions()).addr()
}

/// Whether a case can reach a node by what only an operator does, and not by walking to it.
fn jumps(case: &Case) -> bool {
    let mut triggers =
        case.processes().flat_map(|process| &process.nodes).filter_map(Node::trigger);
    let awaits_a_change = triggers.any(|it| matches!(it, Trigger::Conditional { .. }));
    case.steps.iter().any(|step| match &step.action {
        Action::Client(Command::Create { start_at, .. }) => !start_at.is_empty(),
        Action::Client(Command::SetVariables { .. }) => !awaits_a_change,
        Action::Client(command) => {
            use Command::{Migrate, Modify, ResolveIncident};
            matches!(command, Modify { .. } | Migrate { .. } | ResolveIncident { .. })
        }
        _ => false,
    })
}
