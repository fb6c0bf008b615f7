//! A user's handlers in Rust, through the library.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use twinrun::projection::{
    Connection, Contract, Delivery, Event, Handler, Isolation, Part, Projection, ProjectionCheck,
    Promise, Shape, Sql, SqlError, Streams, Times,
};
use twinrun_core::runner::{Plan, run};

struct Visits {
    contract: Contract,
    handler: fn() -> Box<dyn Handler>,
}

impl Projection for Visits {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn create_schema(&self, connection: &mut Connection) -> Result<(), SqlError> {
        connection.script("CREATE TABLE visits AS SELECT 0 AS total")
    }

    fn handler(&self) -> Box<dyn Handler> {
        (self.handler)()
    }
}

/// Knows the events that it has seen, but not those that another process has.
#[derive(Default)]
struct Remembering(BTreeSet<i64>);

impl Handler for Remembering {
    fn handle(&mut self, sql: &mut dyn Sql, event: &Event) -> Result<(), SqlError> {
        let step = i32::from(self.0.insert(event.position));
        sql.query("UPDATE visits SET total = total + $1", &[&step]).map(drop)
    }
}

struct Panicking;

impl Handler for Panicking {
    fn handle(&mut self, _: &mut dyn Sql, _: &Event) -> Result<(), SqlError> {
        panic!("no such visitor")
    }
}

fn screens(handler: fn() -> Box<dyn Handler>) -> String {
    let visited = Part { events: vec!["Visited".into()], times: Times::PerItem, overtakes: false };
    let contract = Contract {
        name: "visits".into(),
        streams: Streams::Shaped(Shape { types: [].into(), parts: vec![visited], items: 1..=3 }),
        delivery: Delivery {
            promise: Promise::AtLeastOnce,
            ordering_key: "stream".into(),
            isolation: Isolation::ReadCommitted,
        },
        also_through_reader: false,
        sweeping: None,
        ignored: Vec::new(),
        assertions: Vec::new(),
    };
    let check =
        ProjectionCheck::new(Visits { contract, handler }, super::server::url().parse().unwrap());
    let plan = Plan { cases: Some(60), time: None, jobs: NonZeroUsize::MIN, ..Plan::new(1) };
    run(&check, &plan).unwrap().failures.into_iter().map(|found| found.screen).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn memory_is_no_ledger() {
    let screens = screens(|| Box::new(Remembering::default()));
    assert!(screens.contains("redelivery: an event that is delivered again"), "{screens}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_panic_is_a_failure() {
    let screens = screens(|| Box::new(Panicking));
    assert!(screens.starts_with("progress: ") && screens.contains("no such visitor"), "{screens}");
}
