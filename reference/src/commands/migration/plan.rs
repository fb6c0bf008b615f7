//! What a migration's mappings mean, and whether they suit an instance.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;

use twinrun_bpmn::model::{FlowIndex, Node, NodeIndex, NodeKind, Task, Trigger};
use twinrun_bpmn::{ElementId, Process};

use crate::case::ElementMapping;
use crate::commands::CommandResult;
use crate::transcript::RejectionType::InvalidArgument;
use crate::world::{Definition, Detail, Element, Interruption, Phase, ProcessDetail, Role};

/// What each node and flow of an instance's definition becomes in the target.
pub(super) struct Plan {
    pub target: Rc<Definition>,
    pub nodes: BTreeMap<NodeIndex, NodeIndex>,
    flows: BTreeMap<FlowIndex, FlowIndex>,
    /// The target's nodes that a mapping leads to, be it from a node or from a flow.
    pub mapped_to: BTreeSet<NodeIndex>,
    pub maps_flow_to_node: bool,
}

fn find_flow(process: &Process, id: &ElementId) -> Option<FlowIndex> {
    (0..).map(FlowIndex).zip(&process.flows).find(|(_, flow)| flow.id == *id).map(|it| it.0)
}

impl Plan {
    pub fn new(
        source: &Process,
        target: Rc<Definition>,
        mappings: &[ElementMapping],
    ) -> CommandResult<Self> {
        let (mut nodes, mut flows) = (BTreeMap::new(), BTreeMap::new());
        let (mut mapped_to, mut maps_flow_to_node) = (BTreeSet::new(), false);
        for mapping in mappings {
            let find = |process, id| match (Process::find(process, id), find_flow(process, id)) {
                (None, None) => Err(InvalidArgument),
                found => Ok(found),
            };
            let (from, to) =
                (find(source, &mapping.source)?, find(target.process(), &mapping.target)?);
            // No instance can become a flow, just as none can become the process.
            nodes.extend(from.0.map(|from| (from, to.0.unwrap_or(NodeIndex::PROCESS))));
            maps_flow_to_node |= from.1.is_some() && to.0.is_some();
            flows.extend(from.1.zip(to.1));
            mapped_to.extend(to.0.filter(|_| from.0 != Some(NodeIndex::PROCESS)));
        }
        nodes.insert(NodeIndex::PROCESS, NodeIndex::PROCESS);
        Ok(Plan { target, nodes, flows, mapped_to, maps_flow_to_node })
    }

    pub fn node(&self, source: NodeIndex) -> Option<&Node> {
        self.nodes.get(&source).map(|&to| &self.target.process()[to])
    }

    /// Whether each token that waits in a scope has a flow of its own into a join like its own.
    pub fn keeps_tokens(&self, scope: &Element) -> bool {
        let (source, target) = (scope.definition.process(), self.target.process());
        let waiting: BTreeSet<_> = scope.parked.iter().map(|token| (token.0, token.1)).collect();
        let mut used = BTreeSet::new();
        waiting.into_iter().all(|(join, flow)| {
            let (Some(to), Some(&flow)) = (self.node(join), self.flows.get(&flow)) else {
                return false;
            };
            to.kind == source[join].kind
                && to.incoming.len() >= source[join].incoming.len()
                && to.parent == self.nodes.get(&scope.index).copied()
                && target[flow].target == self.nodes[&join]
                && used.insert(flow)
        })
    }

    /// Whether each compensation record of a scope is either not mapped, or mapped to its like.
    pub fn keeps_records(&self, scope: &Element) -> bool {
        let mut targets = scope.compensable.iter().filter_map(|&event| self.node(event));
        targets.all(|to| matches!(to.trigger(), Some(Trigger::Compensation { .. })))
    }

    /// Whether it maps a compensation boundary event to something that is none.
    pub fn maps_compensation_to_other_kind(&self, source: &Process) -> bool {
        let compensates =
            |node: &Node| matches!(node.trigger(), Some(Trigger::Compensation { .. }));
        let target = self.target.process();
        self.nodes
            .iter()
            .any(|(&from, &to)| compensates(&source[from]) && !compensates(&target[to]))
    }

    /// The handlers whose compensation boundary event it maps to something that is no boundary
    /// event. Those of plain subprocesses are left out, as Zeebe does not read their mappings.
    pub fn handlers_without_boundary(&self, source: &Process) -> BTreeSet<NodeIndex> {
        let target = self.target.process();
        let is_plain_subprocess =
            |node: &Node| node.kind == NodeKind::SubProcess && node.multi_instance.is_none();
        let handler = |(&from, &to): (&NodeIndex, &NodeIndex)| match &source[from].kind {
            NodeKind::Boundary {
                attached_to, trigger: Trigger::Compensation { handler }, ..
            } if !is_plain_subprocess(&source[*attached_to])
                && !matches!(target[to].kind, NodeKind::Boundary { .. }) =>
            {
                Some(*handler)
            }
            _ => None,
        };
        self.nodes.iter().filter_map(handler).collect()
    }

    /// Whether a scope has a compensation record that would move to another depth of nesting.
    pub fn changes_depth_of_record(&self, scope: &Element) -> bool {
        let depth = |definition: &Definition, event| {
            let scopes = definition.outward(event).skip(1).map(|it| &definition.process()[it]);
            scopes.map(|it| 1 + usize::from(it.multi_instance.is_some())).sum::<usize>()
        };
        let mut moved = scope.compensable.iter().filter_map(|it| self.nodes.get_key_value(it));
        moved.any(|(&from, &to)| depth(&scope.definition, from) != depth(&self.target, to))
    }

    /// Whether a scope has a record of a subprocess that is mapped though nothing inside it is, or
    /// the other way round.
    pub fn splits_subprocess_from_its_records(&self, scope: &Element) -> bool {
        let (definition, process) = (&scope.definition, scope.definition.process());
        let subprocess_of = |event: NodeIndex| match process[event].kind {
            NodeKind::Boundary { attached_to, .. } => {
                Some(attached_to).filter(|&it| process[it].kind == NodeKind::SubProcess)
            }
            _ => None,
        };
        let is_mapped = |event: &NodeIndex| self.nodes.contains_key(event);
        scope.compensable.iter().any(|event| {
            subprocess_of(*event).is_some_and(|subprocess| {
                let mut of_tasks = scope.compensable.iter().filter(|&&other| {
                    subprocess_of(other).is_none()
                        && definition.outward(other).any(|it| it == subprocess)
                });
                of_tasks.any(is_mapped) != is_mapped(event)
            })
        })
    }

    /// Whether an instance is of a kind that can move, and its target is of that kind.
    pub fn fits(&self, element: &Element) -> bool {
        let (from, Some(to)) = (element.node(), self.node(element.index)) else { return false };
        let can_move = match &from.kind {
            NodeKind::Start { .. } | NodeKind::Boundary { .. } => false,
            NodeKind::Throw(_) | NodeKind::End(_) => false,
            NodeKind::Task(Task::Undefined | Task::Manual) => false,
            NodeKind::Catch(Trigger::Link(_) | Trigger::None) => false,
            _ => !element.definition.follows_event_gateway(element.index),
        };
        let is_native =
            |node: &Node| matches!(&node.kind, NodeKind::Task(Task::User(it)) if it.is_native);
        let mode = |node: &Node| node.multi_instance.as_ref().map(|it| it.is_sequential);
        let can_become_native =
            element.phase == Phase::Active && element.job.is_some() && element.incident.is_none();
        let is_same_kind = discriminant(&from.kind) == discriminant(&to.kind)
            && from.xml_name() == to.xml_name()
            && (is_native(from) == is_native(to) || is_native(to) && can_become_native);
        (element.role == Role::Body || can_move && is_same_kind)
            && mode(from) == mode(to)
            && from.parent.and_then(|it| self.nodes.get(&it).copied()) == to.parent
    }
}

/// Makes an instance name the target's nodes and flows in place of its own definition's.
pub(super) fn move_fields(element: &mut Element, plan: &Plan) {
    let moved = |from: &NodeIndex| plan.nodes.get(from).copied();
    let target = plan.target.process();
    element.definition = plan.target.clone();
    element.index = plan.nodes[&element.index];
    element.taken = None;
    element.waits.iter_mut().for_each(|wait| wait.event = plan.nodes[&wait.event]);
    if let Some(Interruption::Running(subprocess)) = &mut element.interruption {
        *subprocess = moved(subprocess).unwrap_or(NodeIndex::PROCESS);
    }
    if let Detail::Process(ProcessDetail { start, .. }) = &mut element.detail {
        *start = start.as_ref().and_then(moved).filter(|&to| {
            matches!(target[to].kind, NodeKind::Start { .. })
                && target[to].parent == Some(NodeIndex::PROCESS)
        });
    }
    let tokens = std::mem::take(&mut element.parked).into_iter();
    let token = |(join, flow, id)| Some((moved(&join)?, *plan.flows.get(&flow)?, id));
    element.parked = tokens.filter_map(token).collect();
    let compensates =
        |event: &NodeIndex| matches!(target[*event].trigger(), Some(Trigger::Compensation { .. }));
    element.compensable =
        element.compensable.iter().filter_map(moved).filter(compensates).collect();
    element.compensable.sort_unstable();
}
