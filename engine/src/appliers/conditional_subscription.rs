//! Applies the events of conditional subscriptions.

use super::Applier;
use crate::Key;
use crate::records::ConditionalSubscriptionEvent as Event;

impl Applier<'_> {
    pub(super) fn conditional_subscription(&mut self, key: Key, event: &Event) {
        let conditions = &mut self.state.conditions;
        match event {
            Event::Created(subscription) | Event::Migrated(subscription) => {
                let owner = &subscription.owner;
                conditions.subscriptions.insert((owner.key(), key), subscription.clone());
                let entry = (owner.process_instance_key, owner.key(), key);
                conditions.by_process_instance.insert(entry, ());
            }
            Event::Deleted(subscription) => {
                let owner = &subscription.owner;
                conditions.subscriptions.remove(&(owner.key(), key));
                let entry = (owner.process_instance_key, owner.key(), key);
                conditions.by_process_instance.remove(&entry);
            }
            Event::Triggered(_) => {}
        }
    }
}
