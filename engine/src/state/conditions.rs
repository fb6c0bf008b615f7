//! Open conditional subscriptions.

use super::families;
use crate::Key;
use crate::records::ConditionalSubscriptionRecord;

families! {
    /// The open conditional subscriptions.
    pub struct Conditions {
        /// Each subscription by its element instance, or the definition that it starts, and its key.
        CONDITIONAL_SUBSCRIPTION_BY_OWNER subscriptions:
            Table<(Key, Key), Box<ConditionalSubscriptionRecord>>,
        /// Each subscription by process instance, owner and key. A start event's process instance
        /// is [`Key::NONE`].
        CONDITIONAL_SUBSCRIPTION_BY_PROCESS_INSTANCE by_process_instance: Table<(Key, Key, Key), ()>,
    }
}

impl Conditions {
    /// The subscriptions of an element instance or a definition, with their keys.
    pub fn of_owner(
        &self,
        owner_key: Key,
    ) -> impl Iterator<Item = (Key, &ConditionalSubscriptionRecord)> {
        self.subscriptions.prefix(owner_key).map(|(&(_, key), record)| (key, &**record))
    }
}
