//! The log as rows.

use twinrun_engine::Position;
use twinrun_engine::log::StoreError;
use twinrun_postgres::Sql;

use super::{log_in, read, scratch, work};

#[test]
#[ignore = "needs PostgreSQL"]
fn rows_can_be_queried_and_carry_the_injected_time() {
    let scratch = scratch();
    work(&log_in(&scratch), 1);
    let rows = scratch.server().connect().unwrap().query(
        "SELECT command.command_type || ' ' || command.intent, event.payload ->> 'targetElementId',
                extract(epoch FROM event.timestamp)::int
         FROM event_log AS event JOIN command_log AS command ON command.position = event.command_position
         WHERE event.event_type = 'TIMER' AND event.intent = 'TRIGGERED'",
        &[],
    );
    let row = &rows.unwrap()[0];
    assert_eq!((row.get(0), row.get(1), row.get(2)), ("TIMER TRIGGER", "wait", 60));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_changed_or_missing_row_is_an_error_that_names_its_batch() {
    let scratch = scratch();
    let log = log_in(&scratch);
    work(&log, 2);
    let mut sql = scratch.server().connect().unwrap();
    // From the end of the log to its start, so that each is the first damage that a reader meets.
    for change in [
        "DELETE FROM event_log WHERE position = (SELECT max(position) FROM event_log)",
        "DELETE FROM event_log WHERE event_type = 'TIMER' AND intent = 'TRIGGERED'",
        "UPDATE event_log SET payload = '{}' WHERE event_type = 'JOB' AND intent = 'COMPLETED'",
        "UPDATE event_log SET payload = payload || '{\"retries\": 9}' WHERE event_type = 'JOB' AND intent = 'CREATED'",
        "UPDATE event_log SET timestamp = now() WHERE event_type = 'PROCESS' AND intent = 'CREATED'",
    ] {
        let changed = format!(
            "WITH changed AS ({change} RETURNING *) SELECT min(batch_first), min(position) FROM changed"
        );
        let row = sql.query(&changed, &[]).unwrap().remove(0);
        let place = row.get::<_, i64>(0) as u64..=row.get::<_, i64>(1) as u64;
        let error = read(&log, Position::START).1;
        let is_named = matches!(error, Some(StoreError::Damaged { position, .. }) if place.contains(&position.0));
        assert!(is_named, "{change} at {place:?} gave {error:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_number_of_partitions_is_fixed() {
    let scratch = scratch();
    let server = Box::new(scratch.server().clone());
    super::assert_has_fixed_partitions(&twinrun_engine::log::Location::Postgres(server));
}
