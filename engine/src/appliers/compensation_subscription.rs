//! Applies the events of compensation subscriptions.

use super::Applier;
use crate::Key;
use crate::records::{CompensationSubscriptionEvent as Event, CompensationSubscriptionRecord};

impl Applier<'_> {
    pub(super) fn compensation_subscription(&mut self, key: Key, event: &Event) {
        self.remove_compensation(key);
        match event {
            Event::Created(value) | Event::Triggered(value) | Event::Migrated(value) => {
                self.add_compensation(key, value.clone());
            }
            Event::Completed(_) | Event::Deleted(_) => {}
        }
    }

    /// Hands what a completed scope still holds to its parent.
    pub(super) fn pass_compensations_on(&mut self, scope_key: Key, parent_key: Key) {
        let held = self.state.compensations.of_scope(scope_key);
        for key in held.map(|(key, _)| key).collect::<Vec<_>>() {
            if let Some(mut value) = self.remove_compensation(key) {
                value.scope_key = parent_key;
                self.add_compensation(key, value);
            }
        }
    }

    fn add_compensation(&mut self, key: Key, value: CompensationSubscriptionRecord) {
        let compensations = &mut self.state.compensations;
        compensations.by_scope.insert((value.scope_key, key), ());
        if let Some(throw_key) = value.throw_event_instance_key.some() {
            compensations.by_throw_event.insert((throw_key, key), ());
            compensations.by_handler.insert(value.handler_instance_key, key);
        }
        compensations.subscriptions.insert(key, value);
    }

    fn remove_compensation(&mut self, key: Key) -> Option<CompensationSubscriptionRecord> {
        let compensations = &mut self.state.compensations;
        let value = compensations.subscriptions.take(&key)?;
        compensations.by_scope.remove(&(value.scope_key, key));
        compensations.by_throw_event.remove(&(value.throw_event_instance_key, key));
        compensations.by_handler.remove(&value.handler_instance_key);
        Some(value)
    }
}
