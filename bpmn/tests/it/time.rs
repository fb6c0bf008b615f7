//! When timers are due.

use jiff::Timestamp;
use twinrun_bpmn::model::TimerKind::{Cycle, Date, Duration};
use twinrun_bpmn::time::Schedule;

fn ms(date: &str) -> i64 {
    format!("2024-{date}Z").parse::<Timestamp>().unwrap().as_millisecond()
}

#[test]
fn first_due_times() {
    for (kind, text, due, repetitions) in [
        (Date, "2024-06-01T12:00:00Z", "06-01T12:00", Some(1)),
        (Date, "2024-06-01T12:00+02:00", "06-01T10:00", Some(1)),
        (Date, "2024-06-01T12:00:00+02:00[Europe/Berlin]", "06-01T10:00", Some(1)),
        (Duration, "PT1.5S", "01-31T00:00:01.75", Some(1)),
        (Duration, "P1M1DT1H", "03-01T01:00:00.25", Some(1)),
        (Duration, "-P1W", "01-24T00:00:00.25", Some(1)),
        (Cycle, "R3/PT10S", "01-31T00:00:10.25", Some(3)),
        (Cycle, "R/2024-06-01T12:00:00+02:00[Europe/Berlin]/P1D", "06-01T10:00", None),
        (Cycle, "0 0/5 * * * ?", "01-31T00:05", None),
        (Cycle, "0 0 9 13 * FRI", "09-13T09:00", None),
        (Cycle, "@hourly", "01-31T01:00", None),
    ] {
        let schedule = Schedule::parse(kind, text).unwrap();
        assert_eq!(schedule.first_due_ms(ms("01-31T00:00:00.25")), ms(due), "{text}");
        assert_eq!(schedule.repetitions(), repetitions, "{text}");
    }
}

#[test]
fn a_late_cycle_skips_the_slots_that_it_missed() {
    for (text, now, due) in [
        ("R/PT1H", "01-01T00:00", "01-01T01:00"),
        ("R/PT1H", "01-01T05:00", "01-01T06:00"),
        ("R/PT1H", "01-01T05:30", "01-01T06:00"),
        ("R/P1M", "03-15T00:00", "04-01T00:00"),
        ("R/PT0S", "01-01T05:00", "01-01T05:00:00.001"),
        ("0 0 * * * *", "01-01T05:00", "01-01T06:00"),
    ] {
        let schedule = Schedule::parse(Cycle, text).unwrap();
        assert_eq!(schedule.next_due_ms(ms("01-01T00:00"), ms(now)), ms(due), "{text} at {now}");
    }
}

#[test]
fn other_text_is_refused() {
    for (kind, text) in [
        (Date, "2024-06-01"),
        (Date, "2024-06-01T12:00:00"),
        (Date, "2024-06-01T12:00:00Z[Nowhere/Town]"),
        (Date, "2024-06-01T12:00:00@Europe/Berlin"),
        (Duration, ""),
        (Duration, "5 minutes"),
        (Duration, "P5S"),
        (Cycle, "PT10S"),
        (Cycle, "R3"),
        (Cycle, "* * * * *"),
    ] {
        assert!(Schedule::parse(kind, text).is_err(), "{text}");
    }
}
