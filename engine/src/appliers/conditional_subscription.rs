//! Applies the events of conditional subscriptions.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::Trigger;

use super::Applier;
use crate::Key;
use crate::records::{
    ConditionalSubscriptionEvent as Event, ConditionalSubscriptionRecord, KeptConditionRecord,
};

impl Applier<'_> {
    pub(super) fn conditional_subscription(&mut self, key: Key, event: &Event) {
        let conditions = &mut self.state.conditions;
        match event {
            Event::Created(subscription) | Event::Migrated(subscription) => {
                let owner = &subscription.owner;
                conditions.subscriptions.insert((owner.key(), key), subscription.clone());
                let entry = (owner.process_instance_key, owner.key(), key);
                conditions.by_process_instance.insert(entry, ());
                self.unwatch(key, owner.key());
                self.watch(key, subscription);
            }
            Event::Deleted(subscription) => {
                let owner = &subscription.owner;
                conditions.subscriptions.remove(&(owner.key(), key));
                let entry = (owner.process_instance_key, owner.key(), key);
                conditions.by_process_instance.remove(&entry);
                self.unwatch(key, owner.key());
            }
            Event::Triggered(_) => {}
            Event::ConditionKept(record) => self.keep_condition(key, record),
        }
        // Version 2 also removes the condition that the subscription has kept.
        if let (Event::Deleted(subscription), 2..) = (event, self.version) {
            self.state.conditions.kept.remove(&(subscription.owner.key(), key));
        }
    }

    fn keep_condition(&mut self, key: Key, record: &KeptConditionRecord) {
        let element_key = record.element_instance_key;
        self.state.conditions.kept.insert((element_key, key), record.condition.clone());
        self.unwatch(key, element_key);
        self.watch_names(key, element_key, &record.variable_names);
    }

    /// Lists an instance's subscription under each variable that could concern it.
    fn watch(&mut self, key: Key, subscription: &ConditionalSubscriptionRecord) -> Option<()> {
        let element_key = subscription.owner.element_instance_key.some()?;
        let definition = self.definition(subscription.owner.process_definition_key)?;
        let event = &definition[definition.find(&subscription.catch_event_id)?];
        let Trigger::Conditional { condition, .. } = event.trigger()? else { return None };
        self.watch_names(key, element_key, condition.variable_names());
        Some(())
    }

    fn watch_names(&mut self, key: Key, element_key: Key, names: &[Text]) {
        let conditions = &mut self.state.conditions;
        for name in names {
            for scope_key in self.state.instances.scopes_from(element_key) {
                conditions.by_variable.insert((scope_key, name.clone(), element_key, key), ());
                conditions.watched.insert((key, scope_key, name.clone()), ());
            }
        }
    }

    fn unwatch(&mut self, key: Key, element_key: Key) {
        let conditions = &mut self.state.conditions;
        for ((_, scope_key, name), _) in conditions.watched.prefix(key) {
            conditions.by_variable.remove(&(*scope_key, name.clone(), element_key, key));
        }
        conditions.watched.remove_prefix(key);
    }
}
