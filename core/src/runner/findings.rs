//! The distinct failures of a run, each with its smallest case, and their folders in the corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::sample::Failed;
use super::stored::Replayed;
use super::{Found, Plan, Shrunk};
use crate::corpus::{Header, Origin, Status, Stored};
use crate::search::{CaseKind, Scope};
use crate::{Error, Signature};

#[derive(Default)]
pub(super) struct Findings {
    /// No generated one covers another, or is covered by one from the corpus.
    pub failures: Vec<Found>,
    pub known: Vec<Found>,
    pub folded: BTreeMap<Signature, u64>,
    pub no_longer_failing: Vec<PathBuf>,
    pub corpus_cases: u64,
    /// The unshrunk signatures of the rules for which this run has stored or shrunk a case.
    rules: BTreeSet<Signature>,
    /// Those of the rules of which it has shrunk one to the end.
    shrunk_rules: BTreeSet<Signature>,
    /// The number of the case that each generated failure was shrunk from.
    numbers: BTreeMap<Signature, u64>,
}

impl Findings {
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

    /// Stores a rule's first failure as it is, so that a kill during shrinking loses nothing.
    pub fn keep_unshrunk<C: CaseKind>(
        &mut self,
        (plan, scope): (&Plan, &Scope),
        failed: &Failed<C>,
    ) -> Result<(), Error> {
        let signature = Signature::unshrunk(&failed.failure);
        if self.rules.insert(signature.clone()) {
            let (case, failure) = (failed.case.clone(), failed.failure.clone());
            keep(plan, scope, failed, Shrunk { case, failure, signature })?;
        }
        Ok(())
    }

    pub fn has_shrunk_any(&self) -> bool {
        !self.shrunk_rules.is_empty()
    }

    pub fn is_known(&self, signature: &Signature, weighty: &[&str]) -> bool {
        self.known.iter().any(|found| found.signature.covers(signature, weighty))
    }

    /// Enters what a failure shrank to, unless a known bug or another failure covers it.
    pub fn enter<C: CaseKind>(
        &mut self,
        (plan, scope): (&Plan, &Scope),
        failed: &Failed<C>,
        shrunk: Shrunk<C>,
        shrink_seconds: f64,
    ) -> Result<(), Error> {
        let unshrunk = Signature::unshrunk(&failed.failure);
        let signature = shrunk.signature.clone();
        if signature != unshrunk {
            self.shrunk_rules.insert(unshrunk.clone());
        } else if self.shrunk_rules.contains(&unshrunk) {
            return Ok(());
        }

        // Shrinking was cut short, and might have ended at a known bug.
        let is_maybe_known = signature == unshrunk
            && self.known.iter().any(|found| found.signature.has_rule_of(&unshrunk));
        let size = shrunk.case.size();
        let stands_for_it = |found: &Found| {
            let number = self.numbers.get(&found.signature).copied().unwrap_or(0);
            let is_as_small =
                (found.elements, found.steps, number) <= (size.elements, size.steps, failed.number);
            found.signature.covers(&signature, C::WEIGHTY)
                && (found.signature != signature || is_as_small)
        };
        let mut first = (failed.number, failed.after_seconds);
        if let Some(place) = self.failures.iter().position(stands_for_it) {
            let found = &mut self.failures[place];
            if found.signature != signature {
                fold(&mut self.folded, signature, failed.number);
            } else if found.first_case > Some(failed.number) {
                (found.first_case, found.found_after_seconds) = (Some(first.0), first.1);
            }
        } else if self.is_known(&signature, C::WEIGHTY) || is_maybe_known {
            if self.known.iter().all(|found| found.signature != signature) {
                fold(&mut self.folded, signature, failed.number);
            }
        } else {
            let found = keep(plan, scope, failed, shrunk)?;
            let is_replaced = |other: &mut Found| {
                other.signature == signature
                    || (other.first_case.is_some()
                        && signature.covers(&other.signature, C::WEIGHTY))
            };
            for other in self.failures.extract_if(.., is_replaced) {
                if other.signature != signature {
                    discard(plan, scope, &other.signature)?;
                    let number = other.first_case.unwrap_or_default();
                    fold(&mut self.folded, other.signature, number);
                } else if let Some(number) = other.first_case.filter(|&it| it < first.0) {
                    first = (number, other.found_after_seconds);
                }
            }
            self.numbers.insert(signature, failed.number);
            let (first_case, found_after_seconds) = (Some(first.0), first.1);
            self.failures.push(Found { first_case, found_after_seconds, shrink_seconds, ..found });
            self.failures.sort_by_key(|found| found.first_case);
        }
        // An earlier run's unshrunk case that still fails is among the failures, and stays.
        if self.failures.iter().all(|found| found.signature != unshrunk) {
            discard(plan, scope, &unshrunk)?;
        }
        Ok(())
    }
}

/// Notes that the case with this number gave a signature that gets no entry.
pub(super) fn fold(folded: &mut BTreeMap<Signature, u64>, signature: Signature, number: u64) {
    let first = folded.entry(signature).or_insert(number);
    *first = number.min(*first);
}

fn keep<C: CaseKind>(
    plan: &Plan,
    scope: &Scope,
    failed: &Failed<C>,
    Shrunk { case, failure, signature }: Shrunk<C>,
) -> Result<Found, Error> {
    let name = signature.folder_name(&scope.subject);
    let header = Header {
        status: Status::Pending,
        note: None,
        subject: Some(scope.subject.clone()),
        faults: scope.faults.clone(),
        signature: Some(signature),
        failure: Some(failure.clone()),
        origin: Some(Origin { seed: plan.seed, number: failed.number, size: failed.case.size() }),
    };
    let stored = Stored { header, case };
    let folder = plan.corpus.as_ref().map(|corpus| corpus.keep(&name, &stored)).transpose()?;
    Ok(Found::new(&stored, &failure, folder))
}

fn discard(plan: &Plan, scope: &Scope, signature: &Signature) -> Result<(), Error> {
    plan.corpus.iter().try_for_each(|corpus| corpus.discard(&signature.folder_name(&scope.subject)))
}
