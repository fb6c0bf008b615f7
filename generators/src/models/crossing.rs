//! Flows between branches, which make a model that is not a nest of blocks.

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind};

use super::builder::{Builder, OpenEnd};
use crate::Feature::*;

impl Builder<'_> {
    /// Now and then adds flows from a node to a later one in its scope. Nodes are added in the
    /// order of their flows, so this closes no cycle that does not already wait.
    pub fn crossing_flows(&mut self) {
        // Such a flow can double a token or starve a join.
        let is_allowed = self.choices.allows(TwoTokens) && self.choices.allows(StuckJoin);
        if !is_allowed || !self.choices.uses(CrossingFlow, 40) {
            return;
        }
        for _ in 0..=self.choices.small(2) {
            self.process.link();
            let nodes = (1..self.process.nodes.len() as u32).map(NodeIndex);
            let sources: Vec<_> = nodes.clone().filter(|&node| self.can_be_source(node)).collect();
            let Some(&source) = self.choices.pick(&sources) else { return };
            let scope = self.process[source].parent;
            let is_target = |&node: &NodeIndex| {
                node > source && self.process[node].parent == scope && self.can_be_target(node)
            };
            let targets: Vec<_> = nodes.filter(is_target).collect();
            let Some(&target) = targets.get(self.choices.small(targets.len().max(1) - 1)) else {
                continue;
            };
            let condition = is_conditional(&self.process[source]).then(|| self.condition());
            self.connect(vec![OpenEnd { condition, ..source.into() }], target);
        }
    }

    fn can_be_source(&self, index: NodeIndex) -> bool {
        let node = &self.process[index];
        let can_branch = match node.kind {
            NodeKind::ParallelGateway => true,
            NodeKind::ExclusiveGateway if !self.choices.allows(OverlappingConditions) => false,
            _ if is_conditional(node) => node.outgoing.len() > 1,
            _ => node.is_activity() && self.choices.has(ImplicitFork),
        };
        can_branch && !node.is_for_compensation && !self.unavoidable.contains(&index)
    }

    fn can_be_target(&self, index: NodeIndex) -> bool {
        let node = &self.process[index];
        let is_gateway = is_conditional(node) || node.kind == NodeKind::ParallelGateway;
        let can_merge = is_gateway || self.choices.has(ImplicitMerge);
        can_merge && !node.incoming.is_empty() && !self.unavoidable.contains(&index)
    }
}

fn is_conditional(node: &Node) -> bool {
    matches!(node.kind, NodeKind::ExclusiveGateway | NodeKind::InclusiveGateway)
}
