//! User tasks: native ones with their transitions and listeners, and those that are jobs.

use std::ops::RangeInclusive;

use twinrun_bpmn::model::{ListenerEvent, UserTask};
use twinrun_bpmn::{Expression, Text, Value, Variables, user_task_date};

use super::data::expressions::{Evaluator, as_text, wrong_type};
use super::data::variables::write_document;
use super::lifecycle::{activation, completion, incidents, jobs, listeners, termination};
use super::{Element, Failure, task};
use crate::Key;
use crate::context::Context;
use crate::records::{Deferral, ErrorType, UserTaskEvent, UserTaskRecord};
use crate::state::Transition;

const PRIORITIES: RangeInclusive<i32> = 0..=100;
const DEFAULT_PRIORITY: i32 = 50;

pub(super) fn activate(
    context: &mut Context,
    element: &Element,
    settings: &UserTask,
) -> Result<(), Failure> {
    let task = evaluate(Evaluator::new(context, element.key), element, settings)?;
    if !settings.is_native {
        let mut job = jobs::of_type(element, Text::new_static(UserTask::JOB_TYPE));
        job.retries = 1;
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
    let names =
        |it: &Option<Expression>| it.as_ref().map_or(Ok(Vec::new()), |it| candidates(scope, it));
    let date =
        |it: &Option<Expression>| it.as_ref().map_or(Ok(Text::default()), |it| date(scope, it));
    let priority = match settings.priority.as_ref().filter(|_| settings.is_native) {
        Some(expression) => priority(scope, expression)?,
        None => DEFAULT_PRIORITY,
    };
    Ok(Box::new(UserTaskRecord {
        assignee: settings.assignee.as_ref().map_or(Ok(Text::default()), |it| scope.text(it))?,
        candidate_users: names(&settings.candidate_users)?,
        candidate_groups: names(&settings.candidate_groups)?,
        due_date: date(&settings.due_date)?,
        follow_up_date: date(&settings.follow_up_date)?,
        priority,
        variables: Variables::new(),
        owner: element.owner(),
    }))
}

fn priority(scope: Evaluator, expression: &Expression) -> Result<i32, Failure> {
    let priority = scope.whole_number(expression)?;
    let value = scope.value(expression)?;
    let has_fraction = matches!(value, Value::Float(number) if number.0.fract() != 0.0);
    if has_fraction || !PRIORITIES.contains(&priority) {
        let message = format!("the priority must be a whole number from 0 to 100, but is {value}");
        return Err(Failure::new(ErrorType::ExtractValueError, message));
    }
    Ok(priority)
}

fn date(scope: Evaluator, expression: &Expression) -> Result<Text, Failure> {
    let value = scope.value(expression)?;
    let date = match &value {
        Value::Null => Some(Text::default()),
        Value::String(text) => user_task_date(text),
        _ => None,
    };
    date.ok_or_else(|| wrong_type(expression, "a date and time with an offset", &value))
}

fn candidates(scope: Evaluator, expression: &Expression) -> Result<Vec<Text>, Failure> {
    if let Some(list) = expression.as_static() {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        return Ok(names.map(Text::new).collect());
    }
    match scope.value(expression)? {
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
