//! The events that wait for a name alone: signal events, and the message start events of processes.

use twinrun_bpmn::Text;

use super::{Table, families};
use crate::Key;
use crate::records::NameSubscriptionRecord;

families! {
    /// The open signal subscriptions.
    pub(crate) struct Signals {
        /// Each subscription by its element instance, or the definition that it starts, and its
        /// key.
        SIGNAL_SUBSCRIPTION_BY_OWNER by_owner: Table<(Key, Key), Box<NameSubscriptionRecord>>,
        /// The owner of each subscription, by name and key.
        SIGNAL_SUBSCRIPTION_BY_NAME_AND_KEY by_name: Table<(Text, Key), Key>,
    }
}

families! {
    /// The open subscriptions of message start events.
    pub(crate) struct MessageStarts {
        /// Each subscription by its definition and its key.
        MESSAGE_START_EVENT_SUBSCRIPTION_BY_OWNER by_owner:
            Table<(Key, Key), Box<NameSubscriptionRecord>>,
        /// The definition of each subscription, by name and key.
        MESSAGE_START_EVENT_SUBSCRIPTION_BY_NAME_AND_KEY by_name: Table<(Text, Key), Key>,
    }
}

/// A kind of subscription that is kept by owner and indexed by name.
pub(crate) trait NameSubscriptions {
    /// The subscriptions.
    fn rows(&self) -> &Table<(Key, Key), Box<NameSubscriptionRecord>>;

    /// Their owners by name.
    fn index(&self) -> &Table<(Text, Key), Key>;

    /// The subscriptions of an element instance or a definition, with their keys.
    fn of_owner(&self, owner_key: Key) -> impl Iterator<Item = (Key, &NameSubscriptionRecord)> {
        self.rows().prefix(owner_key).map(|(&(_, key), record)| (key, &**record))
    }

    /// The subscriptions to a name, with their keys, oldest first.
    fn named(&self, name: Text) -> impl Iterator<Item = (Key, &NameSubscriptionRecord)> {
        let entries = self.index().prefix(name);
        entries.filter_map(|(&(_, key), &owner)| Some((key, &**self.rows().get(&(owner, key))?)))
    }
}

macro_rules! name_subscriptions {
    ($($group:ty),*) => {$(
        impl NameSubscriptions for $group {
            fn rows(&self) -> &Table<(Key, Key), Box<NameSubscriptionRecord>> {
                &self.by_owner
            }

            fn index(&self) -> &Table<(Text, Key), Key> {
                &self.by_name
            }
        }

        impl $group {
            pub(crate) fn insert(&mut self, key: Key, record: &NameSubscriptionRecord) {
                self.by_owner.insert((record.owner.key(), key), Box::new(record.clone()));
                self.by_name.insert((record.name.clone(), key), record.owner.key());
            }

            pub(crate) fn remove(&mut self, key: Key, record: &NameSubscriptionRecord) {
                self.by_owner.remove(&(record.owner.key(), key));
                self.by_name.remove(&(record.name.clone(), key));
            }
        }
    )*};
}

name_subscriptions!(Signals, MessageStarts);
