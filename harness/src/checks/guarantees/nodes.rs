//! What the models of a case say about an element id, which is all that an observation names.

use twinrun_bpmn::model::{Node, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{ElementId, Process};
use twinrun_generators::Case;

/// The nodes of every file that can be deployed.
pub(super) struct Nodes<'a> {
    pub processes: Vec<&'a Process>,
}

impl<'a> Nodes<'a> {
    pub fn of(case: &'a Case) -> Self {
        let deployable = case.models.iter().filter(|model| model.refusal().is_none());
        Nodes { processes: deployable.flat_map(|model| &model.definitions().processes).collect() }
    }

    /// The nodes with an id, in any process and any version.
    pub fn named(&self, id: &ElementId) -> impl Iterator<Item = (&'a Process, &'a Node)> {
        self.processes.iter().filter_map(|&process| Some((process, &process[process.find(id)?])))
    }

    /// Whether an id names one node only.
    pub fn is_unique(&self, id: &ElementId) -> bool {
        self.named(id).count() == 1
    }

    /// Whether running an element with this id can terminate other elements.
    pub fn may_terminate(&self, id: &ElementId) -> bool {
        self.named(id).any(|(process, node)| terminates(process, node))
    }
}

fn terminates(process: &Process, node: &Node) -> bool {
    let stops_early = node.multi_instance.iter().any(|it| it.completion_condition.is_some());
    let interrupts_scope = |start: &Node| {
        matches!(start.kind, NodeKind::Start { interrupting: true, .. })
            && start.parent.is_some_and(|scope| process[scope].kind == NodeKind::EventSubProcess)
    };
    stops_early
        || match &node.kind {
            NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => false,
            NodeKind::Boundary { trigger: Trigger::Error(_), .. } => true,
            NodeKind::Boundary { interrupting, .. } => *interrupting,
            NodeKind::End(Thrown::Terminate) => true,
            NodeKind::AdHoc(it) => it.completion_condition.is_some() || it.job.is_some(),
            NodeKind::EventSubProcess => {
                node.children.iter().any(|&it| interrupts_scope(&process[it]))
            }
            _ => interrupts_scope(node),
        }
}

/// Whether a node is one of the events, or a scope that one of them starts. Such a scope can wait
/// at a listener or an incident before its start event shows.
pub(super) fn is_or_starts_with(
    process: &Process,
    node: &Node,
    is_event: impl Fn(&Node) -> bool,
) -> bool {
    let starts = node.children.iter().map(|&child| &process[child]);
    let mut starts = starts.filter(|child| matches!(child.kind, NodeKind::Start { .. }));
    is_event(node) || starts.any(is_event)
}

/// Whether a node waits for one of the events on another node's behalf, and can complete without it:
/// for a boundary event, an event subprocess, or an event after an event-based gateway.
pub(super) fn holds_subscription(
    process: &Process,
    node: &Node,
    is_event: impl Fn(&Node) -> bool,
) -> bool {
    let is_gateway = node.kind == NodeKind::EventBasedGateway;
    let racing = node.outgoing.iter().filter(|_| is_gateway).map(|&flow| &process[flow].target);
    let handlers =
        node.children.iter().filter(|&&it| process[it].kind == NodeKind::EventSubProcess);
    let mut others = node.boundaries.iter().chain(handlers).chain(racing);
    others.any(|&other| is_or_starts_with(process, &process[other], &is_event))
}
