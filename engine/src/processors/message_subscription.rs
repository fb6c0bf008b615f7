//! The message partition's side of the subscription handshake.

use twinrun_bpmn::Variables;

use super::held_messages;
use crate::context::Context;
use crate::records::{
    Closing, Delivery, MessageSubscriptionCommand as Command, MessageSubscriptionEvent as Event,
    MessageSubscriptionRecord, Opening, ProcessMessageSubscriptionCommand as Answer, Receipt,
    Rejection,
};
use crate::{Fault, Key};

pub(super) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    let subscription = context.state().message_subscriptions.subscriptions.get(&key);
    let recipient = subscription.map(|row| row.value.recipient());
    match command {
        Command::Create(opening) => open(context, key, opening)?,
        Command::Correlate(receipt) => {
            awaited_delivery(context, key, receipt.number)?;
            context.event(key, Event::Correlated(*receipt));
            let held = recipient.as_ref().and_then(|it| held_messages::oldest(context, it));
            take_oldest(context, key, held.map(|(key, variables)| (key, variables.clone())));
        }
        Command::Reject(number) => {
            let delivery = awaited_delivery(context, key, *number)?;
            take_back(context, key, &delivery);
        }
        Command::Delete(closing) => close(context, key, *closing)?,
    }
    if let Some(recipient) = recipient {
        held_messages::release_if_unwanted(context, &recipient);
    }
    Ok(())
}

fn open(context: &mut Context, key: Key, opening: &Opening) -> Result<(), Rejection> {
    let record = Box::new(opening.subscription.clone());
    let answer = Answer::Create(record.revision);
    match context.state().message_subscriptions.subscriptions.get(&key) {
        Some(known) if known.value.revision >= record.revision => {
            context.send_even_if_rejected(key.partition(), key, answer);
            return Err(Rejection::already_exists("the subscription is open"));
        }
        Some(_) => {
            context.event(key, Event::Migrated(record));
            context.send(key.partition(), key, answer);
        }
        None if may_be_closed(context, key, opening) => {
            return Err(Rejection::invalid_state("the subscription may have been closed since"));
        }
        None => {
            context.event(key, Event::Created(record));
            context.send(key.partition(), key, answer);
            take_oldest(context, key, None);
        }
    }
    Ok(())
}

/// Whether a request to open was overtaken by a request to close, perhaps for another subscription.
/// If the subscription is still wanted, its resend will carry a newer count. For an instance on
/// this partition, the state says exactly whether it is closed.
fn may_be_closed(context: &Context, key: Key, opening: &Opening) -> bool {
    let state = context.state();
    if key.partition() == context.config.partition {
        return state
            .process_subscriptions
            .subscriptions
            .get(&key)
            .is_none_or(|row| row.is_closing);
    }
    opening.closings < fence(context, key)
}

fn fence(context: &Context, key: Key) -> u64 {
    context.state().message_subscriptions.fences.get(&key.partition()).copied().unwrap_or(0)
}

fn close(context: &mut Context, key: Key, closing: Closing) -> Result<(), Rejection> {
    context.send_even_if_rejected(key.partition(), key, Answer::Delete);
    let group = &context.state().message_subscriptions;
    // An unknown subscription still raises the fence, as its request to open may be on the way.
    if !group.subscriptions.contains(&key) && closing.closings <= fence(context, key) {
        return Err(Rejection::not_found("the subscription is closed"));
    }
    match group.deliveries.get(&key).cloned() {
        Some(delivery) if delivery.number == closing.last_delivery => {
            context
                .event(key, Event::Correlated(Receipt { number: delivery.number, is_last: true }));
        }
        Some(delivery) => take_back(context, key, &delivery),
        None => {}
    }
    context.event(key, Event::Deleted(closing));
    Ok(())
}

fn awaited_delivery(context: &Context, key: Key, number: u32) -> Result<Delivery, Rejection> {
    let delivery = context.state().message_subscriptions.deliveries.get(&key);
    let awaited = delivery.filter(|delivery| delivery.number == number);
    let answered = || Rejection::not_found("the delivery was answered before");
    awaited.map(|delivery| (**delivery).clone()).ok_or_else(answered)
}

/// Reserves a message for a free subscription's process, and sends it. Gives the process instance.
pub(super) fn send(
    context: &mut Context,
    key: Key,
    message_key: Key,
    variables: &Variables,
) -> Option<Key> {
    let row = context.state().message_subscriptions.subscriptions.get(&key)?;
    let process_instance_key = row.value.process_instance_key;
    let delivery = Box::new(Delivery {
        number: row.deliveries + 1,
        message_key,
        bpmn_process_id: row.value.bpmn_process_id.clone(),
        variables: variables.clone(),
    });
    held_messages::release(context, message_key, row.value.recipient());
    context.event(key, Event::Correlating(delivery.clone()));
    context.send(key.partition(), key, Answer::Correlate(delivery));
    Some(process_instance_key)
}

/// Sends a subscription the oldest buffered message that its process has not had, or a held one
/// that is older.
fn take_oldest(context: &mut Context, key: Key, held: Option<(Key, Variables)>) {
    let state = context.state();
    let subscription = state.message_subscriptions.subscriptions.get(&key);
    let Some(row) = subscription.filter(|row| !row.is_spent) else { return };
    let MessageSubscriptionRecord { message_name, correlation_key, bpmn_process_id, .. } =
        &row.value;
    let now_ms =
        if context.fault(Fault::ExpiredMessageCorrelates) { i64::MIN } else { context.now_ms() };
    let oldest = state.messages.oldest_for(bpmn_process_id, message_name, correlation_key, now_ms);
    let buffered = oldest.map(|(key, record)| (key, record.message.variables.clone()));
    if let Some((message_key, variables)) = buffered.into_iter().chain(held).min_by_key(|it| it.0) {
        send(context, key, message_key, &variables);
    }
}

/// Frees a refused message, and offers it to another subscription of its process.
fn take_back(context: &mut Context, key: Key, delivery: &Delivery) {
    context.event(key, Event::Rejected);
    let state = context.state();
    let buffered = state.messages.messages.get(&delivery.message_key);
    let Some(record) = buffered.filter(|record| record.deadline > context.now_ms()) else { return };
    let (name, correlation_key) = (&record.message.name, &record.message.correlation_key);
    let process_id = &delivery.bpmn_process_id;
    let next =
        state.message_subscriptions.oldest_free(name, correlation_key, process_id.clone()).next();
    if let Some((_, other_key)) = next.filter(|&(other_id, _)| other_id == process_id) {
        send(context, other_key, delivery.message_key, &delivery.variables);
    }
}
