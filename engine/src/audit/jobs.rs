//! `job`: a job's record says what its worker said, and agrees with its state.

use twinrun_bpmn::Variables;

use super::{Verdict, broken, ensure, evidence};
use crate::Config;
use crate::records::{
    Body, Command, Event, IncidentEvent, JobBatchCommand, JobBatchEvent, JobCommand, JobEvent,
    Record, RejectionType,
};
use crate::state::{JobState, State, Wording};

pub(super) fn check(words: Wording) -> Verdict {
    for (key, job) in words.state.jobs.jobs.iter() {
        let expected = match job.state {
            JobState::Activated { deadline_ms } => (Some(deadline_ms), None),
            JobState::Backoff { until_ms } => (None, Some(until_ms)),
            _ => (None, None),
        };
        let actual = (job.value.deadline, job.value.recurring_time);
        ensure(
            expected == actual,
            "job-times",
            "a job's times are not those of its state",
            || {
                let times = |(deadline, backoff): (Option<i64>, Option<i64>)| {
                    format!("deadline {}, end of backoff {}", words.of(deadline), words.of(backoff))
                };
                let subject = format!("{}, which is {}", words.of(key), words.of(job.state));
                evidence(subject, times(expected), times(actual))
            },
        )?;
        let headline = "a stored job holds variables, which only its scopes may";
        ensure(job.value.variables.is_empty(), "job-variables", headline, || {
            evidence(words.of(key), "no variables", list(&job.value.variables))
        })?;
    }
    Ok(())
}

/// Judges the batch that a worker's command gave.
pub(super) fn check_answer(
    words: Wording,
    config: &Config,
    request: &Command,
    records: &[Record],
) -> Verdict {
    let Some(first) = records.first() else { return Ok(()) };
    if let Some((field, said, logged)) = first.event().and_then(|it| misreported(request, it)) {
        let headline = "a job's event does not say what its worker's command said";
        let subject = format!("the {field} in {}", words.record(first));
        return broken("job-report", headline, evidence(subject, said, logged));
    }
    if matches!(request, Command::JobBatch(_))
        && let Some(record) = records.iter().find(|it| gives_up_early(words.state, config, it))
    {
        let headline = "an activation gives up on jobs that would fit in a batch";
        let details = evidence("an activation", "the jobs that fit", words.record(record));
        return broken("job-size", headline, details);
    }
    Ok(())
}

/// The first field in which an event differs from the worker's command, with both of its values.
fn misreported(request: &Command, event: &Event) -> Option<(&'static str, String, String)> {
    let text = |field, said: &str, logged: &str| {
        (said != logged).then(|| (field, format!("\"{said}\""), format!("\"{logged}\"")))
    };
    match (request, event) {
        (Command::Job(JobCommand::Fail(said)), Event::Job(JobEvent::Failed(job))) => {
            text("error message", &said.error_message, &job.error_message)
        }
        (Command::Job(JobCommand::ThrowError(said)), Event::Job(JobEvent::ErrorThrown(job))) => {
            text("error message", &said.error_message, &job.error_message)
                .or_else(|| text("error code", &said.error_code, &job.error_code))
        }
        (Command::Job(JobCommand::Complete(said)), Event::Job(JobEvent::Completed(job))) => {
            (said.variables != job.variables)
                .then(|| ("variables", list(&said.variables), list(&job.variables)))
        }
        (
            Command::JobBatch(JobBatchCommand::Activate(said)),
            Event::JobBatch(JobBatchEvent::Activated(batch)),
        ) => batch.jobs.iter().find_map(|(_, job)| {
            if job.timeout == Some(said.timeout_ms) {
                return text("worker", &said.worker, &job.worker);
            }
            let logged = job.timeout.map_or_else(|| "none".to_owned(), |ms| format!("{ms} ms"));
            Some(("time-out", format!("{} ms", said.timeout_ms), logged))
        }),
        _ => None,
    }
}

fn list(variables: &Variables) -> String {
    let pairs: Vec<_> = variables.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    if pairs.is_empty() { "no variables".to_owned() } else { pairs.join(", ") }
}

/// An activation that meets the size limit hands out fewer jobs, and stops only a job that is too
/// large alone. Half a batch is well below the three quarters that it may fill.
fn gives_up_early(state: &State, config: &Config, record: &Record) -> bool {
    match &record.body {
        Body::Rejection { rejection, .. } => {
            rejection.kind == RejectionType::ExceededBatchRecordSize
        }
        Body::Event { event: Event::Incident(IncidentEvent::Created(incident)), .. } => {
            let job = state.jobs.jobs.get(&incident.job_key);
            let whole = (job, state.visible_variables(incident.owner.key()));
            postcard::to_stdvec(&whole)
                .is_ok_and(|bytes| bytes.len() < config.batch_limit_bytes / 2)
        }
        _ => false,
    }
}
