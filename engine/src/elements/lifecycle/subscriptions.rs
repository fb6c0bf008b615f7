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

/// The events that an instance subscribes to as it activates.
fn own_events(element: &Element) -> impl Iterator<Item = NodeIndex> {
    let is_gateway = element.is(ElementType::EventBasedGateway);
    let flows = if is_gateway { &element.node().outgoing[..] } else { &[] };
    let waits =
        element.is(ElementType::IntermediateCatchEvent) || element.is(ElementType::ReceiveTask);
    (waits.then_some(element.index).into_iter())
        .chain(flows.iter().map(|&flow| element.process()[flow].target))
        .chain(element.boundaries().iter().copied())
}

/// Opens the subscriptions of an instance that activates. Its event subprocesses wait for its start
/// event, unless it is an ad-hoc subprocess, which has none.
pub(crate) fn subscribe(context: &mut Context, element: &Element) -> Result<(), Failure> {
    if element.is(ElementType::AdHocSubProcess) {
        subscribe_missing(context, element, &|_| false)
    } else {
        open(context, element, &mut own_events(element))
    }
}

/// Opens each subscription that an activated instance should have, but for those that it has.
pub(crate) fn subscribe_missing(
    context: &mut Context,
    element: &Element,
    has: &dyn Fn(&ElementId) -> bool,
) -> Result<(), Failure> {
    let is_listening = event_sub_process::can_start_in(context, element);
    let starts = event_sub_process::start_events(element).filter(|_| is_listening);
    let events = own_events(element).chain(starts);
    open(context, element, &mut events.filter(|&event| !has(&element.process()[event].id)))
}

/// Subscribes an instance to events: to all of them, or to none.
pub(crate) fn open(
    context: &mut Context,
    element: &Element,
    events: &mut dyn Iterator<Item = NodeIndex>,
) -> Result<(), Failure> {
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
                correlation_key: message_event::correlation_key(context, element, event, message)?,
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
pub(super) fn unsubscribe_all(context: &mut Context, element: &Element) {
    // Most kinds of element cannot have a subscription, and skipping them saves four look-ups.
    if own_events(element).next().is_some() || element.node().is_scope() {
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
