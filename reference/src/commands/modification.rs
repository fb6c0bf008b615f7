//! Modifying an instance, and start instructions.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::{BoundTarget, CommandResult, require};
use crate::case::{Activation, TargetKind};
use crate::elements::is_join;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState};
use crate::world::{Access, Definition, Element, Id, Phase, Resource, Work, World};

/// An activation whose arguments are valid.
struct Route<'a> {
    activation: &'a Activation<BoundTarget>,
    node: NodeIndex,
    /// The scopes around the node, from the process inward.
    scopes: Vec<NodeIndex>,
    /// The given ancestor and the instances around it.
    given: Vec<Id>,
}

/// The node that a modification may activate under this id, and the scopes around it.
fn path_to(definition: &Definition, id: &ElementId) -> Option<(NodeIndex, Vec<NodeIndex>)> {
    let process = definition.process();
    let index = process.find(id)?;
    let node = &process[index];
    let mut scopes: Vec<_> = definition.outward(index).skip(1).collect();
    scopes.reverse();
    let follows_event_gateway = (node.incoming.iter())
        .any(|&flow| process[process[flow].source].kind == NodeKind::EventBasedGateway);
    let is_in_repetition = scopes.iter().any(|&scope| {
        process[scope].multi_instance.is_some() || matches!(process[scope].kind, NodeKind::AdHoc(_))
    });
    let is_refused =
        matches!(node.kind, NodeKind::Process | NodeKind::Start { .. } | NodeKind::Boundary { .. })
            || follows_event_gateway
            || is_in_repetition
            || is_join(node)
            || node.is_for_compensation;
    (!is_refused).then_some((index, scopes))
}

impl World {
    pub(super) fn start_at(&mut self, root: Element, elements: &[ElementId]) -> CommandResult {
        let id = self.insert(root);
        self.open_scope(id)?;
        for element in elements {
            let activation =
                Activation { element: element.clone(), ancestor: None, variables: Vec::new() };
            self.follow(id, &self.route(id, &activation)?, &BTreeSet::new())?;
        }
        self.expose_to_broadcasts_in_flight(id);
        Ok(())
    }

    pub(super) fn modify(
        &mut self,
        at: &BoundTarget,
        activations: &[Activation<BoundTarget>],
        terminations: &[BoundTarget],
    ) -> CommandResult {
        let id = self.process_instance(at)?;
        require(self[id].phase == Phase::Active, InvalidState)?;
        let routes = activations.iter().map(|activation| self.route(id, activation));
        let routes = routes.collect::<CommandResult<Vec<_>>>()?;
        let terminated = terminations.iter().map(|at| self.member(id, at));
        let terminated = terminated.collect::<CommandResult<Vec<_>>>()?;
        let terminated_set = terminated.iter().copied().collect();
        for route in &routes {
            self.follow(id, route, &terminated_set)?;
        }
        let is_called = self[id].parent.is_some();
        require(
            !is_called || terminated.is_empty() || self.survives(id, &terminated_set),
            InvalidArgument,
        )?;
        terminated.into_iter().for_each(|id| self.push(Work::Terminate(id)));
        Ok(())
    }

    /// A live element instance of this process instance.
    fn member(&self, instance: Id, at: &BoundTarget) -> CommandResult<Id> {
        let id = self.owner(at, TargetKind::Element).map_err(|_| InvalidArgument)?.id;
        require(self.scopes(id).any(|scope| scope.id == instance), InvalidArgument)?;
        Ok(id)
    }

    /// Whether an instance is neither terminated nor left empty by these terminations.
    fn survives(&self, id: Id, terminated: &BTreeSet<Id>) -> bool {
        self.touch(Access::Write, Resource::Children(id));
        let element = &self[id];
        let mut children = element.children.values().filter(|&&child| !self[child].is_process());
        !terminated.contains(&id)
            && (!element.parked.is_empty()
                || children.clone().next().is_none()
                || children.any(|&child| self.survives(child, terminated)))
    }

    fn route<'a>(
        &self,
        instance: Id,
        activation: &'a Activation<BoundTarget>,
    ) -> CommandResult<Route<'a>> {
        let definition = &self[instance].definition;
        let (node, mut scopes) = path_to(definition, &activation.element).ok_or(InvalidArgument)?;
        let encloses =
            |id: &ElementId| scopes.iter().any(|&scope| definition.process()[scope].id == *id);
        let mut named = activation.variables.iter().filter_map(|set| set.scope.as_ref());
        require(named.all(encloses), InvalidArgument)?;
        let mut given = Vec::new();
        if let Some(ancestor) = &activation.ancestor {
            given.extend(self.scopes(self.member(instance, ancestor)?).map(|scope| scope.id));
            given.reverse();
            // A compensation handler runs in the scope of its throw event, which need not be the
            // one around it.
            let nodes: Vec<_> = given.iter().map(|&id| self[id].index).collect();
            let level = scopes.iter().position(|scope| Some(scope) == nodes.last());
            scopes.splice(..=level.ok_or(InvalidArgument)?, nodes);
        }
        Ok(Route { activation, node, scopes, given })
    }

    /// Finds or makes each scope of a route, and queues its element in the innermost.
    fn follow(&mut self, instance: Id, route: &Route, terminated: &BTreeSet<Id>) -> CommandResult {
        let mut current = instance;
        for (level, &node) in route.scopes.iter().enumerate() {
            let existing = match route.given.get(level) {
                _ if level == 0 => Some(instance),
                None if route.given.is_empty() => self.only_instance(current, node)?,
                given => given.copied(),
            };
            current = match existing {
                Some(id) => id,
                None => {
                    let scope = self.newcomer(current, node)?;
                    self.insert(scope)
                }
            };
            require(!terminated.contains(&current), InvalidArgument)?;
            for set in &route.activation.variables {
                if set.scope.as_ref().map_or(level == 0, |id| self[current].node().id == *id) {
                    self.write_local(current, &set.variables);
                }
            }
            if existing.is_none() {
                self.open_scope(current)?;
            }
        }
        let token = self.newcomer(current, route.node)?;
        self.queue_token(token);
        Ok(())
    }

    fn only_instance(&self, scope: Id, node: NodeIndex) -> CommandResult<Option<Id>> {
        let Element { label, definition, children, .. } = &self[scope];
        self.touch(Access::Read, Resource::Named(label, Some(&definition.process()[node].id)));
        let children = children.values().map(|&child| self.untraced(child));
        let mut found = children.filter(|child| child.index == node && !child.is_token());
        let first = found.next().map(|child| child.id);
        require(found.next().is_none(), InvalidArgument).map(|()| first)
    }

    fn newcomer(&mut self, scope: Id, node: NodeIndex) -> CommandResult<Element> {
        require(self[scope].is_open(), InvalidState)?;
        self.reopen(scope);
        Ok(self.child_of(scope, node))
    }

    /// Activates a scope without its start event, mappings and listeners.
    fn open_scope(&mut self, id: Id) -> CommandResult {
        self[id].definition.reach(self[id].index);
        let opened = self.become_active(id).and_then(|()| self.subscribe_subprocesses(id));
        opened.map_err(|_| InvalidArgument)
    }
}
