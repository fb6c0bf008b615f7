//! From a token to an element instance that works or waits.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{ListenerEvent, NodeKind, Thrown};

use super::{completion, incidents, listeners, subscriptions, triggers};
use crate::Key;
use crate::context::Context;
use crate::elements::data::mappings;
use crate::elements::{
    Element, Failure, ad_hoc, call_activity, compensation_event, error_event, escalation_event,
    exclusive_gateway, inclusive_gateway, multi_instance, parallel_gateway, signal_event,
    start_event, task, write_local,
};
use crate::records::ProcessInstanceEvent::{ElementActivated, ElementActivating};
use crate::records::{Effect, ElementType, ProcessInstanceRecord, Rejection};

/// Turns the token behind a queued activation into an instance, if it is still there. The token's
/// variables become its locals, or else the payload of its start event.
pub(crate) fn admit(
    context: &mut Context,
    key: Key,
    value: &ProcessInstanceRecord,
    has_locals: bool,
) -> Result<Element, Rejection> {
    let scope = Element::load(context, value.flow_scope_key);
    let instances = &context.state().instances;
    let scope = scope.filter(|scope| instances.is_open_for(scope.key, key));
    let scope = scope.ok_or_else(|| Rejection::invalid_state("its scope is not open"))?;
    let token = instances.tokens.get(&(scope.key, key));
    let body = instances.bodies.get(&scope.key);
    // A migration may have renamed what the command names, so the element is read from the state.
    let index = match (token, body) {
        (Some(token), _) => scope.process().find(&token.element_id),
        (None, Some(body)) => (body.activated < body.created).then_some(scope.index),
        (None, None) => scope.process().find(&value.element_id).filter(|&join| {
            match scope.process()[join].kind {
                NodeKind::ParallelGateway => parallel_gateway::may_fire(context, &scope, join),
                NodeKind::InclusiveGateway => inclusive_gateway::can_fire(context, &scope, join),
                _ => false,
            }
        }),
    };
    let index = index.ok_or_else(|| Rejection::invalid_state("it lacks the tokens to activate"))?;
    let payload = token.map(|token| token.variables.clone()).unwrap_or_default();
    let element = scope.child(key, index);
    element.write(context, ElementActivating);
    if has_locals {
        write_local(context, &element, &payload);
    } else if !payload.is_empty()
        && let Some(start) = start_event::of(element.process(), index)
    {
        triggers::hold(context, &element, start, Effect::Start, &payload);
    }
    Ok(element)
}

/// Activates an instance that has just been admitted.
pub(crate) fn begin(context: &mut Context, element: &Element) {
    run(context, element);
    // A join that waits for a listener or an incident may have left tokens that can fire it again.
    let is_held_up = |key| context.state().instances.elements.contains(key);
    if element.is(ElementType::InclusiveGateway) && is_held_up(&element.key) {
        inclusive_gateway::test_joins(context, element.value.flow_scope_key);
    }
}

/// Activates an instance that is activating, as far as it goes without waiting.
pub(crate) fn run(context: &mut Context, element: &Element) {
    let step = prepare(context, element);
    incidents::raise_on_failure(context, element, step);
}

fn prepare(context: &mut Context, element: &Element) -> Result<(), Failure> {
    if element.is(ElementType::MultiInstanceBody) {
        return listeners::run_from(context, element, ListenerEvent::BeforeAll, 0);
    }
    if let Some(settings) = element.as_child_of_body() {
        multi_instance::set_locals(context, element, settings);
    }
    if let NodeKind::AdHoc(settings) = &element.node().kind {
        ad_hoc::set_locals(context, element, settings);
    }
    mappings::apply_inputs(context, element)?;
    listeners::run_from(context, element, ListenerEvent::Start, 0)
}

/// Runs each element's own part of its activation, after the start listeners. That part evaluates
/// all of its expressions before it calls [`enter`], so that a failure leaves nothing open.
pub(super) fn finish(context: &mut Context, element: &Element) -> Result<(), Failure> {
    let node = element.node();
    if let Some(settings) = node.multi_instance.as_deref().filter(|_| element.is_wrapper()) {
        return multi_instance::activate(context, element, settings);
    }
    match &node.kind {
        NodeKind::Process | NodeKind::SubProcess | NodeKind::EventSubProcess => {
            // Its start event will open its subscriptions.
            element.write(context, ElementActivated);
            start_event::start(context, element);
            Ok(())
        }
        NodeKind::Task(kind) => task::activate(context, element, kind),
        NodeKind::AdHoc(settings) => ad_hoc::activate(context, element, settings),
        NodeKind::Call(call) => call_activity::activate(context, element, call),
        NodeKind::ExclusiveGateway => exclusive_gateway::activate(context, element),
        NodeKind::InclusiveGateway => inclusive_gateway::activate(context, element),
        NodeKind::ParallelGateway => {
            completion::pass_gateway(context, element, &node.outgoing);
            Ok(())
        }
        NodeKind::EventBasedGateway => enter(context, element),
        NodeKind::Catch(_) if subscriptions::needs_subscription(node) => enter(context, element),
        NodeKind::Start { .. } | NodeKind::Boundary { .. } | NodeKind::Catch(_) => {
            pass(context, element)
        }
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
            Thrown::None | Thrown::Link(_) | Thrown::Terminate => pass(context, element),
            Thrown::Message(job) => task::activate_job(context, element, job),
            Thrown::Signal(name) => signal_event::throw(context, element, name),
            Thrown::Error(code) => error_event::throw(context, element, code),
            Thrown::Escalation(code) => escalation_event::throw(context, element, code),
            Thrown::Compensation(activity) => {
                compensation_event::throw(context, element, *activity);
                Ok(())
            }
        },
    }
}

/// Opens the element's subscriptions, all or none, and makes it activated.
pub(crate) fn enter(context: &mut Context, element: &Element) -> Result<(), Failure> {
    subscriptions::subscribe(context, element)?;
    element.write(context, ElementActivated);
    Ok(())
}

/// Activates an element that does not wait, and so subscribes to nothing.
pub(crate) fn pass(context: &mut Context, element: &Element) -> Result<(), Failure> {
    element.write(context, ElementActivated);
    completion::queue(context, element);
    Ok(())
}

/// Activates an event that has already happened, with no mappings, listeners or subscriptions, and
/// with its payload as its locals.
pub(crate) fn pass_triggered(context: &mut Context, event: &Element, payload: &Variables) {
    event.write(context, ElementActivating);
    event.write(context, ElementActivated);
    write_local(context, event, payload);
    completion::queue(context, event);
}
