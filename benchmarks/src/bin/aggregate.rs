//! Runs so many cases of one small aggregate, on twinrun or on proptest-state-machine, for
//! `benchmarks/aggregate.py` to time. Both draw the same commands, and check replay after each.

use std::error::Error;
use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest_state_machine::{ReferenceStateMachine, StateMachineTest};
use serde::{Deserialize, Serialize};
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::{Plan, run};
use twinrun_core::system::{EventSourced, Rejection, System};

/// twinrun's cases have 12 steps on average, of which 9 are commands.
const COMMANDS: std::ops::RangeInclusive<usize> = 1..=17;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Account {
    balance: u64,
    limit: u64,
    withdrawals: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize, proptest_derive::Arbitrary)]
enum Command {
    Deposit(u8),
    Withdraw(u8),
    SetLimit(u8),
}

#[derive(Serialize, Deserialize)]
enum Event {
    Deposited(u64),
    Withdrawn(u64),
    LimitSet(u64),
}

impl EventSourced for Account {
    type Command = Command;
    type Event = Event;

    fn process(&mut self, command: Command) -> Result<Vec<Event>, Rejection> {
        Ok(vec![match command {
            Command::Deposit(amount) => Event::Deposited(amount.into()),
            Command::Withdraw(amount) if u64::from(amount) > self.balance.min(self.limit) => {
                return Err("too much".into());
            }
            Command::Withdraw(amount) => Event::Withdrawn(amount.into()),
            Command::SetLimit(limit) => Event::LimitSet(limit.into()),
        }])
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Deposited(amount) => self.balance += amount,
            Event::Withdrawn(amount) => {
                self.balance -= amount;
                self.withdrawals += 1;
            }
            Event::LimitSet(limit) => self.limit = limit,
        }
    }
}

/// The test that a user of proptest-state-machine would write: a leader, and a replica that gets
/// the leader's events through JSON.
struct Replayed;

impl ReferenceStateMachine for Replayed {
    type State = ();
    type Transition = Command;

    fn init_state() -> BoxedStrategy<()> {
        Just(()).boxed()
    }

    fn transitions((): &()) -> BoxedStrategy<Command> {
        any::<Command>().boxed()
    }

    fn apply((): (), _: &Command) {}
}

impl StateMachineTest for Replayed {
    type SystemUnderTest = [Account; 2];
    type Reference = Replayed;

    fn init_test((): &()) -> [Account; 2] {
        Default::default()
    }

    fn apply([mut leader, mut replica]: [Account; 2], (): &(), command: Command) -> [Account; 2] {
        for event in leader.process(command).unwrap_or_default() {
            let stored = serde_json::to_vec(&event).expect("an event has a form in JSON");
            leader.apply(event);
            replica.apply(serde_json::from_slice(&stored).expect("it can be read again"));
        }
        [leader, replica]
    }

    fn check_invariants([leader, replica]: &[Account; 2], (): &()) {
        assert_eq!(leader, replica);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [tool, cases] = &arguments[..] else {
        return Err("usage: aggregate all-checks|replay|state-machine CASES".into());
    };
    let system = match tool.as_str() {
        "all-checks" => System::<Account>::new(),
        "replay" => System::<Account>::new().only_checks(["replay"]),
        _ => return state_machine(cases.parse()?),
    };
    // With a corpus, as under `twinrun::test`, each case is noted on disk before it runs.
    let (cases, corpus) = (Some(cases.parse()?), Some(Corpus::new("corpus")));
    let plan = Plan { cases, time: None, jobs: NonZeroUsize::MIN, corpus, ..Plan::new(1) };
    let summary = run(&system, &plan)?;
    println!("{:?}, {} failures", summary.checks, summary.failures.len());
    if summary.failures.is_empty() { Ok(()) } else { Err("the sound account failed".into()) }
}

fn state_machine(cases: u32) -> Result<(), Box<dyn Error>> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let strategy = Replayed::sequential_strategy(COMMANDS);
    let outcome = TestRunner::new(config.clone()).run(&strategy, |(state, commands, seen)| {
        Replayed::test_sequential(config.clone(), state, commands, seen);
        Ok(())
    });
    Ok(outcome.map_err(|error| error.to_string())?)
}
