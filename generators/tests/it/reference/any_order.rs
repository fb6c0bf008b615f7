//! The judge skips most orders of steps. It must still allow whichever one an engine takes.

use twinrun_generators::case::Action;
use twinrun_generators::observation::Sight;
use twinrun_generators::reference::{Standard, Verdict, World, judge};
use twinrun_generators::transcript::{Entry, Happening};
use twinrun_generators::{Case, Options, generate};

/// What an engine shows that takes its steps in a random order.
fn at_random(case: &Case, random: &mut fastrand::Rng) -> Vec<Entry> {
    let mut world = World::new(&case.models, case.settings);
    let mut entries = Vec::new();
    let haste = random.u8(..4);
    let deployment = case.implied_deployment().map(Into::into);
    for (step, taken) in deployment.iter().map(|it| (0, it)).chain((1..).zip(&case.steps)) {
        let mut record = |happening| entries.push(Entry { step, happening });
        match &taken.action {
            Action::Client(command) => {
                if let reply @ Some(_) = world.send(command) {
                    record(Happening::Sent { command: command.clone(), reply });
                }
            }
            Action::Advance { ms } => {
                world.advance(*ms);
                record(Happening::Clock { now_ms: world.now_ms() });
            }
            Action::Schedule(_) => {}
        }
        let races = taken.run.is_some() && step < case.steps.len();
        for _ in 0..if races { random.usize(..8) } else { 500 } {
            let mut successors = world.successors();
            // Taking the newest step again and again lets one path run far ahead of the others.
            let next =
                if random.u8(..4) < haste { successors.pop() } else { random.choice(successors) };
            let Some(next) = next else { break };
            world = next;
        }
        if !races && !world.settle(0) {
            break;
        } else if !races {
            record(Happening::Idle(world.observe()));
        }
    }
    entries
}

#[test]
fn random_orders_of_generated_cases_are_allowed() {
    let cases = std::env::var("TWINRUN_CASES").map_or(400, |cases| cases.parse().unwrap());
    let standard = Standard { sight: Sight::FULL, waived: Default::default() };
    let mut allowed = 0;
    for number in 0..cases {
        let case = generate(1, number, &Options::default());
        match judge(&case, &at_random(&case, &mut fastrand::Rng::with_seed(number)), &standard) {
            Verdict::Allowed => allowed += 1,
            Verdict::Abstained { .. } => {}
            refusal => panic!("case {number} of seed 1: {refusal:#?}"),
        }
    }
    assert!(allowed * 10 > cases * 8, "only {allowed} of {cases} were judged");
}
