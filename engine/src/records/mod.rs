//! What a log holds: commands, events and rejections.
//!
//! This module names the commands that clients send, and the main events. The records that the
//! engine writes for itself have no public name; read them through [`Record::name`] and
//! [`Record::payload`].

mod ad_hoc;
mod compensation_subscription;
mod conditional_subscription;
mod decision;
mod deployment;
mod distribution;
mod element_type;
mod envelope;
mod error;
mod escalation;
mod export;
mod form;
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

pub(crate) use ad_hoc::AdHocEvent;
pub use ad_hoc::{AdHocCommand, AdHocInstruction};
pub(crate) use compensation_subscription::{
    CompensationSubscriptionEvent, CompensationSubscriptionRecord,
};
pub(crate) use conditional_subscription::{
    Condition, ConditionalSubscriptionCommand, ConditionalSubscriptionEvent,
    ConditionalSubscriptionRecord, KeptConditionRecord,
};
pub(crate) use decision::{
    DecisionEvaluationEvent, DecisionEvaluationRecord, DecisionMetadata, DecisionRequirementsEvent,
    DecisionRequirementsRecord,
};
pub use deployment::{
    Content, Deployment, DeploymentCommand, ProcessEvent, ProcessMetadata, Resource,
    ResourceDeletionCommand, Selector,
};
pub(crate) use deployment::{DeploymentEvent, DeploymentRecord, ProcessRecord};
pub(crate) use distribution::{
    Channel, CommandDistributionCommand, CommandDistributionEvent, Distributed, Queue,
};
pub use element_type::ElementType;
pub(crate) use element_type::EventType;
pub use envelope::{Body, Origin, Record};
pub(crate) use error::{ErrorEvent, ErrorRecord};
pub(crate) use escalation::{EscalationEvent, EscalationRecord};
pub(crate) use form::{FormEvent, FormRecord};
pub use incident::{ErrorType, IncidentCommand, IncidentEvent, IncidentRecord};
pub use instance_command::{
    Activation, ConditionalEvaluation, ConditionalEvaluationCommand, Creation, CreationCommand,
    Migration, MigrationCommand, Modification, ModificationCommand, ResultEvent,
};
pub(crate) use instance_command::{
    ConditionalEvaluationEvent, CreationEvent, CreationRecord, MigrationEvent, ModificationEvent,
};
pub(crate) use job::JobBatchRecord;
pub use job::{
    AdHocResult, JobActivation, JobBatchCommand, JobBatchEvent, JobChanges, JobCommand,
    JobCompletion, JobError, JobEvent, JobFailure, JobKind, JobRecord, JobResult,
};
pub(crate) use message::{
    HeldMessageRecord, MessageEvent, MessageRecord, MessageStartEvent, MessageStartRecord,
    Recipient, StartLock,
};
pub use message::{Message, MessageCommand};
pub(crate) use message_subscription::{
    Closing, Delivery, MessageSubscriptionCommand, MessageSubscriptionEvent,
    MessageSubscriptionRecord, Opening, ProcessMessageSubscriptionCommand,
    ProcessMessageSubscriptionEvent, ProcessMessageSubscriptionRecord, Receipt,
};
pub use multi_instance::MultiInstanceEvent;
pub(crate) use multi_instance::MultiInstanceRecord;
pub(crate) use process_event::{Effect, ProcessEventEvent, ProcessEventRecord};
pub(crate) use process_instance::{
    Arrival, ExecutionListenerRecord, ProcessInstanceBatchCommand, ProcessInstanceBatchRecord,
    SequenceFlowRecord, TokenRecord,
};
pub use process_instance::{
    Owner, ProcessInstanceCommand, ProcessInstanceEvent, ProcessInstanceRecord,
};
pub(crate) use registry::intents;
use registry::value_types;
pub use rejection::{Rejection, RejectionType};
pub use response::Response;
pub(crate) use signal::{NameSubscriptionRecord, SignalEvent, SignalSubscriptionEvent};
pub use signal::{SignalCommand, SignalRecord};
pub use timer::TimerEvent;
pub(crate) use timer::{TimerCommand, TimerRecord};
pub(crate) use user_task::{Deferral, TaskListenerRecord, UserTaskEvent};
pub use user_task::{
    UserTaskAssignment, UserTaskChanges, UserTaskCommand, UserTaskCompletion, UserTaskRecord,
};
pub use variable::{VariableDocumentCommand, VariableDocumentRecord, VariableEvent};
pub(crate) use variable::{VariableDocumentEvent, VariableItemRecord, VariableRecord};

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
        DecisionRequirements(DecisionRequirementsEvent),
        DecisionEvaluation(DecisionEvaluationEvent),
        Form(FormEvent),
    }
}
