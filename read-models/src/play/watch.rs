//! What must hold while a case is played.

use serde_json::json;
use twinrun_core::{Failure, Halt};

use super::{Play, Task};
use crate::{When, lock};

impl Play<'_> {
    /// Keeps the first failure of each rule. The case goes on, as another check may fail too.
    pub(super) fn note(&mut self, failure: Failure) {
        if !self.played.failures.iter().any(|noted| noted.is_like(&failure)) {
            self.played.failures.push(failure);
        }
    }

    pub(super) fn watch(&mut self) -> Result<(), Halt> {
        if let Some(lease_ms) = self.contract.sweeping.and_then(|sweeping| sweeping.lease_ms) {
            self.watch_lease(lease_ms);
        }
        if std::mem::take(&mut self.database.conductor.has_committed) {
            self.assert(When::Commit)?;
        }
        Ok(())
    }

    fn watch_lease(&mut self, lease_ms: i64) {
        let (mut sweeping, mut sending) = (0, Vec::new());
        for (worker, task) in (1..).zip(&self.tasks) {
            if let Some(Task::Sweep(sweep)) = task {
                sweeping += 1;
                if self.now_ms < sweep.now_ms + lease_ms && lock(&sweep.sent).is_sending {
                    sending.push(worker);
                }
            }
        }
        if sweeping > 1 && !sending.is_empty() {
            self.played.exercised.insert("invariants");
        }
        if let [one, other, ..] = sending[..] {
            let headline =
                format!("workers {one} and {other} sweep at once, each within its lease");
            self.note(Failure::new("invariants", "single-sweeper", headline));
        }
    }

    pub(super) fn assert(&mut self, when: When) -> Result<(), Halt> {
        for assertion in self.contract.assertions.iter().filter(|it| it.when == when) {
            // Listing the events after each commit takes time with the square of their number.
            let reads_events = assertion.no_rows.to_lowercase().contains("handled_event");
            let handled = if reads_events { self.handled_events() } else { json!([]) };
            let Some(offenders) = self.database.offenders(assertion, &handled)? else { continue };
            if !self.log.is_empty() {
                self.played.assertions_tried.insert(assertion.name.clone());
            }
            if !offenders.is_empty() {
                let moment = if when == When::End { "at the end" } else { "after a commit" };
                let headline = format!("{:?} does not hold {moment}", assertion.name);
                self.note(
                    Failure::new("assertions", &assertion.name, headline).with_details(offenders),
                );
            }
        }
        Ok(())
    }

    fn handled_events(&self) -> serde_json::Value {
        let handled = self.log.iter().filter(|logged| logged.is_handled()).map(|logged| {
            let (event, item) = (&logged.event, logged.emitted.item);
            json!({
                "position": event.position, "event_type": event.event_type, "stream": event.stream,
                "item": item, "payload": event.payload,
            })
        });
        handled.collect()
    }
}
