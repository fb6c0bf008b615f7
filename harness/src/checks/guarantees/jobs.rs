//! A job has one worker at a time, and comes back when that worker's time is up.

use twinrun_generators::case::Command;
use twinrun_generators::observation::JobState;
use twinrun_generators::transcript::{Happening, Reply, TranscriptEntry};

use super::window::{self, Window};
use super::{Outcome, broken};

pub(super) fn check(window: &Window) -> Outcome {
    Ok(check_deadlines(window)? | check_activation(window)?)
}

fn check_deadlines(window: &Window) -> Outcome {
    let mut has_checked = false;
    for holder in window::live(window.after).map(|it| it.active) {
        let (wait, end_ms) = match holder.job.as_ref().map(|job| job.state) {
            Some(JobState::Activated { deadline_ms }) => ("time-out", deadline_ms),
            Some(JobState::Backoff { until_ms }) => ("backoff", until_ms),
            _ => continue,
        };
        if end_ms < window.now_ms {
            let about = format!("the job of {}, whose {wait} has passed", holder.element);
            let evidence = [about, "it can be handed out".into(), "it is still held".into()];
            return broken(
                "job-late",
                window.step,
                "an idle engine holds an overdue job",
                evidence,
            );
        }
        has_checked = true;
    }
    Ok(has_checked)
}

/// Judges an activation that an idle engine took alone, since only then are the free jobs known.
fn check_activation(window: &Window) -> Outcome {
    let [TranscriptEntry { happening: Happening::Sent { command, reply }, .. }] = window.entries
    else {
        return Ok(false);
    };
    let (Command::ActivateJobs { job_type, .. }, Some(Reply::Jobs(handed_out))) = (command, reply)
    else {
        return Ok(false);
    };
    let jobs = window::live(window.before).filter_map(|it| it.active.job.as_ref());
    let free = jobs.filter(|it| it.job_type == *job_type && it.state == JobState::Activatable);
    let free = free.count();
    if handed_out.len() <= free {
        return Ok(!handed_out.is_empty());
    }
    let about = format!("the jobs of the type {job_type}");
    let evidence = [about, format!("{free} free"), format!("{} handed out", handed_out.len())];
    broken("job-twice", window.step, "a job that is not free is handed out", evidence)
}
