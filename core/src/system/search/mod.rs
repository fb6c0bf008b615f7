//! The search over a system's cases.

mod drawing;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::checks::{self, Systems};
use super::generate::{Generator, has_id};
use super::run::Run;
use super::shrink::SystemPasses;
use super::values::Values;
use super::{Declaration, Reply, SystemCase, SystemSubject};
use crate::checks::{Capabilities, Domain, Examiner, Replicas, Selection, Trial};
use crate::clock::START_MS;
use crate::playback::{Frame, Playback};
use crate::search::{Focus, Scope, Search};
use crate::{Choices, Error, Failure, Halt, Tally, Text};

/// The commands that are drawn to learn their names, and whether any has an id.
const SAMPLE_COMMANDS: u64 = 1_000;

/// The seed and the number of a generated case.
type Origin = (u64, u64);
type MakeSubject<S> = dyn Fn(usize) -> Result<Box<S>, Error> + Sync;

/// Tests one kind of system. Give it to [`test`](crate::test()) or to the [runner](crate::runner).
pub struct SystemSearch<S: SystemSubject> {
    make_subject: Box<MakeSubject<S>>,
    selection: Selection,
    left_out: BTreeSet<Text>,
    /// Learned when the first case fails.
    values: OnceLock<Values>,
}

/// One thread's subject and checks.
pub struct SystemWorker<S: SystemSubject> {
    number: usize,
    examiner: Examiner<Systems<S>>,
    generator: Generator,
    /// The last generated case that failed, with its steps.
    drawn: Option<(Origin, SystemCase<S::Command>)>,
}

impl<S: SystemSubject> SystemWorker<S> {
    /// Its subject.
    pub fn subject(&mut self) -> &mut S {
        &mut self.examiner.subject
    }
}

impl<S: SystemSubject> SystemSearch<S> {
    /// Tests the subjects that `make` gives, one for the worker with each number.
    pub fn with_workers(make: impl Fn(usize) -> Result<S, Error> + Sync + 'static) -> Self {
        SystemSearch {
            make_subject: Box::new(move |number| make(number).map(Box::new)),
            selection: Selection::default(),
            left_out: BTreeSet::new(),
            values: OnceLock::new(),
        }
    }

    /// Runs only the checks with these names.
    #[must_use]
    pub fn only_checks(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection.only = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Leaves out a check, such as `rerun` for a processor that makes random ids.
    #[must_use]
    pub fn without_check(mut self, name: &str) -> Self {
        self.selection.left_out.push(name.to_owned());
        self
    }

    /// Keeps the command or the schedule with this name out of generated cases.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.left_out.insert(name.into());
        self
    }

    /// Changes each subject before it is used.
    pub(super) fn changing_subjects(self, change: impl Fn(&mut S) + Sync + 'static) -> Self {
        let make = self.make_subject;
        let make = move |number| {
            let mut subject = make(number)?;
            change(&mut subject);
            Ok(subject)
        };
        SystemSearch { make_subject: Box::new(make), ..self }
    }
}

impl<S: SystemSubject> Search for SystemSearch<S> {
    type Case = SystemCase<S::Command>;
    type Worker = SystemWorker<S>;

    /// A case takes microseconds, and a bug that is three commands deep needs thousands.
    const CASES_IN_A_TEST: u64 = 5_000;
    const MISSES_MATTER: bool = true;

    fn worker(&self, number: usize) -> Result<Self::Worker, Error> {
        let mut subject = (self.make_subject)(number)?;
        let declaration = subject.declaration();
        let mut generated = declaration.clone();
        generated.schedules.retain(|name| !self.left_out.contains(name.as_str()));
        let has_log = subject.log().is_some();
        let capabilities = [&declaration, &generated].map(|it| capabilities(it, has_log));
        let mut sample = Vec::new();
        for number in (0..SAMPLE_COMMANDS).filter(|_| !declaration.draws_from_state) {
            sample.extend(subject.draw(&mut Choices::seeded(0, number)).ok().flatten());
        }
        self.verify_left_out(&sample)?;
        let pools_ids = sample.iter().any(has_id);
        let name = declaration.name.clone();
        let mut selection = self.selection.clone();
        if selection.only.is_none() {
            selection.left_out.extend_from_slice(&declaration.skipped_checks);
        }
        let subject = (name.as_str(), subject, declaration);
        let examiner = Examiner::new(subject, capabilities, checks::own(), &selection)?;
        let generator =
            Generator { declaration: generated, left_out: self.left_out.clone(), pools_ids };
        Ok(SystemWorker { number, examiner, generator, drawn: None })
    }

    fn scope(&self, worker: &Self::Worker) -> Scope {
        let coverage = worker.generator.declaration.schedules.iter().cloned().collect();
        let mut scope = Scope { coverage, ..worker.examiner.scope().clone() };
        // Only cases that a person wrote have something for it, so a run does not miss that check.
        scope.checks.retain(|name| *name != "expect");
        scope
    }

    fn generate(&self, seed: u64, number: u64) -> Self::Case {
        SystemCase::generated(seed, number)
    }

    fn refusal(&self, worker: &Self::Worker, case: &Self::Case) -> Option<String> {
        let declaration = &worker.examiner.declaration;
        let needed = case.schedules().map(|(_, schedule)| <&str>::from(schedule));
        let mut needed = needed.chain(case.settings.earlier_release.then_some("upgrade"));
        let lacking = needed.find(|name| case.stands_for().is_none() && !declaration.has(name))?;
        Some(format!("it needs {lacking}, which {} does not declare", declaration.name))
    }

    fn examine(
        &self,
        worker: &mut Self::Worker,
        case: &Self::Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        let (origin, number) = (case.stands_for(), worker.number);
        let case = match origin.filter(|it| worker.drawn.as_ref().is_none_or(|last| last.0 != *it))
        {
            Some(origin) => {
                let (case, run) = self.draw_with_run(worker, origin)?;
                worker.examiner.finished_run = run;
                Cow::Owned(case)
            }
            None => self.with_steps(worker, case)?,
        };
        let remake = || (self.make_subject)(number);
        let failure = worker.examiner.examine(&case, focus, tally, &mut count, &remake);
        worker.examiner.finished_run = None;
        let failure = failure?;
        if failure.is_some() {
            self.learn_values(worker)?;
            worker.drawn = origin.map(|origin| (origin, case.into_owned())).or(worker.drawn.take());
        }
        Ok(failure)
    }

    /// A rejected command that changes the state also makes a replica differ, and a leader that has
    /// crashed. It is reported as what it is.
    fn cause(
        &self,
        worker: &mut Self::Worker,
        case: &Self::Case,
        failure: &Failure,
    ) -> Result<Option<(Self::Case, Failure)>, Error> {
        let (case, number) = (self.with_steps(worker, case)?.into_owned(), worker.number);
        let earlier = worker.examiner.cause(&case, failure, &|| (self.make_subject)(number))?;
        let (case, failure) = earlier.unwrap_or((case, failure.clone()));
        if failure.differs_in.is_empty() && failure.check != "failover" {
            return Ok(Some((case, failure)));
        }
        let focus = Focus { past: &failure.past, ..Focus::ALL.on("rejection") };
        let of_rejection = self.examine(worker, &case, focus, &mut Tally::discarded())?;
        let failure = match of_rejection.filter(|it| it.rule == failure.rule) {
            Some(of_rejection) => Failure { past: failure.past, ..of_rejection },
            None => failure,
        };
        Ok(Some((case, failure)))
    }

    fn renew(&self, worker: &mut Self::Worker, failure: &Failure) -> Result<bool, Error> {
        let SystemWorker { number, examiner, .. } = worker;
        Ok(examiner.uses_other_process(failure)
            && examiner.catch(&|| (self.make_subject)(*number), |it| it.subject.renew())?
                == Ok(true))
    }

    fn replicas<'w>(&self, worker: &'w mut Self::Worker) -> Option<&'w mut dyn Replicas> {
        Some(&mut worker.examiner)
    }

    fn play(
        &self,
        worker: &mut Self::Worker,
        case: &Self::Case,
    ) -> Result<Option<Playback>, Error> {
        let SystemWorker { number, examiner, .. } = worker;
        let mut playback = Playback::default();
        // What was recorded before a failure is worth keeping.
        let record = |it: &mut Examiner<Systems<S>>| record(&mut playback, &mut *it.subject, case);
        let _failure = examiner.catch(&|| (self.make_subject)(*number), record)?;
        Ok(Some(playback))
    }

    fn shrink(
        &self,
        case: Self::Case,
        still_fails: &mut dyn FnMut(&Self::Case) -> bool,
    ) -> Self::Case {
        let none = Values::default();
        crate::shrink::shrink(
            SystemPasses::new(self.values.get().unwrap_or(&none)),
            case,
            still_fails,
        )
    }

    /// The last step of a minimal case is the one that goes wrong.
    fn feature_to_avoid(&self, case: &Self::Case, _: &Failure) -> Option<String> {
        let last = case.steps.last().map(|step| step.name().to_string());
        if case.settings.earlier_release { Some("upgrade".to_owned()) } else { last }
    }
}

fn capabilities(declaration: &Declaration, has_log: bool) -> Capabilities {
    Capabilities {
        has_log,
        audits: declaration.audits,
        reports_leftovers: false,
        snapshots: declaration.has("snapshot"),
        restarts: declaration.has("restart") || declaration.has("failover"),
        upgrades: declaration.has("upgrade"),
        deduplicates: declaration.has("repeat"),
    }
}

/// Counts the kinds of step that took effect. A command that is only ever rejected shows as missed.
fn count<S: SystemSubject>(
    trial: &Trial<'_, Systems<S>>,
    _: &mut S,
    tally: &mut Tally,
) -> Result<(), Halt> {
    let (mut names, mut effective_steps) = (BTreeSet::new(), 0);
    for (step, outcome) in trial.case.steps.iter().zip(&trial.run.outcomes) {
        if outcome.took_effect(step) {
            names.insert(step.name());
            effective_steps += 1;
        } else {
            tally.coverage.entry(step.name()).or_default();
            tally.no_op_steps += u64::from(!outcome.has_acted);
        }
    }
    names.into_iter().for_each(|name| tally.count_feature(name));
    tally.steps.count(effective_steps);
    Ok(())
}

fn record<S: SystemSubject>(
    playback: &mut Playback,
    subject: &mut S,
    case: &SystemCase<S::Command>,
) -> Result<(), Halt> {
    for (step, outcome) in (1..).zip(Run::of(subject, case)?.outcomes) {
        let remark = match &outcome.reply {
            Some(reply @ Reply::Rejected(_)) => Some(S::reply_in_words(reply)),
            _ => (!outcome.has_acted).then(|| "nothing to act on".to_owned()),
        };
        let (elapsed_ms, tokens, completed) = (outcome.now_ms - START_MS, Vec::new(), Vec::new());
        playback.frames.push(Frame { step, elapsed_ms, is_idle: true, tokens, completed, remark });
    }
    let Some(log) = subject.log() else { return Ok(()) };
    playback.note_logs(log)?;
    playback.note_steps(&mut |step| {
        Run::of(subject, &case.first_steps(step))?;
        Systems::log_of(subject)?.history()
    })
}
