//! Stopping element instances. Scopes begin to terminate from the outside in, and end from the
//! inside out.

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

/// Queues the termination of an instance's children, and says whether it has any.
pub(super) fn clear(context: &mut Context, element: &Element) -> bool {
    let has_children = context.state().instances.has_children(element.key);
    if has_children {
        let process_instance_key = element.value.process_instance_key;
        let chunk = ProcessInstanceBatchRecord { process_instance_key, index: 0 };
        context.command(element.key, ProcessInstanceBatchCommand::Terminate(chunk));
    }
    has_children
}

/// Terminates an instance, as far as it goes without waiting.
pub(crate) fn run(context: &mut Context, element: Element) {
    if begin(context, &element) {
        finish(context, element);
    }
}

/// Stops an instance, and says whether it has nothing to wait for.
fn begin(context: &mut Context, element: &Element) -> bool {
    element.write(context, ElementTerminating);
    jobs::cancel(context, element.key);
    subscriptions::unsubscribe_all(context, element);
    compensation_event::abort(context, element);
    user_task::cancel(context, element) && !clear(context, element)
}

/// Removes a terminating instance that waits for nothing, and each one above that waited for it.
pub(crate) fn finish(context: &mut Context, element: Element) {
    let mut next = Some(element);
    while let Some(element) = next {
        next = remove(context, &element);
    }
}

/// Removes one instance. Gives its parent, if that is to be removed too.
fn remove(context: &mut Context, element: &Element) -> Option<Element> {
    compensation_event::drop_subscriptions(context, element);
    let boundary = triggers::release(context, element, Effect::Boundary);
    element.write(context, ElementTerminated);
    if element.is(ElementType::Process) {
        instance_end::after_end(context, element.key, element.definition.key);
    }
    compensation_event::after_end(context, element);
    match boundary {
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
    let row = instances.elements.get(&parent.key)?;
    if row.phase == Phase::Terminating {
        return (!instances.has_children(parent.key)).then_some(parent);
    }
    if row.interruption == Some(Interruption::Clearing) {
        let forgets_event_sub_process = context.fault(Fault::BoundaryBlocksEventSubProcess)
            && element.is(ElementType::BoundaryEvent)
            && instances.trigger(parent.key, Effect::EventSubProcess).is_some();
        if !forgets_event_sub_process {
            scope::continue_if_idle(context, &parent);
        }
        return None;
    }
    if instances.is_idle(parent.key) {
        return begin(context, &parent).then_some(parent);
    }
    inclusive_gateway::test_joins(context, parent.key);
    None
}
