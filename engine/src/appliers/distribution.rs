//! Applies the events of distributions.

use super::Applier;
use crate::Key;
use crate::records::CommandDistributionEvent as Event;

impl Applier<'_> {
    pub(super) fn distribution(&mut self, key: Key, event: &Event) {
        let distributions = &mut self.state.distributions;
        match event {
            Event::Started(work) => distributions.records.insert(key, work.clone()),
            Event::Enqueued(channel) => distributions.queued.insert((*channel, key), ()),
            Event::Received(channel) => distributions.received.insert(*channel, key),
            Event::Acknowledged(channel) => _ = distributions.queued.remove(&(*channel, key)),
            Event::Finished => _ = distributions.records.remove(&key),
        }
    }
}
