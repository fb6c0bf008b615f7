//! Conditional events that wait for variables to change.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::{Node, Trigger};
use twinrun_bpmn::{ElementId, Text};

use super::{Owner, intents};
use crate::Key;

/// A subscription to a condition, which is in the model unless a migration has kept another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConditionalSubscriptionRecord {
    /// The subscription's event.
    pub catch_event_id: ElementId,
    /// The element instance that waits for it, or the definition that it starts.
    pub owner: Owner,
}

/// A condition with its filter.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// The expression, with its `=`.
    pub source: Text,
    /// Whether it is tested when a variable that it names is created.
    pub on_create: bool,
    /// Whether it is tested when a variable that it names is updated.
    pub on_update: bool,
}

/// The condition that a migrated subscription keeps, in place of its new event's.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptConditionRecord {
    /// The condition.
    pub condition: Condition,
    /// The variables that it names.
    pub variable_names: Vec<Text>,
    /// The element instance that holds the subscription.
    pub element_instance_key: Key,
}

impl Condition {
    /// An event's condition, if it has one.
    pub(crate) fn of(event: &Node) -> Option<Self> {
        let &Trigger::Conditional { ref condition, on_create, on_update } = event.trigger()? else {
            return None;
        };
        Some(Condition { source: condition.source().into(), on_create, on_update })
    }
}

intents! {
    /// The commands of conditional subscriptions. The record's key is the subscription's.
    pub enum ConditionalSubscriptionCommand {
        /// Triggers the event, whose condition was true.
        Trigger(Box<ConditionalSubscriptionRecord>),
    }
}

intents! {
    /// The events of conditional subscriptions.
    pub enum ConditionalSubscriptionEvent {
        /// The subscription is open.
        Created(Box<ConditionalSubscriptionRecord>),
        /// The subscription triggered its event, and stays open.
        Triggered(Box<ConditionalSubscriptionRecord>),
        /// The subscription is closed.
        Deleted(Box<ConditionalSubscriptionRecord>),
        /// The subscription belongs to another definition.
        Migrated(Box<ConditionalSubscriptionRecord>),
        /// The migrated subscription keeps the condition that it had.
        ConditionKept(Box<KeptConditionRecord>),
    }
}
