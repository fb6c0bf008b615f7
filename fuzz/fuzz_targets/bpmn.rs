//! Any bytes are read or refused, and a deployable file is written so that it reads back the same.
#![no_main]

use twinrun_bpmn::model::Platform;
use twinrun_bpmn::rules;
use twinrun_bpmn::xml::{self, WriteOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(definitions) = xml::read(bytes) else { return };
    if rules::check(&definitions).is_err() || definitions.platform != Platform::Camunda8 {
        return;
    }
    let written = xml::write(&definitions, WriteOptions::default());
    let again = xml::read(written.as_bytes()).expect("a written file can be read");
    rules::check(&again).expect("it can still be deployed");
    assert_eq!(xml::write(&again, WriteOptions::default()), written);
});
