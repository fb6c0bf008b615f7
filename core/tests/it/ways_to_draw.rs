//! Commands come from proptest-derive, from `arbitrary`, or from a strategy that sees the state.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use twinrun_core::system::{EventSourced, Rejection, System};

use super::{assert_passes, search};

/// Returning a book that is out forgets to write an event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Library {
    lent: BTreeMap<u64, u16>,
    /// Serde's own `skip`, which no JSON shows.
    #[serde(skip)]
    loans: u32,
}

#[derive(
    Clone, Debug, Serialize, Deserialize, proptest_derive::Arbitrary, arbitrary::Arbitrary,
)]
enum Command {
    Lend { book_id: u64, days: u16 },
    Return { book_id: u64 },
}

impl EventSourced for Library {
    type Command = Command;
    type Event = (u64, u16);

    fn process(&mut self, command: Command) -> Result<Vec<(u64, u16)>, Rejection> {
        match command {
            Command::Lend { book_id, days } => Ok(vec![(book_id, days)]),
            Command::Return { book_id } => {
                self.lent.remove(&book_id).map(|_| Vec::new()).ok_or("it is not out".into())
            }
        }
    }

    fn apply(&mut self, (book_id, days): (u64, u16)) {
        self.lent.insert(book_id, days);
        self.loans += 1;
    }
}

/// Only commands with the same one of all 64-bit ids show the bug.
#[track_caller]
fn assert_finds_the_lost_return(system: System<Library>) {
    let found = &search(&system.without("snapshot"), 1, 200).failures[0];
    assert_eq!(found.signature.to_string(), "replay/lent/Lend+Return");
    assert!(found.screen.contains("1. Lend book_id 0, days 0"), "{}", found.screen);
    assert!(found.screen.contains("2. Return book_id 0"), "{}", found.screen);
}

#[test]
fn derived_by_proptest() {
    assert_finds_the_lost_return(System::new());
}

#[test]
fn derived_by_arbitrary() {
    assert_finds_the_lost_return(System::from_bytes());
}

#[test]
fn from_a_strategy_that_sees_the_state() {
    assert_finds_the_lost_return(System::with_strategy(|library: &Library| {
        let lend = any::<(u64, u16)>().prop_map(|(book_id, days)| Command::Lend { book_id, days });
        match library.lent.keys().next() {
            Some(&book_id) => prop_oneof![lend, Just(Command::Return { book_id })].boxed(),
            None => lend.boxed(),
        }
    }));
}

#[test]
fn a_field_that_serde_skips_is_named() {
    let found = &search(&System::<Library>::new().without("Return"), 1, 200).failures[0];
    assert_eq!(found.signature.to_string(), "snapshot/unserialized-loans/Lend+snapshot");
    assert!(found.screen.contains("processing   \"1\""), "{}", found.screen);
}

#[test]
fn commands_and_schedules_can_be_left_out() {
    assert_passes(&search(&System::<Library>::new().without("Return").without("snapshot"), 1, 500));
}

#[test]
fn a_misspelt_name_is_not_left_out_in_silence() {
    let system = System::<Library>::new().without("Retrun");
    let error = twinrun_core::search::Search::worker(&system, 0).err().unwrap().to_string();
    assert!(
        error.starts_with("no step is named \"Retrun\"; the names are Lend, Return, "),
        "{error}"
    );
}

#[test]
fn a_run_in_which_every_command_is_rejected_is_no_pass() {
    let summary = search(&System::<Library>::new().without("Lend"), 1, 50);
    assert!(summary.failures.is_empty());
    assert_eq!(summary.shortfalls()[0], "the check replay had nothing to check in 50 cases");
    assert!(summary.never_executed().any(|name| name == "Return"));
}
