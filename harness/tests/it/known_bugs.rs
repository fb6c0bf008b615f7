//! Shrinking moves on to a neighbouring rule, but never to hide a new bug behind a known one.

use twinrun::builtin::BuiltIn;
use twinrun::checks::{Check, Trial};
use twinrun::{Failure, Halt, Harness, Subject};
use twinrun_core::corpus::{Corpus, Status};
use twinrun_core::runner::{Plan, run};
use twinrun_generators::Feature;

/// Breaks one rule in a case that creates one instance, and another in one that creates more.
struct Creations(&'static str);

impl Check for Creations {
    fn name(&self) -> &'static str {
        self.0
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        let rule = match trial.case.steps.iter().filter(|it| it.action.name() == "create").count() {
            0 => return Ok(true),
            1 => "one",
            _ => "many",
        };
        Err(Failure::new(self.0, rule, "an instance was created").into())
    }
}

#[test]
fn a_known_rule_does_not_swallow_its_neighbour() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    let harness = Harness::new(BuiltIn::new).check(|| Creations("own")).only_checks(["own"]);
    let harness = harness.without(Feature::UndeployableFile);
    let plan = Plan {
        cases: Some(20),
        time: None,
        corpus: Some(Corpus::new(folder.path())),
        ..Plan::new(1)
    };
    let signatures = || {
        let failures = run(&harness, &plan).unwrap().failures;
        failures.iter().map(|found| found.signature.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(signatures(), ["own/one/"]);

    let pending = &corpus.pending().unwrap()[0];
    corpus.accept(pending, Status::Known, None).unwrap();
    assert_eq!(signatures(), ["own/many/"]);
}

#[test]
fn a_case_that_another_run_takes_away_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let corpus = Corpus::new(folder.path());
    let plan = Plan { cases: Some(1), time: None, corpus: Some(corpus.clone()), ..Plan::new(1) };
    run(&Harness::new(BuiltIn::new).check(|| Creations("own")), &plan).unwrap();

    // A run makes its subjects after it has listed the corpus.
    let name = corpus.pending().unwrap()[0].file_name().unwrap().to_str().unwrap().to_owned();
    let harness = Harness::new(move || {
        corpus.discard(&name).unwrap();
        BuiltIn::new()
    });
    assert_eq!(run(&harness, &plan).unwrap().corpus_cases, 0);
}

#[test]
fn a_check_cannot_take_the_name_of_another() {
    let harness = Harness::new(BuiltIn::new).check(|| Creations("reference"));
    let error = run(&harness, &Plan::new(1)).err().unwrap();
    assert!(error.to_string().contains("two checks are named"), "{error}");
}
