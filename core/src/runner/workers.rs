//! What each thread of a run does. Threads take turns in one order: the known cases, the rest of
//! the corpus, and then generated cases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::findings::Findings;
use super::known::{KnownBug, KnownBugs, Needs};
use super::sample::{Failed, Sample};
use super::shrink::shrink_until;
use super::stored::{CorpusCase, Known, Replayed};
use super::{Plan, Summary, lock, now};
use crate::search::{CaseKind, Focus, Scope, Search};
use crate::{Error, Failure, Tally};

/// How many failed cases may wait to be shrunk before the threads wait too.
const MAX_WAITING: usize = 256;
const PAUSE: Duration = Duration::from_millis(5);

pub(super) struct Shared<'a, S: Search> {
    search: &'a S,
    plan: &'a Plan,
    /// The corpus's known cases. No other case is begun before it is clear which of them fail.
    known_cases: Vec<PathBuf>,
    /// All of the corpus's cases.
    stored: Vec<PathBuf>,
    /// When the first subject was ready, which may first have had to be built.
    start: OnceLock<Instant>,
    scope: OnceLock<Scope>,
    known: OnceLock<KnownBugs<S::Case>>,
    /// The known bugs, by their places, whose symptoms generated cases have shown.
    known_met: Mutex<BTreeSet<usize>>,
    /// The next turn to hand out.
    next: AtomicU64,
    cases: AtomicU64,
    pub is_over: AtomicBool,
    waiting: Mutex<Waiting<S::Case>>,
    findings: Mutex<Findings>,
}

/// Outcomes that wait for those of earlier turns, and then to be shrunk.
struct Waiting<C> {
    next: u64,
    outcomes: BTreeMap<u64, Outcome<C>>,
    /// How many failures the outcomes hold.
    failed: usize,
    known: Vec<KnownBug<C>>,
    sample: Sample<C>,
}

enum Outcome<C> {
    Known(Box<Known<C>>),
    Replayed(Box<Replayed>),
    /// A generated case's failures. All but the last have the symptom of a known bug.
    Generated(Vec<Failed<C>>),
}

impl<'a, S: Search> Shared<'a, S> {
    pub fn new(search: &'a S, plan: &'a Plan, known: Vec<PathBuf>, stored: Vec<PathBuf>) -> Self {
        let (outcomes, sample) = (BTreeMap::new(), Sample::new());
        Shared {
            search,
            plan,
            known: if known.is_empty() { KnownBugs(Vec::new()).into() } else { OnceLock::new() },
            known_cases: known,
            stored,
            start: OnceLock::new(),
            scope: OnceLock::new(),
            known_met: Mutex::default(),
            next: AtomicU64::new(0),
            cases: AtomicU64::new(0),
            is_over: AtomicBool::new(false),
            waiting: Mutex::new(Waiting {
                next: 0,
                outcomes,
                failed: 0,
                known: Vec::new(),
                sample,
            }),
            findings: Mutex::default(),
        }
    }

    pub fn work(&self, thread: usize, tally: &mut Tally) -> Result<(), Error> {
        let mut worker = self.search.worker(thread)?;
        if let Some(process) = &self.plan.fresh_process
            && let Some(replicas) = self.search.replicas(&mut worker)
        {
            replicas.use_fresh_process(process.clone());
        }
        let scope = self.scope.get_or_init(|| self.search.scope(&worker));
        self.start.get_or_init(now);
        loop {
            let mut waiting = lock(&self.waiting);
            let failed = waiting.sample.take(self.is_past(Duration::ZERO));
            let is_crowded = waiting.failed + waiting.sample.waiting_count() > MAX_WAITING;
            drop(waiting);
            if let Some(failed) = failed {
                self.shrink(&failed, &mut worker, scope)?;
            } else if self.must_begin_no_case() {
                return Ok(());
            } else if let Some(turn) = (!is_crowded).then(|| self.next_turn()).flatten() {
                match self.take_turn(turn, &mut worker, scope, tally)? {
                    Some(outcome) => self.enter(turn, outcome),
                    None => self.is_over.store(true, Relaxed),
                }
            } else {
                std::thread::sleep(PAUSE);
            }
            let distinct_failures = lock(&self.findings).failures.len();
            (self.plan.on_progress)(self.cases.load(Relaxed), distinct_failures);
        }
    }

    pub fn into_summary(self, tally: Tally, has_error: bool) -> Summary {
        let mut findings = std::mem::take(&mut *lock(&self.findings));
        if has_error {
            findings.enter_unshrunk();
        }
        let met = lock(&self.known_met);
        let bugs =
            met.iter().filter(|_| tally.ended_at_known_bugs > 0).map(|&it| &self.known().0[it]);
        let without: BTreeSet<_> =
            bugs.filter_map(|bug| self.search.feature_to_avoid(&bug.case, &bug.failure)).collect();
        Summary {
            seed: self.plan.seed,
            shards: vec![self.plan.shard],
            cases: self.cases.load(Relaxed),
            corpus_cases: findings.corpus_cases,
            foreign_cases: findings.foreign_cases,
            seconds: self.elapsed().as_secs_f64(),
            failures: findings.failures,
            known: findings.known,
            folded: findings.folded,
            no_longer_failing: findings.no_longer_failing,
            refused: findings.refused,
            without: without.into_iter().collect(),
            interrupted: self.plan.interrupt.load(Relaxed),
            ..Summary::new(&self.scope.get().cloned().unwrap_or_default(), tally)
        }
    }

    fn known(&self) -> &KnownBugs<S::Case> {
        self.known.get().expect("no other turn is handed out before the known cases are done")
    }

    /// The next turn, unless it must wait for the known cases.
    fn next_turn(&self) -> Option<u64> {
        let may_begin = |turn| turn < self.known_cases.len() as u64 || self.known.get().is_some();
        self.next.fetch_update(Relaxed, Relaxed, |turn| may_begin(turn).then_some(turn + 1)).ok()
    }

    fn take_turn(
        &self,
        turn: u64,
        worker: &mut S::Worker,
        scope: &Scope,
        tally: &mut Tally,
    ) -> Result<Option<Outcome<S::Case>>, Error> {
        let nothing = Outcome::Replayed(Box::new(Replayed::Nothing));
        let Some(place) = turn.checked_sub(self.known_cases.len() as u64) else {
            let case = CorpusCase::read(self.search, scope, &self.known_cases[turn as usize])?;
            let bug = case.map(|case| case.known_bug(worker)).transpose()?.flatten();
            return Ok(Some(bug.map_or(nothing, |bug| Outcome::Known(Box::new(bug)))));
        };
        let Some(index) = place.checked_sub(self.stored.len() as u64) else {
            let folder = &self.stored[place as usize];
            if lock(&self.findings).known.iter().any(|it| it.case.as_ref() == Some(folder)) {
                return Ok(Some(nothing));
            }
            let case = CorpusCase::read(self.search, scope, folder)?;
            if case.is_none() && folder.join(crate::corpus::CASE_FILE).exists() {
                return Ok(Some(Outcome::Replayed(Box::new(Replayed::Foreign))));
            }
            let replayed = case.map(|case| case.replay(worker, self.known())).transpose()?;
            return Ok(Some(replayed.map_or(nothing, |it| Outcome::Replayed(Box::new(it)))));
        };
        let Some(number) = self.plan.number(index) else { return Ok(None) };
        let failures = self.examine_generated((number, index), worker, tally)?;
        self.cases.fetch_add(1, Relaxed);
        match failures.last().filter(|failed| !failed.may_be_known) {
            Some(_) if self.stops_before_shrinking() => self.is_over.store(true, Relaxed),
            Some(failed) => lock(&self.findings).keep_unshrunk((self.plan, scope), failed)?,
            None => {}
        }
        Ok(Some(Outcome::Generated(failures)))
    }

    /// Runs a generated case, and carries on past each failure that may be a known bug.
    fn examine_generated(
        &self,
        (number, index): (u64, u64),
        worker: &mut S::Worker,
        tally: &mut Tally,
    ) -> Result<Vec<Failed<S::Case>>, Error> {
        let case = self.search.generate(self.plan.seed, number);
        let (mut failures, mut met, mut past) = (Vec::new(), BTreeSet::new(), Vec::new());
        loop {
            let focus = Focus { past: &past, ..Focus::of_generated(self.plan.seed, number) };
            let Some(failure) = self.search.examine(worker, &case, focus, tally)? else { break };
            let after_seconds = self.elapsed().as_secs_f64();
            let failure = Failure { past: past.clone(), ..failure };
            let (case, failure) =
                self.search.cause(worker, &case, &failure)?.unwrap_or((case.clone(), failure));
            let bugs: Vec<_> = self.known().with_symptom_of(&failure).collect();
            let may_be_known = !bugs.is_empty();
            failures.push(Failed { number, index, case, failure, after_seconds, may_be_known });
            let unmet = bugs.into_iter().filter(|(place, _)| met.insert(*place));
            let passed_count = past.len();
            past.extend(unmet.map(|(_, bug)| bug.failure.clone()));
            if past.len() == passed_count {
                // The failure is new, or it is one that the checks could not get past.
                tally.ended_at_known_bugs += u64::from(may_be_known);
                break;
            }
        }
        if !met.is_empty() {
            lock(&self.known_met).extend(met);
        }
        Ok(failures)
    }

    /// Takes a turn's outcome, and passes on every outcome whose turn has come.
    fn enter(&self, turn: u64, outcome: Outcome<S::Case>) {
        let waiting = &mut *lock(&self.waiting);
        if let Outcome::Generated(failures) = &outcome {
            waiting.failed += failures.len();
        }
        waiting.outcomes.insert(turn, outcome);
        while let Some(outcome) = waiting.outcomes.remove(&waiting.next) {
            waiting.next += 1;
            match outcome {
                Outcome::Known(known) => {
                    let (bug, found) = *known;
                    waiting.known.push(bug);
                    lock(&self.findings).enter_replayed(Replayed::Known(found));
                }
                Outcome::Replayed(replayed) => lock(&self.findings).enter_replayed(*replayed),
                Outcome::Generated(failures) => {
                    waiting.failed -= failures.len();
                    for failed in failures {
                        if self.stops_before_shrinking() {
                            waiting.next = u64::MAX;
                        }
                        waiting.sample.offer(failed);
                    }
                }
            }
            if waiting.next == self.known_cases.len() as u64 {
                self.known.get_or_init(|| KnownBugs(std::mem::take(&mut waiting.known)));
            }
        }
    }

    fn shrink(
        &self,
        failed: &Failed<S::Case>,
        worker: &mut S::Worker,
        scope: &Scope,
    ) -> Result<(), Error> {
        // Shrinking only takes kinds away, so a case that has none is as known as it can get.
        if failed.case.kinds_with_means(&failed.failure).is_empty() {
            let needs = Needs::of(&failed.case, &failed.failure);
            if self.known().explain(&needs, &failed.failure) {
                lock(&self.waiting).sample.finish(failed, needs, true);
                return Ok(());
            }
        }
        let start = now();
        let must_stop = || self.plan.interrupt.load(Relaxed) || self.is_past(self.plan.grace());
        let whole = (failed.case.clone(), failed.failure.clone());
        let shrunk = shrink_until(self.search, worker, whole, true, &must_stop)?;
        let needs = Needs::of(&shrunk.case, &shrunk.failure);
        let is_known = match shrunk.signature.is_of_minimal_case() {
            true => self.known().explain(&needs, &shrunk.failure),
            false => self.known().may_explain(&needs, &shrunk.failure),
        };
        if is_known {
            lock(&self.findings).enter_known((self.plan, scope), failed, shrunk.signature)?;
        } else {
            let seconds = start.elapsed().as_secs_f64();
            lock(&self.findings).enter((self.plan, scope), failed, shrunk, seconds)?;
            self.is_over.fetch_or(self.plan.stop_at_first_failure, Relaxed);
        }
        lock(&self.waiting).sample.finish(failed, needs, is_known);
        Ok(())
    }

    /// Where there are known bugs, only shrinking tells whether a failure is the first new one.
    fn stops_before_shrinking(&self) -> bool {
        self.plan.stop_at_first_failure && self.known().0.is_empty()
    }

    fn must_begin_no_case(&self) -> bool {
        // The time limit never cuts the corpus short.
        let corpus_turns = (self.known_cases.len() + self.stored.len()) as u64;
        self.is_over.load(Relaxed)
            || self.plan.interrupt.load(Relaxed)
            || (self.next.load(Relaxed) >= corpus_turns && self.is_past(Duration::ZERO))
    }

    /// Whether the time limit, and this much more, has gone by.
    fn is_past(&self, more: Duration) -> bool {
        self.plan.time.is_some_and(|time| self.elapsed() >= time.saturating_add(more))
    }

    fn elapsed(&self) -> Duration {
        self.start.get().map_or(Duration::ZERO, Instant::elapsed)
    }
}
