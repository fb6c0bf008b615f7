//! `cleanup`: once all is canceled, deleted and expired, nothing of it is left.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_generators::case::Command;
use twinrun_generators::observation::{Active, Handle};
use twinrun_generators::transcript::Reply;

use super::{Check, Trial};
use crate::driver::until_idle;
use crate::subject::{Declaration, Ticket};
use crate::{Failure, Halt, Subject};

/// Canceling an instance can start another from a buffered message, and wait for listeners.
const MOST_ROUNDS: usize = 1_000;

pub(super) struct Cleanup;

impl Check for Cleanup {
    fn name(&self) -> &'static str {
        "cleanup"
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.reports_leftovers
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let Some(end) = trial.run.idle() else { return Ok(false) };
        trial.spend_injected_error(subject)?;
        let mut sweeper = Sweeper { subject, next_ticket: trial.next_ticket().0 };
        let mut instances = end.instances.clone();
        let mut has_ban = end.has_ban;
        for _ in 0..MOST_ROUNDS {
            if instances.is_empty() {
                break;
            }
            let mut commands = Vec::new();
            for instance in &instances {
                complete_listeners(&instance.root, &mut commands);
                commands.push(Command::Cancel { at: instance.root.handle });
            }
            if sweeper.send(commands)?.is_none() {
                return Ok(false);
            }
            let observation = sweeper.subject.observe()?;
            has_ban |= observation.has_ban;
            if std::mem::replace(&mut instances, observation.instances) == instances {
                break;
            }
        }
        if let Some(instance) = instances.first() {
            // A banned instance ignores its listeners' jobs, so its cancellation may never end.
            if has_ban {
                return Ok(false);
            }
            let headline =
                format!("instance {} is still there after it was canceled", instance.label);
            return Err(Failure::new(self.name(), "cancel", headline).into());
        }
        for process in processes(trial) {
            let delete = Command::DeleteDefinition { process: process.clone(), version: None };
            for _ in 0..MOST_ROUNDS {
                if sweeper
                    .send([delete.clone()])?
                    .is_none_or(|replies| replies != [Reply::Accepted])
                {
                    break;
                }
            }
        }
        sweeper
            .subject
            .set_clock(trial.run.now_ms.saturating_add(longest_time_to_live_ms(trial)))?;
        sweeper.send([])?;
        subject.leftover()?.map_or(Ok(true), |violation| Err(violation.into_failure(self)))
    }
}

struct Sweeper<'a> {
    subject: &'a mut dyn Subject,
    next_ticket: usize,
}

impl Sweeper<'_> {
    /// The replies, or `None` if the subject does not go idle.
    fn send(
        &mut self,
        commands: impl IntoIterator<Item = Command<Handle>>,
    ) -> Result<Option<Vec<Reply>>, Halt> {
        for command in commands {
            self.subject.submit(Ticket(self.next_ticket), command, &[])?;
            self.next_ticket += 1;
        }
        let progress = self.subject.run(until_idle())?;
        let replies = progress.replies.into_iter().map(|(_, reply)| reply);
        Ok((!progress.gave_up).then(|| replies.collect()))
    }
}

/// A user task's `canceling` listeners hold up its termination until their jobs are done.
fn complete_listeners(active: &Active, commands: &mut Vec<Command<Handle>>) {
    use twinrun_bpmn::model::ListenerEvent::Canceling;
    if active.user_task.as_ref().is_some_and(|task| task.transition == Some(Canceling)) {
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
    active.children.iter().for_each(|child| complete_listeners(child, commands));
}

fn processes<'a>(trial: &Trial<'a>) -> BTreeSet<&'a ElementId> {
    let processes = trial.case.models.iter().flat_map(|model| &model.definitions().processes);
    processes.map(|process| process.id()).collect()
}

fn longest_time_to_live_ms(trial: &Trial<'_>) -> i64 {
    let times = trial.run.commands().filter_map(|(_, command, _)| match command {
        Command::PublishMessage { time_to_live_ms, .. } => Some(*time_to_live_ms),
        _ => None,
    });
    times.fold(0, i64::max).saturating_add(1)
}
