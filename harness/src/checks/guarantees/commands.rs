//! Every accepted command leaves a record: what it was to change shows the change.

use twinrun_generators::case::{Command, Target, TargetKind};
use twinrun_generators::observation::{Active, Handle, JobState, Sight};
use twinrun_generators::transcript::{Happening, Reply, TranscriptEntry};

use super::window::{self, Window, has_canceling_task};
use super::{Outcome, broken};
use crate::driver::targets;

/// Whether an element instance still holds the command's target as it was.
type IsUntouched<'a> = &'a dyn Fn(&Active, Handle) -> bool;

/// Judges a command that an idle engine took alone, since only then is its target known.
pub(super) fn check(window: &Window, sight: Sight) -> Outcome {
    let [TranscriptEntry { happening: Happening::Sent { command, reply }, .. }] = window.entries
    else {
        return Ok(false);
    };
    if *reply != Some(Reply::Accepted) {
        return Ok(false);
    }
    let expect = |kind, at: &Target, change: &str, is_untouched: IsUntouched| {
        let Some(handle) = targets::find(kind, at, window.before, std::iter::empty()) else {
            return Ok(false);
        };
        // An engine may give a task's handle to the same task in a loop's next lap.
        let has_completed =
            |it: &Active| window.after.completed.iter().any(|(_, id)| *id == it.element);
        let mut live = window::live(window.after).map(|it| it.active);
        let Some(holder) = live.find(|it| is_untouched(it, handle) && !has_completed(it)) else {
            return Ok(true);
        };
        let name: &str = command.into();
        let about = format!("{name} at {} of instance {}", holder.element, at.instance);
        let evidence = [about, change.to_owned(), "as before".to_owned()];
        broken("command", window.step, "an accepted command left no record", evidence)
    };
    let job = |active: &Active, handle| active.job.clone().filter(|job| job.handle == handle);
    match command {
        Command::CompleteJob { at, .. } => {
            expect(TargetKind::Job, at, "the job is gone", &|it, handle| job(it, handle).is_some())
        }
        Command::CompleteUserTask { at, .. } => {
            expect(TargetKind::UserTask, at, "the task completes", &|it, handle| {
                let waits_for_listener = it.job.is_some() || !it.incidents.is_empty();
                it.user_task.as_ref().is_some_and(|task| task.handle == handle)
                    && !waits_for_listener
            })
        }
        _ if !sight.details => Ok(false),
        Command::FailJob { at, retries, .. }
        | Command::UpdateJob { at, retries: Some(retries), .. } => {
            expect(TargetKind::Job, at, &format!("the job has {retries} retries"), &|it, handle| {
                job(it, handle).is_some_and(|job| job.retries != *retries)
            })
        }
        Command::ThrowError { at, .. } => {
            expect(TargetKind::Job, at, "the job is gone or stopped", &|it, handle| {
                job(it, handle).is_some_and(|job| job.state != JobState::ErrorThrown)
            })
        }
        Command::ResolveIncident { at } => {
            expect(TargetKind::Incident, at, "the incident is gone", &|it, handle| {
                it.incidents.iter().any(|incident| incident.handle == handle)
            })
        }
        Command::Cancel { at } if !has_canceling_task(window.after) => {
            expect(TargetKind::Element, at, "the instance is gone", &|it, handle| {
                it.handle == handle
            })
        }
        _ => Ok(false),
    }
}
