//! User tasks: native ones with their transitions and listeners, and those that are jobs.

mod as_job;
mod details;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{ListenerEvent, UserTask};

pub(crate) use self::as_job::make_native;
use super::data::variables::write_document;
use super::lifecycle::{activation, completion, incidents, listeners, termination};
use super::{Element, Failure, task};
use crate::Key;
use crate::context::Context;
use crate::records::{Deferral, UserTaskEvent, UserTaskRecord};
use crate::state::Transition;

pub(super) fn activate(
    context: &mut Context,
    element: &Element,
    settings: &UserTask,
) -> Result<(), Failure> {
    let task = details::evaluate(context, element, settings)?;
    if !settings.is_native {
        return task::wait_for(context, element, as_job::job(element, settings, &task));
    }
    activation::enter(context, element)?;
    let key = context.next_key();
    begin(context, element, key, UserTaskEvent::Creating(task));
    Ok(())
}

/// Writes the event that begins a transition, and runs the transition's listeners.
pub(crate) fn begin(context: &mut Context, element: &Element, key: Key, event: UserTaskEvent) {
    context.event(key, event);
    run_listeners(context, element, key, 0);
}

/// Runs the listeners of the transition under way again, from the first.
pub(super) fn retry_listeners(context: &mut Context, element: &Element) {
    if let Some((key, _)) = context.state().user_tasks.of_element(element.key) {
        run_listeners(context, element, key, 0);
    }
}

/// Runs the transition's listeners from this place on, and ends it after the last one.
pub(crate) fn run_listeners(context: &mut Context, element: &Element, key: Key, index: u32) {
    let Some(transition) = context.state().user_tasks.transitions.get(&key).cloned() else {
        return;
    };
    let step = listeners::start(context, element, transition.event, index);
    if let Ok(false) = step {
        finish(context, element, key, transition);
    }
    incidents::raise_on_failure(context, element, step.map(drop));
}

fn finish(context: &mut Context, element: &Element, key: Key, transition: Transition) {
    let Transition { event, intended: task } = transition;
    let deferral = end_deferral(context, key);
    match event {
        ListenerEvent::Creating => {
            // The model's assignee goes through `assigning`, but one that a listener named does not.
            let assignee = match deferral {
                Some(Deferral::Assignee(assignee)) => assignee,
                _ => Text::default(),
            };
            let created = UserTaskRecord { assignee, ..(*task).clone() };
            context.event(key, UserTaskEvent::Created(Box::new(created)));
            if !task.assignee.is_empty() {
                begin(context, element, key, UserTaskEvent::Assigning(task));
            }
        }
        ListenerEvent::Assigning => context.event(key, UserTaskEvent::Assigned(task)),
        ListenerEvent::Updating => {
            context.event(key, UserTaskEvent::Updated(task));
            if let Some(Deferral::Variables(document)) = deferral {
                write_document(context, element, document);
            }
        }
        ListenerEvent::Completing => {
            context.event(key, UserTaskEvent::Completed(task.clone()));
            completion::queue_with(context, element, &task.variables);
        }
        ListenerEvent::Canceling => {
            context.event(key, UserTaskEvent::Canceled(task));
            termination::finish(context, element.clone());
        }
        ListenerEvent::Start
        | ListenerEvent::End
        | ListenerEvent::BeforeAll
        | ListenerEvent::Cancel => {}
    }
}

/// Takes what the transition under way has deferred, as that transition ends in any way.
pub(crate) fn end_deferral(context: &mut Context, key: Key) -> Option<Deferral> {
    let deferral = context.state().user_tasks.deferred.get(&key)?.clone();
    context.event(key, UserTaskEvent::DeferralEnded);
    Some(*deferral)
}

/// Cancels a terminating instance's user task, and says whether no listener holds that up.
pub(super) fn cancel(context: &mut Context, element: &Element) -> bool {
    // Nobody could complete a listener's job in a banned instance.
    if context.state().bookkeeping.banned.contains(&element.value.process_instance_key) {
        cancel_at_once(context, element);
    }
    let Some((key, task)) = begin_canceling(context, element) else { return true };
    let step = listeners::start(context, element, ListenerEvent::Canceling, 0);
    let is_done = matches!(step, Ok(false));
    if is_done {
        context.event(key, UserTaskEvent::Canceled(task));
    }
    incidents::raise_on_failure(context, element, step.map(drop));
    is_done
}

/// Cancels a terminating instance's user task, without its listeners.
pub(super) fn cancel_at_once(context: &mut Context, element: &Element) {
    if let Some((key, task)) = begin_canceling(context, element) {
        context.event(key, UserTaskEvent::Canceled(task));
    }
}

fn begin_canceling(context: &mut Context, element: &Element) -> Option<(Key, Box<UserTaskRecord>)> {
    let tasks = &context.state().user_tasks;
    let (key, task) = tasks.of_element(element.key).map(|(key, it)| (key, Box::new(it.clone())))?;
    if tasks.transitions.get(&key).is_none_or(|it| it.event != ListenerEvent::Canceling) {
        end_deferral(context, key);
        context.event(key, UserTaskEvent::Canceling(task.clone()));
    }
    Some((key, task))
}
