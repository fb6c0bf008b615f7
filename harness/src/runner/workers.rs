//! The threads of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::guard::guard;
use super::ledger::{Failed, Ledger};
use super::stored::{Replayed, replay};
use super::{Plan, Summary, lock, now};
use crate::search::{Scope, Search};
use crate::{Error, Tally};

/// How many failed cases may wait for the ledger before the threads wait too.
const MOST_WAITING: usize = 256;
const STACK_BYTES: usize = 64 << 20;

/// Replays the corpus, then runs generated cases, shrinks what fails and keeps it.
pub fn run<S: Search>(search: &S, plan: &Plan) -> Result<Summary, Error> {
    let Some(corpus) = &plan.corpus else { return run_threads(search, plan, Vec::new()) };
    let stored = [corpus.accepted()?, corpus.pending()?].concat();
    let summary =
        guard(search, corpus, plan.hang_after, |search| run_threads(search, plan, stored))?;
    corpus.note_run(&summary)?;
    Ok(summary)
}

fn run_threads<S: Search>(search: &S, plan: &Plan, stored: Vec<PathBuf>) -> Result<Summary, Error> {
    let shared = Shared {
        search,
        plan,
        stored,
        start: now(),
        scope: OnceLock::new(),
        next: AtomicU64::new(0),
        cases: AtomicU64::new(0),
        distinct_failures: AtomicUsize::new(0),
        is_over: AtomicBool::new(false),
        waiting: Mutex::new(Waiting { next: 0, outcomes: BTreeMap::new(), failed: 0 }),
        rules_seen: Mutex::default(),
        ledger: Mutex::default(),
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
    let ledger = shared.ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Summary {
        seed: plan.seed,
        shards: vec![plan.shard],
        cases: shared.cases.into_inner(),
        corpus_cases: ledger.corpus_cases,
        seconds: shared.start.elapsed().as_secs_f64(),
        failures: ledger.failures,
        known: ledger.known,
        no_longer_failing: ledger.no_longer_failing,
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
    distinct_failures: AtomicUsize,
    is_over: AtomicBool,
    waiting: Mutex<Waiting<S::Case>>,
    rules_seen: Mutex<BTreeSet<(String, String)>>,
    ledger: Mutex<Ledger>,
}

/// Outcomes that wait for their turn at the ledger.
struct Waiting<C> {
    next: u64,
    outcomes: BTreeMap<u64, Outcome<C>>,
    failed: usize,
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
        while !self.is_over.load(Relaxed) && !self.plan.interrupt.load(Relaxed) {
            // The time limit never cuts the corpus short.
            if self.is_late() && self.next.load(Relaxed) >= self.stored.len() as u64 {
                break;
            }
            let turn = self.next.fetch_add(1, Relaxed);
            let Some(outcome) = self.take_turn(turn, &mut worker, scope, &mut tally)? else {
                break;
            };
            let mut waiting = lock(&self.waiting);
            waiting.failed += usize::from(matches!(outcome, Outcome::Failed(_)));
            waiting.outcomes.insert(turn, outcome);
            let is_crowded = waiting.failed > MOST_WAITING;
            drop(waiting);
            let ledger =
                if is_crowded { Some(lock(&self.ledger)) } else { self.ledger.try_lock().ok() };
            if let Some(mut ledger) = ledger {
                self.settle(&mut ledger, &mut worker, scope)?;
            }
            (self.plan.on_progress)(self.cases.load(Relaxed), self.distinct_failures.load(Relaxed));
        }
        self.settle(&mut lock(&self.ledger), &mut worker, scope)?;
        Ok(tally)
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
        let failure = self.search.examine(worker, &case, None, tally)?;
        self.cases.fetch_add(1, Relaxed);
        let Some(failure) = failure else { return Ok(Some(Outcome::Passed)) };
        let rule = (failure.check.clone(), failure.rule.clone());
        let failed =
            Failed { number, case, failure, after_seconds: self.start.elapsed().as_secs_f64() };
        if self.plan.stop_at_first_failure {
            self.is_over.store(true, Relaxed);
            return Ok(Some(Outcome::Failed(Box::new(failed))));
        }
        // Under the lock, so that the ledger cannot finish with this rule before it is stored.
        let mut rules_seen = lock(&self.rules_seen);
        if rules_seen.insert(rule) {
            failed.keep_unshrunk(self.plan, scope)?;
        }
        Ok(Some(Outcome::Failed(Box::new(failed))))
    }

    /// Enters every outcome whose turn has come.
    fn settle(
        &self,
        ledger: &mut Ledger,
        worker: &mut S::Worker,
        scope: &Scope,
    ) -> Result<(), Error> {
        while let Some((turn, outcome)) = self.next_outcome() {
            let has_enough = self.plan.stop_at_first_failure && !ledger.failures.is_empty();
            match outcome {
                Outcome::Replayed(replayed) => ledger.enter_replayed(*replayed),
                Outcome::Failed(failed) if !has_enough => {
                    let index = turn - self.stored.len() as u64;
                    let run = (self.search, self.plan, scope);
                    ledger.enter(run, worker, *failed, index, self.is_late())?;
                }
                Outcome::Passed | Outcome::Failed(_) => {}
            }
            self.distinct_failures.store(ledger.failures.len(), Relaxed);
        }
        Ok(())
    }

    fn next_outcome(&self) -> Option<(u64, Outcome<S::Case>)> {
        let mut waiting = lock(&self.waiting);
        let turn = waiting.next;
        let outcome = waiting.outcomes.remove(&turn)?;
        waiting.next += 1;
        waiting.failed -= usize::from(matches!(outcome, Outcome::Failed(_)));
        Some((turn, outcome))
    }

    fn is_late(&self) -> bool {
        self.plan.time.is_some_and(|time| self.start.elapsed() >= time)
    }
}
