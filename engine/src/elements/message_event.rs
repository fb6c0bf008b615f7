//! Waiting for messages, in events and receive tasks. Sending one is a job like any other.

use twinrun_bpmn::model::{Message, Node};
use twinrun_bpmn::{ElementId, Text, Value};

use super::data::expressions::{Evaluator, wrong_type};
use super::lifecycle::triggers;
use super::{Element, Failure};
use crate::Key;
use crate::context::Context;
use crate::records::{ProcessMessageSubscriptionEvent as Event, ProcessMessageSubscriptionRecord};

pub(super) fn correlation_key(scope: Evaluator, message: &Message) -> Result<Text, Failure> {
    let Some(expression) = &message.correlation_key else { return Ok(Text::default()) };
    match scope.value(expression)? {
        Value::String(key) => Ok(key),
        Value::Int(number) => Ok(number.to_string().into()),
        Value::Float(number) => Ok((number.0 as i64).to_string().into()),
        other => Err(wrong_type(expression, "a string or a number", &other)),
    }
}

pub(super) fn open(
    context: &mut Context,
    element: &Element,
    event: &Node,
    message_name: Text,
    correlation_key: Text,
) {
    let subscription = ProcessMessageSubscriptionRecord {
        message_name,
        correlation_key,
        catch_event_id: event.id.clone(),
        interrupting: triggers::is_interrupting(event),
        owner: element.owner(),
    };
    let key = context.next_key();
    change(context, key, Event::Creating(Box::new(subscription)));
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
        #[cfg(feature = "faults")]
        crate::faults::closing_notes::add(context, key);
        change(context, key, Event::Deleting);
    }
}

/// Changes a subscription, and asks the message's partition to follow.
pub(crate) fn change(context: &mut Context, key: Key, event: Event) {
    context.event(key, event);
    let request = context.state().process_subscriptions.request(key, context.config.partitions);
    if let Some((to, command)) = request {
        context.send(to, key, command);
    }
}
