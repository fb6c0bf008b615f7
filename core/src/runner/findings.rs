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
    pub refused: Vec<(PathBuf, String)>,
    pub corpus_cases: u64,
    pub foreign_cases: u64,
    /// The first failure of each rule, by its unshrunk signature, until one has been shrunk.
    unshrunk: BTreeMap<Signature, Option<Found>>,
    /// The unshrunk signatures of the rules of which this run has shrunk a case to the end.
    shrunk_rules: BTreeSet<Signature>,
    /// The number of the case that each generated failure was shrunk from.
    numbers: BTreeMap<Signature, u64>,
}

impl Findings {
    pub fn enter_replayed(&mut self, replayed: Replayed) {
        match replayed {
            Replayed::Nothing => return,
            Replayed::Foreign => return self.foreign_cases += 1,
            Replayed::Refused(folder, cause) => return self.refused.push((folder, cause)),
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
        if self.unshrunk.contains_key(&signature) {
            return Ok(());
        }
        let (case, failure) = (failed.case.clone(), failed.failure.clone());
        let whole = Shrunk { case, failure, signature: signature.clone() };
        let (found, written) =
            keep(plan, scope, &self.name((plan, scope), &signature), failed, whole);
        self.unshrunk.insert(signature, Some(found));
        written
    }

    /// Adds the failures that an error has kept from being shrunk.
    pub fn enter_unshrunk(&mut self) {
        self.failures.extend(std::mem::take(&mut self.unshrunk).into_values().flatten());
    }

    /// Notes that a failure has shrunk to a known bug.
    pub fn enter_known<C>(
        &mut self,
        (plan, scope): (&Plan, &Scope),
        failed: &Failed<C>,
        signature: Signature,
    ) -> Result<(), Error> {
        if self.known.iter().all(|found| found.signature != signature) {
            fold(&mut self.folded, signature, failed.number);
        }
        let unshrunk = Signature::unshrunk(&failed.failure);
        match self.unshrunk.get_mut(&unshrunk).and_then(Option::take) {
            Some(_) => discard(plan, &self.name((plan, scope), &unshrunk)),
            None => Ok(()),
        }
    }

    /// Enters what a new failure shrank to, unless another failure covers it.
    pub fn enter<C: CaseKind>(
        &mut self,
        (plan, scope): (&Plan, &Scope),
        failed: &Failed<C>,
        shrunk: Shrunk<C>,
        shrink_seconds: f64,
    ) -> Result<(), Error> {
        let unshrunk = Signature::unshrunk(&failed.failure);
        let signature = shrunk.signature.clone();
        self.unshrunk.insert(unshrunk.clone(), None);
        if signature != unshrunk {
            self.shrunk_rules.insert(unshrunk.clone());
        } else if self.shrunk_rules.contains(&unshrunk) {
            return Ok(());
        }

        let size = shrunk.case.size();
        let stands_for_it = |found: &&mut Found| {
            let number = self.numbers.get(&found.signature).copied().unwrap_or(0);
            let is_as_small =
                (found.elements, found.steps, number) <= (size.elements, size.steps, failed.number);
            covers::<C>(
                (&found.signature, &found.differs_in),
                (&signature, &shrunk.failure.differs_in),
            ) && (found.signature != signature || is_as_small)
        };
        match self.failures.iter_mut().find(stands_for_it) {
            Some(found) if found.signature != signature => {
                fold(&mut self.folded, signature, failed.number);
            }
            Some(found) if found.first_case > Some(failed.number) => {
                found.first_case = Some(failed.number);
                found.found_after_seconds = failed.after_seconds;
            }
            Some(_) => {}
            None => {
                let (found, written) =
                    keep(plan, scope, &self.name((plan, scope), &signature), failed, shrunk);
                let replaced = self.replace::<C>(Found { shrink_seconds, ..found });
                written?;
                replaced.iter().try_for_each(|it| discard(plan, &self.name((plan, scope), it)))?;
            }
        }
        // An earlier run's unshrunk case that still fails is among the failures, and stays.
        if self.failures.iter().all(|found| found.signature != unshrunk) {
            discard(plan, &self.name((plan, scope), &unshrunk))?;
        }
        Ok(())
    }

    /// The name of a signature's pending case. An older case that no longer fails cannot stand for
    /// it, and stays as the test of what was fixed.
    fn name(&self, (plan, scope): (&Plan, &Scope), signature: &Signature) -> String {
        let name = signature.folder_name(&scope.subject);
        match &plan.corpus {
            Some(corpus) => corpus.pending_name_beside(&name, &self.no_longer_failing),
            None => name,
        }
    }

    /// Puts a failure in the place of those that it covers, and gives their other signatures.
    fn replace<C: CaseKind>(&mut self, mut found: Found) -> Vec<Signature> {
        let (signature, differs_in) = (found.signature.clone(), found.differs_in.clone());
        self.numbers.insert(signature.clone(), found.first_case.unwrap_or_default());
        let is_replaced = |other: &mut Found| {
            other.signature == signature
                || (other.first_case.is_some()
                    && covers::<C>(
                        (&signature, &differs_in),
                        (&other.signature, &other.differs_in),
                    ))
        };
        let mut replaced = Vec::new();
        for other in self.failures.extract_if(.., is_replaced) {
            if other.signature != signature {
                fold(&mut self.folded, other.signature.clone(), other.first_case.unwrap_or(0));
                replaced.push(other.signature);
            } else if other.first_case.is_some() && other.first_case < found.first_case {
                found.first_case = other.first_case;
                found.found_after_seconds = other.found_after_seconds;
            }
        }
        self.failures.push(found);
        self.failures.sort_by_key(|found| found.first_case);
        replaced
    }
}

/// A failure's signature, and the places in which its states differ.
type Shape<'a> = (&'a Signature, &'a BTreeSet<String>);

/// Whether the second failure is taken for one more shape of the first. Two checks that compare
/// states see one bug if they see it in the same place.
fn covers<C: CaseKind>((first, its_places): Shape<'_>, (second, places): Shape<'_>) -> bool {
    let is_alike = match its_places.is_empty() || places.is_empty() {
        true => first.has_rule_of(second),
        false => first == second || !its_places.is_disjoint(places),
    };
    is_alike && first.has_kinds_within(second, C::is_weighty)
}

/// Notes that the case with this number gave a signature that gets no entry.
pub(super) fn fold(folded: &mut BTreeMap<Signature, u64>, signature: Signature, number: u64) {
    let first = folded.entry(signature).or_insert(number);
    *first = number.min(*first);
}

/// Writes a failure into the corpus. It is found all the same if that goes wrong.
fn keep<C: CaseKind>(
    plan: &Plan,
    scope: &Scope,
    name: &str,
    failed: &Failed<C>,
    Shrunk { case, failure, signature }: Shrunk<C>,
) -> (Found, Result<(), Error>) {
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
    let written = plan.corpus.as_ref().map(|corpus| corpus.keep(name, &stored)).transpose();
    let found = Found {
        first_case: Some(failed.number),
        found_after_seconds: failed.after_seconds,
        ..Found::new(&stored, &failure, written.as_ref().ok().cloned().flatten())
    };
    (found, written.map(drop))
}

fn discard(plan: &Plan, name: &str) -> Result<(), Error> {
    plan.corpus.iter().try_for_each(|corpus| corpus.discard(name))
}
