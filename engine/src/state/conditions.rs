//! Open conditional subscriptions.

use twinrun_bpmn::Text;

use super::families;
use crate::Key;
use crate::records::{Condition, ConditionalSubscriptionRecord};

families! {
    /// The open conditional subscriptions.
    pub(crate) struct Conditions {
        /// Each subscription by its element instance, or the definition that it starts, and its
        /// key.
        CONDITIONAL_SUBSCRIPTION_BY_OWNER subscriptions:
            Table<(Key, Key), Box<ConditionalSubscriptionRecord>>,
        /// Each subscription by process instance, owner and key. A start event's process instance
        /// is [`Key::NONE`].
        CONDITIONAL_SUBSCRIPTION_BY_PROCESS_INSTANCE by_process_instance: Table<(Key, Key, Key), ()>,
        /// Each instance's subscription by a scope that it sees, a name in its condition, its
        /// instance and its key, so that a write finds just those that it concerns.
        CONDITIONAL_SUBSCRIPTION_BY_VARIABLE by_variable: Table<(Key, Text, Key, Key), ()>,
        /// The same entries by subscription, scope and name.
        CONDITIONAL_SUBSCRIPTION_VARIABLES watched: Table<(Key, Key, Text), ()>,
        /// The condition of each migrated subscription whose new event has another, by element
        /// instance and key.
        CONDITIONAL_SUBSCRIPTION_KEPT kept: Table<(Key, Key), Condition>,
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
