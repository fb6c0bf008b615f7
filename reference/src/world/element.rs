//! An element instance, or the token that will become one.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use twinrun_bpmn::model::{FlowIndex, Node, NodeIndex, Trigger};
use twinrun_bpmn::{Text, Value, Variables};

use super::{Children, Definition, Id, Identity};
use crate::case::{Label, UserTaskChanges};
use crate::observation::{AwaitedEvent, ErrorType, Handle, Job, UserTask};

#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub id: Id,
    pub age: Handle,
    /// Its scope or, for a called process, its call activity.
    pub parent: Option<Id>,
    pub label: Label,
    pub definition: Rc<Definition>,
    pub index: NodeIndex,
    pub role: Role,
    pub phase: Phase,
    /// Whether it is a token that waits for an earlier one to leave its node.
    pub is_held: bool,
    /// The instances and the tokens in flight directly in it, oldest first.
    pub children: Children,
    /// The tokens that wait in it, by join and flow.
    pub parked: BTreeSet<(NodeIndex, FlowIndex, Id)>,
    /// How many of those tokens do not keep it alive. Only a defect makes this more than 0.
    pub uncounted: usize,
    /// Whether that defect may also have lowered its count of the tokens in flight.
    pub is_miscounted: bool,
    /// How often it got a child while it was empty, or was opened again after an interruption. A
    /// completion that was queued in an earlier round no longer applies.
    pub round: u32,
    pub variables: Variables,
    /// What its completion will write.
    pub payload: Variables,
    /// How many listeners of the current event are done.
    pub listeners_done: usize,
    /// Whether the listener under way is taken for the last. Only a defect sets this.
    pub skips_listeners: bool,
    pub job: Option<(Identity, Job)>,
    pub incident: Option<(Identity, ErrorType)>,
    pub user_task: Option<Box<UserTaskState>>,
    pub waits: Vec<Wait>,
    /// The event whose trigger it took, after which it takes no other.
    pub taken: Option<(NodeIndex, Variables)>,
    /// The payloads of its event subprocesses' triggers that no start event has taken, oldest
    /// first. They only make a defect suspect, so fingerprints leave them out.
    pub waiting_triggers: Vec<Variables>,
    pub interruption: Option<Interruption>,
    /// Whether a modification has opened it again after an interruption.
    pub was_interrupted: bool,
    /// The compensation boundary events of the activities that completed in it, sorted.
    pub compensable: Vec<NodeIndex>,
    /// The compensation throw that waits for it.
    pub thrower: Option<Id>,
    pub detail: Detail,
    /// A hash of all the rest but its children, kept until it changes.
    pub fingerprint: OnceCell<u64>,
}

/// Which of the instances that share a node this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Plain,
    /// A multi-instance body.
    Body,
    /// The child of a body with this index.
    Item(usize),
    /// An inner scope of an ad-hoc subprocess.
    Inner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// A token in flight, perhaps on a flow.
    Queued(Option<FlowIndex>),
    Activating,
    Active,
    Completing,
    Terminating,
}

/// Why a scope has terminated its children.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Interruption {
    /// To complete.
    Ending,
    /// To run the event subprocess with this start event.
    Starting(NodeIndex, Variables),
    /// This event subprocess runs.
    Running(NodeIndex),
}

/// An open subscription.
#[derive(Clone, Debug)]
pub(crate) struct Wait {
    pub id: Id,
    pub event: NodeIndex,
    pub awaited: AwaitedEvent,
    /// For a timer; `None` is endless.
    pub firings_left: Option<u32>,
    /// The event that it was opened for. It keeps that one's condition through a migration.
    pub origin: (Rc<Definition>, NodeIndex),
}

impl Wait {
    /// What it was opened to wait for.
    pub fn trigger(&self) -> Option<&Trigger> {
        self.origin.0.process()[self.origin.1].trigger()
    }
}

/// A native user task, and the changes that its listeners have yet to approve.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct UserTaskState {
    pub task: UserTask,
    pub changes: UserTaskChanges,
    /// The model's assignee, until the task is created.
    pub first_assignee: Option<Text>,
    /// The variables that the update sets, and whether they are local.
    pub variables: Option<(Variables, bool)>,
}

/// What only one kind of element keeps.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Detail {
    None,
    Process(ProcessDetail),
    Body(Progress),
    /// What a user task that is a job would be as a native one.
    UserTaskJob(Box<UserTask>),
    AdHoc {
        is_done: bool,
    },
    CompensationThrow {
        handlers_left: usize,
    },
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct ProcessDetail {
    /// The start event that it begins at.
    pub start: Option<NodeIndex>,
    pub is_awaited: bool,
    /// Whether a client has canceled it.
    pub is_canceled: bool,
    /// The correlation key of the message start lock that it holds.
    pub lock: Option<Text>,
    /// The call activities above it.
    pub depth: u32,
}

/// How far a multi-instance body has got.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Progress {
    pub items: std::sync::Arc<Vec<Value>>,
    pub created: usize,
    pub completed: usize,
    pub terminated: usize,
}

impl Element {
    /// A token in flight, outside any scope.
    pub fn new(name: Identity, label: Label, definition: Rc<Definition>, index: NodeIndex) -> Self {
        let is_body = definition.process()[index].multi_instance.is_some();
        Element {
            id: name.id,
            age: name.age,
            parent: None,
            label,
            definition,
            index,
            role: if is_body { Role::Body } else { Role::Plain },
            phase: Phase::Queued(None),
            is_held: false,
            children: Children::default(),
            parked: BTreeSet::new(),
            uncounted: 0,
            is_miscounted: false,
            round: 0,
            variables: Variables::new(),
            payload: Variables::new(),
            listeners_done: 0,
            skips_listeners: false,
            job: None,
            incident: None,
            user_task: None,
            waits: Vec::new(),
            taken: None,
            waiting_triggers: Vec::new(),
            interruption: None,
            was_interrupted: false,
            compensable: Vec::new(),
            thrower: None,
            detail: Detail::None,
            fingerprint: OnceCell::new(),
        }
    }

    pub fn node(&self) -> &Node {
        &self.definition.process()[self.index]
    }

    pub fn is_token(&self) -> bool {
        matches!(self.phase, Phase::Queued(_))
    }

    pub fn is_process(&self) -> bool {
        self.index == NodeIndex::PROCESS
    }

    /// Whether it has no child and no token.
    pub fn is_empty(&self) -> bool {
        self.children.is_empty() && self.parked.len() <= self.uncounted
    }

    /// Whether new children may start in it.
    pub fn is_open(&self) -> bool {
        self.phase == Phase::Active && self.interruption.is_none()
    }

    /// Whether an instance of this node may start or go on in it.
    pub fn is_open_for(&self, node: NodeIndex) -> bool {
        self.phase == Phase::Active
            && self.interruption.as_ref().is_none_or(|it| *it == Interruption::Running(node))
    }

    /// The scope that it lies in. A process instance has none.
    pub fn scope(&self) -> Option<Id> {
        self.parent.filter(|_| !self.is_process())
    }

    /// Whether the node's own work, mappings, listeners and event subprocesses are this instance's.
    pub fn does_the_work(&self) -> bool {
        matches!(self.role, Role::Plain | Role::Item(_))
    }

    /// Whether the node's flows and boundary events are this instance's.
    pub fn is_outermost(&self) -> bool {
        matches!(self.role, Role::Plain | Role::Body)
    }
}
