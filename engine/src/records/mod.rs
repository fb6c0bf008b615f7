//! What a log holds: commands, events and rejections.

mod ad_hoc;
mod compensation_subscription;
mod conditional_subscription;
mod deployment;
mod distribution;
mod element_type;
mod envelope;
mod error;
mod escalation;
mod export;
mod incident;
mod instance_command;
mod job;
mod message;
mod message_subscription;
mod multi_instance;
mod process_event;
mod process_instance;
mod registry;
mod rejection;
mod response;
mod signal;
mod timer;
mod user_task;
mod variable;

pub use ad_hoc::{AdHocCommand, AdHocEvent, AdHocInstruction};
pub use compensation_subscription::{
    CompensationSubscriptionEvent, CompensationSubscriptionRecord,
};
pub use conditional_subscription::{
    ConditionalSubscriptionCommand, ConditionalSubscriptionEvent, ConditionalSubscriptionRecord,
};
pub use deployment::{
    Content, Deployment, DeploymentCommand, DeploymentEvent, DeploymentRecord, ProcessEvent,
    ProcessMetadata, ProcessRecord, Resource, ResourceDeletionCommand, Selector,
};
pub use distribution::{
    Channel, CommandDistributionCommand, CommandDistributionEvent, Distributed, Queue,
};
pub use element_type::{ElementType, EventType};
pub use envelope::{Body, Origin, Record};
pub use error::{ErrorEvent, ErrorRecord};
pub use escalation::{EscalationEvent, EscalationRecord};
pub use incident::{ErrorType, IncidentCommand, IncidentEvent, IncidentRecord};
pub use instance_command::{
    Activation, ConditionalEvaluation, ConditionalEvaluationCommand, ConditionalEvaluationEvent,
    Creation, CreationCommand, CreationEvent, CreationRecord, Migration, MigrationCommand,
    MigrationEvent, Modification, ModificationCommand, ModificationEvent, ResultEvent,
};
pub use job::{
    AdHocResult, JobActivation, JobBatchCommand, JobBatchEvent, JobBatchRecord, JobChanges,
    JobCommand, JobCompletion, JobError, JobEvent, JobFailure, JobKind, JobRecord, JobResult,
};
pub use message::{
    Message, MessageCommand, MessageEvent, MessageRecord, MessageStartEvent, MessageStartRecord,
    StartLock,
};
pub use message_subscription::{
    Closing, Delivery, MessageSubscriptionCommand, MessageSubscriptionEvent,
    MessageSubscriptionRecord, Opening, ProcessMessageSubscriptionCommand,
    ProcessMessageSubscriptionEvent, ProcessMessageSubscriptionRecord, Receipt,
};
pub use multi_instance::{MultiInstanceEvent, MultiInstanceRecord};
pub use process_event::{Effect, ProcessEventEvent, ProcessEventRecord};
pub use process_instance::{
    Arrival, ExecutionListenerRecord, Owner, ProcessInstanceBatchCommand,
    ProcessInstanceBatchRecord, ProcessInstanceCommand, ProcessInstanceEvent,
    ProcessInstanceRecord, SequenceFlowRecord, TokenRecord,
};
pub(crate) use registry::intents;
use registry::value_types;
pub use rejection::{Rejection, RejectionType};
pub use response::Response;
pub use signal::{
    NameSubscriptionRecord, SignalCommand, SignalEvent, SignalRecord, SignalSubscriptionEvent,
};
pub use timer::{TimerCommand, TimerEvent, TimerRecord};
pub use user_task::{
    TaskListenerRecord, UserTaskAssignment, UserTaskChanges, UserTaskCommand, UserTaskCompletion,
    UserTaskEvent, UserTaskRecord,
};
pub use variable::{
    VariableDocumentCommand, VariableDocumentEvent, VariableDocumentRecord, VariableEvent,
    VariableItemRecord, VariableRecord,
};

// A variant's place is its number in the log: add new ones at the end.
value_types! {
    /// A request to change the state.
    pub enum Command {
        ProcessInstance(ProcessInstanceCommand),
        ProcessInstanceBatch(ProcessInstanceBatchCommand),
        Job(JobCommand),
        JobBatch(JobBatchCommand),
        Incident(IncidentCommand),
        Timer(TimerCommand),
        VariableDocument(VariableDocumentCommand),
        UserTask(UserTaskCommand),
        ConditionalSubscription(ConditionalSubscriptionCommand),
        AdHocSubProcessInstruction(AdHocCommand),
        Deployment(DeploymentCommand),
        ResourceDeletion(ResourceDeletionCommand),
        CommandDistribution(CommandDistributionCommand),
        ProcessInstanceCreation(CreationCommand),
        ProcessInstanceModification(ModificationCommand),
        ProcessInstanceMigration(MigrationCommand),
        ConditionalEvaluation(ConditionalEvaluationCommand),
        Message(MessageCommand),
        MessageSubscription(MessageSubscriptionCommand),
        ProcessMessageSubscription(ProcessMessageSubscriptionCommand),
        Signal(SignalCommand),
    }
}

value_types! {
    /// A change of the state that has happened.
    pub enum Event {
        Error(ErrorEvent),
        ProcessInstance(ProcessInstanceEvent),
        ProcessEvent(ProcessEventEvent),
        Job(JobEvent),
        JobBatch(JobBatchEvent),
        Incident(IncidentEvent),
        Timer(TimerEvent),
        Variable(VariableEvent),
        VariableDocument(VariableDocumentEvent),
        UserTask(UserTaskEvent),
        ConditionalSubscription(ConditionalSubscriptionEvent),
        CompensationSubscription(CompensationSubscriptionEvent),
        Escalation(EscalationEvent),
        MultiInstance(MultiInstanceEvent),
        AdHocSubProcessInstruction(AdHocEvent),
        Deployment(DeploymentEvent),
        Process(ProcessEvent),
        CommandDistribution(CommandDistributionEvent),
        ProcessInstanceCreation(CreationEvent),
        ProcessInstanceResult(ResultEvent),
        ProcessInstanceModification(ModificationEvent),
        ProcessInstanceMigration(MigrationEvent),
        ConditionalEvaluation(ConditionalEvaluationEvent),
        Message(MessageEvent),
        MessageStartEventSubscription(MessageStartEvent),
        MessageSubscription(MessageSubscriptionEvent),
        ProcessMessageSubscription(ProcessMessageSubscriptionEvent),
        Signal(SignalEvent),
        SignalSubscription(SignalSubscriptionEvent),
    }
}
