//! Takes a run's failures in the order of their cases, shrinks a sample and keeps the smallest of
//! each signature. The order makes the outcome the same for any number of threads.

use std::collections::{BTreeMap, BTreeSet};

use super::stored::Replayed;
use super::{Found, Plan, now, shrink};
use crate::corpus::{Header, Origin, Status, Stored};
use crate::search::{CaseKind, Scope, Search};
use crate::{Error, Failure, Signature};

/// A rule's first failures are all shrunk.
const FIRST_SHRINKS: u64 = 4;
/// After those, one more is shrunk for every so many cases.
const CASES_A_SHRINK: u64 = 1_000;
/// And so many more whose cases are too unlike any minimal one to shrink to it.
const UNLIKE_SHRINKS: u64 = 16;

/// A generated case that failed.
pub(super) struct Failed<C> {
    pub number: u64,
    pub case: C,
    pub failure: Failure,
    pub after_seconds: f64,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub failures: Vec<Found>,
    pub known: Vec<Found>,
    pub no_longer_failing: Vec<std::path::PathBuf>,
    pub corpus_cases: u64,
    rules: BTreeMap<(String, String), Rule>,
}

/// What has been shrunk for one rule of one check.
#[derive(Default)]
struct Rule {
    shrinks: u64,
    unlike_shrinks: u64,
    minimal_kinds: BTreeSet<BTreeSet<&'static str>>,
}

impl<C: CaseKind> Failed<C> {
    fn header(&self, plan: &Plan, scope: &Scope) -> Header {
        Header {
            status: Status::Pending,
            note: None,
            subject: Some(scope.subject.clone()),
            faults: scope.faults.clone(),
            signature: Some(Signature::unshrunk(&self.failure)),
            failure: Some(self.failure.clone()),
            origin: Some(Origin { seed: plan.seed, number: self.number, size: self.case.size() }),
        }
    }

    /// Stores it as it is, so that a kill during shrinking loses nothing.
    pub fn keep_unshrunk(&self, plan: &Plan, scope: &Scope) -> Result<(), Error> {
        let Some(corpus) = &plan.corpus else { return Ok(()) };
        let stored = Stored { header: self.header(plan, scope), case: self.case.clone() };
        corpus
            .keep(&Signature::unshrunk(&self.failure).folder_name(&scope.subject), &stored)
            .map(drop)
    }
}

impl Ledger {
    pub fn enter_replayed(&mut self, replayed: Replayed) {
        match replayed {
            Replayed::Foreign => return,
            Replayed::Passed => {}
            Replayed::NoLongerFailing(folder) => self.no_longer_failing.push(folder),
            Replayed::Known(found) => self.known.push(found),
            Replayed::Failed(found) => {
                if !self.failures.iter().any(|other| other.signature == found.signature) {
                    self.failures.push(found);
                }
            }
        }
        self.corpus_cases += 1;
    }

    /// `index` counts this shard's cases. With `is_late`, only a rule's first failure is shrunk.
    pub fn enter<S: Search>(
        &mut self,
        (search, plan, scope): (&S, &Plan, &Scope),
        worker: &mut S::Worker,
        failed: Failed<S::Case>,
        index: u64,
        is_late: bool,
    ) -> Result<(), Error> {
        let key = (failed.failure.check.clone(), failed.failure.rule.clone());
        let rule = self.rules.entry(key).or_default();
        if (is_late && rule.shrinks > 0) || !rule.samples(&failed.case.kinds(), index) {
            return Ok(());
        }
        let start = now();
        let header = failed.header(plan, scope);
        let unshrunk = Signature::unshrunk(&failed.failure);
        let shrunk = shrink(search, worker, failed.case, failed.failure, &plan.interrupt)?;
        let shrink_seconds = start.elapsed().as_secs_f64();
        let is_first = rule.minimal_kinds.is_empty();
        rule.minimal_kinds.insert(shrunk.case.kinds());
        let signature = shrunk.signature;
        if signature == unshrunk && !is_first {
            return Ok(());
        }

        let size = shrunk.case.size();
        let earlier = self.failures.iter().position(|found| found.signature == signature);
        let is_smallest = earlier
            .map(|place| &self.failures[place])
            .is_none_or(|found| (size.elements, size.steps) < (found.elements, found.steps));
        if is_smallest && !self.known.iter().any(|found| found.signature == signature) {
            let failure = Some(shrunk.failure.clone());
            let header = Header { signature: Some(signature.clone()), failure, ..header };
            let stored = Stored { header, case: shrunk.case };
            let name = signature.folder_name(&scope.subject);
            let folder = plan.corpus.as_ref().map(|it| it.keep(&name, &stored)).transpose()?;
            let mut found = Found {
                first_case: Some(failed.number),
                found_after_seconds: failed.after_seconds,
                shrink_seconds,
                ..Found::new(&stored, &shrunk.failure, folder)
            };
            match earlier.map(|place| &mut self.failures[place]) {
                Some(earlier) => {
                    found.first_case = earlier.first_case;
                    found.found_after_seconds = earlier.found_after_seconds;
                    *earlier = found;
                }
                None => self.failures.push(found),
            }
        }
        // An earlier run's unshrunk case that still fails is among the failures, and stays.
        let stays = self.failures.iter().any(|found| found.signature == unshrunk);
        match &plan.corpus {
            Some(corpus) if !stays => corpus.discard(&unshrunk.folder_name(&scope.subject)),
            _ => Ok(()),
        }
    }
}

impl Rule {
    /// Whether to shrink a failing case with these kinds.
    fn samples(&mut self, kinds: &BTreeSet<&'static str>, index: u64) -> bool {
        if self.shrinks < FIRST_SHRINKS + index / CASES_A_SHRINK {
            self.shrinks += 1;
            return true;
        }
        let is_unlike = !self.minimal_kinds.iter().any(|minimal| minimal.is_subset(kinds));
        let has_room = self.unlike_shrinks < UNLIKE_SHRINKS + index / CASES_A_SHRINK;
        self.unlike_shrinks += u64::from(is_unlike && has_room);
        is_unlike && has_room
    }
}
