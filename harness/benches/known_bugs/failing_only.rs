//! A search with two faults that saves the time of the cases in which neither shows.

use std::collections::BTreeMap;
use std::sync::Mutex;

use twinrun::{Error, Failure, Harness};
use twinrun_core::Tally;
use twinrun_core::search::{Focus, Scope, Search};
use twinrun_engine::Fault;
use twinrun_generators::Case;

use crate::harness;

/// Remembers which cases of one seed fail with a single fault.
#[derive(Default)]
pub struct Verdicts(Mutex<BTreeMap<(Fault, u64), bool>>);

impl Verdicts {
    fn fails(&self, fault: Fault, seed: u64, number: u64) -> bool {
        *self.0.lock().unwrap().entry((fault, number)).or_insert_with(|| {
            crate::examine(&[fault], seed, number).is_ok_and(|failure| failure.is_some())
        })
    }
}

/// Has an empty case in the place of each that passes with either fault alone. The others keep their
/// numbers, so the same ones are shrunk as in a whole run, and a fault is found no sooner.
pub struct FailingOnly<'a> {
    harness: Harness,
    pair: [Fault; 2],
    verdicts: &'a Verdicts,
}

impl<'a> FailingOnly<'a> {
    pub fn new(pair: [Fault; 2], verdicts: &'a Verdicts) -> Self {
        FailingOnly { harness: harness(&pair), pair, verdicts }
    }
}

impl Search for FailingOnly<'_> {
    type Case = Case;
    type Worker = <Harness as Search>::Worker;

    fn worker(&self, number: usize) -> Result<Self::Worker, Error> {
        self.harness.worker(number)
    }

    fn scope(&self, worker: &Self::Worker) -> Scope {
        self.harness.scope(worker)
    }

    fn generate(&self, seed: u64, number: u64) -> Case {
        let may_fail = self.pair.iter().any(|&fault| self.verdicts.fails(fault, seed, number));
        if may_fail { self.harness.generate(seed, number) } else { Case::default() }
    }

    fn examine(
        &self,
        worker: &mut Self::Worker,
        case: &Case,
        focus: Focus<'_>,
        tally: &mut Tally,
    ) -> Result<Option<Failure>, Error> {
        if case.models.is_empty() && case.steps.is_empty() {
            return Ok(None);
        }
        self.harness.examine(worker, case, focus, tally)
    }

    fn cause(
        &self,
        worker: &mut Self::Worker,
        case: &Case,
        failure: &Failure,
    ) -> Result<Option<(Case, Failure)>, Error> {
        self.harness.cause(worker, case, failure)
    }

    fn shrink(&self, case: Case, still_fails: &mut dyn FnMut(&Case) -> bool) -> Case {
        self.harness.shrink(case, still_fails)
    }
}
