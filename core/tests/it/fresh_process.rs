//! `test` replays a system's logs in a fresh process, and its archives notice a changed applier.

use std::sync::OnceLock;

use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use twinrun_core::Halt;
use twinrun_core::system::{EventSourced, Rejection, System};

/// Only the processor fills it.
static RATE: OnceLock<u64> = OnceLock::new();

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Meter<const READS_STATIC: bool> {
    cost: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Command {
    Use { units: u64 },
}

impl<const READS_STATIC: bool> EventSourced for Meter<READS_STATIC> {
    type Command = Command;
    type Event = u64;

    fn process(&mut self, Command::Use { units }: Command) -> Result<Vec<u64>, Rejection> {
        RATE.get_or_init(|| 3);
        Ok(vec![units])
    }

    fn apply(&mut self, units: u64) {
        self.cost += units * if READS_STATIC { RATE.get().copied().unwrap_or(1) } else { 2 };
    }
}

fn meter<const READS_STATIC: bool>() -> System<Meter<READS_STATIC>> {
    System::with_strategy(|_| (1..100u64).prop_map(|units| Command::Use { units }))
}

#[test]
#[should_panic(expected = "replay: a fresh process's state differs at position 1")]
fn an_applier_that_reads_a_static_fails() {
    twinrun_core::test(&meter::<true>(), tempfile::tempdir().unwrap());
}

#[test]
fn one_that_reads_none_passes() {
    twinrun_core::test(&meter::<false>(), tempfile::tempdir().unwrap());
}

#[test]
fn an_archive_notices_a_changed_applier() {
    let archive = meter::<false>().record_archive(0, 50, &[]).unwrap();
    assert_eq!(archive.lacks().count(), 0);
    meter::<false>().verify_archive(&archive).unwrap();
    assert!(matches!(meter::<true>().verify_archive(&archive), Err(Halt::Failed(_))));
}
