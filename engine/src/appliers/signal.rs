//! Applies the events of signal subscriptions.

use super::Applier;
use crate::Key;
use crate::records::SignalSubscriptionEvent as Event;

impl Applier<'_> {
    pub(super) fn signal_subscription(&mut self, key: Key, event: &Event) {
        match event {
            Event::Created(record) | Event::Migrated(record) => {
                self.state.signals.insert(key, record);
            }
            Event::Deleted(record) => self.state.signals.remove(key, record),
        }
    }
}
