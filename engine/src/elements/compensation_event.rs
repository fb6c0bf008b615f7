//! Compensation: remembering completed activities, and running their handlers.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Process, Variables};

use super::Element;
use super::lifecycle::{completion, tokens};
use crate::context::Context;
use crate::records::ProcessInstanceEvent::{
    ElementActivated, ElementActivating, ElementCompleted, ElementCompleting,
};
use crate::records::{
    CompensationSubscriptionEvent as Event, CompensationSubscriptionRecord as Subscription,
    ElementType, EventType,
};
use crate::state::Phase;
use crate::{Fault, Key};

fn owned<'a>(listed: impl Iterator<Item = (Key, &'a Subscription)>) -> Vec<(Key, Subscription)> {
    listed.map(|(key, subscription)| (key, subscription.clone())).collect()
}

/// Remembers an activity that can be compensated. An event subprocess forgets what it holds.
pub(super) fn before_completed(context: &mut Context, element: &Element) {
    if element.is(ElementType::EventSubProcess) {
        drop_subscriptions(context, element);
    }
    for boundary in element.boundaries().iter().map(|&boundary| &element.process()[boundary]) {
        if let Some(Trigger::Compensation { .. }) = boundary.trigger() {
            let subscription = Subscription {
                process_instance_key: element.value.process_instance_key,
                scope_key: element.value.flow_scope_key,
                boundary_event_id: boundary.id.clone(),
                throw_event_instance_key: Key::NONE,
                handler_instance_key: Key::NONE,
            };
            let key = context.next_key();
            context.event(key, Event::Created(subscription));
        }
    }
}

/// Deletes what a scope holds.
pub(super) fn drop_subscriptions(context: &mut Context, scope: &Element) {
    for (key, subscription) in owned(context.state().compensations.of_scope(scope.key)) {
        context.event(key, Event::Deleted(subscription));
    }
}

/// The most subscriptions that surely fit in a batch beside other work.
fn chunk_size(context: &Context) -> usize {
    const SUBSCRIPTION_BYTES: usize = 512;
    (context.config.batch_limit_bytes / SUBSCRIPTION_BYTES).max(1)
}

/// Whether a scope is terminating, and holds more than its last batch could delete.
pub(crate) fn must_shed(context: &Context, scope_key: Key) -> bool {
    let state = context.state();
    state.instances.phase(scope_key) == Some(Phase::Terminating)
        && state.compensations.of_scope(scope_key).nth(chunk_size(context)).is_some()
}

/// Deletes as much of what a scope holds as fits in a batch.
pub(crate) fn shed(context: &mut Context, scope_key: Key) {
    let held = context.state().compensations.of_scope(scope_key);
    for (key, subscription) in owned(held.take(chunk_size(context))) {
        context.event(key, Event::Deleted(subscription));
    }
}

/// Activates a throw event, which starts all its handlers at once and waits for them.
pub(super) fn throw(context: &mut Context, event: &Element, activity: Option<NodeIndex>) {
    event.write(context, ElementActivated);
    let state = context.state();
    let scope_key = event.value.flow_scope_key;
    let scope = state.instances.elements.get(&scope_key).map(|scope| &scope.value);
    let around = scope.filter(|scope| scope.bpmn_element_type == ElementType::EventSubProcess);
    let scope_keys = [scope_key].into_iter().chain(around.map(|scope| scope.flow_scope_key));
    for (key, subscription) in owned(scope_keys.flat_map(|key| state.compensations.of_scope(key))) {
        let Some((boundary, handler)) = covered(event.process(), &subscription, activity) else {
            continue;
        };
        let mut triggered = Subscription { throw_event_instance_key: event.key, ..subscription };
        if let Some(earlier_throw) = subscription.throw_event_instance_key.some() {
            if context.fault(Fault::CompensationLeavesSubscriptions)
                && !context.state().instances.elements.contains(&earlier_throw)
            {
                context.event(key, Event::Triggered(triggered));
            }
            continue;
        }
        let boundary = event.sibling(context.next_key(), boundary);
        let handler = event.sibling(context.next_key(), handler);
        triggered.handler_instance_key = handler.key;
        context.event(key, Event::Triggered(triggered));
        for step in [ElementActivating, ElementActivated, ElementCompleting, ElementCompleted] {
            boundary.write(context, step);
        }
        tokens::send(context, handler, Variables::new());
    }
    complete_if_done(context, event.key);
}

/// The boundary event and the handler of a subscription, if it is for this activity or one in it.
fn covered(
    process: &Process,
    subscription: &Subscription,
    activity: Option<NodeIndex>,
) -> Option<(NodeIndex, NodeIndex)> {
    let boundary = process.find(&subscription.boundary_event_id)?;
    let NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { handler }, .. } =
        process[boundary].kind
    else {
        return None;
    };
    activity
        .is_none_or(|activity| process.outward(attached_to).any(|node| node == activity))
        .then_some((boundary, handler))
}

/// If the instance that has ended was a compensation handler, tells the throw event that waits for
/// it.
pub(super) fn after_end(context: &mut Context, element: &Element) {
    let compensations = &context.state().compensations;
    let Some(&key) = compensations.by_handler.get(&element.key) else { return };
    let Some(subscription) = compensations.subscriptions.get(&key).cloned() else { return };
    #[cfg(feature = "faults")]
    let (key, subscription) = confused_with(context, key, subscription);
    let throw_key = subscription.throw_event_instance_key;
    if !context.fault(Fault::CompensationLeavesSubscriptions)
        || context.state().instances.takes_trigger(throw_key)
    {
        context.event(key, Event::Completed(subscription));
        complete_if_done(context, throw_key);
    }
}

/// The planted fault S26 knows a subscription only by its process instance and its boundary event.
#[cfg(feature = "faults")]
fn confused_with(context: &Context, key: Key, own: Subscription) -> (Key, Subscription) {
    let is_alike = |other: &Subscription| {
        other.process_instance_key == own.process_instance_key
            && other.boundary_event_id == own.boundary_event_id
            && other.throw_event_instance_key != Key::NONE
            && other.scope_key != own.scope_key
    };
    if context.fault(Fault::HandlerCompletesOtherThrow) {
        let mut older = context.state().compensations.subscriptions.range(..key);
        if let Some((&key, other)) = older.find(|(_, other)| is_alike(other)) {
            return (key, other.clone());
        }
    }
    (key, own)
}

fn complete_if_done(context: &mut Context, throw_key: Key) {
    if context.state().compensations.of_throw_event(throw_key).next().is_none()
        && let Some(event) = Element::load(context, throw_key)
    {
        completion::queue(context, &event);
    }
}

/// Deletes what a terminating throw event waits for. Its handlers run on.
pub(super) fn abort(context: &mut Context, element: &Element) {
    if element.value.bpmn_event_type == EventType::Compensation
        && !context.fault(Fault::CompensationLeavesSubscriptions)
    {
        for (key, subscription) in owned(context.state().compensations.of_throw_event(element.key))
        {
            context.event(key, Event::Deleted(subscription));
        }
    }
}
