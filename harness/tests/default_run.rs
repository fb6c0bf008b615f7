//! The only test that `scripts/mutants` gives a mutant: the cases and checks of a default run, with
//! no corpus. It ends at the first failure, since shrinking would only cost time.

use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun_core::Tally;
use twinrun_core::runner::Plan;
use twinrun_core::search::{Focus, Search};

#[test]
fn finds_nothing() -> Result<(), twinrun::Error> {
    let plan = Plan::new(std::env::var("TWINRUN_SEED").map_or(0, |seed| seed.parse().unwrap()));
    let harness = Harness::new(BuiltIn::new);
    let mut worker = harness.worker(0)?;
    for number in 1..=plan.cases.unwrap() {
        let case = harness.generate(plan.seed, number);
        let failure = harness.examine(
            &mut worker,
            &case,
            Focus::of_generated(plan.seed, number),
            &mut Tally::discarded(),
        )?;
        if let Some(failure) = failure {
            panic!("case {number} fails {}: {}", failure.check, failure.rule);
        }
    }
    Ok(())
}
