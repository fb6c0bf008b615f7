//! The log as rows.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread::spawn;

use twinrun_engine::log::{Location, StoreError};
use twinrun_engine::{Engine, Position, Variables};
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
    super::assert_has_fixed_partitions(&Location::Postgres(server));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_time_that_a_row_cannot_hold_is_refused_and_the_log_stays_readable() {
    let scratch = scratch();
    let log = log_in(&scratch);
    let mut engine = work(&log, 1);
    engine.set_clock(i64::MAX);
    let error = engine.create_instance("order", Variables::new()).unwrap_err();
    assert!(error.to_string().contains("beyond what PostgreSQL holds"), "{error}");
    Engine::start(&log).unwrap().create_instance("order", Variables::new()).unwrap();
}

/// Relays connections to the test's server. Gives its own address, and a message for each
/// connection.
fn counting_relay(server_address: String) -> (String, Receiver<()>) {
    let (listener, (sender, connections)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap().to_string();
    spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            sender.send(()).unwrap();
            let server = TcpStream::connect(&server_address).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                spawn(move || copy(&mut from, &mut to).and_then(|_| to.shutdown(Shutdown::Write)));
            }
        }
    });
    (address, connections)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn creating_or_opening_the_logs_connects_once() {
    let (scratch, url) = (scratch(), std::env::var("TWINRUN_POSTGRES").unwrap());
    let address = url.split(['@', '/']).nth(3).unwrap();
    let (relay, connections) = counting_relay(address.to_owned());
    let server: twinrun_postgres::Server = url.replace(address, &relay).parse().unwrap();
    let location = Location::Postgres(Box::new(server.with_database(scratch.name())));
    location.create(3).unwrap();
    assert_eq!(connections.try_iter().count(), 1);
    location.open().unwrap();
    assert_eq!(connections.try_iter().count(), 1);
}
