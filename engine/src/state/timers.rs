//! Timers that are set.

use super::families;
use crate::Key;
use crate::records::TimerRecord;

families! {
    /// The timers that are set.
    pub(crate) struct Timers {
        /// Each timer.
        TIMERS timers: Table<Key, Box<TimerRecord>>,
        /// Each timer under its element instance, or under the definition that it starts.
        TIMERS_BY_OWNER by_owner: Table<(Key, Key), ()>,
        /// Each timer by due date.
        TIMER_DUE_DATES due_dates: Table<(i64, Key), ()>,
    }
}

impl Timers {
    /// The timers of an element instance or a definition, with their keys.
    pub fn of_owner(&self, owner_key: Key) -> impl Iterator<Item = (Key, &TimerRecord)> {
        let keys = self.by_owner.prefix(owner_key).map(|(&(_, key), _)| key);
        keys.filter_map(|key| Some((key, &**self.timers.get(&key)?)))
    }
}
