//! The instance partition's side of the subscription handshake.

use twinrun_bpmn::ElementId;

use super::signal::can_trigger;
use crate::context::Context;
use crate::records::{
    Delivery, MessageSubscriptionCommand as Answer, ProcessMessageSubscriptionCommand as Command,
    ProcessMessageSubscriptionEvent as Event, ProcessMessageSubscriptionRecord, Receipt, Rejection,
};
use crate::state::{Note, ProcessSubscription};
use crate::{Fault, Key, PartitionId, elements};

/// Lets an event wait for a message.
pub(crate) fn subscribe(context: &mut Context, record: ProcessMessageSubscriptionRecord) {
    let key = context.next_key();
    change(context, key, Event::Creating(Box::new(record)));
}

/// Closes an element instance's subscriptions for the chosen events.
pub(crate) fn unsubscribe(
    context: &mut Context,
    owner_key: Key,
    is_chosen: &dyn Fn(&ElementId) -> bool,
) {
    let open = context.state().process_subscriptions.of_owner(owner_key);
    let chosen = open.filter(|(_, record)| is_chosen(&record.catch_event_id));
    for key in chosen.map(|(key, _)| key).collect::<Vec<_>>() {
        if context.fault(Fault::R8) {
            context.notes().insert(Note::Closing(key), 0);
        }
        change(context, key, Event::Deleting);
    }
}

/// Changes a subscription, and asks the message's partition to follow.
pub(super) fn change(context: &mut Context, key: Key, event: Event) {
    context.event(key, event);
    let request = context.state().process_subscriptions.request(key, context.config.partitions);
    if let Some((to, command)) = request {
        context.send(to, key, command);
    }
}

pub(super) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    if context.fault(Fault::R8) && *command == Command::Delete {
        context.notes().remove(&Note::Closing(key));
    }
    let group = &context.state().process_subscriptions;
    let Some(row) = group.subscriptions.get(&key) else {
        return Err(Rejection::not_found("the subscription is gone"));
    };
    let is_opening = !row.is_closing && group.pending.contains(&key);
    match command {
        Command::Create(revision) if is_opening && *revision == row.revision => {
            context.event(key, Event::Created);
        }
        Command::Delete if row.is_closing => context.event(key, Event::Deleted),
        Command::Correlate(delivery) => return correlate(context, key, &row.clone(), delivery),
        _ => return Err(Rejection::invalid_state("the subscription waits for no such answer")),
    }
    Ok(())
}

fn correlate(
    context: &mut Context,
    key: Key,
    row: &ProcessSubscription,
    delivery: &Delivery,
) -> Result<(), Rejection> {
    let ProcessMessageSubscriptionRecord { owner, catch_event_id, interrupting, .. } = &row.value;
    let home =
        PartitionId::of_correlation_key(&row.value.correlation_key, context.config.partitions);
    let number = delivery.number;
    if number <= row.receipt.number && (row.receipt.is_last || !context.fault(Fault::S12)) {
        context.send_even_if_rejected(home, key, Answer::Correlate(row.receipt));
        return Err(Rejection::already_exists("the message has arrived before"));
    }
    if row.is_closing || !can_trigger(context, owner, catch_event_id) {
        context.send_even_if_rejected(home, key, Answer::Reject(number));
        return Err(Rejection::invalid_state("the event can no longer be triggered"));
    }
    let receipt = Receipt { number, is_last: *interrupting };
    context.event(key, Event::Correlated(receipt));
    context.send(home, key, Answer::Correlate(receipt));
    elements::trigger(context, owner.key(), catch_event_id, &delivery.variables);
    Ok(())
}
