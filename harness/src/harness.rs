//! A subject with its checks and generator: the search over cases with BPMN models.

use std::sync::{Arc, Mutex, PoisonError};

use twinrun_core::checks::{self as shared, Examiner, Selection};
use twinrun_generators::{Case, Feature, Features, Guide, Options, Restrictions, generate};

use crate::checks::{self, Bpmn, Check, Own};
use crate::executed::{self, Nodes};
use crate::playback::Playback;
use crate::search::{CaseKind, Focus, Scope, Search};
use crate::subject::Declaration;
use crate::{Error, Failure, Subject, Tally};

type MakeSubject = dyn Fn(usize) -> Result<Box<dyn Subject>, Error> + Sync;
type MakeCheck = dyn Fn() -> Box<dyn Check> + Sync;

/// Tests one kind of subject. See the [crate's example](crate).
pub struct Harness {
    make_subject: Box<MakeSubject>,
    own_checks: Vec<Box<MakeCheck>>,
    selection: Selection,
    wanted_features: Features,
    /// Known once the first worker has asked its subject.
    options: std::sync::OnceLock<Options>,
    restrictions: std::sync::OnceLock<Restrictions>,
    /// Among how many candidates each case is chosen. With one, the search is not guided.
    candidate_count: usize,
    /// The guide of the seed that was last asked for.
    guide: Mutex<Option<Arc<Guide>>>,
    faults: Vec<String>,
}

/// One thread's subject and checks.
pub struct Worker {
    number: usize,
    examiner: Examiner<Bpmn>,
    reached: Nodes,
}

impl Worker {
    /// Its subject.
    pub fn subject(&mut self) -> &mut dyn Subject {
        self.examiner.subject.as_mut()
    }

    /// The flow nodes, as process id and element id, that its last counted case executed.
    pub fn reached(&self) -> &Nodes {
        &self.reached
    }
}

impl Harness {
    /// Tests the subjects that `make` gives, one for each worker.
    pub fn new<S: Subject + 'static>(make: impl Fn() -> S + Sync + 'static) -> Self {
        Harness::with_workers(move |_| Ok(Box::new(make())))
    }

    /// As [`Harness::new`], for a subject that can fail to start or needs its worker's number.
    pub fn with_workers(
        make: impl Fn(usize) -> Result<Box<dyn Subject>, Error> + Sync + 'static,
    ) -> Self {
        Harness {
            make_subject: Box::new(make),
            own_checks: Vec::new(),
            selection: Selection::default(),
            wanted_features: Features::all(),
            options: std::sync::OnceLock::new(),
            restrictions: std::sync::OnceLock::new(),
            candidate_count: Guide::USUAL_CANDIDATES,
            guide: Mutex::default(),
            faults: Vec::new(),
        }
    }

    /// Adds a check of your own, which runs before ours.
    #[must_use]
    pub fn check<C: Check + 'static>(mut self, make: impl Fn() -> C + Sync + 'static) -> Self {
        self.own_checks.push(Box::new(move || Box::new(make())));
        self
    }

    /// Runs only the checks with these names.
    #[must_use]
    pub fn only_checks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.only = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Keeps a feature out of generated cases, to look past a known bug.
    #[must_use]
    pub fn without(mut self, feature: Feature) -> Self {
        self.wanted_features = self.wanted_features.without(feature);
        self
    }

    /// Chooses each case from this many, by what they meet in the reference model. More candidates
    /// pay on a slow subject. With one, cases are taken as the generator draws them.
    #[must_use]
    pub fn candidates(mut self, count: usize) -> Self {
        (self.candidate_count, self.guide) = (count, Mutex::default());
        self
    }

    /// Names the faults that are planted in the subject, for stored cases to record.
    #[must_use]
    pub fn noting_faults(mut self, faults: Vec<String>) -> Self {
        self.faults = faults;
        self
    }

    /// What cases may use: the wanted features, less those that a worker's subject has said it lacks.
    pub fn features(&self) -> Features {
        self.options.get().map_or(self.wanted_features, |options| options.features)
    }

    /// What its subject cannot take, once a worker has asked it.
    pub(crate) fn restrictions(&self) -> &Restrictions {
        self.restrictions.get().unwrap_or(const { &Restrictions::NONE })
    }

    pub(crate) fn options(&self) -> Options {
        self.options.get().cloned().unwrap_or(Options { features: self.wanted_features })
    }

    fn guide(&self, seed: u64) -> Arc<Guide> {
        let (options, restrictions) = (self.options(), self.restrictions());
        let mut kept = self.guide.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|guide| !guide.is_for(seed, &options, restrictions));
        let new = || Guide::new(seed, options, restrictions.clone(), self.candidate_count).into();
        Arc::clone(kept.get_or_insert_with(new))
    }
}

impl Search for Harness {
    type Case = Case;
    type Worker = Worker;

    fn worker(&self, number: usize) -> Result<Worker, Error> {
        let mut subject = (self.make_subject)(number)?;
        let declaration = Declaration::of(subject.as_mut())?;
        let features = self.wanted_features.intersection(declaration.features);
        self.options.get_or_init(|| Options { features });
        self.restrictions.get_or_init(|| declaration.restrictions.clone());
        let mut checks = checks::of_engines();
        for make in &self.own_checks {
            checks.push(Box::new(Own::new(make(), &declaration)) as Box<dyn shared::Check<Bpmn>>);
        }
        let capabilities = checks::capabilities(&declaration, features);
        let name = declaration.name.clone();
        let examiner =
            Examiner::new((&name, subject, declaration), capabilities, checks, &self.selection)?;
        Ok(Worker { number, examiner, reached: Nodes::new() })
    }

    fn scope(&self, Worker { examiner, .. }: &Worker) -> Scope {
        let of_elements =
            executed::kinds_of_element(&self.options()).into_iter().map(str::to_owned);
        let own = examiner.declaration.coverage.iter().map(|name| name.to_string());
        let coverage = of_elements.chain(own).collect();
        let mut scope = Scope { faults: self.faults.clone(), coverage, ..examiner.scope().clone() };
        // Only stored cases have expectations, so a run does not miss that check.
        scope.checks.retain(|name| *name != "expect");
        scope
    }

    fn generate(&self, seed: u64, number: u64) -> Case {
        self.guide(seed).case(number)
    }

    fn refusal(&self, worker: &Worker, case: &Case) -> Option<String> {
        let Declaration { name, features, .. } = &worker.examiner.declaration;
        let lacking = case.needs().iter().filter(|feature| !features.has(*feature));
        let lacking = lacking.map(|feature| feature.to_string()).collect::<Vec<_>>().join(", ");
        (!lacking.is_empty()).then(|| format!("it needs {lacking}, which {name} does not declare"))
    }

    fn examine(
        &self,
        Worker { number, examiner, reached }: &mut Worker,
        case: &Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        reached.clear();
        if let Some(cause) = examiner.declaration.restrictions.objection(case) {
            tally.count_unsupported(cause, 1);
            return Ok(None);
        }
        examiner.examine(
            case,
            focus,
            tally,
            &mut |trial, subject, tally| {
                executed::count(trial, subject, tally).map(|it| *reached = it)
            },
            &|| (self.make_subject)(*number),
        )
    }

    fn cause(
        &self,
        Worker { number, examiner, .. }: &mut Worker,
        case: &Case,
        failure: &Failure,
    ) -> Result<Option<(Case, Failure)>, Error> {
        examiner.cause(case, failure, &|| (self.make_subject)(*number))
    }

    fn renew(
        &self,
        Worker { number, examiner, .. }: &mut Worker,
        failure: &Failure,
    ) -> Result<bool, Error> {
        if !examiner.uses_other_process(failure) {
            return Ok(false);
        }
        let renewed = examiner.catch(&|| (self.make_subject)(*number), |it| it.subject.renew())?;
        Ok(renewed == Ok(true))
    }

    fn replicas<'w>(&self, worker: &'w mut Worker) -> Option<&'w mut dyn shared::Replicas> {
        Some(&mut worker.examiner)
    }

    fn play(&self, worker: &mut Worker, case: &Case) -> Result<Option<Playback>, Error> {
        let (playback, has_panicked) = crate::playback::record(worker.subject(), case);
        if has_panicked {
            worker.examiner.subject = (self.make_subject)(worker.number)?;
        }
        Ok(Some(playback))
    }

    fn shrink(&self, case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        self.restrictions().shrink(case, self.features(), still_fails)
    }

    /// The feature of the case that generated cases use least, among those without which none of
    /// them has the case's trigger.
    fn feature_to_avoid(&self, case: &Case, failure: &Failure) -> Option<String> {
        const SAMPLE_CASES: u64 = 100;
        let sample =
            |features| (1..=SAMPLE_CASES).map(move |it| generate(0, it, &Options { features }));
        let trigger = case.kinds(failure);
        let usual: Vec<_> = sample(self.features()).map(|case| case.needs()).collect();
        let mut features: Vec<_> = case.needs().iter().filter(|_| !trigger.is_empty()).collect();
        features.sort_by_key(|&feature| usual.iter().filter(|needs| needs.has(feature)).count());
        let avoids = |feature: &Feature| {
            !sample(self.features().without(*feature))
                .any(|it| trigger.is_subset(&it.kinds_with_means(failure)))
        };
        features.into_iter().find(avoids).map(|feature| feature.to_string())
    }

    #[cfg(feature = "postgres")]
    fn before_exit(&self) {
        twinrun_postgres::drop_scratch_databases();
    }
}
