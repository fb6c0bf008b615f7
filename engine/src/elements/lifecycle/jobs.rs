//! Making and canceling an element instance's job.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::JobDefinition;

use super::incidents;
use crate::Key;
use crate::context::Context;
use crate::elements::data::expressions::Evaluator;
use crate::elements::{Element, Failure};
use crate::records::{ErrorType, JobEvent, JobKind, JobRecord};

const DEFAULT_RETRIES: i32 = 3;

/// A job for the element's own work, with the default retries.
pub(crate) fn of_type(element: &Element, job_type: Text) -> Box<JobRecord> {
    let owner = element.owner();
    Box::new(JobRecord { job_type, retries: DEFAULT_RETRIES, owner, ..JobRecord::default() })
}

/// The job that a task definition gives.
pub(crate) fn evaluate(
    context: &Context,
    element: &Element,
    definition: &JobDefinition,
    kind: JobKind,
) -> Result<Box<JobRecord>, Failure> {
    let scope = Evaluator::new(context, element.key);
    let mut job = of_type(element, scope.text(&definition.job_type)?);
    if job.job_type.is_empty() {
        let message = format!("the job type `{}` must not be empty", definition.job_type);
        return Err(Failure::new(ErrorType::ExtractValueError, message));
    }
    if let Some(retries) = &definition.retries {
        job.retries = scope.whole_number(retries)?;
    }
    job.job_kind = kind;
    job.custom_headers = definition.headers.clone();
    Ok(job)
}

pub(crate) fn create(context: &mut Context, job: Box<JobRecord>) {
    let key = context.next_key();
    context.event(key, JobEvent::Created(job));
}

/// Removes an instance's job and its incidents.
pub(crate) fn cancel(context: &mut Context, element_key: Key) {
    if let Some((key, job)) = context.state().jobs.of_element(element_key) {
        context.event(key, JobEvent::Canceled(job.value.clone()));
    }
    incidents::dismiss(context, element_key);
}
