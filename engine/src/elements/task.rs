//! Tasks.

use twinrun_bpmn::model::{JobDefinition, Task};
use twinrun_bpmn::{Text, Value};

use super::data::expressions::Evaluator;
use super::lifecycle::{activation, completion, jobs, subscriptions};
use super::{Element, Failure, decision_task, user_task};
use crate::context::Context;
use crate::records::{JobKind, JobRecord, ProcessInstanceEvent};

pub(super) fn activate(
    context: &mut Context,
    element: &Element,
    task: &Task,
) -> Result<(), Failure> {
    match task {
        Task::Undefined | Task::Manual => activation::pass(context, element),
        Task::Receive(_) => activation::enter(context, element),
        Task::Job(_, definition) => activate_job(context, element, definition),
        Task::User(settings) => user_task::activate(context, element, settings),
        Task::Decision { decision_id, binding, result_variable } => {
            let result = decision_task::decide(context, element, decision_id, binding)?;
            pass_with(context, element, result_variable, result);
            Ok(())
        }
        Task::Script { expression, result_variable } => {
            let result = Evaluator::new(context, element.key).value(expression)?;
            pass_with(context, element, result_variable, result);
            Ok(())
        }
    }
}

/// Activates a task that has its result already, and so subscribes to no boundary event.
fn pass_with(context: &mut Context, element: &Element, name: &Text, result: Value) {
    element.write(context, ProcessInstanceEvent::ElementActivated);
    completion::queue_with(context, element, &[(name.clone(), result)].into());
}

/// Activates a task or a message throw event that a worker does.
pub(super) fn activate_job(
    context: &mut Context,
    element: &Element,
    definition: &JobDefinition,
) -> Result<(), Failure> {
    let job = jobs::evaluate(context, element, definition, JobKind::BpmnElement)?;
    wait_for(context, element, job)
}

/// Activates an element that waits for a job.
pub(super) fn wait_for(
    context: &mut Context,
    element: &Element,
    job: Box<JobRecord>,
) -> Result<(), Failure> {
    subscriptions::subscribe(context, element)?;
    jobs::create(context, job);
    element.write(context, ProcessInstanceEvent::ElementActivated);
    Ok(())
}
