//! Conditional events.

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{ElementId, Text, Value};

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

/// Tests each condition that one write concerns, once, those of outer scopes first.
pub(super) fn after_write(context: &mut Context, process_instance_key: Key, changes: &[Change]) {
    let Some(first) = changes.first() else { return };
    let state = context.state();
    let index = &state.conditions.by_process_instance;
    let subscription = |(&(_, element_key, key), _): (&(Key, Key, Key), _)| (element_key, key);
    // Each child of a wide body may hold a subscription, but its own locals concern it alone.
    let is_in_one_leaf = !state.instances.has_children(first.scope_key)
        && changes.iter().all(|change| change.scope_key == first.scope_key);
    // A scope is older than what lies in it, so the order of keys puts it first.
    let open: Vec<_> = match is_in_one_leaf {
        true => index.prefix2(process_instance_key, first.scope_key).map(subscription).collect(),
        false => index.prefix(process_instance_key).map(subscription).collect(),
    };
    for (element_key, key) in open {
        test(context, element_key, key, Some(changes));
    }
}

/// Queues a trigger if the condition holds and, after a write, one of the changes concerns it.
fn test(
    context: &mut Context,
    element_key: Key,
    key: Key,
    changes: Option<&[Change]>,
) -> Option<()> {
    let subscription = context.state().conditions.subscriptions.get(&(element_key, key))?.clone();
    let definition = context.definition(subscription.owner.process_definition_key).ok()?;
    let event = &definition[definition.find(&subscription.catch_event_id)?];
    let Trigger::Conditional { condition, on_create, on_update } = event.trigger()? else {
        return None;
    };
    let concerns = |change: &Change| {
        (if change.is_new { *on_create } else { *on_update })
            && condition.variable_names().contains(change.name)
            && context.state().instances.scopes_from(element_key).any(|key| key == change.scope_key)
    };
    let holds = changes.is_none_or(|changes| changes.iter().any(concerns))
        && matches!(Evaluator::new(context, element_key).value(condition), Ok(Value::Bool(true)));
    holds.then(|| context.command(key, ConditionalSubscriptionCommand::Trigger(subscription)))
}
