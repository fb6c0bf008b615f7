//! Any batches are decoded and replayed, or refused.
#![no_main]

use twinrun_engine::log::Batch;
use twinrun_engine::{Config, Replayer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(batches) = postcard::from_bytes::<Vec<&[u8]>>(bytes) else { return };
    let mut replayer = Replayer::start(Config::default(), None).unwrap();
    for bytes in batches {
        let Ok(batch) = Batch::decode(bytes.into()) else { return };
        if let Ok(records) = batch.records().collect::<Result<Vec<_>, _>>() {
            let again = Batch::new(*batch.header(), records.iter().map(|(_, record)| record));
            assert_eq!(again.records().collect::<Result<Vec<_>, _>>(), Ok(records));
        }
        if replayer.replay(&batch).is_err() {
            return;
        }
    }
});
