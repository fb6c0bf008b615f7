//! A subject with its checks and generator: the search over cases with BPMN models.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::node_kinds;
use twinrun_generators::case::{Action, Role, Schedule, Step};
use twinrun_generators::transcript::Happening;
use twinrun_generators::{Case, Feature, Features, Options, generate, smaller};
use twinrun_reference::World;

use crate::checks::{self, Check, Trial};
use crate::driver::Run;
use crate::playback::Playback;
use crate::search::{Focus, Scope, Search};
use crate::subject::{Declaration, Executed};
use crate::{Error, Failure, Halt, Subject, Tally, panics};

type MakeSubject = dyn Fn(usize) -> Result<Box<dyn Subject>, Error> + Sync;
type MakeCheck = dyn Fn() -> Box<dyn Check> + Sync;

/// The checks that judge engines other than the one that processes.
const OF_FOLLOWERS: [&str; 3] = ["replay", "upgrade", "snapshot"];

/// Tests one kind of subject. See the [crate's example](crate).
pub struct Harness {
    make_subject: Box<MakeSubject>,
    own_checks: Vec<Box<MakeCheck>>,
    wanted_checks: Option<Vec<String>>,
    wanted_features: Features,
    /// Known once the first worker has asked its subject.
    options: std::sync::OnceLock<Options>,
    faults: Vec<String>,
}

/// One thread's subject and checks.
pub struct Worker {
    number: usize,
    subject: Box<dyn Subject>,
    declaration: Declaration,
    checks: Vec<Box<dyn Check>>,
    checks_not_run: Vec<&'static str>,
    reached: BTreeSet<(ElementId, ElementId)>,
}

impl Worker {
    /// Its subject.
    pub fn subject(&mut self) -> &mut dyn Subject {
        self.subject.as_mut()
    }

    /// The flow nodes, as process id and element id, that its last counted case executed.
    pub fn reached(&self) -> &BTreeSet<(ElementId, ElementId)> {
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
            wanted_checks: None,
            wanted_features: Features::all(),
            options: std::sync::OnceLock::new(),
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
        self.wanted_checks = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Keeps a feature out of generated cases, to look past a known bug.
    #[must_use]
    pub fn without(mut self, feature: Feature) -> Self {
        self.wanted_features = self.wanted_features.without(feature);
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

    pub(crate) fn options(&self) -> Options {
        self.options.get().cloned().unwrap_or(Options { features: self.wanted_features })
    }

    /// What a run could execute. A subject does not miss what its features rule out, and only
    /// the generator knows what that is.
    fn kinds_of_element(&self) -> BTreeSet<&'static str> {
        const SAMPLE_CASES: u64 = 200;
        let options = self.options();
        if options.features == Features::all() {
            return node_kinds::all_names().collect();
        }
        let mut kinds = BTreeSet::new();
        for model in (1..=SAMPLE_CASES).flat_map(|number| generate(0, number, &options).models) {
            for process in &model.definitions().processes {
                kinds.extend(
                    process.nodes[1..].iter().flat_map(|it| node_kinds::names(process, it)),
                );
            }
        }
        kinds
    }

    fn checks(&self) -> Result<Vec<Box<dyn Check>>, Error> {
        let mut checks: Vec<_> = self.own_checks.iter().map(|make| make()).collect();
        checks.extend(checks::all());
        let names: Vec<_> = checks.iter().map(|check| check.name()).collect();
        let mut seen = BTreeSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
            return Err(Error::Unusable(format!("two checks are named {name:?}; rename yours")));
        }
        let Some(wanted) = &self.wanted_checks else { return Ok(checks) };
        if let Some(name) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
            let known = names.join(", ");
            return Err(Error::Unusable(format!("no check {name:?}; the checks are {known}")));
        }
        checks.retain(|check| wanted.iter().any(|name| name == check.name()));
        Ok(checks)
    }
}

impl Search for Harness {
    type Case = Case;
    type Worker = Worker;

    fn worker(&self, number: usize) -> Result<Worker, Error> {
        let checks = self.checks()?;
        let subject = (self.make_subject)(number)?;
        let declaration = subject.declaration();
        let features = self.wanted_features.intersection(declaration.features);
        self.options.get_or_init(|| Options { features });
        let (checks, unsupported): (Vec<_>, Vec<_>) =
            checks.into_iter().partition(|check| check.supports(&declaration));
        let checks_not_run: Vec<_> = unsupported.iter().map(|check| check.name()).collect();
        if checks.is_empty() {
            let (name, checks) = (&declaration.name, checks_not_run.join(", "));
            return Err(Error::Unusable(format!("{name} supports none of the checks {checks}")));
        }
        let reached = BTreeSet::new();
        Ok(Worker { number, subject, declaration, checks, checks_not_run, reached })
    }

    fn scope(&self, worker: &Worker) -> Scope {
        let own = worker.declaration.coverage.iter().map(|name| name.to_string());
        // Only stored cases have expectations, so a run does not miss that check.
        let checks =
            worker.checks.iter().map(|check| check.name()).filter(|name| *name != "expect");
        Scope {
            subject: worker.declaration.name.clone(),
            faults: self.faults.clone(),
            checks: checks.collect(),
            checks_not_run: worker.checks_not_run.clone(),
            expected_within: Default::default(),
            coverage: self.kinds_of_element().into_iter().map(str::to_owned).chain(own).collect(),
        }
    }

    fn generate(&self, seed: u64, number: u64) -> Case {
        generate(seed, number, &Options { features: self.features() })
    }

    fn examine(
        &self,
        worker: &mut Worker,
        case: &Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        // Any check can lead the subject into a panic or a crash, which count as `progress`.
        let only = focus.only.filter(|name| *name != "progress");
        match panics::catch(|| worker.examine(case, only, tally)) {
            Ok(Ok(())) => Ok(None),
            Ok(Err(Halt::Error(error))) => Err(error),
            Ok(Err(Halt::Failed(failure))) => {
                Ok(Some(Failure { transcript: worker.subject.transcript(), ..*failure }))
            }
            Err(panic) => {
                worker.subject = (self.make_subject)(worker.number)?;
                Ok(Some(*panic))
            }
        }
    }

    /// A leader that took over with a wrong state can break any rule. The steps before it show why.
    fn cause(
        &self,
        worker: &mut Worker,
        case: &Case,
        failure: &Failure,
    ) -> Result<Option<(Case, Failure)>, Error> {
        let taken = case.steps.iter().take(failure.step.unwrap_or(usize::MAX));
        let has_log = worker.declaration.has_log;
        for (place, _) in taken.enumerate().filter(|(_, step)| has_log && is_takeover(step)) {
            let before = Case { steps: case.steps[..place].to_vec(), ..case.clone() };
            let earlier = self.examine(worker, &before, Focus::ALL, &mut Tally::discarded())?;
            if let Some(earlier) = earlier.filter(|it| OF_FOLLOWERS.contains(&it.check.as_str())) {
                return Ok(Some((before, earlier)));
            }
        }
        Ok(None)
    }

    fn play(&self, worker: &mut Worker, case: &Case) -> Result<Option<Playback>, Error> {
        let (playback, has_panicked) = crate::playback::record(worker.subject.as_mut(), case);
        if has_panicked {
            worker.subject = (self.make_subject)(worker.number)?;
        }
        Ok(Some(playback))
    }

    #[cfg(feature = "postgres")]
    fn before_exit(&self) {
        twinrun_postgres::drop_scratch_databases();
    }

    fn shrink(&self, case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        smaller::shrink_within(case, self.options().features, still_fails)
    }
}

impl Worker {
    fn examine(&mut self, case: &Case, only: Option<&str>, tally: &mut Tally) -> Result<(), Halt> {
        let subject = self.subject.as_mut();
        let mut checks: Vec<_> = self.checks.iter_mut().map(|check| (check, false)).collect();
        checks.retain(|(check, _)| only.is_none_or(|name| name == check.name()));
        // Where no follower takes over, its bugs cannot touch the leader, and must not hide the
        // leader's: one that shows in every case would else be all that a run can see.
        let place = |name| checks.iter().position(|(check, _)| check.name() == name);
        if let (Some(first), Some(last)) = (place("replay"), place("reference"))
            && !case.steps.iter().any(is_takeover)
        {
            checks[first..=last].sort_by_key(|(check, _)| OF_FOLLOWERS.contains(&check.name()));
        }
        self.reached.clear();
        let run = Run::drive(subject, case, &mut |moment, subject, run| {
            checks.iter_mut().try_for_each(|(check, _)| check.watch(moment, subject, run))
        })?;
        let trial = Trial::new(case, &self.declaration, run);
        if !tally.is_discarded {
            let executed = subject.executed()?.unwrap_or_else(|| by_reference(&trial));
            self.reached = count(&trial, executed, tally);
        }
        for (check, has_checked) in &mut checks {
            *has_checked = check.judge(&trial, subject)?;
        }
        for (check, has_checked) in &mut checks {
            if check.rerun(&trial, subject)? || *has_checked {
                tally.count_check(check.name());
            }
        }
        if trial.reference_abstained() {
            tally.count_abstention("reference");
        }
        Ok(())
    }
}

/// Whether the leader after this step has a state that it recovered or replayed.
fn is_takeover(step: &Step) -> bool {
    use Schedule::{Failover, Restart, Upgrade};
    matches!(
        step.action,
        Action::Schedule(Failover { .. } | Restart { of: Role::Leader, .. } | Upgrade {})
    )
}

/// What the reference model executes on the same steps, for a subject that cannot say.
fn by_reference(trial: &Trial<'_>) -> Executed {
    let mut world = World::new(&trial.case.models, trial.case.settings);
    for entry in &trial.run.transcript {
        match &entry.happening {
            Happening::Sent { command, .. } => drop(world.send(command)),
            Happening::Clock { now_ms } => world.advance(now_ms - world.now_ms()),
            Happening::Idle(_) if !world.run_until_idle() => break,
            _ => {}
        }
    }
    Executed { elements: world.reached().into_iter().collect(), features: Vec::new() }
}

/// Counts a run, and returns the flow nodes that it executed.
fn count(
    trial: &Trial<'_>,
    executed: Executed,
    tally: &mut Tally,
) -> BTreeSet<(ElementId, ElementId)> {
    let mut names = BTreeSet::new();
    let mut reached: BTreeSet<_> = executed.elements.into_iter().collect();
    reached.retain(|(process_id, element)| {
        let processes = trial.case.models.iter().flat_map(|model| &model.definitions().processes);
        let mut versions = processes.filter(|process| process.id() == process_id);
        let Some((process, index)) = versions.find_map(|it| Some((it, it.find(element)?))) else {
            return false;
        };
        let is_flow_node = index != NodeIndex::PROCESS;
        names.extend(node_kinds::names(process, &process[index]).filter(|_| is_flow_node));
        is_flow_node
    });
    let names = names.into_iter().map(twinrun_bpmn::Text::new_static);
    names.chain(executed.features).for_each(|name| tally.count_feature(name));
    tally.elements.count(reached.len());
    tally.steps.count(trial.run.effective_steps());
    tally.no_op_steps += trial.run.no_ops as u64;
    reached
}
