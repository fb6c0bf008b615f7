//! Every input is a valid case, and the built-in engine must pass every check on it.
//!
//! `TWINRUN_FAULTS=R6,S1` plants faults. `twinrun shrink --fuzz-input` explains an artifact.
#![no_main]

use std::cell::RefCell;
use std::sync::LazyLock;

use twinrun::builtin::BuiltIn;
use twinrun::generators::Case;
use twinrun::search::Search;
use twinrun::{Harness, Tally, Worker};
use twinrun_engine::Fault;

static HARNESS: LazyLock<Harness> = LazyLock::new(|| {
    let ids = std::env::var("TWINRUN_FAULTS").unwrap_or_default();
    let parse = |id: &str| id.parse().unwrap_or_else(|_| panic!("there is no fault {id}"));
    let faults: Vec<Fault> = ids.split_terminator(',').map(parse).collect();
    Harness::new(move || BuiltIn::new().with_faults(faults.iter().copied()))
});

thread_local! {
    static WORKER: RefCell<Worker> = RefCell::new(HARNESS.worker(0).unwrap());
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let examine = |worker: &mut Worker| HARNESS.examine(worker, &case, None, &mut Tally::default());
    if let Some(failure) = WORKER.with_borrow_mut(examine).unwrap() {
        panic!("{}: {}", failure.check, failure.headline);
    }
});
