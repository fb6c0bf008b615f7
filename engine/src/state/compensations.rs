//! Compensation subscriptions.

use super::{Table, families};
use crate::Key;
use crate::records::CompensationSubscriptionRecord;

families! {
    /// The completed activities that can be compensated, or are being compensated.
    pub(crate) struct Compensations {
        /// Each subscription.
        COMPENSATION_SUBSCRIPTION subscriptions: Table<Key, CompensationSubscriptionRecord>,
        /// Each subscription under its scope.
        COMPENSATION_SUBSCRIPTION_BY_SCOPE by_scope: Table<(Key, Key), ()>,
        /// Each triggered subscription under its throw event.
        COMPENSATION_SUBSCRIPTION_BY_THROW_EVENT by_throw_event: Table<(Key, Key), ()>,
        /// The triggered subscription of each handler's instance or token.
        COMPENSATION_SUBSCRIPTION_BY_HANDLER by_handler: Table<Key, Key>,
    }
}

type KeyedSubscription<'a> = (Key, &'a CompensationSubscriptionRecord);

impl Compensations {
    /// The subscriptions that a scope holds, with their keys.
    pub fn of_scope(&self, scope_key: Key) -> impl Iterator<Item = KeyedSubscription<'_>> {
        self.listed(&self.by_scope, scope_key)
    }

    /// The subscriptions that a throw event waits for, with their keys.
    pub fn of_throw_event(&self, throw_key: Key) -> impl Iterator<Item = KeyedSubscription<'_>> {
        self.listed(&self.by_throw_event, throw_key)
    }

    fn listed<'a>(
        &'a self,
        index: &'a Table<(Key, Key), ()>,
        holder_key: Key,
    ) -> impl Iterator<Item = KeyedSubscription<'a>> {
        let keys = index.prefix(holder_key).map(|(&(_, key), _)| key);
        keys.filter_map(|key| Some((key, self.subscriptions.get(&key)?)))
    }
}
