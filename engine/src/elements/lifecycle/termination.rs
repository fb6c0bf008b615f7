//! Stopping element instances. Scopes begin to terminate from the outside in, and end from the
//! inside out.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeIndex;

use super::{jobs, scope, subscriptions, triggers};
use crate::context::Context;
use crate::elements::{Element, boundary_event, compensation_event, inclusive_gateway, user_task};
use crate::processors::instance_end;
use crate::records::ProcessInstanceEvent::{ElementTerminated, ElementTerminating};
use crate::records::{
    Effect, ElementType, ProcessInstanceBatchCommand, ProcessInstanceBatchRecord,
    ProcessInstanceCommand,
};
use crate::state::{Interruption, Phase};
use crate::{Fault, Key};

/// Queues the termination of a live instance.
pub(crate) fn queue_termination(context: &mut Context, key: Key) {
    if let Some(instance) = context.state().instances.elements.get(&key) {
        context.command(key, ProcessInstanceCommand::TerminateElement(instance.value.clone()));
    }
}

/// Queues the termination of an instance's children, and says whether it must wait for that.
pub(super) fn clear(context: &mut Context, element: &Element) -> bool {
    let must_wait = context.state().instances.has_children(element.key)
        || compensation_event::must_shed(context, element.key);
    if must_wait {
        let process_instance_key = element.value.process_instance_key;
        let chunk = ProcessInstanceBatchRecord { process_instance_key, index: 0 };
        context.command(element.key, ProcessInstanceBatchCommand::Terminate(chunk));
    }
    must_wait
}

/// Terminates an instance, as far as it goes without waiting.
pub(crate) fn run(context: &mut Context, element: Element) {
    if begin(context, &element) {
        finish(context, element);
    }
}

/// Stops an instance, and says whether it has nothing to wait for.
fn begin(context: &mut Context, element: &Element) -> bool {
    stop(context, element);
    user_task::cancel(context, element) && !clear(context, element)
}

fn stop(context: &mut Context, element: &Element) {
    triggers::release(context, element, Effect::Cancel);
    element.write(context, ElementTerminating);
    jobs::cancel(context, element.key);
    subscriptions::unsubscribe_all(context, element);
    compensation_event::abort(context, element);
}

/// Removes an instance and all that is in it in this step, as a modification does. No listener
/// runs, no pending boundary event starts, and its scope is not told.
pub(crate) fn run_at_once(context: &mut Context, element: Element) {
    let mut path = vec![(element, false)];
    while let Some((element, is_stopped)) = path.pop() {
        let instances = &context.state().instances;
        let child = instances.children_of(element.key).next();
        if !is_stopped {
            if instances.phase(element.key) == Some(Phase::Terminating) {
                jobs::cancel(context, element.key);
            } else {
                stop(context, &element);
            }
            user_task::cancel_at_once(context, &element);
        }
        match child.and_then(|key| Element::load(context, key)) {
            Some(child) => path.extend([(element, true), (child, false)]),
            None => _ = erase(context, &element),
        }
    }
}

/// Lets a scope go on, in which [`run_at_once`] has removed an instance. An open scope stays even
/// if it is empty now, since the modification has chosen to keep it.
pub(crate) fn after_removal(context: &mut Context, scope: Element) {
    if context.state().instances.is_open(scope.key) {
        return inclusive_gateway::test_joins(context, scope.key);
    }
    let next = carry_on(context, scope);
    next.into_iter().for_each(|scope| finish(context, scope));
}

/// Removes a terminating instance that waits for nothing, and each one above that waited for it.
pub(crate) fn finish(context: &mut Context, element: Element) {
    let mut next = Some(element);
    while let Some(element) = next {
        next = remove(context, &element);
    }
}

/// Takes a terminating instance out of the state, and gives its pending boundary event.
fn erase(context: &mut Context, element: &Element) -> Option<(NodeIndex, Variables)> {
    compensation_event::drop_subscriptions(context, element);
    let boundary = triggers::release(context, element, Effect::Boundary);
    element.write(context, ElementTerminated);
    if element.is(ElementType::Process) {
        instance_end::after_end(context, element.key, element.definition.key);
    }
    compensation_event::after_end(context, element);
    boundary
}

/// Removes one instance. Gives its parent, if that is to be removed too.
fn remove(context: &mut Context, element: &Element) -> Option<Element> {
    match erase(context, element) {
        Some((event, payload)) if element.is_in_open_scope(context) => {
            boundary_event::activate(context, element, event, &payload);
            inclusive_gateway::test_joins(context, element.value.flow_scope_key);
            return None;
        }
        // This engine does not count a pending boundary event as a token. So the fault has the same
        // effect by not telling the scope that its child has ended.
        Some(_) if context.fault(Fault::BoundaryKeepsScopeWaiting) => return None,
        _ => {}
    }
    let parent = Element::load(context, element.value.parent_key()?)?;
    let instances = &context.state().instances;
    let forgets_event_sub_process = context.fault(Fault::BoundaryBlocksEventSubProcess)
        && element.is(ElementType::BoundaryEvent)
        && instances.elements.get(&parent.key)?.phase != Phase::Terminating
        && instances.trigger(parent.key, Effect::EventSubProcess).is_some();
    if forgets_event_sub_process { None } else { carry_on(context, parent) }
}

/// Goes on in a scope that has lost a child. Gives the scope, if it is to be removed too.
fn carry_on(context: &mut Context, scope: Element) -> Option<Element> {
    let instances = &context.state().instances;
    let row = instances.elements.get(&scope.key)?;
    if row.phase == Phase::Terminating {
        return (!instances.has_children(scope.key)).then_some(scope);
    }
    if row.interruption == Some(Interruption::Clearing) || scope.is(ElementType::AdHocSubProcess) {
        scope::continue_if_idle(context, &scope);
        return None;
    }
    if instances.is_idle(scope.key) {
        return begin(context, &scope).then_some(scope);
    }
    inclusive_gateway::test_joins(context, scope.key);
    None
}
