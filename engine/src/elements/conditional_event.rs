//! Conditional events.

use std::collections::BTreeMap;

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{ElementId, Expression, Text, Value};

use super::data::expressions::Evaluator;
use crate::Key;
use crate::context::Context;
use crate::records::{
    ConditionalSubscriptionCommand, ConditionalSubscriptionEvent, ConditionalSubscriptionRecord,
    Owner,
};

/// A variable that a write has created or changed.
pub(super) struct Change<'a> {
    pub scope_key: Key,
    pub name: &'a Text,
    pub is_new: bool,
}

/// Subscribes an instance, whose condition may hold at once, or a definition.
pub(crate) fn open(context: &mut Context, owner: Owner, event_id: &ElementId) {
    let (key, element_key) = (context.next_key(), owner.element_instance_key.some());
    let subscription =
        Box::new(ConditionalSubscriptionRecord { catch_event_id: event_id.clone(), owner });
    context.event(key, ConditionalSubscriptionEvent::Created(subscription));
    if let Some(element_key) = element_key {
        test(context, element_key, key, None);
    }
}

pub(super) fn close(context: &mut Context, owner_key: Key, is_chosen: &dyn Fn(&ElementId) -> bool) {
    let open = context.state().conditions.of_owner(owner_key);
    let chosen = open.filter(|(_, subscription)| is_chosen(&subscription.catch_event_id));
    for (key, subscription) in Vec::from_iter(chosen.map(|(key, open)| (key, open.clone()))) {
        context.event(key, ConditionalSubscriptionEvent::Deleted(Box::new(subscription)));
    }
}

/// Tests once each condition that reads a written variable, beginning with the outer scopes.
pub(super) fn after_write(context: &mut Context, changes: &[Change]) {
    // A scope is older than what lies in it, so the order of keys puts it first.
    let mut concerned = BTreeMap::<(Key, Key), WriteKinds>::new();
    for Change { scope_key, name, is_new } in changes {
        let watching = context.state().conditions.by_variable.prefix2(*scope_key, (*name).clone());
        for (&(_, _, element_key, key), _) in watching {
            let kinds = concerned.entry((element_key, key)).or_default();
            kinds.creation |= is_new;
            kinds.update |= !is_new;
        }
    }
    for ((element_key, key), kinds) in concerned {
        test(context, element_key, key, Some(kinds));
    }
}

/// What a write did to the variables that a condition names.
#[derive(Clone, Copy, Default)]
struct WriteKinds {
    creation: bool,
    update: bool,
}

/// Queues a trigger if the condition holds and, after a write, its filter admits what happened.
fn test(
    context: &mut Context,
    element_key: Key,
    key: Key,
    kinds: Option<WriteKinds>,
) -> Option<()> {
    let subscription = context.state().conditions.subscriptions.get(&(element_key, key))?.clone();
    let definition = context.definition(subscription.owner.process_definition_key).ok()?;
    let event = &definition[definition.find(&subscription.catch_event_id)?];
    let (condition, on_create, on_update) =
        match context.state().conditions.kept.get(&(element_key, key)) {
            Some(kept) => (&Expression::parse(&kept.source).ok()?, kept.on_create, kept.on_update),
            None => match event.trigger()? {
                Trigger::Conditional { condition, on_create, on_update } => {
                    (condition, *on_create, *on_update)
                }
                _ => return None,
            },
        };
    let holds = kinds
        .is_none_or(|kinds| (kinds.creation && on_create) || (kinds.update && on_update))
        && matches!(Evaluator::new(context, element_key).value(condition), Ok(Value::Bool(true)));
    if holds {
        context.command(key, ConditionalSubscriptionCommand::Trigger(subscription));
    }
    Some(())
}
