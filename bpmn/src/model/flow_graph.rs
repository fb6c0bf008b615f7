//! What can follow a node, whatever the data.
//!
//! Deployment rules, generators, signatures and `explore` all read this one graph. The engine and
//! the reference model do not, since each must work out for itself where a token goes.

use super::{FlowIndex, NodeIndex, NodeKind, Process, Thrown, Trigger, cycles};

/// How one node of a process leads to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// Along a sequence flow.
    Flow(FlowIndex),
    /// From a link throw event to its catch event.
    Link,
    /// From a compensation boundary event to its handler.
    Handler,
    /// From the last node of a path to its scope, which may then complete.
    Leave,
    /// From an activity to one of its boundary events.
    Boundary,
    /// From a scope to a start event, an event subprocess, or what an ad-hoc subprocess can
    /// activate.
    Enter,
}

impl Process {
    /// Where the token goes when a node completes: by [`Edge::Flow`], [`Edge::Link`],
    /// [`Edge::Handler`] or [`Edge::Leave`]. Flows come in file order.
    pub fn after_completing(&self, index: NodeIndex) -> impl Iterator<Item = (Edge, NodeIndex)> {
        let node = &self[index];
        let other = match &node.kind {
            NodeKind::Throw(Thrown::Link(_)) => self.link_catch(index).map(|it| (Edge::Link, it)),
            NodeKind::Boundary { trigger: Trigger::Compensation { handler }, .. } => {
                Some((Edge::Handler, *handler))
            }
            _ if node.outgoing.is_empty() => node.parent.map(|scope| (Edge::Leave, scope)),
            _ => None,
        };
        node.outgoing.iter().map(|&flow| (Edge::Flow(flow), self[flow].target)).chain(other)
    }

    /// What can start while a node is active: by [`Edge::Boundary`] or [`Edge::Enter`].
    pub fn while_active(&self, index: NodeIndex) -> impl Iterator<Item = (Edge, NodeIndex)> {
        let node = &self[index];
        let is_ad_hoc = matches!(node.kind, NodeKind::AdHoc(_));
        let entries = node.children.iter().filter(move |&&child| match self[child].kind {
            NodeKind::Start { .. } | NodeKind::EventSubProcess => true,
            _ => is_ad_hoc && self[child].is_ad_hoc_entry(),
        });
        let boundaries = node.boundaries.iter().map(|&event| (Edge::Boundary, event));
        boundaries.chain(entries.map(|&child| (Edge::Enter, child)))
    }

    /// What can follow a node in its own scope. That is every edge but [`Edge::Enter`] and
    /// [`Edge::Leave`].
    pub fn next_in_scope(&self, index: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let edges = self.after_completing(index).chain(self.while_active(index));
        edges.filter(|(edge, _)| !matches!(edge, Edge::Enter | Edge::Leave)).map(|(_, next)| next)
    }

    /// The catch event that a link throw event leads to.
    pub fn link_catch(&self, throw: NodeIndex) -> Option<NodeIndex> {
        let place = self.links.binary_search_by_key(&throw, |&(throw, _)| throw).ok()?;
        Some(self.links[place].1)
    }

    /// The link throw events that lead to a catch event.
    pub fn link_throws(&self, catch: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let is_link = matches!(self[catch].kind, NodeKind::Catch(Trigger::Link(_)));
        let links = if is_link { self.links.as_slice() } else { &[] };
        links.iter().filter(move |link| link.1 == catch).map(|link| link.0)
    }

    /// Whether some node can follow itself in its own scope.
    pub fn has_loop(&self) -> bool {
        let edges: Vec<_> = (self.indexed_nodes())
            .flat_map(|(index, _)| self.next_in_scope(index).map(move |next| (index.0, next.0)))
            .collect();
        let components = cycles::components(self.nodes.len(), edges.clone());
        edges.iter().any(|&(from, to)| components[from as usize] == components[to as usize])
    }

    /// Pairs each link throw event with the catch event of the same name in the same scope.
    pub(super) fn pair_links(&self) -> Vec<(NodeIndex, NodeIndex)> {
        let mut catches = std::collections::BTreeMap::new();
        for (index, node) in self.indexed_nodes() {
            if let NodeKind::Catch(Trigger::Link(name)) = &node.kind {
                catches.insert((node.parent, name), index);
            }
        }
        let links = self.indexed_nodes().filter_map(|(index, node)| {
            let NodeKind::Throw(Thrown::Link(name)) = &node.kind else { return None };
            Some((index, *catches.get(&(node.parent, name))?))
        });
        links.collect()
    }
}
