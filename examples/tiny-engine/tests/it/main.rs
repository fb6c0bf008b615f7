//! Testing the tiny engine with twinrun.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tiny_engine::{Engine, Tiny};
use twinrun::driver::Run;
use twinrun::generators::{Cases, Options};
use twinrun::runner::{Plan, run};
use twinrun::{Harness, Subject};

/// This is all that your own engine needs: it generates, checks, shrinks, and keeps a corpus.
#[test]
fn the_engine_passes() {
    twinrun::test(&Harness::new(|| Tiny::new(Engine::default())), "corpus");
}

#[test]
fn the_replay_bug_is_found_and_shrunk() {
    let harness = Harness::new(|| Tiny::new(Engine::with_bug()));
    let plan = Plan { cases: Some(500), time: None, stop_at_first_failure: true, ..Plan::new(0) };
    let found = &run(&harness, &plan).unwrap().failures[0];
    println!("{}", found.screen);
    assert_eq!(found.check, "replay");
    assert!(found.screen.contains("TOKENS"));
    assert!(found.elements <= 6 && found.steps <= 3);
}

fn cases() -> Cases {
    Cases(Options { features: Tiny::default().declaration().features })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// The same cases serve a property of your own.
    #[test]
    fn every_command_is_answered(case in cases()) {
        let run = Run::drive(&mut Tiny::default(), &case, &mut |_, _, _| Ok(())).unwrap();
        prop_assert!(run.commands().all(|(_, _, reply)| reply.is_some()));
    }
}
