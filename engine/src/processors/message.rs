//! Publishes messages, and starts instances with them.

use twinrun_bpmn::{ElementId, Text};

use super::{held_messages, message_subscription, start_events};
use crate::context::Context;
use crate::records::{
    Message, MessageCommand, MessageEvent, MessageRecord, MessageStartEvent, MessageStartRecord,
    NameSubscriptionRecord, Rejection, Response, StartLock,
};
use crate::state::NameSubscriptions;
use crate::{Key, PartitionId};

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &MessageCommand,
) -> Result<(), Rejection> {
    match command {
        MessageCommand::Publish(message) => publish(context, (**message).clone()).map(drop),
        MessageCommand::Correlate(message) => correlate(context, message),
        MessageCommand::Expire => expire(context, key),
    }
}

/// Gives the first process instance that the message is for, if there is one.
fn publish(context: &mut Context, message: Message) -> Result<Option<Key>, Rejection> {
    let Message { name, correlation_key, message_id, time_to_live_ms, .. } = &message;
    let home = PartitionId::of_correlation_key(correlation_key, context.config.partitions);
    if home != context.config.partition {
        return Err(Rejection::invalid_argument(format!("the key belongs to partition {home}")));
    }
    let id_entry = (name.clone(), correlation_key.clone(), message_id.clone());
    if context.state().messages.ids.contains(&id_entry) {
        return Err(Rejection::already_exists(format!("message {message_id} is still buffered")));
    }
    let key = context.next_key();
    let deadline = context.timestamp_ms().saturating_add(*time_to_live_ms);
    let record = MessageRecord { message: message.clone(), deadline };
    context.event(key, MessageEvent::Published(Box::new(record)));

    let mut first_receiver = None;
    let subscriptions = &context.state().message_subscriptions;
    let free = subscriptions.oldest_free(name, correlation_key, ElementId::default());
    for subscription_key in free.map(|(_, key)| key).collect::<Vec<_>>() {
        let receiver =
            message_subscription::send(context, subscription_key, key, &message.variables);
        first_receiver = first_receiver.or(receiver);
    }
    let starts = context.state().message_starts.named(name.clone());
    for start in starts.map(|(key, record)| (key, record.clone())).collect::<Vec<_>>() {
        let (messages, process_id) = (&context.state().messages, &start.1.owner.bpmn_process_id);
        if !messages.has_reached(key, process_id)
            && messages.lock_holder(process_id, correlation_key).is_none()
        {
            first_receiver.get_or_insert(start_instance(context, start, key, &message));
        }
    }
    held_messages::hold(context, key, &message);
    if *time_to_live_ms <= 0 {
        context.event(key, MessageEvent::Expired);
    }
    Ok(first_receiver)
}

fn correlate(context: &mut Context, message: &Message) -> Result<(), Rejection> {
    let message = Message { time_to_live_ms: 0, message_id: Text::default(), ..message.clone() };
    let receiver = publish(context, message)?;
    let receiver = receiver.ok_or_else(|| Rejection::not_found("nothing waits for the message"))?;
    context.respond(Response::Accepted(receiver));
    Ok(())
}

fn expire(context: &mut Context, key: Key) -> Result<(), Rejection> {
    match context.state().messages.messages.get(&key) {
        None => Err(Rejection::not_found("the message has expired before")),
        Some(record) if record.deadline > context.now_ms() => {
            Err(Rejection::invalid_state("the message's deadline has not come"))
        }
        Some(_) => {
            context.event(key, MessageEvent::Expired);
            Ok(())
        }
    }
}

fn start_instance(
    context: &mut Context,
    (subscription_key, subscription): (Key, NameSubscriptionRecord),
    message_key: Key,
    message: &Message,
) -> Key {
    let process_instance_key = context.next_key();
    let lock = StartLock {
        bpmn_process_id: subscription.owner.bpmn_process_id.clone(),
        correlation_key: message.correlation_key.clone(),
        process_instance_key,
    };
    held_messages::release(context, message_key, message.recipient(&lock.bpmn_process_id));
    let record = MessageStartRecord { message_key, lock };
    context.event(subscription_key, MessageStartEvent::Correlated(record));
    start_events::start(context, process_instance_key, &subscription, &message.variables);
    process_instance_key
}

/// Starts an instance with the oldest message that a lock, now free, has held back.
pub(super) fn start_next(context: &mut Context, freed: &StartLock) {
    let (state, now_ms) = (context.state(), context.now_ms());
    let StartLock { bpmn_process_id: process_id, correlation_key, .. } = freed;
    let Some(definition_key) = state.definitions.newest(process_id) else { return };
    let candidates = state.message_starts.of_owner(definition_key).filter_map(|(key, start)| {
        let oldest = state.messages.oldest_for(process_id, &start.name, correlation_key, now_ms)?;
        Some((oldest, (key, start)))
    });
    if let Some(((message_key, record), (key, start))) = candidates.min_by_key(|((key, _), _)| *key)
    {
        let (start, message) = ((key, start.clone()), record.message.clone());
        start_instance(context, start, message_key, &message);
    }
}
