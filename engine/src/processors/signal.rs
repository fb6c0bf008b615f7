//! Broadcasts signals, and keeps their subscriptions.

use twinrun_bpmn::{ElementId, Text, Variables};

use super::{distribution, start_events};
use crate::context::Context;
use crate::records::{
    Distributed, NameSubscriptionRecord, Owner, Rejection, SignalCommand, SignalEvent,
    SignalRecord, SignalSubscriptionEvent,
};
use crate::state::NameSubscriptions;
use crate::{Key, elements};

/// Lets an event wait for a signal.
pub(crate) fn subscribe(
    context: &mut Context,
    owner: Owner,
    catch_event_id: ElementId,
    name: Text,
) {
    let record = NameSubscriptionRecord { name, catch_event_id, owner };
    let key = context.next_key();
    context.event(key, SignalSubscriptionEvent::Created(Box::new(record)));
}

/// Closes an element instance's or a definition's subscriptions for the chosen events.
pub(crate) fn unsubscribe(
    context: &mut Context,
    owner_key: Key,
    is_chosen: &dyn Fn(&ElementId) -> bool,
) {
    let open = context.state().signals.of_owner(owner_key);
    let chosen = open.filter(|(_, record)| is_chosen(&record.catch_event_id));
    for (key, record) in chosen.map(|(key, record)| (key, record.clone())).collect::<Vec<_>>() {
        context.event(key, SignalSubscriptionEvent::Deleted(Box::new(record)));
    }
}

/// Queues a broadcast.
pub(crate) fn throw(context: &mut Context, signal_name: Text, variables: Variables) {
    context.command(Key::NONE, SignalCommand::Broadcast(SignalRecord { signal_name, variables }));
}

pub(super) fn broadcast(context: &mut Context, signal: &SignalRecord) -> Result<(), Rejection> {
    let key = context.next_key();
    deliver(context, key, signal);
    distribution::start(context, key, || Distributed::Signal(signal.clone()));
    Ok(())
}

/// Triggers what waits on this partition. Only a signal's own partition starts instances.
pub(super) fn deliver(context: &mut Context, key: Key, signal: &SignalRecord) {
    context.event(key, SignalEvent::Broadcasted(signal.clone()));
    let is_origin = key.partition() == context.config.partition;
    let open = context.state().signals.named(signal.signal_name.clone());
    for record in open.map(|(_, record)| record.clone()).collect::<Vec<_>>() {
        let NameSubscriptionRecord { owner, catch_event_id, .. } = &record;
        let is_start_event = owner.element_instance_key == Key::NONE;
        if is_start_event && is_origin {
            let instance_key = context.next_key();
            start_events::start(context, instance_key, &record, &signal.variables);
        } else if !is_start_event && can_trigger(context, owner, catch_event_id) {
            elements::trigger(context, owner.key(), catch_event_id, &signal.variables);
        }
    }
}

/// Whether an event of an element instance can be triggered now. If not, it never can.
pub(super) fn can_trigger(context: &Context, owner: &Owner, event_id: &ElementId) -> bool {
    !context.state().bookkeeping.banned.contains(&owner.process_instance_key)
        && elements::can_trigger(context, owner.key(), event_id)
}
