//! The built-in engine passes every check on generated cases, by each way of making them.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use twinrun::Harness;
use twinrun::builtin::BuiltIn;
use twinrun_core::corpus::{Header, Stored};
use twinrun_core::search::Search;
use twinrun_core::{Tally, screen};
use twinrun_generators::{Case, Cases, Options, from_bytes};

#[test]
fn seeded_cases_pass() {
    twinrun::test(
        &Harness::new(BuiltIn::new),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("corpus"),
    );
}

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|text| text.parse().expect(variable))
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: number("TWINRUN_CASES").map_or(200, |cases| cases as u32),
        rng_seed: RngSeed::Fixed(number("TWINRUN_SEED").unwrap_or(0)),
        max_shrink_iters: 20_000,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn check(case: Case) -> Result<(), TestCaseError> {
    let harness = Harness::new(BuiltIn::new);
    let mut worker = harness.worker(0)?;
    let Some(failure) = harness.examine(
        &mut worker,
        &case,
        twinrun_core::search::Focus::ALL,
        &mut Tally::discarded(),
    )?
    else {
        return Ok(());
    };
    let screen = screen::failure(&Stored { header: Header::default(), case }, &failure);
    let (seed, cases) = (number("TWINRUN_SEED").unwrap_or(0), config().cases);
    let command = format!("TWINRUN_SEED={seed} TWINRUN_CASES={cases} cargo test properties::");
    Err(TestCaseError::fail(format!("\n{screen}\nrepeat with: {command}\n")))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_strategys_cases_pass(case in Cases::default()) {
        check(case)?;
    }

    #[test]
    fn cases_from_any_bytes_pass(bytes in proptest::collection::vec(any::<u8>(), 0..2_000)) {
        check(from_bytes(&bytes, &Options::default()))?;
    }
}
