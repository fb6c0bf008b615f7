//! Element instances, their tokens and their pending triggers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text, Value, Variables};

use super::families;
use crate::Key;
use crate::records::{Effect, ProcessEventRecord, ProcessInstanceRecord};

families! {
    /// The live element instances.
    pub(crate) struct Instances {
        /// Each instance.
        ELEMENT_INSTANCE_KEY elements: Table<Key, ElementInstance>,
        /// Each instance under its scope, and each called process under its call activity.
        ELEMENT_INSTANCE_PARENT_CHILD children: Table<(Key, Key), ()>,
        /// Each process instance, called or not, under its definition.
        PROCESS_INSTANCE_KEY_BY_DEFINITION_KEY by_definition: Table<(Key, Key), ()>,
        /// The tokens in flight, by scope and by the key of the instance that each will become.
        TOKENS_IN_FLIGHT tokens: Table<(Key, Key), Token>,
        /// The tokens that wait at joins, by scope, join and incoming flow.
        NUMBER_OF_TAKEN_SEQUENCE_FLOWS join_tokens: Table<(Key, ElementId, ElementId), u32>,
        /// How many incoming flows hold a token, by scope, whether the join is inclusive, and join.
        WAITING_JOINS joins: Table<(Key, bool, ElementId), u32>,
        /// The boundary events that interrupt an instance, if it has any.
        EVENT_SCOPE interrupting_events: Table<Key, Vec<ElementId>>,
        /// The pending triggers, by instance and trigger.
        EVENT_TRIGGER triggers: Table<(Key, Key), ProcessEventRecord>,
        /// The items of each multi-instance body.
        MULTI_INSTANCE_INPUT_COLLECTION input_collections: Table<Key, Arc<Vec<Value>>>,
        /// How far each multi-instance body has got.
        MULTI_INSTANCE_PROGRESS bodies: Table<Key, BodyProgress>,
        /// The type and retries of the first job of each ad-hoc subprocess that has a worker.
        AD_HOC_WORKERS ad_hoc_workers: Table<Key, (Text, i32)>,
    }
}

/// A live element instance.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ElementInstance {
    /// What and where the instance is.
    pub value: ProcessInstanceRecord,
    /// How far the instance has got.
    pub phase: Phase,
    /// What has interrupted the instance, if it is a scope.
    pub interruption: Option<Interruption>,
    /// Its place in its multi-instance body, from 0.
    pub item_index: Option<u32>,
    /// The number of call activities above it, if it is a process instance.
    pub call_depth: u32,
    /// Whether the instance is an ad-hoc subprocess that only waits for its children.
    pub is_done: bool,
}

/// The phases of a live element instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Phase {
    /// The instance applies input mappings and runs start listeners.
    Activating,
    /// The instance works or waits.
    Activated,
    /// The instance applies output mappings and runs end listeners.
    Completing,
    /// The instance waits for its children and its canceling listeners.
    Terminating,
}

/// How far the interruption of a scope has got. Its children can no longer move on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Interruption {
    /// The children are being terminated. Then a pending event subprocess starts, or the scope
    /// completes.
    Clearing,
    /// The children are gone, and only the event subprocess with this key may run.
    By(Key),
}

/// A token whose activation is queued.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Token {
    /// The element that the token activates.
    pub element_id: ElementId,
    /// The payload for an event subprocess's start event, or the new instance's locals.
    pub variables: Variables,
}

/// The children of a multi-instance body, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BodyProgress {
    /// Whether the children run one after another.
    pub is_sequential: bool,
    /// The number of items.
    pub total: u32,
    /// The children that have been created, queued ones included.
    pub created: u32,
    /// The children that have begun to activate.
    pub activated: u32,
    /// The children that have completed.
    pub completed: u32,
    /// The children that were terminated.
    pub terminated: u32,
}

impl ElementInstance {
    /// Whether the instance is activated and not interrupted.
    pub fn is_open(&self) -> bool {
        self.phase == Phase::Activated && self.interruption.is_none()
    }

    /// Whether the instance is terminating, or an interruption is terminating its children.
    pub fn is_being_cleared(&self) -> bool {
        self.phase == Phase::Terminating || self.interruption == Some(Interruption::Clearing)
    }

    /// Whether an interrupting event subprocess has begun in the instance.
    pub fn is_taken_over(&self) -> bool {
        matches!(self.interruption, Some(Interruption::By(_)))
    }
}

impl Instances {
    /// The phase of an instance, if it is live.
    pub fn phase(&self, key: Key) -> Option<Phase> {
        self.elements.get(&key).map(|instance| instance.phase)
    }

    /// Whether an instance is live, activated and not interrupted.
    pub fn is_open(&self, key: Key) -> bool {
        self.elements.get(&key).is_some_and(ElementInstance::is_open)
    }

    /// The keys of the instances directly in one, oldest first. A call activity holds its callee.
    pub fn children_of(&self, key: Key) -> impl Iterator<Item = Key> {
        self.children.prefix(key).map(|(&(_, child), _)| child)
    }

    /// Whether an instance has a child.
    pub fn has_children(&self, key: Key) -> bool {
        self.children_of(key).next().is_some()
    }

    /// Whether a scope holds a token: in flight, at a join, or a queued multi-instance child.
    pub fn has_tokens(&self, key: Key) -> bool {
        self.tokens.prefix(key).next().is_some()
            || self.joins.prefix(key).next().is_some()
            || self.bodies.get(&key).is_some_and(|body| body.activated < body.created)
    }

    /// Whether a scope holds no child and no token.
    pub fn is_idle(&self, key: Key) -> bool {
        !self.has_children(key) && !self.has_tokens(key)
    }

    /// An instance and the scopes around it, inside out, up to its process instance.
    pub fn scopes_from(&self, key: Key) -> impl Iterator<Item = Key> {
        std::iter::successors(Some(key), |key| self.elements.get(key)?.value.flow_scope_key.some())
    }

    /// Whether the child with this key may go on in a scope. A process instance has no scope, and
    /// may always go on.
    pub fn is_open_for(&self, scope_key: Key, child_key: Key) -> bool {
        scope_key == Key::NONE
            || self.elements.get(&scope_key).is_some_and(|scope| {
                scope.phase == Phase::Activated
                    && scope.interruption.is_none_or(|cause| cause == Interruption::By(child_key))
            })
    }

    /// An instance's pending trigger with this effect, and its key.
    pub fn trigger(&self, key: Key, effect: Effect) -> Option<(Key, &ProcessEventRecord)> {
        let mut triggers = self.triggers.prefix(key).map(|(&(_, key), trigger)| (key, trigger));
        triggers.find(|(_, trigger)| trigger.effect == effect)
    }

    /// Whether an event can still reach an instance.
    pub fn takes_trigger(&self, key: Key) -> bool {
        let is_final = |effect| matches!(effect, Effect::Caught | Effect::Boundary);
        self.elements.get(&key).is_some_and(|instance| {
            instance.phase == Phase::Activated
                && self.is_open_for(instance.value.flow_scope_key, key)
                && !self.triggers.prefix(key).any(|(_, trigger)| is_final(trigger.effect))
        })
    }
}
