//! Any `case.json` is read or refused, and one that is read is written so that it reads the same.
#![no_main]

use std::path::PathBuf;

use twinrun_core::corpus::{CASE_FILE, Stored};
use twinrun_generators::Case;

const MODEL: &[u8] = include_bytes!("../../engine/examples/order.bpmn");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let scratch = tempfile::tempdir().unwrap();
    let file = |name: &str| -> PathBuf { scratch.path().join(name) };
    std::fs::write(file("model_1.bpmn"), MODEL).unwrap();
    std::fs::write(file(CASE_FILE), bytes).unwrap();
    let Ok(stored) = Stored::<Case>::read(scratch.path()) else { return };
    stored.write(&file("again")).unwrap();
    let again = Stored::<Case>::read(&file("again")).unwrap();
    assert_eq!((again.case.settings, again.case.steps), (stored.case.settings, stored.case.steps));
});
