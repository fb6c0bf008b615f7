//! The job tracking of `twinrun-projections`, as a read model under test.

use serde_json::{Value, json};
use twinrun_projections::jobs::{self, JobHandler, Jobs};
use twinrun_projections::{Lease, Sweeper};

use crate::{
    Assertion, Connection, Contract, Delivery, Emitted, EventType, Faults, Handler, Isolation,
    Part, Projection, Promise, Shape, Sql, SqlError, Streams, Sweeping, Times, When,
};

const LEASE_MS: i64 = 60_000;
const STUCK_AFTER_MS: i64 = 2_000;

/// The job tracking of `twinrun-projections`. It is also an example of a [`Projection`] in Rust.
pub struct JobTracking {
    contract: Contract,
    faults: Faults,
}

impl JobTracking {
    /// Its [`Contract::name`].
    pub const NAME: &str = "built-in job tracking";

    pub(crate) fn new(faults: Faults) -> Self {
        let assertion = |name: &str, when, no_rows: &str| Assertion {
            name: name.into(),
            when,
            no_rows: no_rows.into(),
        };
        let contract = Contract {
            name: JobTracking::NAME.into(),
            streams: Streams::Shaped(shape()),
            delivery: Delivery {
                promise: Promise::AtLeastOnce,
                ordering_key: "none".into(),
                isolation: Isolation::ReadCommitted,
            },
            also_through_reader: true,
            sweeping: Some(Sweeping { lease_ms: Some(LEASE_MS) }),
            ignored: Vec::new(),
            assertions: vec![
                assertion(
                    "a job ends with its last item",
                    When::Commit,
                    "SELECT * FROM job_state
                     WHERE (status = 'IN_PROGRESS') <> (completed_items + failed_items < total_items)",
                ),
                assertion(
                    "a job counts its items' outcomes",
                    When::End,
                    "SELECT * FROM job_state WHERE (completed_items, failed_items) <> (
                         SELECT count(*) FILTER (WHERE event_type = 'ItemCompleted'),
                                count(*) FILTER (WHERE event_type = 'ItemFailed')
                         FROM handled_event WHERE stream = correlation_id)",
                ),
            ],
        };
        JobTracking { contract, faults }
    }
}

fn shape() -> Shape {
    let of_job = |name: &str, mut fields: Value| {
        fields["job_type"] = json!("import");
        fields["correlation_id"] = json!("$stream");
        (name.to_owned(), EventType { fields, ..EventType::default() })
    };
    let (name, closed) = ("JobClosed".to_owned(), json!({ "job_type": "import" }));
    let part = |events: &[&str], times| Part {
        events: events.iter().map(|&name| name.into()).collect(),
        times,
        overtakes: false,
    };
    Shape {
        types: [
            of_job("JobCreated", json!({ "owner_id": ["ann", "bo"], "total_items": "$items" })),
            of_job("ItemCompleted", json!({ "item_id": "$item" })),
            of_job("ItemFailed", json!({ "item_id": "$item" })),
            of_job("JobDeleted", json!({})),
            // It lacks the job's correlation id.
            (name, EventType { fields: closed, samples: Vec::new(), is_malformed: true }),
        ]
        .into(),
        parts: vec![
            part(&["JobCreated"], Times::Once),
            part(&["ItemCompleted", "ItemCompleted", "ItemFailed"], Times::PerItem),
            part(&["JobDeleted"], Times::Maybe),
            part(&["Unrelated", "JobClosed"], Times::Any),
        ],
        items: 0..=4,
    }
}

impl Projection for JobTracking {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn create_schema(&self, connection: &mut Connection) -> Result<(), SqlError> {
        connection.script(jobs::SCHEMA)
    }

    fn handler(&self) -> Box<dyn Handler> {
        Box::new(JobHandler(Jobs::default().with_faults(self.faults)))
    }

    fn sweep(
        &self,
        sql: &mut dyn Sql,
        node: &str,
        now_ms: i64,
        send: &mut dyn FnMut(Emitted),
    ) -> Result<(), SqlError> {
        let lease = Lease::new("sweeper", node, LEASE_MS).with_faults(self.faults);
        let swept = Sweeper { lease, stuck_after_ms: STUCK_AFTER_MS }.sweep(sql, now_ms, |job| {
            let stream = job.key.correlation_id.clone();
            send(Emitted {
                event_type: "TimeOut".into(),
                stream,
                item: None,
                payload: Value::Null,
            });
            Ok(())
        });
        swept.map(drop)
    }
}
