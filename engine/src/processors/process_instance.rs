//! Processes the commands that move element instances through their lifecycle.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::ListenerEvent;

use crate::Key;
use crate::context::Context;
use crate::elements::lifecycle::{
    activation, completion, incidents, listeners, termination, triggers,
};
use crate::elements::{Element, Failure, queue_termination, unsubscribe};
use crate::records::{
    Effect, ElementType, ExecutionListenerRecord, ProcessInstanceCommand, Rejection,
};
use crate::state::Phase;

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &ProcessInstanceCommand,
) -> Result<(), Rejection> {
    match command {
        ProcessInstanceCommand::ActivateElement(value)
        | ProcessInstanceCommand::ActivateWithLocals(value) => {
            let element = activation::admit(context, key, value, has_locals(command))?;
            activation::begin(context, &element);
        }
        ProcessInstanceCommand::CompleteElement(_) => {
            let element = completion::admit(context, key)?;
            completion::run(context, &element);
        }
        ProcessInstanceCommand::TerminateElement(_) => {
            let element = in_phase(context, key, |phase| phase != Phase::Terminating)?;
            termination::run(context, element);
        }
        ProcessInstanceCommand::Cancel => cancel(context, key)?,
        ProcessInstanceCommand::CompleteExecutionListener(listener) => {
            let element = waiting_for(context, key, listener)?;
            listeners::resume(context, &element, listener);
        }
    }
    Ok(())
}

/// Stops the path with an incident, as rejecting the command would lose its token.
pub(super) fn process_too_large(
    context: &mut Context,
    key: Key,
    command: &ProcessInstanceCommand,
) -> Option<Result<(), Rejection>> {
    let element = match command {
        ProcessInstanceCommand::ActivateElement(value)
        | ProcessInstanceCommand::ActivateWithLocals(value) => {
            activation::admit(context, key, value, has_locals(command))
        }
        // A completing element must take no trigger while its incident lasts, so it unsubscribes.
        ProcessInstanceCommand::CompleteElement(_) => {
            completion::admit(context, key).inspect(|_| unsubscribe(context, key, &|_| true))
        }
        ProcessInstanceCommand::CompleteExecutionListener(done) => waiting_for(context, key, done),
        ProcessInstanceCommand::TerminateElement(_) | ProcessInstanceCommand::Cancel => {
            return None;
        }
    };
    let stop = |element: Element| {
        incidents::raise(context, element.owner(), Key::NONE, Failure::too_large())
    };
    Some(element.map(stop))
}

fn has_locals(command: &ProcessInstanceCommand) -> bool {
    matches!(command, ProcessInstanceCommand::ActivateWithLocals(_))
}

fn in_phase(
    context: &Context,
    key: Key,
    is_right: impl Fn(Phase) -> bool,
) -> Result<Element, Rejection> {
    if context.state().instances.phase(key).is_some_and(|phase| !is_right(phase)) {
        return Err(Rejection::invalid_state("it is past that step"));
    }
    Element::load(context, key).ok_or_else(|| Rejection::invalid_state("it has ended"))
}

fn waiting_for(
    context: &Context,
    key: Key,
    listener: &ExecutionListenerRecord,
) -> Result<Element, Rejection> {
    let expected = match listener.event {
        ListenerEvent::End => Phase::Completing,
        _ => Phase::Activating,
    };
    let element = in_phase(context, key, |phase| phase == expected)?;
    if element.is_in_open_scope(context) {
        Ok(element)
    } else {
        Err(Rejection::invalid_state("its scope is not open"))
    }
}

fn cancel(context: &mut Context, key: Key) -> Result<(), Rejection> {
    let root = in_phase(context, key, |phase| phase != Phase::Terminating).ok();
    let root = root.filter(|root| root.is(ElementType::Process));
    let root =
        root.ok_or_else(|| Rejection::not_found("no active process instance has this key"))?;
    if root.value.parent_key().is_some() {
        return Err(Rejection::invalid_state("a called instance is canceled through its root"));
    }
    if context.state().instances.trigger(key, Effect::Cancel).is_none() {
        triggers::hold(context, &root, root.index, Effect::Cancel, &Variables::new());
    } else if !context.state().bookkeeping.banned.contains(&key) {
        // In a banned instance, the error may have struck the termination that was queued.
        return Err(Rejection::invalid_state("the instance is already canceled"));
    }
    queue_termination(context, key);
    Ok(())
}
