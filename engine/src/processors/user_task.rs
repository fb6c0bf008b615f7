//! Processes the commands of native user tasks.

use twinrun_bpmn::model::ListenerEvent;

use crate::Key;
use crate::context::Context;
use crate::elements::{Element, user_task};
use crate::records::{
    Deferral, Rejection, TaskListenerRecord, UserTaskCommand as Command, UserTaskEvent as Event,
    UserTaskRecord,
};

pub(super) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    let not_found = || Rejection::not_found("no user task has this key");
    let mut task = context.state().user_tasks.tasks.get(&key).cloned().ok_or_else(not_found)?;
    let element = Element::load(context, task.owner.element_instance_key).ok_or_else(not_found)?;
    let event = match command {
        Command::CompleteTaskListener(done) => {
            return continue_after_listener(context, &element, key, done);
        }
        Command::DenyTaskListener(done) => return deny(context, key, task, done),
        Command::Claim(claim) if claim.assignee.is_empty() => {
            return Err(Rejection::invalid_state("a claim needs an assignee"));
        }
        Command::Claim(claim) if !task.assignee.is_empty() && task.assignee != claim.assignee => {
            return Err(Rejection::invalid_state("someone else has the task"));
        }
        Command::Assign(assignment) | Command::Claim(assignment) => {
            task.assignee = assignment.assignee.clone();
            Event::Assigning(task)
        }
        Command::Update(changes) => {
            let assignee = task.assignee.clone();
            Event::Updating(Box::new(UserTaskRecord { assignee, ..task.changed(changes) }))
        }
        Command::Complete(completion) => {
            task.variables = completion.variables.clone();
            Event::Completing(task)
        }
    };
    if context.state().user_tasks.transitions.contains(&key) {
        return Err(Rejection::invalid_state("the task waits for its listeners"));
    }
    user_task::begin(context, &element, key, event);
    Ok(())
}

/// The task as it is to become, unless a termination has dropped the listener's transition.
fn intended(
    context: &Context,
    key: Key,
    done: &TaskListenerRecord,
) -> Result<UserTaskRecord, Rejection> {
    match context.state().user_tasks.transitions.get(&key) {
        Some(transition) if transition.event == done.event => Ok((*transition.intended).clone()),
        _ => Err(Rejection::invalid_state("the listener's transition was dropped")),
    }
}

fn continue_after_listener(
    context: &mut Context,
    element: &Element,
    key: Key,
    done: &TaskListenerRecord,
) -> Result<(), Rejection> {
    let intended = intended(context, key, done)?;
    if let Some(mut corrections) = done.corrections.clone() {
        if let Some(assignee) =
            corrections.assignee.take_if(|_| done.event == ListenerEvent::Creating)
        {
            context.event(key, Event::Deferred(Box::new(Deferral::Assignee(assignee))));
        }
        context.event(key, Event::Corrected(Box::new(intended.changed(&corrections))));
    }
    user_task::run_listeners(context, element, key, done.index + 1);
    Ok(())
}

fn deny(
    context: &mut Context,
    key: Key,
    task: Box<UserTaskRecord>,
    done: &TaskListenerRecord,
) -> Result<(), Rejection> {
    intended(context, key, done)?;
    let event = match done.event {
        ListenerEvent::Assigning => Event::AssignmentDenied(task),
        ListenerEvent::Updating => Event::UpdateDenied(task),
        ListenerEvent::Completing => Event::CompletionDenied(task),
        _ => return Err(Rejection::invalid_argument("this transition cannot be denied")),
    };
    user_task::end_deferral(context, key);
    context.event(key, event);
    Ok(())
}
