//! Which element becomes which in a migration, and whether it may.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::sync::Arc;

use twinrun_bpmn::model::{Flow, FlowIndex, Node, NodeIndex, NodeKind, Task, Trigger, UserTask};
use twinrun_bpmn::{ElementId, Process};

use crate::context::Context;
use crate::definition_cache::Definition;
use crate::elements::{Element, events_of};
use crate::records::{ElementType, Migration, Rejection};

/// A migration whose arguments are valid.
pub(super) struct MigrationPlan {
    pub source: Arc<Definition>,
    pub target: Arc<Definition>,
    /// What each mapped node or flow becomes.
    targets: BTreeMap<ElementId, ElementId>,
    /// The nodes and flows that some mapping leads to.
    reached: BTreeSet<ElementId>,
}

impl MigrationPlan {
    pub fn new(
        context: &Context,
        source: Arc<Definition>,
        migration: &Migration,
    ) -> Result<Self, Rejection> {
        let mut targets = BTreeMap::new();
        for (from, to) in &migration.mappings {
            if targets.insert(from.clone(), to.clone()).is_some() {
                return Err(Rejection::invalid_argument(format!("{from} is mapped twice")));
            }
        }
        let target = context.select_definition(&migration.target)?;
        require_known(&source, targets.keys())?;
        require_known(&target, targets.values())?;
        targets.insert(source.id().clone(), target.id().clone());
        let reached = targets.values().cloned().collect();
        Ok(MigrationPlan { source, target, targets, reached })
    }

    /// The node that an element of the source becomes, if it is mapped to one.
    pub fn mapped(&self, id: &ElementId) -> Option<&Node> {
        Some(&self.target[self.target.find(self.targets.get(id)?)?])
    }

    /// Whether some mapping leads to an element of the target.
    pub fn leads_to(&self, id: &ElementId) -> bool {
        self.reached.contains(id)
    }

    /// What an active element becomes.
    pub fn active(&self, element: &Element) -> Result<NodeIndex, Rejection> {
        let from = element.node();
        let mode = |node: &Node| node.multi_instance.as_ref().map(|it| it.is_sequential);
        // A body may become that of any activity.
        let is_body = element.is(ElementType::MultiInstanceBody);
        let fits = |to: &Node| mode(from) == mode(to) && (is_body || is_same_kind(from, to));
        let Some(target) = self.targets.get(&from.id) else {
            return Err(cannot_migrate(from, "is active, but not mapped"));
        };
        let target = self.target.find(target).filter(|&to| fits(&self.target[to]));
        let target =
            target.ok_or_else(|| cannot_migrate(from, "is mapped to another kind of element"))?;
        if !self.stays_in_scope(from, &self.target[target]) {
            return Err(cannot_migrate(from, "is mapped out of its scope"));
        }
        Ok(target)
    }

    fn stays_in_scope(&self, from: &Node, to: &Node) -> bool {
        let scope = from.parent.and_then(|scope| self.targets.get(&self.source[scope].id));
        scope == to.parent.map(|scope| &self.target[scope].id)
    }

    /// The target of each mapped event of an instance, given the instance as it is to become.
    pub fn events(
        &self,
        before: &Element,
        after: &Element,
    ) -> Result<BTreeMap<ElementId, &Node>, Rejection> {
        let events = events_of(after).map(|event| &self.target[event]);
        let mut free: BTreeMap<_, _> = events.map(|event| (&event.id, event)).collect();
        let mut targets = BTreeMap::new();
        for from in events_of(before).map(|event| &self.source[event]) {
            let Some(id) = self.targets.get(&from.id) else { continue };
            let Some(to) = free.remove(id) else {
                return Err(cannot_migrate(
                    from,
                    "is not mapped to an event of its own on its element",
                ));
            };
            if from.trigger().map(discriminant::<Trigger>) != to.trigger().map(discriminant) {
                return Err(cannot_migrate(from, "is mapped to another kind of event"));
            }
            targets.insert(from.id.clone(), to);
        }
        Ok(targets)
    }

    /// The flow of the target for a token that waits on this flow at this join.
    pub fn flow_to_join(&self, join: &ElementId, flow: &ElementId) -> Result<FlowIndex, Rejection> {
        let from = self.source.find(join).map(|join| &self.source[join]);
        let to = from.zip(self.mapped(join)).filter(|(from, to)| {
            from.kind == to.kind
                && to.incoming.len() >= from.incoming.len()
                && self.stays_in_scope(from, to)
        });
        let mut incoming = to.into_iter().flat_map(|(_, to)| &to.incoming).copied();
        incoming.find(|&it| Some(&self.target[it].id) == self.targets.get(flow)).ok_or_else(|| {
            let reason =
                format!("a token waits on {flow} at {join}, which are not mapped to their like");
            Rejection::invalid_argument(reason)
        })
    }
}

pub(super) fn cannot_migrate(node: &Node, rule: &str) -> Rejection {
    Rejection::invalid_state(format!("{} {rule}", node.id))
}

fn require_known<'a>(
    process: &Process,
    ids: impl Iterator<Item = &'a ElementId>,
) -> Result<(), Rejection> {
    let flows: BTreeSet<_> = process.flows.iter().map(|Flow { id, .. }| id).collect();
    for id in ids {
        if process.find(id).is_none() && !flows.contains(id) {
            return Err(Rejection::invalid_argument(format!(
                "{} has no element {id}",
                process.id()
            )));
        }
    }
    Ok(())
}

/// A node's settings, if it is a native user task.
pub(super) fn native_task(node: &Node) -> Option<&UserTask> {
    match &node.kind {
        NodeKind::Task(Task::User(task)) if task.is_native => Some(task),
        _ => None,
    }
}

fn is_same_kind(from: &Node, to: &Node) -> bool {
    discriminant(&from.kind) == discriminant(&to.kind)
        && from.xml_name() == to.xml_name()
        && (native_task(from).is_none() || native_task(to).is_some())
}
