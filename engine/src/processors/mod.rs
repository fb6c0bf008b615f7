//! Command processors: they read the state, and append records.

mod ad_hoc;
mod conditional_subscription;
mod creation;
mod decisions;
mod deployment;
mod distribution;
mod forms;
mod held_messages;
mod incident;
pub(crate) mod instance_end;
mod job;
mod job_batch;
mod message;
mod message_subscription;
mod migration;
mod modification;
mod process_instance;
mod process_instance_batch;
mod process_message_subscription;
mod signal;
mod start_events;
mod timer;
mod user_task;
mod variable_document;

use self::deployment::FileCopies;
use crate::Key;
use crate::context::Context;
use crate::records::{
    Command, ConditionalEvaluationCommand, ConditionalSubscriptionCommand, CreationCommand,
    DeploymentCommand, IncidentCommand, MigrationCommand, ModificationCommand,
    ProcessInstanceBatchCommand, ProcessInstanceCommand, Rejection, ResourceDeletionCommand,
    SignalCommand, TimerCommand,
};
use crate::state::State;

/// The reason for rejecting a command that not even [`process_too_large`] can deal with.
pub(crate) const TOO_LARGE: &str = "the command's records would not fit in a batch";

/// Processes one command. An error rolls back what it wrote.
pub(crate) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    match command {
        Command::Deployment(DeploymentCommand::Create(files)) => {
            deployment::deploy(context, files, FileCopies::OnePerProcess)
        }
        Command::ResourceDeletion(ResourceDeletionCommand::Delete(selector)) => {
            deployment::delete(context, selector)
        }
        Command::CommandDistribution(command) => distribution::process(context, key, command),
        Command::ProcessInstanceCreation(CreationCommand::Create(creation)) => {
            creation::create(context, creation)
        }
        Command::ProcessInstanceModification(ModificationCommand::Modify(modification)) => {
            modification::modify(context, key, modification)
        }
        Command::ProcessInstanceMigration(MigrationCommand::Migrate(migration)) => {
            migration::migrate(context, key, migration)
        }
        Command::ConditionalEvaluation(ConditionalEvaluationCommand::Evaluate(evaluation)) => {
            start_events::evaluate_conditions(context, evaluation)
        }
        Command::Message(command) => message::process(context, key, command),
        Command::MessageSubscription(command) => {
            message_subscription::process(context, key, command)
        }
        Command::ProcessMessageSubscription(command) => {
            process_message_subscription::process(context, key, command)
        }
        Command::Signal(SignalCommand::Broadcast(record)) => signal::broadcast(context, record),
        Command::ProcessInstance(command) => process_instance::process(context, key, command),
        Command::ProcessInstanceBatch(command) => {
            process_instance_batch::process(context, key, command)
        }
        Command::Job(command) => job::process(context, key, command),
        Command::VariableDocument(command) => variable_document::process(context, key, command),
        Command::UserTask(command) => user_task::process(context, key, command),
        Command::ConditionalSubscription(command) => {
            conditional_subscription::process(context, key, command)
        }
        Command::AdHocSubProcessInstruction(command) => ad_hoc::process(context, key, command),
        Command::JobBatch(command) => job_batch::process(context, command),
        Command::Incident(IncidentCommand::Resolve) => incident::resolve(context, key),
        Command::Timer(TimerCommand::Trigger) => timer::fire(context, key),
    }
}

/// Deals with a command whose records alone would not fit in a batch. They are rolled back.
pub(crate) fn process_too_large(
    context: &mut Context,
    key: Key,
    command: &Command,
) -> Result<(), Rejection> {
    let stopped = match command {
        Command::ProcessInstance(command) => {
            process_instance::process_too_large(context, key, command)
        }
        Command::Deployment(DeploymentCommand::Create(files)) => {
            Some(deployment::deploy(context, files, FileCopies::One))
        }
        _ => None,
    };
    stopped.unwrap_or(Err(Rejection::too_large(TOO_LARGE)))
}

/// The process instance that an unexpected error in this command bans. The caller bans no instance
/// for a client's command.
pub(crate) fn instance_of(state: &State, key: Key, command: &Command) -> Option<Key> {
    let element_key = match command {
        Command::ProcessInstance(
            ProcessInstanceCommand::ActivateElement(value)
            | ProcessInstanceCommand::ActivateWithLocals(value),
        ) => value.flow_scope_key,
        Command::ProcessInstance(_)
        | Command::ProcessInstanceBatch(_)
        | Command::ProcessInstanceModification(_)
        | Command::ProcessInstanceMigration(_)
        | Command::VariableDocument(_)
        | Command::AdHocSubProcessInstruction(_) => key,
        Command::Job(_) => state.jobs.jobs.get(&key)?.value.owner.element_instance_key,
        Command::Incident(_) => state.incidents.incidents.get(&key)?.owner.element_instance_key,
        Command::Timer(_) => state.timers.timers.get(&key)?.owner.element_instance_key,
        Command::UserTask(_) => state.user_tasks.tasks.get(&key)?.owner.element_instance_key,
        Command::ConditionalSubscription(ConditionalSubscriptionCommand::Trigger(subscription)) => {
            subscription.owner.element_instance_key
        }
        _ => return None,
    };
    Some(state.instances.elements.get(&element_key)?.value.process_instance_key)
}

/// Whether the command runs although its instance is banned: canceling and terminating do.
pub(crate) fn runs_when_banned(command: &Command) -> bool {
    use ProcessInstanceCommand::{Cancel, TerminateElement};
    matches!(
        command,
        Command::ProcessInstance(Cancel | TerminateElement(_))
            | Command::ProcessInstanceBatch(ProcessInstanceBatchCommand::Terminate(_))
    )
}
