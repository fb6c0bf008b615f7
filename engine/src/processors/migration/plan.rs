//! Which element becomes which in a migration, and whether it may.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Task, Trigger};
use twinrun_bpmn::{ElementId, Process};

use crate::definition_cache::Definition;
use crate::records::Rejection;

/// A migration whose arguments are valid.
pub(super) struct MigrationPlan {
    pub source: Arc<Definition>,
    pub target: Arc<Definition>,
    targets: BTreeMap<NodeIndex, NodeIndex>,
}

impl MigrationPlan {
    pub fn new(
        source: Arc<Definition>,
        target: Arc<Definition>,
        mappings: &[(ElementId, ElementId)],
    ) -> Result<Self, Rejection> {
        let mut targets = BTreeMap::from([(NodeIndex::PROCESS, NodeIndex::PROCESS)]);
        for (from, to) in mappings {
            if targets.insert(flow_node(&source, from)?, flow_node(&target, to)?).is_some() {
                return Err(Rejection::invalid_argument(format!("{from} is mapped twice")));
            }
        }
        Ok(MigrationPlan { source, target, targets })
    }

    /// What an element of the source becomes, if it is mapped.
    pub fn mapped(&self, id: &ElementId) -> Option<&Node> {
        Some(&self.target[*self.targets.get(&self.source.find(id)?)?])
    }

    /// What an active element becomes.
    pub fn active(&self, element: NodeIndex) -> Result<NodeIndex, Rejection> {
        let from = &self.source[element];
        let Some(&target) = self.targets.get(&element) else {
            return Err(cannot_migrate(from, "is active, but not mapped"));
        };
        let to = &self.target[target];
        if !is_same_kind(from, to) {
            return Err(cannot_migrate(from, "is mapped to another kind of element"));
        }
        if to.parent != from.parent.and_then(|scope| self.targets.get(&scope).copied()) {
            return Err(cannot_migrate(from, "is mapped out of its scope"));
        }
        Ok(target)
    }

    /// The target of an event that an instance is subscribed to. `holder` is the element that the
    /// instance becomes.
    pub fn event(&self, id: &ElementId, holder: NodeIndex) -> Result<Option<ElementId>, Rejection> {
        let (Some(from), Some(to)) = (self.source.find(id), self.mapped(id)) else {
            return Ok(None);
        };
        let from = &self.source[from];
        if !is_same_kind(from, to) || is_interrupting(from) != is_interrupting(to) {
            return Err(cannot_migrate(from, "is mapped to another kind of event"));
        }
        if !is_event_of(&self.target, to, holder) {
            return Err(cannot_migrate(from, "is mapped to an event of another element"));
        }
        Ok(Some(to.id.clone()))
    }
}

pub(super) fn cannot_migrate(node: &Node, rule: &str) -> Rejection {
    Rejection::invalid_state(format!("{} {rule}", node.id))
}

fn flow_node(process: &Process, id: &ElementId) -> Result<NodeIndex, Rejection> {
    let node = process.find(id).filter(|&node| node != NodeIndex::PROCESS);
    node.ok_or_else(|| {
        Rejection::invalid_argument(format!("{} has no flow node {id}", process.id()))
    })
}

fn is_same_kind(from: &Node, to: &Node) -> bool {
    use NodeKind::{AdHoc, End, Throw};
    let mode = |node: &Node| node.multi_instance.as_ref().map(|it| it.is_sequential);
    let definition = |node: &Node| node.trigger().map(discriminant::<Trigger>);
    let is_same_variant = match (&from.kind, &to.kind) {
        (NodeKind::Task(from), NodeKind::Task(to)) => match (from, to) {
            (Task::Job(from, _), Task::Job(to, _)) => from == to,
            (Task::User(from), Task::User(to)) => from.is_native == to.is_native,
            _ => discriminant(from) == discriminant(to),
        },
        (AdHoc(from), AdHoc(to)) => from.job.is_some() == to.job.is_some(),
        (Throw(from), Throw(to)) | (End(from), End(to)) => discriminant(from) == discriminant(to),
        (from, to) => discriminant(from) == discriminant(to),
    };
    is_same_variant && mode(from) == mode(to) && definition(from) == definition(to)
}

fn is_interrupting(event: &Node) -> bool {
    use NodeKind::{Boundary, Start};
    !matches!(event.kind, Start { interrupting: false, .. } | Boundary { interrupting: false, .. })
}

fn is_event_of(process: &Process, event: &Node, holder: NodeIndex) -> bool {
    match event.kind {
        NodeKind::Boundary { attached_to, .. } => attached_to == holder,
        NodeKind::Start { .. } => event.parent.map(|scope| &process[scope]).is_some_and(|scope| {
            scope.kind == NodeKind::EventSubProcess && scope.parent == Some(holder)
        }),
        _ => {
            event.id == process[holder].id
                || event.incoming.iter().any(|&flow| process[flow].source == holder)
        }
    }
}
