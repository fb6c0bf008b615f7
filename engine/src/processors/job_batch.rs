//! Hands out jobs to a worker.

use serde::Serialize;
use twinrun_bpmn::{Text, Variables};

use crate::Key;
use crate::context::Context;
use crate::elements::Failure;
use crate::elements::lifecycle::incidents;
use crate::records::{
    JobActivation, JobBatchCommand, JobBatchEvent, JobBatchRecord, JobRecord, Rejection, Response,
};
use crate::state::State;

pub(super) fn process(context: &mut Context, command: &JobBatchCommand) -> Result<(), Rejection> {
    let JobBatchCommand::Activate(request) = command;
    if request.job_type.is_empty() || request.max_jobs < 1 || request.timeout_ms < 1 {
        let reason = "it takes a job type, and a count and a time-out of at least 1";
        return Err(Rejection::invalid_argument(reason));
    }
    // A quarter is left for the rest of the batch: its header, and perhaps an incident.
    let limit_bytes = context.config.batch_limit_bytes / 4 * 3;
    let (mut jobs, mut bytes, mut too_large) = (Vec::new(), 0, None);
    for (key, job) in available(context, request).take(request.max_jobs as usize) {
        bytes += encoded_bytes(&(key, &job));
        if bytes > limit_bytes {
            too_large = jobs.is_empty().then_some((key, job.owner));
            break;
        }
        jobs.push((key, job));
    }
    let key = context.next_key();
    let event =
        JobBatchEvent::Activated(JobBatchRecord { job_type: request.job_type.clone(), jobs });
    context.respond(Response::Event(key, Box::new(event.clone().into())));
    context.event(key, event);
    if let Some((job_key, owner)) = too_large {
        incidents::raise(context, owner, job_key, Failure::too_large());
    }
    Ok(())
}

/// The jobs of the type, oldest first, as the worker would get them.
fn available(context: &Context, request: &JobActivation) -> impl Iterator<Item = (Key, JobRecord)> {
    let state = context.state();
    let is_banned = |instance: Key| state.bookkeeping.banned.contains(&instance);
    let listed = state.jobs.activatable.prefix(request.job_type.clone());
    listed
        .filter(move |(_, instance)| !instance.is_some_and(is_banned))
        .filter_map(|(&(_, key), _)| Some((key, &state.jobs.jobs.get(&key)?.value)))
        .filter(move |(_, job)| !is_banned(job.owner.process_instance_key))
        .map(move |(key, job)| {
            let job = JobRecord {
                worker: request.worker.clone(),
                timeout: Some(request.timeout_ms),
                deadline: Some(context.now_ms().saturating_add(request.timeout_ms)),
                variables: fetch(state, job, &request.fetch),
                ..(**job).clone()
            };
            (key, job)
        })
}

fn fetch(state: &State, job: &JobRecord, names: &[Text]) -> Variables {
    let element_key = job.owner.element_instance_key;
    let mut variables = if names.is_empty() {
        state.visible_variables(element_key)
    } else {
        let found = |name: &Text| Some((name.clone(), state.variable(element_key, name)?));
        names.iter().filter_map(found).collect()
    };
    // A task listener also sees the variables of the command that it listens to.
    let pending = state.user_tasks.pending_variables(element_key).into_iter().flatten();
    let wanted = pending.filter(|(name, _)| names.is_empty() || names.contains(name));
    variables.extend(wanted.map(|(name, value)| (name.clone(), value.clone())));
    variables
}

fn encoded_bytes(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0)
}
