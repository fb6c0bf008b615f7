//! Throwing signals, and waiting for them.

use twinrun_bpmn::{ElementId, Expression, Text};

use super::data::expressions::Evaluator;
use super::lifecycle::activation;
use super::{Element, Failure};
use crate::Key;
use crate::context::Context;
use crate::records::{
    NameSubscriptionRecord, Owner, SignalCommand, SignalRecord, SignalSubscriptionEvent,
};
use crate::state::NameSubscriptions;

/// Broadcasts the event's locals, and does not wait.
pub(super) fn throw(
    context: &mut Context,
    event: &Element,
    name: &Expression,
) -> Result<(), Failure> {
    let signal_name = Evaluator::new(context, event.key).text(name)?;
    let variables = context.state().variables.locals(event.key);
    context.command(Key::NONE, SignalCommand::Broadcast(SignalRecord { signal_name, variables }));
    activation::pass(context, event)
}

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
