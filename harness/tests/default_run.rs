//! The only test that `scripts/mutants` gives a mutant: the cases and checks of a default run, with
//! no corpus. It ends at the first failure, since shrinking would only cost time.
//!
//! With `TWINRUN_SEARCH=plain`, the cases are not guided and each gets its twins.

use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun_core::Tally;
use twinrun_core::runner::Plan;
use twinrun_core::search::{Focus, Search};

#[test]
fn finds_nothing() -> Result<(), twinrun::Error> {
    let number_in = |name| std::env::var(name).ok().map(|text| text.parse().unwrap());
    let plan = Plan::new(number_in("TWINRUN_SEED").unwrap_or(0));
    let is_plain = std::env::var("TWINRUN_SEARCH").is_ok_and(|search| search == "plain");
    let harness = Harness::new(BuiltIn::new);
    let harness = if is_plain { harness.candidates(1) } else { harness };
    let mut worker = harness.worker(0)?;
    for number in 1..=number_in("TWINRUN_CASES").or(plan.cases).unwrap() {
        let case = harness.generate(plan.seed, number);
        let focus = if is_plain { Focus::ALL } else { Focus::of_generated(plan.seed, number) };
        let failure = harness.examine(&mut worker, &case, focus, &mut Tally::discarded())?;
        if let Some(failure) = failure {
            panic!("case {number} fails {}: {}", failure.check, failure.rule);
        }
    }
    Ok(())
}
