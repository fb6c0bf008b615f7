use twinrun_projections::{EventTable, Progress, StreamTotals, Subscription};

use super::database;
use super::reader::{Accepting, append, outcome};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stream_that_fails_waits_while_the_others_go_on() {
    let (_scratch, mut sql) = database();
    let totals = StreamTotals::new(Box::new(Accepting));
    let mut subscription = Subscription::new("totals", "node", EventTable::default(), totals);
    append(&mut sql, "a b x a b");
    sql.script(
        "ALTER TABLE stream_total ADD CHECK (stream <> 'x');
         CREATE FUNCTION busy() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN RAISE serialization_failure; END';
         CREATE TRIGGER busy BEFORE INSERT ON stream_total
             FOR EACH ROW WHEN (NEW.stream = 'a') EXECUTE FUNCTION busy()",
    )
    .unwrap();
    assert_eq!(subscription.poll(&mut sql, 0).unwrap_err().code(), "40001");
    assert_eq!(outcome(&mut sql), (vec!["b2".into()], vec![3]));

    sql.script("DROP TRIGGER busy ON stream_total").unwrap();
    assert_eq!(subscription.poll(&mut sql, 0), Ok(Progress::Advanced));
    assert_eq!(subscription.poll(&mut sql, 0), Ok(Progress::CaughtUp));
    assert_eq!(outcome(&mut sql), (vec!["a2".into(), "b2".into()], vec![3]));
}
