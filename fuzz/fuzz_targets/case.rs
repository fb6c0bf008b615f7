//! Every input is a valid case, and the built-in engine must pass every check on it.
//!
//! `TWINRUN_FAULTS=R6,S1` plants faults. `twinrun shrink --fuzz-input` explains an artifact.
#![no_main]

use std::cell::RefCell;

use twinrun::builtin::BuiltIn;
use twinrun::{Harness, Worker};
use twinrun_core::Tally;
use twinrun_core::search::{Focus, Search};
use twinrun_engine::Fault;
use twinrun_generators::Case;

thread_local! {
    static HARNESS: RefCell<(Harness, Worker)> = RefCell::new(start());
}

fn start() -> (Harness, Worker) {
    let ids = std::env::var("TWINRUN_FAULTS").unwrap_or_default();
    let parse = |id: &str| id.parse().unwrap_or_else(|_| panic!("there is no fault {id}"));
    let faults: Vec<Fault> = ids.split_terminator(',').map(parse).collect();
    let harness = Harness::new(move || BuiltIn::new().with_faults(faults.iter().copied()));
    let worker = harness.worker(0).unwrap();
    (harness, worker)
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    HARNESS.with_borrow_mut(|(harness, worker)| {
        if let Some(failure) =
            harness.examine(worker, &case, Focus::ALL, &mut Tally::default()).unwrap()
        {
            panic!("{}: {}", failure.check, failure.headline);
        }
    });
});
