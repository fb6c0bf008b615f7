//! Sets variables for a client.

use crate::Key;
use crate::context::Context;
use crate::elements::data::variables::write_document;
use crate::elements::{Element, user_task};
use crate::records::{Deferral, Rejection, UserTaskEvent, VariableDocumentCommand};
use crate::state::Phase;

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &VariableDocumentCommand,
) -> Result<(), Rejection> {
    let VariableDocumentCommand::Update(document) = command;
    let state = context.state();
    let phase = state.instances.phase(key);
    let element = Element::load(context, key).filter(|_| phase != Some(Phase::Terminating));
    let element =
        element.ok_or_else(|| Rejection::not_found("no active element instance has this key"))?;
    let Some((task_key, task)) = state.user_tasks.of_element(key) else {
        write_document(context, &element, document.clone());
        return Ok(());
    };
    // On a native user task it is an update, which the task's listeners can deny.
    if state.user_tasks.transitions.contains(&task_key) {
        return Err(Rejection::invalid_state("the task waits for its listeners"));
    }
    context.event(task_key, UserTaskEvent::Updating(Box::new(task.clone())));
    context
        .event(task_key, UserTaskEvent::Deferred(Box::new(Deferral::Variables(document.clone()))));
    user_task::run_listeners(context, &element, task_key, 0);
    Ok(())
}
