//! Listeners: blocking jobs that run one after another.

use twinrun_bpmn::model::ListenerEvent;

use super::{activation, completion, incidents, jobs};
use crate::context::Context;
use crate::elements::data::variables::write_in;
use crate::elements::{Element, Failure};
use crate::records::{ElementType, ExecutionListenerRecord, JobKind};

/// Makes the job of the element's listener to an event with this place, and says if there is one.
pub(crate) fn start(
    context: &mut Context,
    element: &Element,
    event: ListenerEvent,
    index: u32,
) -> Result<bool, Failure> {
    let is_for_instance = match event {
        ListenerEvent::BeforeAll => element.is(ElementType::MultiInstanceBody),
        _ => !element.is_wrapper(),
    };
    let mut listeners = element.node().listeners.iter().filter(|listener| listener.event == event);
    let Some(listener) = listeners.nth(index as usize).filter(|_| is_for_instance) else {
        return Ok(false);
    };
    let job = jobs::evaluate(context, element, &listener.job, JobKind::Listener { event, index })?;
    jobs::create(context, job);
    Ok(true)
}

/// Runs the execution listeners from this place on, and after the last one the rest of the phase.
pub(crate) fn run_from(
    context: &mut Context,
    element: &Element,
    event: ListenerEvent,
    index: u32,
) -> Result<(), Failure> {
    match (start(context, element, event, index)?, event) {
        (true, _) => Ok(()),
        (false, ListenerEvent::End) => completion::finish(context, element),
        (false, _) => activation::finish(context, element),
    }
}

/// Writes the result of an execution listener, and goes on.
pub(crate) fn resume(context: &mut Context, element: &Element, done: &ExecutionListenerRecord) {
    let parent_key =
        element.value.flow_scope_key.some().filter(|_| done.event == ListenerEvent::End);
    write_in(context, element, parent_key.unwrap_or(element.key), &done.variables);
    let step = run_from(context, element, done.event, done.index + 1);
    incidents::raise_on_failure(context, element, step);
}
