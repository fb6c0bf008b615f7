use twinrun_projections::{Error, Event, EventTable, Handler, Progress, Reader, Sql, StreamTotals};

use super::database;

/// Handles every event, and writes nothing.
pub struct Accepting;

impl Handler for Accepting {
    fn handle(&mut self, _: &mut dyn Sql, _: &Event) -> Result<(), Error> {
        Ok(())
    }
}

pub fn append(sql: &mut dyn Sql, streams: &str) {
    for stream in streams.split(' ').map(String::from) {
        let event_type = "Happened".into();
        let event = Event { position: 0, stream, event_type, timestamp_ms: 0, payload: 1.into() };
        EventTable::default().append(sql, &event).unwrap();
    }
}

fn counting_reader() -> Reader<EventTable, StreamTotals> {
    Reader::new("totals", "node", EventTable::default(), StreamTotals::new(Box::new(Accepting)))
}

/// The totals, and the positions of the dead letters.
pub fn outcome(sql: &mut dyn Sql) -> (Vec<String>, Vec<i64>) {
    let totals = sql.query("SELECT stream || events FROM stream_total ORDER BY 1", &[]).unwrap();
    let letters = sql.query("SELECT position FROM projection_dead_letter ORDER BY 1", &[]).unwrap();
    (totals.iter().map(|it| it.get(0)).collect(), letters.iter().map(|it| it.get(0)).collect())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_event_that_fails_only_at_the_flush_or_the_commit_becomes_a_dead_letter() {
    let at_flush = "ALTER TABLE stream_total ADD CHECK (stream <> 'x')";
    let at_commit = "CREATE TABLE known (stream TEXT PRIMARY KEY);
        INSERT INTO known VALUES ('a'), ('b');
        ALTER TABLE stream_total ADD FOREIGN KEY (stream) REFERENCES known INITIALLY DEFERRED";
    for constraint in [at_flush, at_commit] {
        let (_scratch, mut sql) = database();
        sql.script(constraint).unwrap();
        append(&mut sql, "a b x a a x b");
        assert_eq!(counting_reader().poll(&mut sql, 0), Ok(Progress::CaughtUp));
        assert_eq!(outcome(&mut sql), (vec!["a3".into(), "b2".into()], vec![3, 6]));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_flush_that_fails_for_another_reason_loses_no_event() {
    let ((_scratch, mut sql), mut reader) = (database(), counting_reader());
    append(&mut sql, "a b a");
    sql.script("ALTER TABLE stream_total RENAME TO elsewhere").unwrap();
    assert!(reader.poll(&mut sql, 0).is_err());
    sql.script("ALTER TABLE elsewhere RENAME TO stream_total").unwrap();
    assert_eq!(reader.poll(&mut sql, 0), Ok(Progress::CaughtUp));
    assert_eq!(outcome(&mut sql), (vec!["a2".into(), "b1".into()], vec![]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rewind_does_not_count_events_twice() {
    let ((_scratch, mut sql), mut reader) = (database(), counting_reader());
    append(&mut sql, "a b a");
    for _ in 0..2 {
        assert_eq!(reader.poll(&mut sql, 0), Ok(Progress::CaughtUp));
        assert_eq!(outcome(&mut sql), (vec!["a2".into(), "b1".into()], vec![]));
        reader.rewind(&mut sql).unwrap();
    }
}
