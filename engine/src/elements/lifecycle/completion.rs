//! From an element instance whose work is done to the tokens that it sends on.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{FlowIndex, ListenerEvent, NodeKind, Thrown};

use super::{incidents, jobs, listeners, scope, subscriptions, tokens, triggers};
use crate::context::Context;
use crate::elements::data::{mappings, variables};
use crate::elements::{
    Element, Failure, ad_hoc, compensation_event, event_based_gateway, inclusive_gateway,
    link_event, multi_instance, process, start_event,
};
use crate::records::ProcessInstanceEvent::{ElementActivated, ElementCompleted, ElementCompleting};
use crate::records::{Effect, ElementType, ProcessInstanceCommand, Rejection};
use crate::state::{Interruption, Phase};
use crate::{Fault, Key};

pub(crate) fn queue(context: &mut Context, element: &Element) {
    context.command(element.key, ProcessInstanceCommand::CompleteElement(element.value.clone()));
}

/// Queues a completion that writes a result. Until it runs, a boundary event can still interrupt.
pub(crate) fn queue_with(context: &mut Context, element: &Element, result: &Variables) {
    triggers::hold(context, element, element.index, Effect::Result, result);
    queue(context, element);
}

/// Makes an instance completing, unless something has overtaken its queued completion.
pub(crate) fn admit(context: &mut Context, key: Key) -> Result<Element, Rejection> {
    let refuse = |reason| Err(Rejection::invalid_state(reason));
    let Some(element) = Element::load(context, key) else { return refuse("it has ended") };
    let instances = &context.state().instances;
    if instances.phase(key) != Some(Phase::Activated) {
        return refuse("it is not activated");
    }
    if !element.is_in_open_scope(context) && !overlooks_terminate_end_event(context, &element) {
        return refuse("its scope is not open");
    }
    if instances.trigger(key, Effect::Boundary).is_some() {
        return refuse("a boundary event has interrupted it");
    }
    if !instances.is_idle(key) {
        return refuse("it holds a child or a token");
    }
    element.write(context, ElementCompleting);
    Ok(element)
}

/// The planted fault S6. The mark of an interruption is also what later completes the scope, so the
/// fault leaves the mark in place and only hides it from queued completions.
fn overlooks_terminate_end_event(context: &Context, element: &Element) -> bool {
    let (instances, scope_key) = (&context.state().instances, element.value.flow_scope_key);
    context.fault(Fault::TerminateEndDoesNotInterrupt)
        && element.is_outermost()
        && instances.trigger(scope_key, Effect::EventSubProcess).is_none()
        && instances.elements.get(&scope_key).is_some_and(|scope| {
            scope.phase == Phase::Activated && scope.interruption == Some(Interruption::Clearing)
        })
}

/// Completes an instance that is completing, as far as it goes without waiting.
pub(crate) fn run(context: &mut Context, element: &Element) {
    let step = prepare(context, element);
    incidents::raise_on_failure(context, element, step);
}

fn prepare(context: &mut Context, element: &Element) -> Result<(), Failure> {
    let node = element.node();
    let collected = match (element.value.bpmn_element_type, &node.kind) {
        (ElementType::EventBasedGateway, _) => return finish(context, element),
        (ElementType::MultiInstanceBody, _) => {
            node.multi_instance.as_ref().and_then(|settings| settings.output.as_ref())
        }
        (ElementType::AdHocSubProcess, NodeKind::AdHoc(settings)) => {
            jobs::cancel(context, element.key);
            settings.output.as_ref()
        }
        _ => None,
    };
    if let Some(output) = collected {
        variables::propagate_collection(context, element, &output.collection);
    }
    let payload = triggers::take_payload(context, element);
    mappings::apply_outputs(context, element, &payload)?;
    subscriptions::unsubscribe_all(context, element);
    listeners::run_from(context, element, ListenerEvent::End, 0)
}

/// Runs the rest of the completion, after the end listeners.
pub(super) fn finish(context: &mut Context, element: &Element) -> Result<(), Failure> {
    // A migration may have subscribed it again while its listeners ran.
    subscriptions::unsubscribe_all(context, element);
    if element.is(ElementType::StartEvent) {
        start_event::subscribe_scope(context, element)?;
    }
    if let Some(settings) = element.as_child_of_body() {
        return multi_instance::complete_child(context, element, settings);
    }
    if let Some(ad_hoc) = ad_hoc::around_path(context, element) {
        return ad_hoc::complete_path(context, element, ad_hoc);
    }
    match &element.node().kind {
        NodeKind::Process => process::complete(context, element),
        NodeKind::EventBasedGateway => event_based_gateway::complete(context, element),
        NodeKind::Throw(Thrown::Link(name)) => link_event::complete(context, element, name),
        NodeKind::End(Thrown::Terminate) => {
            element.write(context, ElementCompleted);
            if let Some(scope) = element.scope(context) {
                scope::interrupt(context, &scope);
            }
        }
        _ => {
            compensation_event::before_completed(context, element);
            leave(context, element, &element.node().outgoing);
            compensation_event::after_end(context, element);
        }
    }
    Ok(())
}

/// Takes a gateway from activating to completed in one step.
pub(crate) fn pass_gateway(context: &mut Context, gateway: &Element, flows: &[FlowIndex]) {
    gateway.write(context, ElementActivated);
    gateway.write(context, ElementCompleting);
    leave(context, gateway, flows);
}

fn leave(context: &mut Context, element: &Element, flows: &[FlowIndex]) {
    element.write(context, ElementCompleted);
    for &flow in flows {
        tokens::take_flow(context, element, flow);
    }
    if inclusive_gateway::can_be_freed_by(element, flows) {
        inclusive_gateway::test_joins(context, element.value.flow_scope_key);
    }
    if flows.is_empty()
        && let Some(scope) = element.scope(context)
    {
        scope::continue_if_idle(context, &scope);
    }
}
