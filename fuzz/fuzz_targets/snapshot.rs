//! Any snapshot is loaded or refused, and a snapshot of a loaded one holds the same state.
#![no_main]

use twinrun_engine::log::Snapshot;
use twinrun_engine::{Config, Replayer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(snapshot) = Snapshot::decode(bytes.into()) else { return };
    let Ok(replayer) = Replayer::start(Config::default(), Some(&snapshot)) else { return };
    let again = replayer.snapshot().state().expect("a snapshot can be loaded");
    assert_eq!(again.diff(replayer.state()), []);
});
