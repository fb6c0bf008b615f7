//! Events reaching the element instances that wait for them.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind};
use twinrun_bpmn::{ElementId, Variables};

use super::completion;
use crate::Key;
use crate::context::Context;
use crate::elements::{
    Element, boundary_event, conditional_event, event_sub_process, message_event,
};
use crate::records::{Effect, ElementType, ProcessEventEvent, ProcessEventRecord};

/// What a trigger did to the instance that took it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Impact {
    /// The instance's own work is over.
    Interrupted,
    /// The instance goes on, beside a new path.
    Undisturbed,
}

/// Whether an event happens at most once for the instance that waits for it.
pub(crate) fn is_interrupting(event: &Node) -> bool {
    use NodeKind::{Boundary, Start};
    !matches!(event.kind, Start { interrupting: false, .. } | Boundary { interrupting: false, .. })
}

/// Whether an instance takes a trigger for one of its events. An instance that refuses never takes
/// it later.
pub(crate) fn can_trigger(context: &Context, element_key: Key, event_id: &ElementId) -> bool {
    let Some((element, event)) = find(context, element_key, event_id) else { return false };
    let instances = &context.state().instances;
    let is_start = ElementType::of(&element.process()[event].kind) == ElementType::StartEvent;
    instances.takes_trigger(element_key) && (!is_start || instances.is_open(element_key))
}

/// Triggers an event of an instance that [`can_trigger`] it.
pub(crate) fn trigger(
    context: &mut Context,
    element_key: Key,
    event_id: &ElementId,
    payload: &Variables,
) {
    if let Some((element, event)) = find(context, element_key, event_id) {
        // Other subscriptions, and one to a signal, stay until the instance closes them all.
        if is_interrupting(&element.process()[event]) {
            message_event::unsubscribe(context, element_key, &|id| id == event_id);
            conditional_event::close(context, element_key, &|id| id == event_id);
        }
        fire(context, &element, event, payload);
    }
}

fn find(context: &Context, key: Key, event_id: &ElementId) -> Option<(Element, NodeIndex)> {
    let element = Element::load(context, key)?;
    let event = element.process().find(event_id)?;
    Some((element, event))
}

pub(crate) fn fire(
    context: &mut Context,
    element: &Element,
    event: NodeIndex,
    payload: &Variables,
) -> Impact {
    match element.process()[event].kind {
        NodeKind::Boundary { .. } => boundary_event::trigger(context, element, event, payload),
        NodeKind::Start { .. } => event_sub_process::trigger(context, element, event, payload),
        _ => {
            hold(context, element, event, Effect::Caught, payload);
            completion::queue(context, element);
            Impact::Interrupted
        }
    }
}

/// Keeps a trigger with an instance until a later step acts on it.
pub(crate) fn hold(
    context: &mut Context,
    element: &Element,
    target: NodeIndex,
    effect: Effect,
    payload: &Variables,
) {
    let trigger = ProcessEventRecord {
        process_instance_key: element.value.process_instance_key,
        scope_key: element.key,
        target_element_id: element.process()[target].id.clone(),
        effect,
        variables: payload.clone(),
    };
    let key = context.next_key();
    context.event(key, ProcessEventEvent::Triggering(trigger));
}

/// Takes a held trigger from an instance, and gives its target and its payload.
pub(crate) fn release(
    context: &mut Context,
    element: &Element,
    effect: Effect,
) -> Option<(NodeIndex, Variables)> {
    let (key, trigger) = context.state().instances.trigger(element.key, effect)?;
    let mut trigger = trigger.clone();
    let target = match effect {
        // A migration may have given the instance another element since it got its result.
        Effect::Result => element.index,
        _ => element.process().find(&trigger.target_element_id)?,
    };
    let payload = std::mem::take(&mut trigger.variables);
    context.event(key, ProcessEventEvent::Triggered(trigger));
    Some((target, payload))
}

/// Uses up the payload of an instance that completes, so that a retry does not write it again.
pub(super) fn take_payload(context: &mut Context, element: &Element) -> Variables {
    let mut pending = context.state().instances.triggers.prefix(element.key).map(|(_, it)| it);
    let effect = pending.find(|trigger| !trigger.variables.is_empty()).map(|it| it.effect);
    drop(pending);
    effect.and_then(|effect| release(context, element, effect)).map(|it| it.1).unwrap_or_default()
}
