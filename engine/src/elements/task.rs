//! Tasks.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{JobDefinition, NodeKind, Task};

use super::data::expressions::Evaluator;
use super::lifecycle::{activation, completion, jobs, subscriptions};
use super::{Element, Failure, user_task};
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
        Task::Decision { decision_id, .. } => {
            let decision_id = Evaluator::new(context, element.key).text(decision_id)?;
            wait_for(context, element, jobs::of_type(element, decision_id))
        }
        Task::Script { expression, result_variable } => {
            let result = Evaluator::new(context, element.key).value(expression)?;
            activation::enter(context, element)?;
            completion::queue_with(context, element, &[(result_variable.clone(), result)].into());
            Ok(())
        }
    }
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

/// Queues the completion of an element whose job is done.
pub(crate) fn job_completed(context: &mut Context, element: &Element, result: &Variables) {
    if let NodeKind::Task(Task::Decision { result_variable: name, .. }) = &element.node().kind {
        let decided = result.get(name).cloned().unwrap_or_default();
        completion::queue_with(context, element, &[(name.clone(), decided)].into());
    } else {
        completion::queue_with(context, element, result);
    }
}
