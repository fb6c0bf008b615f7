//! The instance partition's side of the subscription handshake.

use super::signal::can_trigger;
use crate::context::Context;
use crate::records::{
    Delivery, MessageSubscriptionCommand as Answer, ProcessMessageSubscriptionCommand as Command,
    ProcessMessageSubscriptionEvent as Event, ProcessMessageSubscriptionRecord, Receipt, Rejection,
};
use crate::state::ProcessSubscription;
use crate::{Fault, Key, PartitionId, elements};

pub(super) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    #[cfg(feature = "faults")]
    if *command == Command::Delete {
        crate::faults::closing_notes::remove(context, key);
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
    if number <= row.receipt.number
        && (row.receipt.is_last || !context.fault(Fault::ResentMessageTriggersAgain))
    {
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
