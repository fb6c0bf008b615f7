//! Process instances: how they begin and end.

use std::sync::Arc;

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{NodeIndex, Trigger};

use super::lifecycle::{activation, scope, triggers};
use super::{Element, Failure, call_activity, compensation_event, write_local};
use crate::Key;
use crate::context::Context;
use crate::definition_cache::Definition;
use crate::processors::instance_end;
use crate::records::{Effect, ElementType, EventType, ProcessInstanceEvent, ProcessInstanceRecord};

/// A future root instance of a process.
pub(super) fn root(key: Key, definition: &Arc<Definition>) -> Element {
    let id = definition.id();
    let value = ProcessInstanceRecord {
        bpmn_process_id: id.clone(),
        version: definition.version,
        process_definition_key: definition.key,
        process_instance_key: key,
        element_id: id.clone(),
        flow_scope_key: Key::NONE,
        bpmn_element_type: ElementType::Process,
        bpmn_event_type: EventType::Unspecified,
        parent_process_instance_key: Key::NONE,
        parent_element_instance_key: Key::NONE,
    };
    Element { key, value, definition: definition.clone(), index: NodeIndex::PROCESS }
}

/// Starts a root instance at a start event, with variables at its root and the event's payload.
pub(crate) fn start_instance(
    context: &mut Context,
    key: Key,
    definition: &Arc<Definition>,
    start_event: NodeIndex,
    variables: &Variables,
    payload: &Variables,
) {
    start(context, &root(key, definition), start_event, variables, payload);
}

pub(super) fn start(
    context: &mut Context,
    instance: &Element,
    start_event: NodeIndex,
    variables: &Variables,
    payload: &Variables,
) {
    instance.write(context, ProcessInstanceEvent::ElementActivating);
    write_local(context, instance, variables);
    if instance.process()[start_event].trigger() != Some(&Trigger::None) || !payload.is_empty() {
        triggers::hold(context, instance, start_event, Effect::Start, payload);
    }
    activation::run(context, instance);
}

/// Makes a root instance that has no child, for start instructions to add to.
pub(crate) fn create_instance(
    context: &mut Context,
    key: Key,
    definition: &Arc<Definition>,
    variables: &Variables,
) -> Result<Element, Failure> {
    scope::open_without_start(context, root(key, definition), variables)
}

pub(super) fn complete(context: &mut Context, instance: &Element) {
    compensation_event::drop_subscriptions(context, instance);
    instance_end::before_completed(context, instance.key);
    let caller = Element::load(context, instance.value.parent_element_instance_key);
    let caller = caller.map(|caller| (caller, context.state().variables.locals(instance.key)));
    instance.write(context, ProcessInstanceEvent::ElementCompleted);
    instance_end::after_end(context, instance.key, instance.definition.key);
    if let Some((caller, variables)) = caller {
        call_activity::callee_completed(context, caller, variables);
    }
}
