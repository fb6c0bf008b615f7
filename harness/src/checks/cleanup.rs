//! `cleanup`: once all is canceled, deleted and expired, nothing of it is left.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::ListenerEvent;
use twinrun_core::checks::{Capabilities, Check, Checked, Concern};
use twinrun_generators::case::Command;
use twinrun_generators::observation::{Active, Handle, JobState, Observation};
use twinrun_generators::transcript::Reply;

use super::{Bpmn, Engine, Trial};
use crate::{Failure, Halt};

/// Canceling an instance can start another from a buffered message, and wait for listeners.
const MAX_ROUNDS: usize = 1_000;

pub(super) struct Cleanup;

impl Check<Bpmn> for Cleanup {
    fn name(&self) -> &'static str {
        "cleanup"
    }

    fn concern(&self) -> Concern {
        Concern::Aftermath
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.reports_leftovers
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut Engine) -> Result<Checked, Halt> {
        let Some(end) = trial.run.idle() else { return Ok(Checked::Nothing) };
        trial.run.spend_injected_error(subject)?;
        let mut cleaner = Cleaner { trial, subject };
        // Deleting a version reopens the start events of the one before, which may start more.
        let is_clean = cleaner.cancel_all(end.clone())? && cleaner.delete_all()? && {
            let now = cleaner.subject.observe()?;
            cleaner.cancel_all(now)?
        };
        if !is_clean {
            return Ok(Checked::Abstained);
        }
        let later_ms = trial.run.now_ms.saturating_add(longest_time_to_live_ms(trial));
        cleaner.subject.set_clock(later_ms)?;
        cleaner.send([])?;
        subject
            .leftover()?
            .map_or(Ok(Checked::Held), |violation| Err(violation.into_failure(self.name())))
    }
}

/// Its methods say whether they got to their end. If not, there is nothing to judge.
struct Cleaner<'a> {
    trial: &'a Trial<'a>,
    subject: &'a mut Engine,
}

impl Cleaner<'_> {
    fn cancel_all(&mut self, mut now: Observation) -> Result<bool, Halt> {
        for _ in 0..MAX_ROUNDS {
            let Some(first) = now.instances.first() else { return Ok(true) };
            let mut commands = Vec::new();
            for instance in &now.instances {
                instance.root.subtree().for_each(|it| complete_listeners(it, &mut commands));
                commands.push(Command::Cancel { at: instance.root.handle });
            }
            if self.send(commands)?.is_none() {
                break;
            }
            let next = self.subject.observe()?;
            if next.all_active().any(has_stuck_listener) {
                break;
            }
            // A banned instance ignores its listeners' jobs, so its cancellation may never end.
            if next.instances == now.instances && next.has_ban {
                break;
            }
            if next.instances == now.instances {
                let headline =
                    format!("instance {} is still there after it was canceled", first.label);
                let nested = std::iter::successors(Some(&first.root), |it| it.children.first());
                let nested: Vec<_> = nested.map(|it| it.element.as_str()).collect();
                let details = [
                    "the check cancels every instance after the last step".to_owned(),
                    format!("still active: {}", nested.join(" > ")),
                ];
                let failure = Failure::new(Cleanup.name(), "cancel", headline);
                return Err(failure.with_details(details).into());
            }
            now = next;
        }
        Ok(false)
    }

    fn delete_all(&mut self) -> Result<bool, Halt> {
        for process in processes(self.trial) {
            let delete = Command::DeleteDefinition { process: process.clone(), version: None };
            for _ in 0..=self.trial.case.steps.len() + 1 {
                match self.send([delete.clone()])?.as_deref() {
                    Some([Reply::Accepted]) => {}
                    Some(_) => break,
                    None => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    /// The replies, or `None` if the subject does not go idle.
    fn send(
        &mut self,
        commands: impl IntoIterator<Item = Command<Handle>>,
    ) -> Result<Option<Vec<Reply>>, Halt> {
        for command in commands {
            self.subject.submit(self.trial.run.next_ticket(), command, &[])?;
        }
        let progress = self.subject.run(self.trial.run.until_idle())?;
        let replies = progress.replies.into_iter().map(|(_, reply)| reply);
        Ok((!progress.gave_up).then(|| replies.collect()))
    }
}

/// A user task's `canceling` listeners hold up its termination until their jobs are done.
fn complete_listeners(active: &Active, commands: &mut Vec<Command<Handle>>) {
    if is_canceling(active) {
        let job = active.job.as_ref().map(|job| job.handle);
        commands.extend(job.map(|at| Command::UpdateJob {
            at,
            retries: Some(1),
            timeout_ms: None,
        }));
        commands
            .extend(active.incidents.iter().map(|it| Command::ResolveIncident { at: it.handle }));
        let variables = Default::default();
        commands.extend(job.map(|at| Command::CompleteJob { at, variables, result: None }));
    }
}

/// Whether a `canceling` listener holds the instance, with a failed expression or a backoff.
fn has_stuck_listener(active: &Active) -> bool {
    let is_stuck = match &active.job {
        Some(job) => matches!(job.state, JobState::Backoff { .. }),
        None => !active.incidents.is_empty(),
    };
    is_canceling(active) && is_stuck
}

fn is_canceling(active: &Active) -> bool {
    active.user_task.as_ref().is_some_and(|task| task.transition == Some(ListenerEvent::Canceling))
}

fn processes<'a>(trial: &Trial<'a>) -> BTreeSet<&'a ElementId> {
    trial.case.processes().map(|process| process.id()).collect()
}

fn longest_time_to_live_ms(trial: &Trial<'_>) -> i64 {
    let times = trial.run.commands().filter_map(|(_, command, _)| match command {
        Command::PublishMessage { time_to_live_ms, .. } => Some(*time_to_live_ms),
        _ => None,
    });
    times.fold(0, i64::max).saturating_add(1)
}
