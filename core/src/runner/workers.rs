//! The threads of a run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::findings::Findings;
use super::guard::guard;
use super::sample::{Failed, Sample};
use super::shrink::shrink_until;
use super::stored::{Replayed, replay};
use super::{Plan, Summary, lock, now};
use crate::search::{CaseKind, Focus, Scope, Search};
use crate::stack::STACK_BYTES;
use crate::{Error, Tally};

/// How many failed cases may wait to be shrunk before the threads wait too.
const MAX_WAITING: usize = 256;
const PAUSE: Duration = Duration::from_millis(5);
/// How long past its time limit a run goes on shrinking, once it has one minimal case to show.
const GRACE: Duration = Duration::from_secs(25);

/// Replays the corpus, then runs generated cases, shrinks what fails and keeps it.
pub fn run<S: Search>(search: &S, plan: &Plan) -> Result<Summary, Error> {
    let Some(corpus) = &plan.corpus else { return run_threads(search, plan, Vec::new()) };
    let stored = [corpus.accepted()?, corpus.pending()?].concat();
    corpus.forget_shard(plan.seed, plan.shard)?;
    let summary =
        guard(search, corpus, plan.hang_after, |search| run_threads(search, plan, stored))?;
    corpus.note_run(&summary)?;
    Ok(summary)
}

fn run_threads<S: Search>(search: &S, plan: &Plan, stored: Vec<PathBuf>) -> Result<Summary, Error> {
    let waiting = Waiting { next: 0, outcomes: BTreeMap::new(), failed: 0, sample: Sample::new() };
    let shared = Shared {
        search,
        plan,
        stored,
        start: now(),
        scope: OnceLock::new(),
        next: AtomicU64::new(0),
        cases: AtomicU64::new(0),
        is_over: AtomicBool::new(false),
        waiting: Mutex::new(waiting),
        findings: Mutex::default(),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(plan.jobs.get()).stack_size(STACK_BYTES);
    let pool = pool.build().map_err(|error| Error::Unusable(error.to_string()))?;
    let tallies = pool.broadcast(|thread| {
        // Also after an error or a panic, the other threads must not run on for hours.
        let mut guard = StopOthers(Some(&shared.is_over));
        shared.work(thread.index()).inspect(|_| guard.0 = None)
    });
    let mut tally = Tally::default();
    for each in tallies {
        tally.merge(each?);
    }
    let findings = shared.findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Summary {
        seed: plan.seed,
        shards: vec![plan.shard],
        cases: shared.cases.into_inner(),
        corpus_cases: findings.corpus_cases,
        seconds: shared.start.elapsed().as_secs_f64(),
        failures: findings.failures,
        known: findings.known,
        folded: findings.folded,
        no_longer_failing: findings.no_longer_failing,
        interrupted: plan.interrupt.load(Relaxed),
        ..Summary::new(&shared.scope.into_inner().unwrap_or_default(), tally)
    })
}

struct StopOthers<'a>(Option<&'a AtomicBool>);

impl Drop for StopOthers<'_> {
    fn drop(&mut self) {
        if let Some(is_over) = self.0 {
            is_over.store(true, Relaxed);
        }
    }
}

struct Shared<'a, S: Search> {
    search: &'a S,
    plan: &'a Plan,
    /// The corpus's cases, which take the first turns.
    stored: Vec<PathBuf>,
    start: Instant,
    scope: OnceLock<Scope>,
    /// The next turn to hand out.
    next: AtomicU64,
    cases: AtomicU64,
    is_over: AtomicBool,
    waiting: Mutex<Waiting<S::Case>>,
    findings: Mutex<Findings>,
}

/// Outcomes that wait for those of earlier turns, and then to be shrunk.
struct Waiting<C> {
    next: u64,
    outcomes: BTreeMap<u64, Outcome<C>>,
    /// How many of the outcomes are failures.
    failed: usize,
    sample: Sample<C>,
}

enum Outcome<C> {
    Passed,
    Replayed(Box<Replayed>),
    Failed(Box<Failed<C>>),
}

impl<S: Search> Shared<'_, S> {
    fn work(&self, thread: usize) -> Result<Tally, Error> {
        let mut worker = self.search.worker(thread)?;
        let scope = self.scope.get_or_init(|| self.search.scope(&worker));
        let mut tally = Tally::default();
        loop {
            let mut waiting = lock(&self.waiting);
            let failed = waiting.sample.take(self.is_past(Duration::ZERO));
            let is_crowded = waiting.failed + waiting.sample.waiting_count() > MAX_WAITING;
            drop(waiting);
            if let Some(failed) = failed {
                self.shrink(&failed, &mut worker, scope)?;
            } else if self.must_begin_no_case() {
                return Ok(tally);
            } else if is_crowded {
                std::thread::sleep(PAUSE);
            } else {
                let turn = self.next.fetch_add(1, Relaxed);
                match self.take_turn(turn, &mut worker, scope, &mut tally)? {
                    Some(outcome) => self.enter(turn, outcome),
                    None => self.is_over.store(true, Relaxed),
                }
            }
            let distinct_failures = lock(&self.findings).failures.len();
            (self.plan.on_progress)(self.cases.load(Relaxed), distinct_failures);
        }
    }

    fn take_turn(
        &self,
        turn: u64,
        worker: &mut S::Worker,
        scope: &Scope,
        tally: &mut Tally,
    ) -> Result<Option<Outcome<S::Case>>, Error> {
        let Some(index) = turn.checked_sub(self.stored.len() as u64) else {
            let replayed = replay(self.search, worker, scope, &self.stored[turn as usize])?;
            return Ok(Some(Outcome::Replayed(Box::new(replayed))));
        };
        let Some(number) = self.plan.number(index) else { return Ok(None) };
        let case = self.search.generate(self.plan.seed, number);
        let failure = self.search.examine(worker, &case, Focus::ALL, tally)?;
        self.cases.fetch_add(1, Relaxed);
        let Some(failure) = failure else { return Ok(Some(Outcome::Passed)) };
        let after_seconds = self.start.elapsed().as_secs_f64();
        let (case, failure) =
            self.search.cause(worker, &case, &failure)?.unwrap_or((case, failure));
        let failed = Failed { number, index, case, failure, after_seconds };
        if self.plan.stop_at_first_failure {
            self.is_over.store(true, Relaxed);
        } else {
            lock(&self.findings).keep_unshrunk((self.plan, scope), &failed)?;
        }
        Ok(Some(Outcome::Failed(Box::new(failed))))
    }

    /// Takes a turn's outcome, and passes on every outcome whose turn has come.
    fn enter(&self, turn: u64, outcome: Outcome<S::Case>) {
        let waiting = &mut *lock(&self.waiting);
        waiting.failed += usize::from(matches!(outcome, Outcome::Failed(_)));
        waiting.outcomes.insert(turn, outcome);
        while let Some(outcome) = waiting.outcomes.remove(&waiting.next) {
            waiting.next += 1;
            match outcome {
                Outcome::Passed => {}
                Outcome::Replayed(replayed) => lock(&self.findings).enter_replayed(*replayed),
                Outcome::Failed(failed) => {
                    waiting.failed -= 1;
                    waiting.sample.offer(*failed);
                    if self.plan.stop_at_first_failure {
                        waiting.next = u64::MAX;
                    }
                }
            }
        }
    }

    fn shrink(
        &self,
        failed: &Failed<S::Case>,
        worker: &mut S::Worker,
        scope: &Scope,
    ) -> Result<(), Error> {
        let start = now();
        let must_stop = || {
            self.plan.interrupt.load(Relaxed)
                || (self.is_past(GRACE) && lock(&self.findings).has_shrunk_any())
        };
        let whole = (failed.case.clone(), failed.failure.clone());
        let is_known = |signature: &_| lock(&self.findings).is_known(signature, S::Case::WEIGHTY);
        let shrunk = shrink_until(self.search, worker, whole, Some(&is_known), &must_stop)?;
        let kinds = shrunk.case.kinds(&failed.failure);
        let seconds = start.elapsed().as_secs_f64();
        lock(&self.findings).enter((self.plan, scope), failed, shrunk, seconds)?;
        lock(&self.waiting).sample.finish(&failed.failure, kinds);
        Ok(())
    }

    fn must_begin_no_case(&self) -> bool {
        // The time limit never cuts the corpus short.
        let is_past_corpus = self.next.load(Relaxed) >= self.stored.len() as u64;
        self.is_over.load(Relaxed)
            || self.plan.interrupt.load(Relaxed)
            || (is_past_corpus && self.is_past(Duration::ZERO))
    }

    /// Whether the time limit, and this much more, has gone by.
    fn is_past(&self, more: Duration) -> bool {
        self.plan.time.is_some_and(|time| self.start.elapsed() >= time.saturating_add(more))
    }
}
