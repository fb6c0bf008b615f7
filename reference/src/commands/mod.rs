//! What each client command does, and when it is refused.

mod deployment;
mod instance;
mod job;
mod migration;
mod modification;
mod target;
mod user_task;

use std::rc::Rc;

pub(super) use deployment::{Catalogue, ResourceId};
pub(super) use job::job_deadline_ms;
pub(super) use target::BoundTarget;

use super::events::{Message, Signal};
use super::world::{Id, Work, World};
use crate::Defect;
use crate::case::{Command, Target};
use crate::transcript::{ActivatedJob, RejectionType, Reply};

/// A command's effect, or why it has none.
type CommandResult<T = ()> = Result<T, RejectionType>;

/// A command on its way to the engine.
#[derive(Debug, Hash)]
pub(super) struct Request {
    number: usize,
    command: Command<BoundTarget>,
    sent_ms: i64,
    expected: Expected,
}

/// What is known beforehand of the reply to a command.
#[derive(Clone, Debug, Hash)]
pub(super) enum Expected {
    Anything,
    /// These jobs, which narrows the choice of jobs to hand out.
    Jobs(Vec<ActivatedJob>),
    /// None came, so the command may have been lost.
    Nothing,
}

fn require(holds: bool, otherwise: RejectionType) -> CommandResult {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl World {
    /// Binds a command's targets and queues it. False if a target does not exist.
    pub(super) fn submit(&mut self, command: &Command<Target>, expected: Expected) -> bool {
        self.requests += 1;
        let number = self.requests;
        let command = command.clone().resolve(|kind, target| self.bind(kind, &target));
        let Some(command) = command else { return false };
        let request = Request { number, command, sent_ms: self.now_ms, expected };
        self.push_last(Id::of(("request", number)), Work::Client(Rc::new(request)));
        true
    }

    pub(super) fn serve(&mut self, request: &Request) {
        if self.settings.partitions == 1 && self.is_traced() {
            self.needs(Id::of(("served", request.number - 1)));
            self.causes(Id::of(("served", request.number)));
        }
        if matches!(request.expected, Expected::Nothing) && self.choose(2) == 1 {
            return;
        }
        let unanswered = self.meet_command(&request.command);
        let reply = self.reply_to(request).unwrap_or_else(Reply::Rejected);
        if let Some(unanswered) = unanswered {
            self.meet_reply(unanswered, &reply);
        }
        let moves_tokens = match &request.command {
            // Other engines start a process with no none start event at the one that it has.
            Command::Create { start_at, .. } => {
                !start_at.is_empty() || reply == Reply::Rejected(RejectionType::InvalidState)
            }
            other => matches!(other, Command::Modify { .. } | Command::Migrate { .. }),
        };
        if moves_tokens && matches!(reply, Reply::Rejected(_)) {
            self.rely_on(crate::Rule::OperationLimits);
        }
        self.replies.push((request.number, reply));
    }

    fn refusal_of_wrong_element(&self) -> RejectionType {
        self.suspect(Defect::WrongElementNotRefused);
        RejectionType::InvalidArgument
    }

    fn reply_to(&mut self, request: &Request) -> CommandResult<Reply> {
        match &request.command {
            Command::Deploy { files } => self.deploy(files)?,
            Command::DeleteDefinition { process, version } => self.delete(process, *version)?,
            Command::Create { instance, process, version, variables, start_at, await_result } => {
                let definition = self.version_to_create(process, *version)?;
                self.create(instance, &definition, variables, start_at, *await_result)?;
            }
            Command::Cancel { at } => self.cancel(at)?,
            Command::ActivateJobs { job_type, max, timeout_ms, fetch } => {
                let jobs =
                    self.activate_jobs(job_type, *max, *timeout_ms, fetch, &request.expected);
                return jobs.map(Reply::Jobs);
            }
            Command::CompleteJob { at, variables, result } => {
                self.complete_job(at, variables, result.as_deref())?;
            }
            Command::FailJob { at, retries, backoff_ms, variables } => {
                let until_ms =
                    (*backoff_ms > 0).then(|| request.sent_ms.saturating_add(*backoff_ms));
                self.fail_job(at, *retries, until_ms, variables)?;
            }
            Command::ThrowError { at, code, variables } => self.throw_error(at, code, variables)?,
            Command::UpdateJob { at, retries, timeout_ms } => {
                self.update_job(at, *retries, *timeout_ms)?;
            }
            Command::ResolveIncident { at } => self.resolve_incident(at)?,
            Command::SetVariables { at, variables, local } => {
                self.set_variables(at, variables, *local)?;
            }
            Command::PublishMessage { name, key, time_to_live_ms, id, variables } => {
                let message = Message {
                    client_id: id.clone(),
                    deadline_ms: request.sent_ms.saturating_add(*time_to_live_ms),
                    ..Message::unbuffered(self.fresh_id(), name, key, variables)
                };
                require(!self.is_repeat(&message), RejectionType::AlreadyExists)?;
                self.publish(message, *time_to_live_ms > 0);
            }
            Command::CorrelateMessage { name, key, variables } => {
                let message = Message::unbuffered(self.fresh_id(), name, key, variables);
                let message = Message { request: Some(request.number), ..message };
                require(self.publish(message, false), RejectionType::NotFound)?;
            }
            Command::BroadcastSignal { name, variables } => {
                self.broadcast(&Rc::new(Signal { name: name.clone(), payload: variables.clone() }));
            }
            Command::EvaluateConditions { variables } => self.evaluate_conditions(variables),
            Command::AssignUserTask { at, assignee, claim } => self.assign(at, assignee, *claim)?,
            Command::UpdateUserTask { at, changes } => self.update_user_task(at, changes)?,
            Command::CompleteUserTask { at, variables } => {
                self.complete_user_task(at, variables)?
            }
            Command::ActivateAdHoc { at, elements } => self.activate_in_ad_hoc(at, elements)?,
            Command::Modify { at, activate, terminate } => {
                self.all_or_nothing(|world| world.modify(at, activate, terminate))?;
            }
            Command::Migrate { at, process, version, mappings } => {
                let instance = self.process_instance(at)?;
                let target = self.version(process, *version);
                self.all_or_nothing(|world| world.migrate(instance, target, mappings))?;
            }
        }
        Ok(Reply::Accepted)
    }
}
