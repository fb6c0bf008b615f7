//! Flow nodes and their configuration.

use super::{ElementId, FlowIndex, NodeIndex, Thrown, Trigger};
use crate::model::Message;
use crate::{Expression, Text};

/// A flow node, or the process itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its id.
    pub id: ElementId,
    /// Its label.
    pub name: Option<Text>,
    /// Its line in the file, or 0.
    pub line: u32,
    /// The scope that it lies in; `None` for the process. A boundary event lies beside its
    /// activity.
    pub parent: Option<NodeIndex>,
    /// What it is.
    pub kind: NodeKind,
    /// Its input mappings, in order.
    pub inputs: Vec<Mapping>,
    /// Its output mappings, in order.
    pub outputs: Vec<Mapping>,
    /// Its execution and task listeners, in order.
    pub listeners: Vec<Listener>,
    /// Its multi-instance configuration.
    pub multi_instance: Option<Box<MultiInstance>>,
    /// Whether it is a compensation handler.
    pub is_for_compensation: bool,
    /// Whether the reader added it while lowering plain BPMN, so that the file does not have it.
    pub is_implied: bool,
    /// Derived: the flows that lead here, in file order.
    pub incoming: Vec<FlowIndex>,
    /// Derived: the flows that start here, in file order.
    pub outgoing: Vec<FlowIndex>,
    /// Derived: the nodes directly in this scope, in file order.
    pub children: Vec<NodeIndex>,
    /// Derived: the boundary events attached to it, in file order.
    pub boundaries: Vec<NodeIndex>,
}

/// The kinds of node.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    /// The process.
    Process,
    /// A task.
    Task(Task),
    /// An embedded subprocess.
    SubProcess,
    /// An event subprocess. Its start event says what triggers it.
    EventSubProcess,
    /// An ad-hoc subprocess.
    AdHoc(Box<AdHoc>),
    /// A call activity.
    Call(Call),
    /// An exclusive gateway.
    ExclusiveGateway,
    /// An inclusive gateway.
    InclusiveGateway,
    /// A parallel gateway.
    ParallelGateway,
    /// An event-based gateway.
    EventBasedGateway,
    /// A start event.
    Start {
        /// What it waits for.
        trigger: Trigger,
        /// Whether its event subprocess interrupts the enclosing scope; true elsewhere.
        interrupting: bool,
    },
    /// An intermediate catch event.
    Catch(Trigger),
    /// A boundary event.
    Boundary {
        /// Its activity.
        attached_to: NodeIndex,
        /// What it waits for.
        trigger: Trigger,
        /// Whether it terminates its activity.
        interrupting: bool,
    },
    /// An intermediate throw event.
    Throw(Thrown),
    /// An end event.
    End(Thrown),
}

/// The kinds of task.
#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// `task`: passes straight through.
    Undefined,
    /// `manualTask`: passes straight through.
    Manual,
    /// Any task with a `zeebe:taskDefinition`.
    Job(JobTag, JobDefinition),
    /// A script task with a `zeebe:script`.
    Script {
        /// What it evaluates.
        expression: Expression,
        /// Where the result goes.
        result_variable: Text,
    },
    /// A business rule task with a `zeebe:calledDecision`.
    Decision {
        /// The decision that it calls.
        decision_id: Expression,
        /// Which version it calls.
        binding: Binding,
        /// Where the result goes.
        result_variable: Text,
    },
    /// A user task.
    User(Box<UserTask>),
    /// A receive task.
    Receive(Message),
}

/// The XML element of a task that a job worker does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobTag {
    /// `serviceTask`.
    Service,
    /// `sendTask`.
    Send,
    /// `scriptTask`.
    Script,
    /// `businessRuleTask`.
    BusinessRule,
}

/// A `zeebe:taskDefinition` with its headers.
#[derive(Clone, Debug, PartialEq)]
pub struct JobDefinition {
    /// The job's type.
    pub job_type: Expression,
    /// Its retries; 3 when absent.
    pub retries: Option<Expression>,
    /// Its static headers.
    pub headers: Vec<(Text, Text)>,
}

/// A user task's configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserTask {
    /// Whether it has `zeebe:userTask`. Without it, it is a job of type [`UserTask::JOB_TYPE`].
    pub is_native: bool,
    /// Its assignee.
    pub assignee: Option<Expression>,
    /// Its candidate users.
    pub candidate_users: Option<Expression>,
    /// Its candidate groups.
    pub candidate_groups: Option<Expression>,
    /// Its due date.
    pub due_date: Option<Expression>,
    /// Its follow-up date.
    pub follow_up_date: Option<Expression>,
    /// Its priority; 50 when absent.
    pub priority: Option<Expression>,
    /// The deployed form that it links to.
    pub form: Option<LinkedForm>,
    /// Its static headers.
    pub headers: Vec<(Text, Text)>,
}

/// A user task's `zeebe:formDefinition` with a `formId`.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkedForm {
    /// The form's id.
    pub id: Expression,
    /// Which version it links to.
    pub binding: Binding,
}

/// A call activity's `zeebe:calledElement`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The process that it calls.
    pub process_id: Expression,
    /// Which version it calls.
    pub binding: Binding,
    /// `propagateAllParentVariables`.
    pub propagate_parent_variables: bool,
    /// `propagateAllChildVariables`.
    pub propagate_child_variables: bool,
}

/// Which version of a process, a decision or a form is meant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// The newest, at activation.
    #[default]
    Latest,
    /// The one deployed with the caller.
    Deployment,
    /// The newest with this tag.
    VersionTag(Text),
}

/// An ad-hoc subprocess's configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct AdHoc {
    /// The list of ids to activate on entry.
    pub active_elements: Option<Expression>,
    /// Checked as each inner path ends.
    pub completion_condition: Option<Expression>,
    /// `cancelRemainingInstances`.
    pub cancel_remaining: bool,
    /// What it collects from each inner path.
    pub output: Option<Output>,
    /// The job of the worker that drives it.
    pub job: Option<JobDefinition>,
}

/// An activity's multi-instance configuration.
#[derive(Clone, Debug, PartialEq)]
pub struct MultiInstance {
    /// Whether its children run one after another.
    pub is_sequential: bool,
    /// The list to run over.
    pub input_collection: Expression,
    /// The local variable that holds a child's item.
    pub input_element: Option<Text>,
    /// What it collects from each child.
    pub output: Option<Output>,
    /// Checked as each child completes.
    pub completion_condition: Option<Expression>,
}

/// An `outputCollection` with its `outputElement`.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// The variable that holds the list.
    pub collection: Text,
    /// One entry of the list.
    pub element: Expression,
}

/// A `zeebe:input` or `zeebe:output`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    /// The value.
    pub source: Expression,
    /// A name or a dotted path.
    pub target: Text,
}

/// An execution listener or a task listener.
#[derive(Clone, Debug, PartialEq)]
pub struct Listener {
    /// When it runs.
    pub event: ListenerEvent,
    /// Its job.
    pub job: JobDefinition,
}

/// When a listener runs.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "camelCase")]
pub enum ListenerEvent {
    /// Execution listener: while the element activates.
    Start,
    /// Execution listener: while the element completes.
    End,
    /// Execution listener: while a multi-instance body activates.
    BeforeAll,
    /// Task listener: before the user task is created.
    Creating,
    /// Task listener: before it is assigned.
    Assigning,
    /// Task listener: before it is updated.
    Updating,
    /// Task listener: before it is completed.
    Completing,
    /// Task listener: before it is canceled.
    Canceling,
    /// Execution listener: while a process instance is canceled. It deploys, but is not run.
    Cancel,
}

impl Default for AdHoc {
    fn default() -> Self {
        AdHoc {
            active_elements: None,
            completion_condition: None,
            cancel_remaining: true,
            output: None,
            job: None,
        }
    }
}

impl ListenerEvent {
    /// Whether a task listener has it, rather than an execution listener.
    pub fn is_for_user_task(self) -> bool {
        use ListenerEvent::{BeforeAll, Cancel, End, Start};
        !matches!(self, Start | End | BeforeAll | Cancel)
    }
}

impl UserTask {
    /// The job type of a user task that is not native.
    pub const JOB_TYPE: &str = "io.camunda.zeebe:userTask";
}

impl JobDefinition {
    /// A job of this type, with the default retries and no headers.
    pub fn new(job_type: Expression) -> Self {
        JobDefinition { job_type, retries: None, headers: Vec::new() }
    }
}

impl Node {
    /// A node with no label, mappings or listeners.
    pub fn new(id: ElementId, parent: Option<NodeIndex>, kind: NodeKind) -> Self {
        Node {
            id,
            name: None,
            line: 0,
            parent,
            kind,
            inputs: Vec::new(),
            outputs: Vec::new(),
            listeners: Vec::new(),
            multi_instance: None,
            is_for_compensation: false,
            is_implied: false,
            incoming: Vec::new(),
            outgoing: Vec::new(),
            children: Vec::new(),
            boundaries: Vec::new(),
        }
    }

    /// What it waits for, if it is a start, catch or boundary event.
    pub fn trigger(&self) -> Option<&Trigger> {
        match &self.kind {
            NodeKind::Start { trigger, .. }
            | NodeKind::Catch(trigger)
            | NodeKind::Boundary { trigger, .. } => Some(trigger),
            _ => None,
        }
    }

    /// The message that it waits for, as a receive task or as an event.
    pub fn message(&self) -> Option<&Message> {
        match (&self.kind, self.trigger()) {
            (NodeKind::Task(Task::Receive(message)), _) | (_, Some(Trigger::Message(message))) => {
                Some(message)
            }
            _ => None,
        }
    }

    /// Whether it is a start event of the process itself, and not of a subprocess.
    pub fn starts_process(&self) -> bool {
        matches!(self.kind, NodeKind::Start { .. }) && self.parent == Some(NodeIndex::PROCESS)
    }

    /// Whether an ad-hoc subprocess that holds it can activate it.
    pub fn is_ad_hoc_entry(&self) -> bool {
        let stands_by = matches!(self.kind, NodeKind::Boundary { .. } | NodeKind::EventSubProcess);
        self.incoming.is_empty() && !self.is_for_compensation && !stands_by
    }

    /// Whether it is a task, a subprocess in the flow or a call activity.
    pub fn is_activity(&self) -> bool {
        use NodeKind::{AdHoc, Call, SubProcess, Task};
        matches!(self.kind, Task(_) | SubProcess | AdHoc(_) | Call(_))
    }

    /// Whether other nodes can lie in it.
    pub fn is_scope(&self) -> bool {
        use NodeKind::{AdHoc, EventSubProcess, Process, SubProcess};
        matches!(self.kind, Process | SubProcess | EventSubProcess | AdHoc(_))
    }

    /// Whether it is a gateway of any kind.
    pub fn is_gateway(&self) -> bool {
        use NodeKind::{EventBasedGateway, ParallelGateway};
        self.takes_conditions() || matches!(self.kind, ParallelGateway | EventBasedGateway)
    }

    /// Whether it is an exclusive or inclusive gateway, whose flows have conditions.
    pub fn takes_conditions(&self) -> bool {
        matches!(self.kind, NodeKind::ExclusiveGateway | NodeKind::InclusiveGateway)
    }

    /// Whether it can take several of its outgoing flows at once.
    pub fn forks(&self) -> bool {
        use NodeKind::{EventBasedGateway, ExclusiveGateway};
        self.outgoing.len() > 1 && !matches!(self.kind, ExclusiveGateway | EventBasedGateway)
    }

    /// Whether it is a gateway that waits for tokens on several flows.
    pub fn is_join(&self) -> bool {
        self.incoming.len() > 1
            && matches!(self.kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway)
    }

    /// The name of its XML element, such as `serviceTask`.
    pub fn xml_name(&self) -> &'static str {
        match &self.kind {
            NodeKind::Process => "process",
            NodeKind::Task(Task::Undefined) => "task",
            NodeKind::Task(Task::Manual) => "manualTask",
            NodeKind::Task(Task::Job(JobTag::Service, _)) => "serviceTask",
            NodeKind::Task(Task::Job(JobTag::Send, _)) => "sendTask",
            NodeKind::Task(Task::Job(JobTag::Script, _) | Task::Script { .. }) => "scriptTask",
            NodeKind::Task(Task::Job(JobTag::BusinessRule, _) | Task::Decision { .. }) => {
                "businessRuleTask"
            }
            NodeKind::Task(Task::User(_)) => "userTask",
            NodeKind::Task(Task::Receive(_)) => "receiveTask",
            NodeKind::SubProcess | NodeKind::EventSubProcess => "subProcess",
            NodeKind::AdHoc(_) => "adHocSubProcess",
            NodeKind::Call(_) => "callActivity",
            NodeKind::ExclusiveGateway => "exclusiveGateway",
            NodeKind::InclusiveGateway => "inclusiveGateway",
            NodeKind::ParallelGateway => "parallelGateway",
            NodeKind::EventBasedGateway => "eventBasedGateway",
            NodeKind::Start { .. } => "startEvent",
            NodeKind::Catch(_) => "intermediateCatchEvent",
            NodeKind::Boundary { .. } => "boundaryEvent",
            NodeKind::Throw(_) => "intermediateThrowEvent",
            NodeKind::End(_) => "endEvent",
        }
    }
}
