//! Opening and closing what an element instance waits for.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Task, Trigger};
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{ElementId, Text};

use crate::Key;
use crate::context::Context;
use crate::elements::data::expressions::Evaluator;
use crate::elements::{
    Element, Failure, conditional_event, event_sub_process, message_event, signal_event,
    timer_event,
};
use crate::records::ElementType;

/// A subscription whose expressions are evaluated.
enum Wait {
    Message { name: Text, correlation_key: Text },
    Signal { name: Text },
    Timer(Schedule),
    Condition,
}

/// Whether a node is triggered through a subscription. Errors, escalations, links and compensation
/// are looked up when they are thrown.
pub(crate) fn needs_subscription(node: &Node) -> bool {
    use Trigger::{Conditional, Message, Signal, Timer};
    matches!(node.kind, NodeKind::Task(Task::Receive(_)))
        || matches!(node.trigger(), Some(Message(_) | Timer(_) | Signal(_) | Conditional { .. }))
}

/// The instance itself if it waits, the events after it if it is a gateway, and its boundary events.
fn own_events(element: &Element) -> impl Iterator<Item = NodeIndex> {
    let is_gateway = element.is(ElementType::EventBasedGateway);
    let flows = if is_gateway { &element.node().outgoing[..] } else { &[] };
    let waits =
        element.is(ElementType::IntermediateCatchEvent) || element.is(ElementType::ReceiveTask);
    (waits.then_some(element.index).into_iter())
        .chain(flows.iter().map(|&flow| element.process()[flow].target))
        .chain(element.boundaries().iter().copied())
}

/// Every event that can reach an instance: its own, and those of its event subprocesses.
pub(crate) fn events_of(element: &Element) -> impl Iterator<Item = NodeIndex> {
    own_events(element).chain(event_sub_process::start_events(element))
}

/// Subscribes an instance to its events: to all of them, or to none.
pub(crate) fn subscribe(context: &mut Context, element: &Element) -> Result<(), Failure> {
    subscribe_missing(context, element, &|_| false)
}

/// As [`subscribe`], but leaves out the events that it `has` already.
pub(crate) fn subscribe_missing(
    context: &mut Context,
    element: &Element,
    has: &dyn Fn(&ElementId) -> bool,
) -> Result<(), Failure> {
    let events = events_of(element).filter(|&event| !has(&element.process()[event].id));
    let mut waits = Vec::new();
    for event in events.map(|event| &element.process()[event]) {
        if let Some(wait) = evaluate(context, element, event)? {
            waits.push((event, wait));
        }
    }
    for (event, wait) in waits {
        let (owner, id) = (element.owner(), &event.id);
        match wait {
            Wait::Message { name, correlation_key } => {
                message_event::open(context, element, event, name, correlation_key);
            }
            Wait::Signal { name } => signal_event::subscribe(context, owner, id.clone(), name),
            Wait::Timer(schedule) => timer_event::set(context, owner, id, &schedule),
            Wait::Condition => conditional_event::open(context, owner, id),
        }
    }
    Ok(())
}

fn evaluate(context: &Context, element: &Element, event: &Node) -> Result<Option<Wait>, Failure> {
    let scope = Evaluator::new(context, element.key);
    Ok(Some(match (&event.kind, event.trigger()) {
        (NodeKind::Task(Task::Receive(message)), _) | (_, Some(Trigger::Message(message))) => {
            Wait::Message {
                name: scope.text(&message.name)?,
                correlation_key: message_event::correlation_key(scope, message)?,
            }
        }
        (_, Some(Trigger::Signal(name))) => Wait::Signal { name: scope.text(name)? },
        (_, Some(Trigger::Timer(timer))) => Wait::Timer(timer_event::schedule(
            timer,
            &|name| scope.variable(name),
            context.now_ms(),
        )?),
        (_, Some(Trigger::Conditional { .. })) => Wait::Condition,
        _ => return Ok(None),
    }))
}

/// Closes every subscription of an instance.
pub(crate) fn unsubscribe_all(context: &mut Context, element: &Element) {
    // Most kinds of element cannot have a subscription, and skipping them saves four look-ups.
    if events_of(element).next().is_some() {
        unsubscribe(context, element.key, &|_| true);
    }
}

/// Closes the chosen subscriptions of an instance, or a definition's timers and conditions.
pub(crate) fn unsubscribe(context: &mut Context, key: Key, is_chosen: &dyn Fn(&ElementId) -> bool) {
    timer_event::cancel(context, key, is_chosen);
    conditional_event::close(context, key, is_chosen);
    message_event::unsubscribe(context, key, is_chosen);
    signal_event::unsubscribe(context, key, is_chosen);
}
