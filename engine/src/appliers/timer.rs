//! Applies the events of timers.

use super::Applier;
use crate::Key;
use crate::records::TimerEvent;

impl Applier<'_> {
    pub(super) fn timer(&mut self, key: Key, event: &TimerEvent) {
        let timers = &mut self.state.timers;
        match event {
            TimerEvent::Created(timer) => {
                timers.timers.insert(key, timer.clone());
                timers.by_owner.insert((timer.owner.key(), key), ());
                timers.due_dates.insert((timer.due_date, key), ());
            }
            TimerEvent::Triggered(timer) | TimerEvent::Canceled(timer) => {
                timers.timers.remove(&key);
                timers.by_owner.remove(&(timer.owner.key(), key));
                timers.due_dates.remove(&(timer.due_date, key));
            }
            TimerEvent::Migrated(timer) => timers.timers.insert(key, timer.clone()),
        }
    }
}
