//! What must hold while a case is played.

use serde_json::json;
use twinrun_core::{Failure, Halt};

use super::node::lock;
use super::{Play, Task};
use crate::When;

impl Play<'_> {
    /// Keeps the first failure of each rule. The case goes on, as another check may fail too.
    pub(super) fn note(&mut self, failure: Failure) {
        if !self.played.failures.iter().any(|noted| noted.is_like(&failure)) {
            self.played.failures.push(failure);
        }
    }

    pub(super) fn watch(&mut self) -> Result<(), Halt> {
        if let Some(lease_ms) = self.contract.sweeping.and_then(|sweeping| sweeping.lease_ms) {
            let is_sending = |task: &Option<Task>| {
                matches!(task, Some(Task::Sweep { started_ms, sent })
                    if self.now_ms < started_ms + lease_ms && !lock(sent).is_empty())
            };
            let sending = (1..).zip(&self.tasks).filter(|(_, task)| is_sending(task));
            if let [(one, _), (other, _), ..] = sending.collect::<Vec<_>>()[..] {
                let headline =
                    format!("workers {one} and {other} sweep at once, each within its lease");
                self.note(Failure::new("invariants", "single-sweeper", headline));
            }
        }
        if std::mem::take(&mut self.database.conductor.has_committed) {
            self.assert(When::Commit)?;
        }
        Ok(())
    }

    pub(super) fn assert_at_end(&mut self) -> Result<(), Halt> {
        self.assert(When::End)
    }

    fn assert(&mut self, when: When) -> Result<(), Halt> {
        let mut handled = None;
        for assertion in self.contract.assertions.iter().filter(|it| it.when == when) {
            let handled = handled.get_or_insert_with(|| self.handled_events());
            let offenders = self.database.offenders(assertion, handled)?;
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
        let handled = self.log.iter().filter(|logged| logged.is_handled).map(|logged| {
            let (event, item) = (&logged.event, logged.emitted.item);
            json!({
                "position": event.position, "event_type": event.event_type, "stream": event.stream,
                "item": item, "payload": event.payload,
            })
        });
        handled.collect()
    }
}
