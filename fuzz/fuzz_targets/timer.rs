//! Any text is read as a timer or refused, and a cycle's next slot is never in the past.
#![no_main]

use twinrun_bpmn::model::TimerKind;
use twinrun_bpmn::time::Schedule;
use twinrun_generators::case::START_MS;

/// The year 10000, which stands for a slot that never comes.
const NEVER_MS: i64 = 253_402_300_800_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for kind in [TimerKind::Date, TimerKind::Duration, TimerKind::Cycle] {
        let Ok(schedule) = Schedule::parse(kind, text) else { continue };
        let first_ms = schedule.first_due_ms(START_MS);
        if schedule.repetitions() != Some(1) {
            let now_ms = first_ms.max(START_MS);
            let next_ms = schedule.next_due_ms(first_ms, now_ms);
            assert!(next_ms > now_ms || next_ms == NEVER_MS);
        }
    }
});
