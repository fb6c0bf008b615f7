//! A file's processes, as flat lists of nodes and flows.

use std::ops::{Index, IndexMut};

use super::{ElementId, FlowIndex, Node, NodeIndex, NodeKind, id_key};
use crate::xml::Dialect;
use crate::{Expression, Text};

/// What one `.bpmn` file holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    /// Whose rules the file is held to.
    pub platform: Platform,
    /// The dialect in which it is stored. Its graphs mean the same in any.
    pub dialect: Dialect,
    /// The processes that can run, in file order.
    pub processes: Vec<Process>,
    /// The message flows between pools.
    pub message_flows: Vec<MessageFlow>,
}

/// Whose rules a file is held to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    /// It declares Camunda 8 as its platform, or uses its extensions.
    #[default]
    Camunda8,
    /// Plain BPMN from any vendor: tasks wait, gateways choose freely, events can be triggered.
    Plain,
}

/// A message flow of a collaboration. An end may be a pool, and so name no node.
#[derive(Clone, Debug, PartialEq)]
pub struct MessageFlow {
    /// Its id.
    pub id: ElementId,
    /// The sender.
    pub source: ElementId,
    /// The receiver.
    pub target: ElementId,
}

/// A sequence flow.
#[derive(Clone, Debug, PartialEq)]
pub struct Flow {
    /// Its id.
    pub id: ElementId,
    /// Its label.
    pub name: Option<Text>,
    /// Its line in the file, or 0.
    pub line: u32,
    /// Where it starts.
    pub source: NodeIndex,
    /// Where it leads.
    pub target: NodeIndex,
    /// Its condition.
    pub condition: Option<Expression>,
    /// Whether it is its source's default flow.
    pub is_default: bool,
}

/// One process. After changing `nodes` or `flows`, call [`Process::link`].
#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    /// The process itself first, then its flow nodes at every depth, in file order.
    pub nodes: Vec<Node>,
    /// Its sequence flows at every depth, in file order within each scope.
    pub flows: Vec<Flow>,
    /// Its `zeebe:versionTag`.
    pub version_tag: Option<Text>,
    by_id: Vec<(u64, NodeIndex)>,
    /// Each link throw event with its catch event, in file order.
    pub(super) links: Vec<(NodeIndex, NodeIndex)>,
}

impl Flow {
    /// A flow with no label and no condition.
    pub fn new(id: ElementId, source: NodeIndex, target: NodeIndex) -> Self {
        Flow { id, name: None, line: 0, source, target, condition: None, is_default: false }
    }
}

impl Process {
    /// A process with no flow nodes.
    pub fn new(id: ElementId) -> Self {
        Process {
            by_id: vec![(id_key(id.as_str()).0, NodeIndex::PROCESS)],
            nodes: vec![Node::new(id, None, NodeKind::Process)],
            flows: Vec::new(),
            version_tag: None,
            links: Vec::new(),
        }
    }

    /// The BPMN process id.
    pub fn id(&self) -> &ElementId {
        &self[NodeIndex::PROCESS].id
    }

    /// Appends a node.
    pub fn add_node(&mut self, node: Node) -> NodeIndex {
        self.nodes.push(node);
        NodeIndex(self.nodes.len() as u32 - 1)
    }

    /// Appends a flow.
    pub fn add_flow(&mut self, flow: Flow) -> FlowIndex {
        self.flows.push(flow);
        FlowIndex(self.flows.len() as u32 - 1)
    }

    /// Every node with its index, the process first.
    pub fn indexed_nodes(&self) -> impl Iterator<Item = (NodeIndex, &Node)> {
        (0..).map(NodeIndex).zip(&self.nodes)
    }

    /// A node and then the scopes around it, innermost first.
    pub fn outward(&self, node: NodeIndex) -> impl Iterator<Item = NodeIndex> + Clone {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    /// The node with this id; the process id names the process.
    pub fn find(&self, id: &ElementId) -> Option<NodeIndex> {
        let hash = id_key(id.as_str()).0;
        let first = self.by_id.partition_point(|&(other, _)| other < hash);
        let candidates = self.by_id[first..].iter().take_while(|&&(other, _)| other == hash);
        candidates.map(|&(_, index)| index).find(|&index| self[index].id == *id)
    }

    /// Derives each node's `incoming`, `outgoing`, `children` and `boundaries`, the index of ids
    /// and the pairs of link events.
    pub fn link(&mut self) {
        for node in &mut self.nodes {
            node.incoming.clear();
            node.outgoing.clear();
            node.children.clear();
            node.boundaries.clear();
        }
        for index in (0..self.flows.len() as u32).map(FlowIndex) {
            let (source, target) = (self[index].source, self[index].target);
            self[source].outgoing.push(index);
            self[target].incoming.push(index);
        }
        for index in (0..self.nodes.len() as u32).map(NodeIndex) {
            if let Some(parent) = self[index].parent {
                self[parent].children.push(index);
            }
            if let NodeKind::Boundary { attached_to, .. } = self[index].kind {
                self[attached_to].boundaries.push(index);
            }
        }
        self.by_id =
            self.indexed_nodes().map(|(index, node)| (id_key(node.id.as_str()).0, index)).collect();
        self.by_id.sort_unstable();
        self.links = self.pair_links();
    }
}

impl Index<NodeIndex> for Process {
    type Output = Node;

    fn index(&self, index: NodeIndex) -> &Node {
        &self.nodes[index.0 as usize]
    }
}

impl IndexMut<NodeIndex> for Process {
    fn index_mut(&mut self, index: NodeIndex) -> &mut Node {
        &mut self.nodes[index.0 as usize]
    }
}

impl Index<FlowIndex> for Process {
    type Output = Flow;

    fn index(&self, index: FlowIndex) -> &Flow {
        &self.flows[index.0 as usize]
    }
}

impl IndexMut<FlowIndex> for Process {
    fn index_mut(&mut self, index: FlowIndex) -> &mut Flow {
        &mut self.flows[index.0 as usize]
    }
}
