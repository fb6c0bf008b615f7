//! Takes a subject through a case, and lets the checks judge it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::replica::{self, DIGEST, STOPPED};
use super::trial::Comparison;
use super::{
    Capabilities, Check, Checked, Concern, Domain, FreshProcess, Replicas, Selection, Trial,
};
use crate::log::Log;
use crate::search::{Focus, Scope};
use crate::{Error, Failure, Halt, Tally, panics};

/// The check that a crash, a hang or a panic counts for, whichever check led the subject into it.
const PROGRESS: &str = "progress";

/// Makes a subject in the place of one that has panicked.
type Remake<'a, D> = dyn Fn() -> Result<Box<<D as Domain>::Subject>, Error> + 'a;
/// Counts what a run executed, before any check has changed the subject.
type Count<'a, D> =
    dyn FnMut(&Trial<'_, D>, &mut <D as Domain>::Subject, &mut Tally) -> Result<(), Halt> + 'a;

/// One worker's subject, with its checks.
pub struct Examiner<D: Domain> {
    /// The subject.
    pub subject: Box<D::Subject>,
    /// What it says of itself.
    pub declaration: D::Declaration,
    /// A run of the next case, if the subject has just made one and passed every audit in it. The
    /// checks then judge that run, and watch none.
    pub finished_run: Option<D::Run>,
    capabilities: Capabilities,
    checks: Vec<Box<dyn Check<D>>>,
    /// Whether the user has named the checks, so that each runs in full on every case.
    are_checks_named: bool,
    scope: Scope,
    fresh_process: Option<Arc<dyn FreshProcess>>,
}

impl<D: Domain> Examiner<D> {
    /// Examines the subject with this name by the shared checks and the domain's `own`, as far as
    /// they are selected. `generated` is the part of its capabilities that generated cases use.
    pub fn new(
        (name, subject, declaration): (&str, Box<D::Subject>, D::Declaration),
        [capabilities, generated]: [Capabilities; 2],
        own: Vec<Box<dyn Check<D>>>,
        selection: &Selection,
    ) -> Result<Self, Error> {
        let (checks, scope) = selection.apply(own, name, &capabilities, &generated)?;
        let (finished_run, fresh_process) = (None, None);
        Ok(Examiner {
            subject,
            declaration,
            finished_run,
            capabilities,
            checks,
            are_checks_named: selection.only.is_some(),
            scope,
            fresh_process,
        })
    }

    /// The subject's name, and which checks run.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Runs the checks, and returns the first failure that no failure in `focus.past` explains.
    pub fn examine(
        &mut self,
        case: &D::Case,
        focus: Focus<'_>,
        tally: &mut Tally,
        count: &mut Count<'_, D>,
        remake: &Remake<'_, D>,
    ) -> Result<Option<Failure>, Error> {
        let is_spoiled = |check: &dyn Check<D>| focus.past.iter().any(|it| self.spoils(it, check));
        let mut has_spoiled = false;
        let mut order = Vec::with_capacity(self.checks.len());
        for (index, check) in self.checks.iter().enumerate() {
            if is_spoiled(check.as_ref()) {
                has_spoiled = true;
            } else if focus.only.is_none_or(|name| self.is_needed_for(name, check.as_ref())) {
                order.push(index);
            }
        }
        // Where no follower takes over, its bugs cannot touch the leader, and must not hide the
        // leader's: one that shows in every case would else be all that a run can see.
        if D::takeovers(case).is_empty() {
            order.sort_by_key(|&index| match self.checks[index].concern() {
                Concern::Replicas => (Concern::Behaviour, true),
                other => (other, false),
            });
        }
        let mut failure = None;
        if !order.is_empty() {
            match self.catch(remake, |it| it.judge(case, focus, &order, tally, count)) {
                Err(Error::Unsupported(cause)) => {
                    tally.count_unsupported(cause, 1);
                    return Ok(None);
                }
                judged => failure = judged?.err(),
            }
        }
        if let Some(found) = &failure
            && self.follows_from(found, focus.past, case, remake)?
        {
            (failure, has_spoiled) = (None, true);
        }
        tally.ended_at_known_bugs += u64::from(has_spoiled && failure.is_none());
        Ok(failure)
    }

    /// A leader that took over with a wrong state can break any rule. If replay had gone wrong
    /// before it did, this gives the steps up to there, and how they fail.
    pub fn cause(
        &mut self,
        case: &D::Case,
        failure: &Failure,
        remake: &Remake<'_, D>,
    ) -> Result<Option<(D::Case, Failure)>, Error> {
        // If known failures came first, `examine` has already made sure that no takeover was wrong.
        let steps = self.takeovers_before(failure, case);
        for step in steps.into_iter().filter(|_| failure.past.is_empty()) {
            let before = D::first_steps(case, step - 1);
            let tally = &mut Tally::discarded();
            let earlier =
                self.examine(&before, Focus::ALL, tally, &mut |_, _, _| Ok(()), remake)?;
            if let Some(earlier) = earlier.filter(|it| self.concern(it) == Concern::Replicas) {
                return Ok(Some((before, earlier)));
            }
        }
        Ok(None)
    }

    /// Whether the check that gave this failure compares with a replica or a twin.
    pub fn uses_other_process(&self, failure: &Failure) -> bool {
        matches!(self.concern(failure), Concern::Replicas | Concern::Takeover | Concern::Twins)
    }

    /// Does work on the subject. A panic is a failure, after which the subject is replaced.
    pub fn catch<T>(
        &mut self,
        remake: &Remake<'_, D>,
        work: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Result<Result<T, Failure>, Error> {
        match panics::catch(|| work(self)) {
            Ok(Ok(done)) => Ok(Ok(done)),
            Ok(Err(Halt::Error(error))) => Err(error),
            Ok(Err(Halt::Failed(failure))) => {
                Ok(Err(Failure { transcript: D::transcript(&mut self.subject), ..*failure }))
            }
            Err(panic) => {
                self.subject = remake()?;
                Ok(Err(*panic))
            }
        }
    }

    /// Digests cannot leave out a known difference, and those of two processes need not be
    /// comparable. So where they differ and no row does, the case is judged again, by rows.
    fn judge(
        &mut self,
        case: &D::Case,
        focus: Focus<'_>,
        order: &[usize],
        tally: &mut Tally,
        count: &mut Count<'_, D>,
    ) -> Result<(), Halt> {
        let ignored = &focus.past.iter().flat_map(|it| &it.differs_in).cloned().collect();
        let comparison = Comparison { ignored, needs_rows: false };
        let mut no_count = |_: &Trial<'_, D>, _: &mut D::Subject, _: &mut Tally| Ok(());
        // A case that is run again to get past a known failure was counted in its first run.
        let is_counted = focus.past.is_empty() && !tally.is_discarded;
        let count: &mut Count<'_, D> = if is_counted { count } else { &mut no_count };
        match self.judge_once((case, focus, comparison), order, tally, count) {
            Err(Halt::Failed(failure))
                if failure.rule == DIGEST
                    && (!ignored.is_empty() || D::log_of(&mut self.subject)?.is_elsewhere()) =>
            {
                replica::ask_for_rows::<D>(&mut self.subject, case)?;
                let comparison = Comparison { needs_rows: true, ..comparison };
                self.judge_once((case, focus, comparison), order, tally, &mut no_count)
            }
            outcome => outcome,
        }
    }

    fn judge_once(
        &mut self,
        (case, focus, comparison): (&D::Case, Focus<'_>, Comparison<'_>),
        order: &[usize],
        tally: &mut Tally,
        count: &mut Count<'_, D>,
    ) -> Result<(), Halt> {
        let may_skip_twins = focus.may_skip_twins && !self.are_checks_named;
        let Examiner { subject, declaration, capabilities, checks, fresh_process, .. } = self;
        let run = match self.finished_run.take() {
            Some(run) => run,
            None => D::drive(subject, case, &BTreeSet::new(), &mut |moment, subject, run| {
                order.iter().try_for_each(|&index| checks[index].watch(moment, subject, run))
            })?,
        };
        let mut trial = Trial {
            case,
            declaration: &*declaration,
            capabilities: *capabilities,
            run,
            is_written_by_hand: focus.is_written_by_hand,
            comparison,
            fresh_process: fresh_process.as_deref(),
            is_generated: !tally.is_discarded,
            skips_twins: false,
            history: OnceCell::new(),
            twin: OnceCell::new(),
        };
        count(&trial, subject, tally)?;
        let mut results = Vec::with_capacity(order.len());
        for &index in order {
            let result = checks[index].judge(&trial, subject)?;
            trial.skips_twins |=
                may_skip_twins && result == Checked::Held && checks[index].has_model();
            results.push(result);
        }
        for (&index, result) in order.iter().zip(&mut results) {
            *result = checks[index].rerun(&trial, subject)?.max(*result);
        }
        for (&index, result) in order.iter().zip(results) {
            match result {
                Checked::Nothing => {}
                Checked::Held => tally.count_check(checks[index].name()),
                Checked::Abstained => tally.count_abstention(checks[index].name()),
            }
        }
        Ok(())
    }

    /// Whether a check must run for the one with this name to fail as it does among all. Any check
    /// can lead the subject into a crash, and those that change the subject do so for each other.
    fn is_needed_for(&self, name: &str, check: &dyn Check<D>) -> bool {
        let changes_subject = |concern| concern == Concern::Aftermath;
        name == PROGRESS
            || name == check.name()
            || changes_subject(check.concern()) && changes_subject(self.concern_of(name))
    }

    fn concern(&self, failure: &Failure) -> Concern {
        self.concern_of(&failure.check)
    }

    fn concern_of(&self, name: &str) -> Concern {
        let check = self.checks.iter().find(|check| check.name() == name);
        check.map_or(Concern::Behaviour, |check| check.concern())
    }

    /// Whether a case with this known failure leaves a check nothing that it can trust. A
    /// difference between states spoils no check, since its places can be ignored.
    fn spoils(&self, known: &Failure, check: &dyn Check<D>) -> bool {
        match self.concern(known) {
            _ if !known.differs_in.is_empty() => false,
            Concern::Behaviour => check.concern() != Concern::Replicas,
            Concern::Replicas => check.concern() == Concern::Replicas,
            _ => check.name() == known.check,
        }
    }

    /// Whether a failure may be no more than what the known failures before it led to.
    fn follows_from(
        &mut self,
        failure: &Failure,
        past: &[Failure],
        case: &D::Case,
        remake: &Remake<'_, D>,
    ) -> Result<bool, Error> {
        let has_past = |concern| past.iter().any(|known| self.concern(known) == concern);
        let is_of_replica = self.concern(failure) == Concern::Replicas;
        if has_past(Concern::Behaviour) && !is_of_replica {
            return Ok(true);
        }
        if !has_past(Concern::Replicas) && !has_past(Concern::Takeover) {
            return Ok(false);
        }
        // A replica with a wrong state may well refuse an entry.
        // Any other difference lies outside the known places, whichever state the leader began with.
        if is_of_replica {
            return Ok(failure.rule == STOPPED);
        }
        for step in self.takeovers_before(failure, case) {
            let start = D::first_steps(case, step);
            let took_over =
                |it: &mut Self| replica::took_over_rightly::<D>(&mut it.subject, &start);
            if self.catch(remake, took_over)? != Ok(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn takeovers_before(&self, failure: &Failure, case: &D::Case) -> BTreeSet<usize> {
        let mut steps = D::takeovers(case);
        steps.retain(|&step| self.capabilities.has_log && step <= failure.step.unwrap_or(step));
        steps
    }
}

impl<D: Domain> Replicas for Examiner<D> {
    fn use_fresh_process(&mut self, process: Arc<dyn FreshProcess>) {
        let shares_process = self.scope.checks.contains(&"replay")
            && !D::log(&mut self.subject).is_some_and(|log| log.is_elsewhere());
        self.fresh_process =
            Some(process).filter(|it| shares_process && it.start(&self.scope.subject));
    }

    fn reset(&mut self, settings: serde_json::Value) -> Result<(), Halt> {
        let unreadable =
            |cause| Error::Unusable(format!("a case's settings are unreadable: {cause}"));
        D::reset(&mut self.subject, &serde_json::from_value(settings).map_err(unreadable)?)
    }

    fn log(&mut self) -> Option<&mut dyn Log> {
        D::log(&mut self.subject)
    }
}
