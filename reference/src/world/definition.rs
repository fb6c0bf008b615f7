//! A deployed version of a process.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use twinrun_bpmn::model::{FlowIndex, NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Definitions, ElementId, Process, Text};

use super::Id;
use crate::case::Model;
use crate::observation::AwaitedEvent;

/// A deployed version of a process.
#[derive(Debug)]
pub struct Definition {
    pub(crate) model: Model,
    /// The model's graphs, one pointer nearer, since every step reads them many times.
    graphs: Arc<Definitions>,
    place_in_model: usize,
    version: u32,
    pub(crate) deployment: Id,
    starts: Vec<(NodeIndex, AwaitedEvent)>,
    /// The variables that its conditional events name.
    pub(crate) watched: BTreeSet<Text>,
    times_reached: Vec<Cell<usize>>,
    /// For each scope, the start events of its event subprocesses.
    subprocess_starts: Vec<Vec<NodeIndex>>,
    /// For each inclusive join, the last answer, since every step in its scope asks again.
    pub(crate) awaited: RefCell<BTreeMap<NodeIndex, Upstream>>,
}

/// Some flows into a join, and for each node whether a path from it leads along one of them.
type Upstream = (Vec<FlowIndex>, Vec<bool>);

impl Definition {
    pub(crate) fn new(
        model: &Model,
        place_in_model: usize,
        version: u32,
        deployment: Id,
        starts: Vec<(NodeIndex, AwaitedEvent)>,
    ) -> Self {
        let process = &model.definitions().processes[place_in_model];
        let mut subprocess_starts = vec![Vec::new(); process.nodes.len()];
        for (index, node) in process.indexed_nodes() {
            if let (NodeKind::Start { .. }, Some(parent)) = (&node.kind, node.parent)
                && let (NodeKind::EventSubProcess, Some(scope)) =
                    (&process[parent].kind, process[parent].parent)
            {
                subprocess_starts[scope.0 as usize].push(index);
            }
        }
        let watched = process.nodes.iter().flat_map(|node| match node.trigger() {
            Some(Trigger::Conditional { condition, .. }) => condition.variable_names(),
            _ => &[],
        });
        Definition {
            model: model.clone(),
            graphs: model.definitions().clone(),
            place_in_model,
            version,
            deployment,
            starts,
            watched: watched.cloned().collect(),
            times_reached: vec![Cell::new(0); process.nodes.len()],
            subprocess_starts,
            awaited: RefCell::default(),
        }
    }

    /// Its graph.
    pub fn process(&self) -> &Process {
        &self.graphs.processes[self.place_in_model]
    }

    /// Its BPMN process id.
    pub fn id(&self) -> &ElementId {
        self.process().id()
    }

    /// Its version, from 1.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// What its message, signal and conditional start events wait for.
    pub fn starts(&self) -> &[(NodeIndex, AwaitedEvent)] {
        &self.starts
    }

    /// Whether the node was activated, in the world that deployed it or in a later clone.
    pub fn has_reached(&self, node: NodeIndex) -> bool {
        self.times_reached(node) > 0
    }

    pub(crate) fn times_reached(&self, node: NodeIndex) -> usize {
        self.times_reached[node.0 as usize].get()
    }

    pub(crate) fn reach(&self, node: NodeIndex) {
        self.times_reached[node.0 as usize].update(|times| times + 1);
    }

    pub(crate) fn subprocess_starts(&self, scope: NodeIndex) -> &[NodeIndex] {
        &self.subprocess_starts[scope.0 as usize]
    }

    /// Where a scope starts when nothing else is said.
    pub(crate) fn default_start(&self, scope: NodeIndex) -> Option<NodeIndex> {
        let process = self.process();
        let is_typed = process[scope].kind == NodeKind::EventSubProcess;
        process[scope].children.iter().copied().find(|&child| {
            matches!(&process[child].kind,
                NodeKind::Start { trigger, .. } if is_typed || matches!(trigger, Trigger::None))
        })
    }

    pub(crate) fn follows_event_gateway(&self, node: NodeIndex) -> bool {
        let process = self.process();
        let mut sources = process[node].incoming.iter().map(|&flow| &process[process[flow].source]);
        sources.any(|source| source.kind == NodeKind::EventBasedGateway)
    }

    /// The node, then the scopes around it up to the process.
    pub(crate) fn outward(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        std::iter::successors(Some(node), |&node| self.process()[node].parent)
    }
}

impl Hash for Definition {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.deployment, self.id(), self.version).hash(state);
    }
}
