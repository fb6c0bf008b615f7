//! Processes the commands of jobs.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::ListenerEvent;

use crate::context::Context;
use crate::elements::lifecycle::{completion, incidents};
use crate::elements::{Element, Failure, ad_hoc, error_event, write_local};
use crate::records::{
    AdHocResult, Effect, ErrorType, ExecutionListenerRecord, JobChanges, JobCommand, JobCompletion,
    JobError, JobEvent, JobFailure, JobKind, JobRecord, JobResult, ProcessInstanceCommand,
    Rejection, TaskListenerRecord, UserTaskCommand,
};
use crate::state::{Job, JobState};
use crate::{Fault, Key};

const MAX_ERROR_MESSAGE_CHARS: usize = 10_000;

pub(super) fn process(
    context: &mut Context,
    key: Key,
    command: &JobCommand,
) -> Result<(), Rejection> {
    let not_found = || Rejection::not_found("no job has this key");
    let job = context.state().jobs.jobs.get(&key).cloned().ok_or_else(not_found)?;
    let element =
        Element::load(context, job.value.owner.element_instance_key).ok_or_else(not_found)?;
    match (command, job.state) {
        (JobCommand::Complete(report), _) => complete(context, &element, key, job, report),
        (JobCommand::Fail(report), _) => fail(context, &element, key, job, report),
        (JobCommand::ThrowError(report), _) => throw_error(context, key, job, report),
        (JobCommand::Update(changes), _) => update(context, key, job, changes),
        (JobCommand::TimeOut, JobState::Activated { deadline_ms })
            if deadline_ms < context.now_ms() =>
        {
            context.event(key, JobEvent::TimedOut(released(job)));
            Ok(())
        }
        (JobCommand::RecurAfterBackoff, JobState::Backoff { until_ms })
            if until_ms <= context.now_ms() =>
        {
            context.event(key, JobEvent::RecurredAfterBackoff(released(job)));
            Ok(())
        }
        (JobCommand::TimeOut | JobCommand::RecurAfterBackoff, _) => {
            Err(Rejection::invalid_state("the job has changed since the sweep"))
        }
    }
}

/// The job with no deadline and no backoff.
fn released(Job { mut value, .. }: Job) -> Box<JobRecord> {
    (value.deadline, value.recurring_time) = (None, None);
    value
}

/// The job with no deadline and no backoff, if a worker may report on it in its state.
fn reported(job: Job) -> Result<Box<JobRecord>, Rejection> {
    match job.state {
        JobState::Activatable | JobState::Activated { .. } => Ok(released(job)),
        JobState::Backoff { .. } => Err(Rejection::invalid_state("the job is in backoff")),
        JobState::Failed => Err(Rejection::invalid_state("the job has failed")),
        JobState::ErrorThrown => Err(Rejection::invalid_state("the job has thrown an error")),
    }
}

fn shortened(message: &Text) -> Text {
    message.chars().take(MAX_ERROR_MESSAGE_CHARS).collect()
}

fn complete(
    context: &mut Context,
    element: &Element,
    key: Key,
    job: Job,
    report: &JobCompletion,
) -> Result<(), Rejection> {
    let kind = job.value.job_kind;
    let mut job = reported(job)?;
    check_result(context, element, kind, report)?;
    job.variables = report.variables.clone();
    context.event(key, JobEvent::Completed(job));
    match kind {
        JobKind::BpmnElement => completion::queue_with(context, element, &report.variables),
        JobKind::AdHocSubProcess => {
            ad_hoc::job_completed(context, element, &report.variables, decision(report))?;
        }
        JobKind::Listener { event, index } if event.is_for_user_task() => {
            let mut done = TaskListenerRecord { event, index, corrections: None };
            let command = match report.result.as_deref() {
                Some(JobResult::Deny) => UserTaskCommand::DenyTaskListener(done),
                Some(JobResult::Correct(changes)) => {
                    done.corrections = Some(Box::new(changes.clone()));
                    UserTaskCommand::CompleteTaskListener(done)
                }
                _ => UserTaskCommand::CompleteTaskListener(done),
            };
            if let Some((task_key, _)) = context.state().user_tasks.of_element(element.key) {
                context.command(task_key, command);
            }
        }
        JobKind::Listener { event, index } => {
            let done =
                ExecutionListenerRecord { event, index, variables: report.variables.clone() };
            context.command(element.key, ProcessInstanceCommand::CompleteExecutionListener(done));
        }
    }
    Ok(())
}

fn decision(report: &JobCompletion) -> Option<&AdHocResult> {
    match report.result.as_deref()? {
        JobResult::AdHoc(decision) => Some(decision),
        JobResult::Deny | JobResult::Correct(_) => None,
    }
}

fn check_result(
    context: &Context,
    element: &Element,
    kind: JobKind,
    report: &JobCompletion,
) -> Result<(), Rejection> {
    match (kind, report.result.as_deref()) {
        (JobKind::AdHocSubProcess, Some(JobResult::AdHoc(decision))) => {
            ad_hoc::check_decision(element, decision).map(drop)
        }
        (JobKind::Listener { event, .. }, result) if event.is_for_user_task() => match result {
            _ if !report.variables.is_empty() => {
                Err(Rejection::invalid_argument("a task listener cannot set variables"))
            }
            Some(JobResult::Deny)
                if matches!(event, ListenerEvent::Creating | ListenerEvent::Canceling) =>
            {
                Err(Rejection::invalid_argument("creating and canceling cannot be denied"))
            }
            Some(JobResult::Correct(changes))
                if event == ListenerEvent::Creating
                    && changes.assignee.is_some()
                    && is_assigned_by_model(context, element) =>
            {
                Err(Rejection::invalid_argument("the model gives the assignee of a new task"))
            }
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

fn is_assigned_by_model(context: &Context, element: &Element) -> bool {
    let tasks = &context.state().user_tasks;
    let creating = tasks.of_element(element.key).and_then(|(key, _)| tasks.transitions.get(&key));
    creating.is_some_and(|creating| !creating.intended.assignee.is_empty())
}

fn fail(
    context: &mut Context,
    element: &Element,
    key: Key,
    job: Job,
    report: &JobFailure,
) -> Result<(), Rejection> {
    let mut job = reported(job)?;
    let (kind, message) = (job.job_kind, shortened(&report.error_message));
    job.retries = report.retries;
    job.error_message = message.clone();
    job.recurring_time = (report.retries > 0 && report.backoff_ms > 0)
        .then(|| context.timestamp_ms().saturating_add(report.backoff_ms));
    context.event(key, JobEvent::Failed(job));
    write_local(context, element, &report.variables);
    if report.retries <= 0 {
        let error_type = match kind {
            JobKind::BpmnElement => ErrorType::JobNoRetries,
            JobKind::AdHocSubProcess => ErrorType::AdHocSubProcessNoRetries,
            JobKind::Listener { event, .. } if event.is_for_user_task() => {
                ErrorType::TaskListenerNoRetries
            }
            JobKind::Listener { .. } => ErrorType::ExecutionListenerNoRetries,
        };
        let message =
            if message.is_empty() { "the job has no retries left".into() } else { message };
        incidents::raise(context, element.owner(), key, Failure::new(error_type, message));
    }
    Ok(())
}

fn throw_error(
    context: &mut Context,
    key: Key,
    job: Job,
    report: &JobError,
) -> Result<(), Rejection> {
    let mut job = reported(job)?;
    if let JobKind::Listener { .. } = job.job_kind {
        return Err(Rejection::invalid_state("a listener cannot throw an error"));
    }
    let (owner, code) = (job.owner.clone(), &report.error_code);
    job.error_code = code.clone();
    job.error_message = shortened(&report.error_message);
    match error_event::find_catcher(context, owner.element_instance_key, code) {
        Ok(catcher) => {
            if context.state().instances.trigger(catcher.instance.key, Effect::Boundary).is_some() {
                return Err(Rejection::invalid_state("another event has interrupted its catcher"));
            }
            job.catch_event_id = Some(catcher.instance.process()[catcher.event].id.clone());
            context.event(key, JobEvent::ErrorThrown(job));
            error_event::catch(context, &catcher, code, &report.variables);
        }
        Err(failure) => {
            context.event(key, JobEvent::ErrorThrown(job));
            incidents::raise(context, owner, key, failure);
        }
    }
    Ok(())
}

fn update(
    context: &mut Context,
    key: Key,
    job: Job,
    changes: &JobChanges,
) -> Result<(), Rejection> {
    let JobChanges { retries, timeout_ms } = *changes;
    if retries.is_none() && timeout_ms.is_none() {
        return Err(Rejection::invalid_argument("there is nothing to change"));
    }
    if retries.is_some_and(|retries| retries < 1) {
        return Err(Rejection::invalid_argument("the retries must be at least 1"));
    }
    let changes_nothing = retries == Some(job.value.retries) && timeout_ms.is_none();
    if changes_nothing && context.fault(Fault::CommandLeavesNoRecord) {
        return Ok(());
    }
    let Job { state, mut value } = job;
    value.retries = retries.unwrap_or(value.retries);
    if let Some(timeout_ms) = timeout_ms {
        if !matches!(state, JobState::Activated { .. }) {
            let reason = "only an activated job has a time-out";
            return Err(match retries {
                Some(_) => Rejection::invalid_argument(reason),
                None => Rejection::invalid_state(reason),
            });
        }
        value.timeout = Some(timeout_ms);
        value.deadline = Some(context.now_ms().saturating_add(timeout_ms));
    }
    context.event(key, JobEvent::Updated(value));
    Ok(())
}
