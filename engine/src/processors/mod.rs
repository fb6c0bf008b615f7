//! Command processors: they read the state, and append records.

mod creation;
mod deployment;
mod distribution;
pub(crate) mod instance_end;
mod message;
mod message_subscription;
mod migration;
mod modification;
pub(crate) mod process_message_subscription;
pub(crate) mod signal;
mod start_events;

use crate::Key;
use crate::context::Context;
use crate::records::{
    Command, ConditionalEvaluationCommand, CreationCommand, DeploymentCommand, MigrationCommand,
    ModificationCommand, Rejection, ResourceDeletionCommand, SignalCommand,
};
use crate::state::State;

/// Processes one command. An error rolls back what it wrote.
pub(crate) fn process(context: &mut Context, key: Key, command: &Command) -> Result<(), Rejection> {
    match command {
        Command::Deployment(DeploymentCommand::Create(files)) => deployment::deploy(context, files),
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
        _ => unimplemented!(),
    }
}

/// Deals with a command whose records alone would not fit in a batch. They are rolled back.
pub(crate) fn process_too_large(
    context: &mut Context,
    key: Key,
    command: &Command,
) -> Result<(), Rejection> {
    Err(Rejection::too_large("the command's records would not fit in a batch"))
}

/// The process instance that an unexpected error in this command bans. A client's command bans
/// none, whatever this says.
pub(crate) fn instance_of(state: &State, key: Key, command: &Command) -> Option<Key> {
    None
}

/// Whether the command runs although its instance is banned: canceling and terminating do.
pub(crate) fn runs_when_banned(command: &Command) -> bool {
    false
}
