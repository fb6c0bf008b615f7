//! A case's commands in the engine's words, and the engine's responses in a case's.

use twinrun_engine::Key;
use twinrun_engine::records::{
    self as engine, AdHocCommand, AdHocInstruction, ConditionalEvaluation,
    ConditionalEvaluationCommand, Content, Creation, CreationCommand, Deployment,
    DeploymentCommand, IncidentCommand, JobActivation, JobBatchCommand, JobChanges, JobCommand,
    JobCompletion, JobError, JobFailure, Message, MessageCommand, Migration, MigrationCommand,
    Modification, ModificationCommand, ProcessInstanceCommand, Resource, ResourceDeletionCommand,
    Selector, SignalCommand, SignalRecord, UserTaskAssignment, UserTaskCommand, UserTaskCompletion,
    VariableDocumentCommand, VariableDocumentRecord,
};
use twinrun_generators::case::{
    Activation, AdHocResult, Command, JobResult, Model, UserTaskChanges,
};
use twinrun_generators::observation::Handle;
use twinrun_generators::transcript::RejectionType;

/// What a worker says when it fails a job or throws an error.
const ERROR_MESSAGE: &str = "it went wrong";

type Keyed = (Key, engine::Command);

/// The engine's command, with its key.
pub(super) fn command(command: Command<Handle>, models: &[Model]) -> Keyed {
    match command {
        Command::Deploy { files } => {
            // A file that the case does not have is sent empty, and refused.
            let resources = files.into_iter().map(|resource_name| {
                let model = models.iter().find(|model| *model.name() == resource_name);
                let resource = Content(model.map(|model| model.xml().clone()).unwrap_or_default());
                Resource { resource_name, resource }
            });
            keyless(DeploymentCommand::Create(Deployment { resources: resources.collect() }))
        }
        Command::DeleteDefinition { process, version } => {
            keyless(ResourceDeletionCommand::Delete(Selector::of(process, version)))
        }
        Command::Create { instance: _, process, version, variables, start_at, await_result } => {
            let (definition, start_instructions) = (Selector::of(process, version), start_at);
            let creation = Creation { definition, variables, start_instructions, await_result };
            keyless(CreationCommand::Create(Box::new(creation)))
        }
        Command::Cancel { at } => keyed(at, ProcessInstanceCommand::Cancel),
        Command::ActivateJobs { job_type, max: max_jobs, timeout_ms, fetch } => {
            let worker = "twinrun".into();
            let activation = JobActivation { job_type, worker, max_jobs, timeout_ms, fetch };
            keyless(JobBatchCommand::Activate(activation))
        }
        Command::CompleteJob { at, variables, result } => {
            let result = result.map(|result| Box::new(job_result(*result)));
            keyed(at, JobCommand::Complete(JobCompletion { variables, result }))
        }
        Command::FailJob { at, retries, backoff_ms, variables } => {
            let failure =
                JobFailure { retries, backoff_ms, variables, error_message: ERROR_MESSAGE.into() };
            keyed(at, JobCommand::Fail(failure))
        }
        Command::ThrowError { at, code: error_code, variables } => {
            let error = JobError { error_code, variables, error_message: ERROR_MESSAGE.into() };
            keyed(at, JobCommand::ThrowError(error))
        }
        Command::UpdateJob { at, retries, timeout_ms } => {
            keyed(at, JobCommand::Update(JobChanges { retries, timeout_ms }))
        }
        Command::ResolveIncident { at } => keyed(at, IncidentCommand::Resolve),
        Command::SetVariables { at, variables, local } => {
            keyed(at, VariableDocumentCommand::Update(VariableDocumentRecord { variables, local }))
        }
        Command::PublishMessage { name, key, time_to_live_ms, id, variables } => {
            let (correlation_key, message_id) = (key, id);
            let message = Message { name, correlation_key, message_id, time_to_live_ms, variables };
            keyless(MessageCommand::Publish(Box::new(message)))
        }
        Command::CorrelateMessage { name, key: correlation_key, variables } => {
            // The engine must ignore the id and the time to live. They are set so that a mistake
            // would show.
            let (message_id, time_to_live_ms) = ("m1".into(), 60_000);
            let message = Message { name, correlation_key, message_id, time_to_live_ms, variables };
            keyless(MessageCommand::Correlate(Box::new(message)))
        }
        Command::BroadcastSignal { name: signal_name, variables } => {
            keyless(SignalCommand::Broadcast(SignalRecord { signal_name, variables }))
        }
        Command::EvaluateConditions { variables } => {
            keyless(ConditionalEvaluationCommand::Evaluate(ConditionalEvaluation { variables }))
        }
        Command::AssignUserTask { at, assignee, claim } => {
            let intent = if claim { UserTaskCommand::Claim } else { UserTaskCommand::Assign };
            keyed(at, intent(UserTaskAssignment { assignee }))
        }
        Command::UpdateUserTask { at, changes } => {
            keyed(at, UserTaskCommand::Update(Box::new(user_task_changes(*changes))))
        }
        Command::CompleteUserTask { at, variables } => {
            keyed(at, UserTaskCommand::Complete(UserTaskCompletion { variables }))
        }
        Command::ActivateAdHoc { at, elements } => {
            keyed(at, AdHocCommand::Activate(AdHocInstruction { elements }))
        }
        Command::Modify { at, activate, terminate } => {
            let activate = activate.into_iter().map(activation).collect();
            let terminate = terminate.into_iter().map(key).collect();
            keyed(at, ModificationCommand::Modify(Modification { activate, terminate }))
        }
        Command::Migrate { at, process, version, mappings } => {
            let mappings = mappings.into_iter().map(|it| (it.source, it.target)).collect();
            let migration = Migration { target: Selector::of(process, version), mappings };
            keyed(at, MigrationCommand::Migrate(Box::new(migration)))
        }
    }
}

pub(super) fn rejection_type(kind: engine::RejectionType) -> RejectionType {
    use engine::RejectionType as Engine;
    match kind {
        Engine::InvalidArgument => RejectionType::InvalidArgument,
        Engine::NotFound => RejectionType::NotFound,
        Engine::AlreadyExists => RejectionType::AlreadyExists,
        Engine::InvalidState => RejectionType::InvalidState,
        Engine::ProcessingError => RejectionType::ProcessingError,
        Engine::ExceededBatchRecordSize => RejectionType::ExceededBatchRecordSize,
    }
}

fn key(handle: Handle) -> Key {
    Key(handle.0)
}

fn keyed(at: Handle, command: impl Into<engine::Command>) -> Keyed {
    (key(at), command.into())
}

fn keyless(command: impl Into<engine::Command>) -> Keyed {
    (Key::NONE, command.into())
}

fn activation(activation: Activation<Handle>) -> engine::Activation {
    engine::Activation {
        element_id: activation.element,
        ancestor_scope_key: activation.ancestor.map(key),
        variables: activation.variables.into_iter().map(|it| (it.scope, it.variables)).collect(),
    }
}

fn job_result(result: JobResult) -> engine::JobResult {
    match result {
        JobResult::Deny => engine::JobResult::Deny,
        JobResult::Correct(changes) => engine::JobResult::Correct(user_task_changes(changes)),
        JobResult::AdHoc(AdHocResult { activate, complete, cancel_remaining }) => {
            engine::JobResult::AdHoc(engine::AdHocResult { activate, complete, cancel_remaining })
        }
    }
}

fn user_task_changes(changes: UserTaskChanges) -> engine::UserTaskChanges {
    engine::UserTaskChanges {
        assignee: changes.assignee,
        candidate_users: changes.candidate_users,
        candidate_groups: changes.candidate_groups,
        due_date: changes.due_date,
        follow_up_date: changes.follow_up_date,
        priority: changes.priority,
    }
}
