//! `job`: a job's record says what its worker said, and agrees with its state.

use twinrun_engine::Leader;
use twinrun_engine::records::{
    Body, Command, Event, IncidentEvent, JobBatchCommand, JobBatchEvent, JobCommand, JobEvent,
    Record, RejectionType,
};
use twinrun_engine::state::{JobState, State};

use super::{Verdict, ensure};

pub(super) fn check(state: &State) -> Verdict {
    for (_, job) in state.jobs.jobs.iter() {
        let times = match job.state {
            JobState::Activated { deadline_ms } => (Some(deadline_ms), None),
            JobState::Backoff { until_ms } => (None, Some(until_ms)),
            _ => (None, None),
        };
        let agrees = times == (job.value.deadline, job.value.recurring_time);
        ensure(agrees, "job-times", "a job's times are not those of its state", job)?;
        let headline = "a stored job holds variables, which only its scopes may";
        ensure(job.value.variables.is_empty(), "job-variables", headline, job)?;
    }
    Ok(())
}

/// Judges the batch that a worker's command gave.
pub(super) fn check_answer(leader: &Leader, request: &Command, records: &[Record]) -> Verdict {
    let Some(first) = records.first() else { return Ok(()) };
    let is_faithful = match (request, first.event()) {
        (Command::Job(JobCommand::Fail(said)), Some(Event::Job(JobEvent::Failed(job)))) => {
            job.error_message == said.error_message
        }
        (
            Command::Job(JobCommand::ThrowError(said)),
            Some(Event::Job(JobEvent::ErrorThrown(job))),
        ) => job.error_message == said.error_message && job.error_code == said.error_code,
        (Command::Job(JobCommand::Complete(said)), Some(Event::Job(JobEvent::Completed(job)))) => {
            job.variables == said.variables
        }
        (
            Command::JobBatch(JobBatchCommand::Activate(said)),
            Some(Event::JobBatch(JobBatchEvent::Activated(batch))),
        ) => batch
            .jobs
            .iter()
            .all(|(_, job)| job.worker == said.worker && job.timeout == Some(said.timeout_ms)),
        _ => true,
    };
    let headline = "a job's event does not say what its worker's command said";
    ensure(is_faithful, "job-report", headline, &(request, first))?;
    if !matches!(request, Command::JobBatch(_)) {
        return Ok(());
    }
    let headline = "an activation gives up on jobs that would fit in a batch";
    let wasteful = records.iter().find(|record| gives_up_early(leader, record));
    ensure(wasteful.is_none(), "job-size", headline, &wasteful)
}

/// An activation that meets the size limit hands out fewer jobs, and stops only a job that is too
/// large alone. Half a batch is well below the three quarters that it may fill.
fn gives_up_early(leader: &Leader, record: &Record) -> bool {
    match &record.body {
        Body::Rejection { rejection, .. } => {
            rejection.kind == RejectionType::ExceededBatchRecordSize
        }
        Body::Event { event: Event::Incident(IncidentEvent::Created(incident)), .. } => {
            let state = leader.state();
            let job = state.jobs.jobs.get(&incident.job_key);
            let whole = (job, state.visible_variables(incident.owner.key()));
            postcard::to_stdvec(&whole)
                .is_ok_and(|bytes| bytes.len() < leader.config().batch_limit_bytes / 2)
        }
        _ => false,
    }
}
