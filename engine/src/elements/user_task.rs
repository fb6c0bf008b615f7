//! User tasks: native ones with their transitions and listeners, and those that are jobs.

use std::ops::RangeInclusive;

use twinrun_bpmn::model::{ListenerEvent, UserTask};
use twinrun_bpmn::{Expression, Text, Value, Variables};

use super::data::expressions::{Evaluator, as_text, wrong_type};
use super::lifecycle::{activation, completion, incidents, jobs, listeners, termination};
use super::{Element, Failure, task};
use crate::Key;
use crate::context::Context;
use crate::records::{ErrorType, UserTaskEvent, UserTaskRecord};
use crate::state::Transition;

pub(crate) const PRIORITIES: RangeInclusive<i32> = 0..=100;
const DEFAULT_PRIORITY: i32 = 50;

pub(super) fn activate(
    context: &mut Context,
    element: &Element,
    settings: &UserTask,
) -> Result<(), Failure> {
    let task = evaluate(Evaluator::new(context, element.key), element, settings)?;
    if !settings.is_native {
        let mut job = jobs::of_type(element, Text::new_static(UserTask::JOB_TYPE));
        job.custom_headers = settings.headers.iter().cloned().chain(headers(&task)).collect();
        return task::wait_for(context, element, job);
    }
    activation::enter(context, element)?;
    let key = context.next_key();
    begin(context, element, key, UserTaskEvent::Creating(task));
    Ok(())
}

fn evaluate(
    scope: Evaluator,
    element: &Element,
    settings: &UserTask,
) -> Result<Box<UserTaskRecord>, Failure> {
    let text = |expression: &Option<Expression>| match expression {
        None => Ok(Text::default()),
        Some(expression) => match scope.value(expression)? {
            Value::Null => Ok(Text::default()),
            value => as_text(expression, value),
        },
    };
    let names = |expression: &Option<Expression>| {
        expression.as_ref().map_or(Ok(Vec::new()), |expression| candidates(scope, expression))
    };
    let priority = settings.priority.as_ref().map(|priority| scope.whole_number(priority));
    let priority = priority.transpose()?.unwrap_or(DEFAULT_PRIORITY);
    if !PRIORITIES.contains(&priority) {
        let message = format!("the priority must be from 0 to 100, but is {priority}");
        return Err(Failure::new(ErrorType::ExtractValueError, message));
    }
    Ok(Box::new(UserTaskRecord {
        assignee: text(&settings.assignee)?,
        candidate_users: names(&settings.candidate_users)?,
        candidate_groups: names(&settings.candidate_groups)?,
        due_date: text(&settings.due_date)?,
        follow_up_date: text(&settings.follow_up_date)?,
        priority,
        variables: Variables::new(),
        owner: element.owner(),
    }))
}

fn candidates(scope: Evaluator, expression: &Expression) -> Result<Vec<Text>, Failure> {
    if let Some(list) = expression.as_static() {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        return Ok(names.map(Text::new).collect());
    }
    match scope.value(expression)? {
        Value::Null => Ok(Vec::new()),
        Value::List(names) => names.iter().map(|name| as_text(expression, name.clone())).collect(),
        other => Err(wrong_type(expression, "a list of strings", &other)),
    }
}

/// The details that are set, as a job's headers.
fn headers(task: &UserTaskRecord) -> impl Iterator<Item = (Text, Text)> {
    let json = |names: &[Text]| match names {
        [] => Text::default(),
        names => {
            Value::from(Vec::from_iter(names.iter().cloned().map(Value::from))).to_string().into()
        }
    };
    let headers = [
        ("io.camunda.zeebe:assignee", task.assignee.clone()),
        ("io.camunda.zeebe:candidateUsers", json(&task.candidate_users)),
        ("io.camunda.zeebe:candidateGroups", json(&task.candidate_groups)),
        ("io.camunda.zeebe:dueDate", task.due_date.clone()),
        ("io.camunda.zeebe:followUpDate", task.follow_up_date.clone()),
    ];
    let set = headers.into_iter().filter(|(_, value)| !value.is_empty());
    set.map(|(name, value)| (Text::new_static(name), value))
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
    match event {
        ListenerEvent::Creating => {
            let unassigned = UserTaskRecord { assignee: Text::default(), ..(*task).clone() };
            context.event(key, UserTaskEvent::Created(Box::new(unassigned)));
            if !task.assignee.is_empty() {
                begin(context, element, key, UserTaskEvent::Assigning(task));
            }
        }
        ListenerEvent::Assigning => context.event(key, UserTaskEvent::Assigned(task)),
        ListenerEvent::Updating => context.event(key, UserTaskEvent::Updated(task)),
        ListenerEvent::Completing => {
            context.event(key, UserTaskEvent::Completed(task.clone()));
            completion::queue_with(context, element, &task.variables);
        }
        ListenerEvent::Canceling => {
            context.event(key, UserTaskEvent::Canceled(task));
            termination::finish(context, element.clone());
        }
        ListenerEvent::Start | ListenerEvent::End | ListenerEvent::BeforeAll => {}
    }
}

/// Cancels a terminating instance's user task, and says whether no listener holds that up.
pub(super) fn cancel(context: &mut Context, element: &Element) -> bool {
    let state = context.state();
    let Some((key, task)) = state.user_tasks.of_element(element.key) else { return true };
    let task = Box::new(task.clone());
    // Nobody could complete a listener's job in a banned instance.
    let is_banned = state.bookkeeping.banned.contains(&element.value.process_instance_key);
    context.event(key, UserTaskEvent::Canceling(task.clone()));
    let step = if is_banned {
        Ok(false)
    } else {
        listeners::start(context, element, ListenerEvent::Canceling, 0)
    };
    let is_done = matches!(step, Ok(false));
    if is_done {
        context.event(key, UserTaskEvent::Canceled(task));
    }
    incidents::raise_on_failure(context, element, step.map(drop));
    is_done
}
