//! Modifying an instance, and start instructions.

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{NodeIndex, NodeKind};

use super::{BoundTarget, CommandResult, require};
use crate::Defect;
use crate::case::{Activation, TargetKind};
use crate::transcript::RejectionType::InvalidArgument;
use crate::world::{
    Access, Definition, Detail, Element, Id, Interruption, Phase, Resource, Role, World,
};

/// A scope around an element. A multi-instance or ad-hoc subprocess makes several of them.
type Level = (NodeIndex, Role);

/// Stands for any child of a multi-instance body.
const ITEM: Role = Role::Item(0);

/// An activation whose arguments are valid.
struct Route<'a> {
    activation: &'a Activation<BoundTarget>,
    node: NodeIndex,
    /// The scopes around the node, from the process inward.
    levels: Vec<Level>,
    /// The given ancestor and the instances around it, from the process inward.
    given: Vec<Id>,
}

fn level_of(element: &Element) -> Level {
    (element.index, if matches!(element.role, Role::Item(_)) { ITEM } else { element.role })
}

/// The node that a modification may activate under this id, and the scopes around it.
fn path_to(definition: &Definition, id: &ElementId) -> Option<(NodeIndex, Vec<Level>)> {
    let process = definition.process();
    let index = process.find(id)?;
    let mut levels = Vec::new();
    for (child, scope) in definition.outward(index).zip(definition.outward(index).skip(1)) {
        if matches!(process[scope].kind, NodeKind::AdHoc(_))
            && process[child].kind != NodeKind::EventSubProcess
        {
            levels.push((scope, Role::Inner));
        }
        match process[scope].multi_instance {
            Some(_) => levels.extend([(scope, ITEM), (scope, Role::Body)]),
            None => levels.push((scope, Role::Plain)),
        }
    }
    levels.reverse();
    let is_refused = definition.follows_event_gateway(index)
        || matches!(process[index].kind, NodeKind::Start { .. } | NodeKind::Boundary { .. });
    (!is_refused).then_some((index, levels))
}

impl World {
    pub(super) fn start_at(&mut self, root: Element, elements: &[ElementId]) -> CommandResult {
        let id = self.insert(root);
        self.open_scope(id)?;
        for element in elements {
            let activation =
                Activation { element: element.clone(), ancestor: None, variables: Vec::new() };
            let used = self.follow(id, &self.route(id, &activation)?)?;
            let token = used.last().and_then(|&scope| self[scope].children.ids().next_back());
            if let Some(&token) = token
                && let node = self[token].node()
                && node.kind == NodeKind::InclusiveGateway
                && !node.incoming.is_empty()
                && self.plays(Defect::StartAtInclusiveGateway)
            {
                self.remove(token);
            }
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
        self.suspect_termination_under_way(id);
        let routes = activations.iter().map(|activation| self.route(id, activation));
        let routes = routes.collect::<CommandResult<Vec<_>>>()?;
        let terminated = terminations.iter().map(|at| self.member(id, at));
        let terminated = terminated.collect::<CommandResult<Vec<_>>>();
        let is_stranger = |at| {
            let is_own = |it: &Element| self.member(id, at).is_ok() && it.scope().is_some();
            self.owner(at, TargetKind::Element).is_ok_and(|it| !is_own(it))
        };
        if terminations.iter().any(is_stranger) {
            self.suspect(Defect::ModifyTerminatesStranger);
        }
        let terminated = terminated?;
        let is_undone = |route: &Route| match route.given.last() {
            Some(ancestor) => terminated.contains(ancestor),
            None => terminated.iter().any(|&id| {
                let (node, role) = level_of(&self[id]);
                let is_inner = role == Role::Inner;
                route.levels.iter().any(|it| it.0 == node && (it.1 == Role::Inner) == is_inner)
            }),
        };
        require(!routes.iter().any(is_undone), InvalidArgument)?;
        let is_starting =
            |id| matches!(self.untraced(id).interruption, Some(Interruption::Starting(..)));
        if self.has_defect(Defect::ModifyLosesTrigger)
            && self.subtree(id, false).into_iter().any(is_starting)
        {
            self.suspect(Defect::ModifyLosesTrigger);
        }
        let mut used = Vec::new();
        for route in &routes {
            used.append(&mut self.follow(id, route)?);
        }
        terminated.into_iter().try_for_each(|id| self.terminate_with_scopes(id, &used))
    }

    pub(super) fn suspect_termination_under_way(&mut self, instance: Id) {
        let is_ending = |id| self.untraced(id).phase == Phase::Terminating;
        if self.has_defect(Defect::OperatesOnTerminating)
            && self.subtree(instance, true).into_iter().any(is_ending)
        {
            self.suspect(Defect::OperatesOnTerminating);
            self.suspect_from_now_on(Defect::OperatesOnTerminating);
        }
    }

    /// Terminates an instance, and each scope around it that is left empty and is not `used`.
    fn terminate_with_scopes(&mut self, mut id: Id, used: &[Id]) -> CommandResult {
        while self.is_live(id) {
            require(!self[id].is_process() || self[id].parent.is_none(), InvalidArgument)?;
            let gone = self.terminate_at_once(id);
            let Some(scope) = gone.scope() else {
                self.release_start_lock_unless(&gone, Some(Defect::ModifySkipsBufferedMessage));
                break;
            };
            self.touch(Access::Write, Resource::Children(scope));
            self.touch(Access::Write, Resource::Tokens(scope));
            if !self[scope].is_empty() || used.contains(&scope) {
                self.suspect_early_end(scope);
                self.continue_after_modification(scope);
                break;
            }
            id = scope;
        }
        Ok(())
    }

    /// A live element instance of this process instance.
    fn member(&self, instance: Id, at: &BoundTarget) -> CommandResult<Id> {
        let id = self.owner(at, TargetKind::Element).map_err(|_| InvalidArgument)?.id;
        require(self.scopes(id).any(|scope| scope.id == instance), InvalidArgument)?;
        Ok(id)
    }

    fn route<'a>(
        &self,
        instance: Id,
        activation: &'a Activation<BoundTarget>,
    ) -> CommandResult<Route<'a>> {
        let definition = &self[instance].definition;
        if activation.element == *definition.id() {
            return Err(self.refusal_of_wrong_element());
        }
        let (node, mut levels) = path_to(definition, &activation.element).ok_or(InvalidArgument)?;
        let is_on_the_way =
            |id: &ElementId| definition.outward(node).any(|it| definition.process()[it].id == *id);
        let mut named = activation.variables.iter().filter_map(|set| set.scope.as_ref());
        require(named.all(is_on_the_way), InvalidArgument)?;
        let mut given = Vec::new();
        if let Some(ancestor) = &activation.ancestor {
            let ancestor = &self[self.member(instance, ancestor)?];
            require(ancestor.phase == Phase::Active, InvalidArgument)?;
            let depth = levels.iter().position(|level| *level == level_of(ancestor));
            given.extend(self.scopes(ancestor.id).map(|scope| scope.id));
            given.reverse();
            // A compensation handler runs in the scope of its throw event, which need not be the
            // one around it.
            let actual: Vec<_> = given.iter().map(|&id| level_of(&self[id])).collect();
            levels.splice(..=depth.ok_or(InvalidArgument)?, actual);
        }
        Ok(Route { activation, node, levels, given })
    }

    /// Finds or makes each scope of a route, and queues its element in the innermost. Gives those
    /// scopes. The route ends early at a scope that is not open for what would be added to it.
    fn follow(&mut self, instance: Id, route: &Route) -> CommandResult<Vec<Id>> {
        let (mut current, mut used) = (instance, Vec::new());
        for (depth, &(node, role)) in route.levels.iter().enumerate() {
            let existing = match route.given.get(depth) {
                _ if depth == 0 => Some(instance),
                None if route.given.is_empty() => self.only_instance(current, node)?,
                given => given.copied(),
            };
            current = match existing {
                Some(id) => id,
                None => {
                    require(matches!(role, Role::Plain | Role::Inner), InvalidArgument)?;
                    let Some(scope) = self.newcomer(current, node) else {
                        self.suspect(Defect::ModifyEntersClosedScope);
                        return Ok(used);
                    };
                    let around = self.untraced_mut(current);
                    around.is_miscounted |= !around.parked.is_empty();
                    self.insert(Element { role, ..scope })
                }
            };
            used.push(current);
            if matches!(self[current].interruption, Some(Interruption::Running(_))) {
                self.suspect_if_played(Defect::DroppedTokensStay);
                if self.has_played(Defect::DroppedTokensStay) {
                    self.note_dormant(Defect::DroppedTokensStay);
                }
                let scope = self.edit(current);
                (scope.interruption, scope.was_interrupted) = (None, true);
                // A second interruption must not reuse the first one's names: steps may still be
                // queued for the instances that had them.
                scope.round += 1;
            }
            for set in route.activation.variables.iter().filter(|_| role != Role::Inner) {
                if set.scope.as_ref().map_or(depth == 0, |id| self[current].node().id == *id) {
                    self.write_local(current, &set.variables);
                }
            }
            if existing.is_none() {
                self.open_scope(current)?;
            }
        }
        let Some(mut token) = self.newcomer(current, route.node) else {
            if self[current].definition.process()[route.node].is_join() {
                self.note_dormant(Defect::ModifyEntersClosedScope);
            }
            return Ok(used);
        };
        for set in &route.activation.variables {
            if set.scope.as_ref() == Some(&route.activation.element) {
                token.variables.extend(set.variables.clone());
            }
        }
        self.queue_token(token);
        Ok(used)
    }

    fn only_instance(&self, scope: Id, node: NodeIndex) -> CommandResult<Option<Id>> {
        let Element { label, definition, children, .. } = &self[scope];
        self.touch(Access::Read, Resource::Named(label, Some(&definition.process()[node].id)));
        let children = children.ids().map(|&child| self.untraced(child));
        let mut found = children.filter(|child| child.index == node && !child.is_token());
        let first = found.next().map(|child| child.id);
        require(found.next().is_none(), InvalidArgument).map(|()| first)
    }

    fn newcomer(&mut self, scope: Id, node: NodeIndex) -> Option<Element> {
        self[scope].is_open_for(node).then(|| {
            self.reopen(scope);
            self.child_of(scope, node)
        })
    }

    /// Activates a scope without its start event, mappings, listeners, variables and job.
    fn open_scope(&mut self, id: Id) -> CommandResult {
        self.subscribe(id, &self.all_events(id)).map_err(|_| InvalidArgument)?;
        let scope = self.edit(id);
        scope.definition.reach(scope.index);
        scope.phase = Phase::Active;
        if scope.role == Role::Plain && matches!(scope.node().kind, NodeKind::AdHoc(_)) {
            scope.detail = Detail::AdHoc { is_done: false };
        }
        Ok(())
    }
}
