//! The kinds of element and event, by Camunda's names.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::{JobTag, NodeKind, Task, Thrown, Trigger};

/// The kinds of element instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ElementType {
    /// `process`.
    Process,
    /// `subProcess`.
    SubProcess,
    /// A `subProcess` that an event triggers.
    EventSubProcess,
    /// `adHocSubProcess`.
    AdHocSubProcess,
    /// The scope around one path of an ad-hoc subprocess.
    AdHocSubProcessInnerInstance,
    /// The scope around the children of a multi-instance activity.
    MultiInstanceBody,
    /// `callActivity`.
    CallActivity,
    /// `task`.
    Task,
    /// `manualTask`.
    ManualTask,
    /// `serviceTask`.
    ServiceTask,
    /// `sendTask`.
    SendTask,
    /// `scriptTask`.
    ScriptTask,
    /// `businessRuleTask`.
    BusinessRuleTask,
    /// `userTask`.
    UserTask,
    /// `receiveTask`.
    ReceiveTask,
    /// `exclusiveGateway`.
    ExclusiveGateway,
    /// `inclusiveGateway`.
    InclusiveGateway,
    /// `parallelGateway`.
    ParallelGateway,
    /// `eventBasedGateway`.
    EventBasedGateway,
    /// `startEvent`.
    StartEvent,
    /// `intermediateCatchEvent`.
    IntermediateCatchEvent,
    /// `boundaryEvent`.
    BoundaryEvent,
    /// `intermediateThrowEvent`.
    IntermediateThrowEvent,
    /// `endEvent`.
    EndEvent,
}

/// The kinds of event definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EventType {
    /// The element is no event.
    Unspecified,
    /// An event without a definition.
    None,
    /// A message event.
    Message,
    /// A timer event.
    Timer,
    /// A signal event.
    Signal,
    /// An error event.
    Error,
    /// An escalation event.
    Escalation,
    /// A link event.
    Link,
    /// A terminate event.
    Terminate,
    /// A compensation event.
    Compensation,
    /// A conditional event.
    Conditional,
}

impl ElementType {
    /// The type of a node's own instance, as opposed to a body around it or a scope inside it.
    pub(crate) fn of(kind: &NodeKind) -> Self {
        match kind {
            NodeKind::Process => Self::Process,
            NodeKind::Task(Task::Undefined) => Self::Task,
            NodeKind::Task(Task::Manual) => Self::ManualTask,
            NodeKind::Task(Task::Job(JobTag::Service, _)) => Self::ServiceTask,
            NodeKind::Task(Task::Job(JobTag::Send, _)) => Self::SendTask,
            NodeKind::Task(Task::Job(JobTag::Script, _) | Task::Script { .. }) => Self::ScriptTask,
            NodeKind::Task(Task::Job(JobTag::BusinessRule, _) | Task::Decision { .. }) => {
                Self::BusinessRuleTask
            }
            NodeKind::Task(Task::User(_)) => Self::UserTask,
            NodeKind::Task(Task::Receive(_)) => Self::ReceiveTask,
            NodeKind::SubProcess => Self::SubProcess,
            NodeKind::EventSubProcess => Self::EventSubProcess,
            NodeKind::AdHoc(_) => Self::AdHocSubProcess,
            NodeKind::Call(_) => Self::CallActivity,
            NodeKind::ExclusiveGateway => Self::ExclusiveGateway,
            NodeKind::InclusiveGateway => Self::InclusiveGateway,
            NodeKind::ParallelGateway => Self::ParallelGateway,
            NodeKind::EventBasedGateway => Self::EventBasedGateway,
            NodeKind::Start { .. } => Self::StartEvent,
            NodeKind::Catch(_) => Self::IntermediateCatchEvent,
            NodeKind::Boundary { .. } => Self::BoundaryEvent,
            NodeKind::Throw(_) => Self::IntermediateThrowEvent,
            NodeKind::End(_) => Self::EndEvent,
        }
    }

    /// Whether it is an activity, or the body around one.
    pub(crate) fn can_have_boundary_events(self) -> bool {
        matches!(
            self,
            Self::SubProcess
                | Self::AdHocSubProcess
                | Self::MultiInstanceBody
                | Self::CallActivity
                | Self::Task
                | Self::ManualTask
                | Self::ServiceTask
                | Self::SendTask
                | Self::ScriptTask
                | Self::BusinessRuleTask
                | Self::UserTask
                | Self::ReceiveTask
        )
    }
}

impl EventType {
    /// The type of a node's event definition.
    pub(crate) fn of(kind: &NodeKind) -> Self {
        match kind {
            NodeKind::Start { trigger, .. }
            | NodeKind::Catch(trigger)
            | NodeKind::Boundary { trigger, .. } => match trigger {
                Trigger::None => Self::None,
                Trigger::Message(_) => Self::Message,
                Trigger::Timer(_) => Self::Timer,
                Trigger::Signal(_) => Self::Signal,
                Trigger::Error(_) => Self::Error,
                Trigger::Escalation(_) => Self::Escalation,
                Trigger::Link(_) => Self::Link,
                Trigger::Compensation { .. } => Self::Compensation,
                Trigger::Conditional { .. } => Self::Conditional,
            },
            NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
                Thrown::None => Self::None,
                Thrown::Message(_) => Self::Message,
                Thrown::Signal(_) => Self::Signal,
                Thrown::Error(_) => Self::Error,
                Thrown::Escalation(_) => Self::Escalation,
                Thrown::Link(_) => Self::Link,
                Thrown::Terminate => Self::Terminate,
                Thrown::Compensation(_) => Self::Compensation,
            },
            _ => Self::Unspecified,
        }
    }
}
