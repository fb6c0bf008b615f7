//! Input and output mappings, and the payloads that output mappings filter.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{Mapping, NodeKind, Thrown, Trigger};

use super::expressions::Evaluator;
use super::mapping_context::MappingContext;
use super::variables::{propagate, write_local};
use crate::context::Context;
use crate::elements::{Element, Failure, multi_instance};
use crate::records::{ElementType, ErrorType, EventType};

/// Whether the instance is an activity or an event subprocess that has mappings at all.
fn is_mapped_work(element: &Element) -> bool {
    let is_work = element.node().is_activity() || element.is(ElementType::EventSubProcess);
    is_work
        && !element.is_wrapper()
        && !element.is(ElementType::Task)
        && !element.is(ElementType::ManualTask)
}

/// The input mappings that apply to an instance.
fn inputs(element: &Element) -> &[Mapping] {
    let applies = match &element.node().kind {
        NodeKind::Catch(trigger) => !matches!(trigger, Trigger::Link(_)),
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => {
            matches!(thrown, Thrown::Message(_) | Thrown::Signal(_))
        }
        _ => is_mapped_work(element),
    };
    if applies { &element.node().inputs } else { &[] }
}

/// The output mappings that apply to an instance.
fn outputs(element: &Element) -> &[Mapping] {
    let applies = match &element.node().kind {
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => {
            !matches!(thrown, Thrown::Terminate | Thrown::Compensation(_))
        }
        _ => element.node().trigger().is_some() || is_mapped_work(element),
    };
    if applies { &element.node().outputs } else { &[] }
}

/// Writes the element's input mappings as local variables. If one fails, none is written.
pub(crate) fn apply_inputs(context: &mut Context, element: &Element) -> Result<(), Failure> {
    let inputs = inputs(element);
    if !inputs.is_empty() {
        let locals = evaluate(Evaluator::new(context, element.key), inputs, false)?;
        write_local(context, element, &locals);
    }
    Ok(())
}

/// Writes a completing element's payload, through its output mappings if it has any.
pub(crate) fn apply_outputs(
    context: &mut Context,
    element: &Element,
    payload: &Variables,
) -> Result<(), Failure> {
    let outputs = outputs(element);
    if outputs.is_empty() {
        pass_on(context, element, payload);
        return Ok(());
    }
    write_local(context, element, payload);
    let mut scope_key = element.value.flow_scope_key;
    if let Some(settings) = element.as_child_of_body() {
        multi_instance::before_output_mappings(context, element, settings);
        scope_key = element.key;
    }
    let results = evaluate(Evaluator::new(context, element.key), outputs, true)?;
    propagate(context, element, scope_key, &results);
    Ok(())
}

/// Without output mappings, a payload propagates. An event that got its payload as local variables
/// propagates all of those, unless the payload is an error's.
fn pass_on(context: &mut Context, element: &Element, payload: &Variables) {
    let is_boundary = element.is(ElementType::BoundaryEvent);
    if is_boundary && element.value.bpmn_event_type == EventType::Error {
        write_local(context, element, payload);
    } else if !payload.is_empty() {
        propagate(context, element, element.key, payload);
    } else if is_boundary || element.is(ElementType::StartEvent) || element.follows_event_gateway()
    {
        let locals = context.state().variables.locals(element.key);
        propagate(context, element, element.value.flow_scope_key, &locals);
    }
}

fn evaluate(scope: Evaluator, mappings: &[Mapping], merges: bool) -> Result<Variables, Failure> {
    let results = MappingContext::of(mappings).evaluate(scope, merges);
    results.map_err(|failure| failure.of_type(ErrorType::IoMappingError))
}
