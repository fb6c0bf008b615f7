//! What a run did and found. Serialized, it is the output of `--json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Shard;
use super::findings::fold;
use crate::corpus::Stored;
use crate::search::{CaseKind, Scope};
use crate::tally::add;
use crate::{Error, Failure, Histogram, Signature, Tally, screen};

/// What a run did and found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The subject's name.
    pub subject: String,
    /// The seed of the generated cases.
    pub seed: u64,
    /// The planted faults that were on.
    pub faults: Vec<String>,
    /// The shards that it covers: one, unless summaries were merged.
    pub shards: Vec<Shard>,
    /// The cases that ran, without those replayed from the corpus.
    pub cases: u64,
    /// The cases replayed from the corpus.
    pub corpus_cases: u64,
    /// The cases in the corpus that did not run, since they are for other subjects.
    #[serde(default)]
    pub foreign_cases: u64,
    /// The time that it took.
    pub seconds: f64,
    /// The distinct flow nodes that the median case executed.
    pub median_elements: usize,
    /// The steps that took effect in the median case.
    pub median_steps: usize,
    /// The steps that had no target, or nothing to do.
    pub no_op_steps: u64,
    /// The cases on which the reference model abstained.
    pub reference_abstained: u64,
    /// The cases that each check checked and passed.
    pub checks: BTreeMap<String, u64>,
    /// The cases on which each check made a comparison that settled nothing.
    #[serde(default)]
    pub abstained: BTreeMap<String, u64>,
    /// The checks that must have had something to check once a run has this many cases.
    #[serde(default)]
    pub expected_within: BTreeMap<String, u64>,
    /// The generated cases in which a known bug kept a check from judging.
    #[serde(default)]
    pub ended_at_known_bugs: u64,
    /// The features to leave out, with `--without`, to look past the known bugs that ended cases.
    #[serde(default)]
    pub without: Vec<String>,
    /// The generated cases that the subject does not support, by cause. None of them was judged.
    #[serde(default)]
    pub unsupported: BTreeMap<String, u64>,
    /// The stored cases that the subject cannot run, each with the cause.
    #[serde(default)]
    pub refused: Vec<(PathBuf, String)>,
    /// The error that ended the run early. What it had found until then is here.
    #[serde(default)]
    pub error: Option<String>,
    /// How often each kind of error in a read model's handlers was followed by another try.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub retried_errors: BTreeMap<String, u64>,
    /// The checks that the subject cannot support.
    pub checks_not_run: Vec<String>,
    /// The cases that executed each feature; 0 for one that none did.
    pub coverage: BTreeMap<String, u64>,
    /// The distinct failures, in the order in which they were met.
    pub failures: Vec<Found>,
    /// The known bugs that were met again. They do not fail the run.
    pub known: Vec<Found>,
    /// The signatures that were taken for wider shapes of those, each with the first case that
    /// shrank to it. One may be another bug.
    #[serde(default)]
    pub folded: BTreeMap<Signature, u64>,
    /// The known and pending cases that did not fail this time.
    pub no_longer_failing: Vec<PathBuf>,
    /// Whether it was interrupted.
    pub interrupted: bool,
    /// The cases by the number of distinct flow nodes that they executed.
    pub cases_by_elements: Histogram,
    /// The cases by the number of their steps that took effect.
    pub cases_by_steps: Histogram,
}

/// One distinct failure, with its smallest case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    /// The check that failed.
    pub check: String,
    /// Its signature.
    pub signature: Signature,
    /// The folder of its case, if the run has a corpus.
    pub case: Option<PathBuf>,
    /// The flow nodes of that case.
    pub elements: usize,
    /// The steps of that case.
    pub steps: usize,
    /// What broke, in one line.
    pub headline: String,
    /// Where two states differ, if that is what broke.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub differs_in: BTreeSet<String>,
    /// The number of the first generated case that showed it; absent for one from the corpus.
    pub first_case: Option<u64>,
    /// When that case failed, from the start of the run.
    pub found_after_seconds: f64,
    /// The time that shrinking that case took.
    pub shrink_seconds: f64,
    /// The explanation, on one screen.
    pub screen: String,
}

impl Summary {
    /// The summary of cases that found nothing.
    pub fn new(scope: &Scope, tally: Tally) -> Self {
        let mut checks: BTreeMap<_, _> =
            scope.checks.iter().map(|it| (it.to_string(), 0)).collect();
        checks.extend(by_name(&tally.checks));
        let mut coverage: BTreeMap<_, _> =
            scope.coverage.iter().map(|it| (it.clone(), 0)).collect();
        coverage.extend(by_name(&tally.coverage));
        Summary {
            subject: scope.subject.clone(),
            median_elements: tally.elements.median(),
            median_steps: tally.steps.median(),
            no_op_steps: tally.no_op_steps,
            reference_abstained: tally.abstained.get("reference").copied().unwrap_or(0),
            abstained: by_name(&tally.abstained),
            expected_within: by_name(&scope.expected_within),
            ended_at_known_bugs: tally.ended_at_known_bugs,
            retried_errors: tally.retried_errors,
            unsupported: tally.unsupported,
            checks,
            checks_not_run: scope.checks_not_run.iter().map(|name| name.to_string()).collect(),
            coverage,
            faults: scope.faults.clone(),
            cases_by_elements: tally.elements,
            cases_by_steps: tally.steps,
            ..Summary::default()
        }
    }

    /// Adds the error that ended the run. If the run had found nothing, only that error is returned.
    pub(super) fn ending_with(mut self, error: Option<Error>) -> Result<Self, Error> {
        match error {
            Some(error) if self.failures.is_empty() => return Err(error),
            Some(error) => drop(self.error.get_or_insert(error.to_string())),
            None => {}
        }
        Ok(self)
    }

    /// Adds what another shard did. Of failures with one signature, the smallest case stays.
    pub fn merge(&mut self, other: Summary) {
        self.shards.extend(other.shards);
        self.cases += other.cases;
        self.corpus_cases = self.corpus_cases.max(other.corpus_cases);
        self.seconds = self.seconds.max(other.seconds);
        self.no_op_steps += other.no_op_steps;
        self.reference_abstained += other.reference_abstained;
        self.interrupted |= other.interrupted;
        self.ended_at_known_bugs += other.ended_at_known_bugs;
        self.without.extend(other.without);
        self.without.sort();
        self.without.dedup();
        self.foreign_cases = self.foreign_cases.max(other.foreign_cases);
        self.refused.extend(other.refused);
        self.error = self.error.take().or(other.error);
        self.expected_within.extend(other.expected_within);
        add(&mut self.abstained, other.abstained);
        add(&mut self.retried_errors, other.retried_errors);
        add(&mut self.checks, other.checks);
        add(&mut self.unsupported, other.unsupported);
        add(&mut self.coverage, other.coverage);
        self.cases_by_elements.merge(other.cases_by_elements);
        self.cases_by_steps.merge(other.cases_by_steps);
        self.median_elements = self.cases_by_elements.median();
        self.median_steps = self.cases_by_steps.median();
        for (signature, number) in other.folded {
            fold(&mut self.folded, signature, number);
        }
        self.no_longer_failing.retain(|folder| other.no_longer_failing.contains(folder));
        for (ours, theirs) in [(&mut self.failures, other.failures), (&mut self.known, other.known)]
        {
            for found in theirs {
                match ours.iter_mut().find(|it| it.signature == found.signature) {
                    Some(it) if (found.elements, found.steps) < (it.elements, it.steps) => {
                        *it = found
                    }
                    Some(_) => {}
                    None => ours.push(found),
                }
            }
        }
    }

    /// The reasons why a run with no failure is still no pass: it did not check what was asked for.
    pub fn shortfalls(&self) -> Vec<String> {
        let (cases, ended) = (self.cases, self.ended_at_known_bugs);
        if cases > 0 && ended * 10 >= cases * 9 {
            let advice = match self.without.join(",") {
                features if features.is_empty() => "no --without looks past them".to_owned(),
                features => format!("look past them with --without {features}"),
            };
            return vec![format!("known bugs ended {ended} of {cases} cases; {advice}")];
        }
        let unsupported: u64 = self.unsupported.values().sum();
        if unsupported * 2 > cases {
            let advice = "declare less, or exclude what the engine lacks";
            return vec![format!("{unsupported} of {cases} cases were unsupported; {advice}")];
        }
        let has_judged = match cases {
            0 => self.corpus_cases > 0,
            _ => self.checks.values().any(|&count| count > 0),
        };
        let mut shortfalls = Vec::new();
        for (check, &enough) in &self.expected_within {
            // Where known bugs end half of the cases, a short run may miss a check by chance.
            let is_due = cases.saturating_sub(ended + unsupported) >= enough;
            if is_due && self.checks.get(check).is_none_or(|&count| count == 0) {
                let what = match self.abstained.get(check) {
                    _ if self.checks_not_run.contains(check) => "could not run on this subject",
                    Some(_) => "settled nothing",
                    None if ended > 0 => "had nothing to check, outside of known bugs,",
                    None => "had nothing to check",
                };
                shortfalls.push(format!("the check {check} {what} in {cases} cases"));
            }
        }
        if !has_judged && shortfalls.is_empty() {
            shortfalls.push("no case was judged".to_owned());
        }
        shortfalls
    }

    /// The shards of its run that it lacks.
    pub fn missing_shards(&self) -> Vec<Shard> {
        let all = self.shards.first().into_iter().flat_map(|shard| shard.siblings());
        all.filter(|shard| !self.shards.contains(shard)).collect()
    }

    /// Changes the folder of every case that it names.
    pub(crate) fn move_cases(&mut self, change: impl Fn(&Path) -> PathBuf) {
        let found = self.failures.iter_mut().chain(&mut self.known).flat_map(|it| &mut it.case);
        found.chain(&mut self.no_longer_failing).for_each(|folder| *folder = change(folder));
    }

    /// The features that no case executed.
    pub fn never_executed(&self) -> impl Iterator<Item = &str> {
        self.coverage.iter().filter(|(_, cases)| **cases == 0).map(|(name, _)| name.as_str())
    }
}

fn by_name(counts: &BTreeMap<impl ToString, u64>) -> BTreeMap<String, u64> {
    counts.iter().map(|(name, count)| (name.to_string(), *count)).collect()
}

impl Found {
    /// A case that fails in this way, and lies in this folder.
    pub fn new<C: CaseKind>(
        stored: &Stored<C>,
        failure: &Failure,
        folder: Option<PathBuf>,
    ) -> Self {
        let header = &stored.header;
        let size = stored.case.size();
        let is_as_recorded = header.failure.as_ref().is_some_and(|it| it.is_like(failure));
        let recorded =
            header.signature.clone().filter(|it| is_as_recorded && !it.is_of_minimal_case());
        Found {
            check: failure.check.clone(),
            signature: recorded
                .unwrap_or_else(|| Signature::new(failure, &stored.case.kinds(failure))),
            screen: screen::failure(stored, failure),
            case: folder,
            elements: size.elements,
            steps: size.steps,
            headline: failure.headline.clone(),
            differs_in: failure.differs_in.clone(),
            first_case: None,
            found_after_seconds: 0.0,
            shrink_seconds: 0.0,
        }
    }
}
