//! Moving an instance to another definition.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;

use twinrun_bpmn::model::{FlowIndex, Node, NodeIndex, NodeKind, Task, Trigger};
use twinrun_bpmn::{ElementId, Process};

use super::{CommandResult, require};
use crate::Defect;
use crate::case::ElementMapping;
use crate::elements::AD_HOC_ELEMENTS;
use crate::events::is_interrupting;
use crate::observation::AwaitedEvent;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState};
use crate::world::{
    Access, Definition, Detail, Element, Id, Interruption, Phase, ProcessDetail, Resource, Role,
    Wait, World,
};

/// What each node and flow of an instance's definition becomes in the target.
struct Plan {
    target: Rc<Definition>,
    nodes: BTreeMap<NodeIndex, NodeIndex>,
    flows: BTreeMap<FlowIndex, FlowIndex>,
    /// The target's nodes that a mapping leads to, be it from a node or from a flow.
    mapped_to: BTreeSet<NodeIndex>,
    maps_flow_to_node: bool,
}

fn find_flow(process: &Process, id: &ElementId) -> Option<FlowIndex> {
    (0..).map(FlowIndex).zip(&process.flows).find(|(_, flow)| flow.id == *id).map(|it| it.0)
}

impl Plan {
    fn new(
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

    fn node(&self, source: NodeIndex) -> Option<&Node> {
        self.nodes.get(&source).map(|&to| &self.target.process()[to])
    }

    /// Whether each token that waits in a scope has a flow of its own into a join like its own.
    fn keeps_tokens(&self, scope: &Element) -> bool {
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
    fn keeps_records(&self, scope: &Element) -> bool {
        let mut targets = scope.compensable.iter().filter_map(|&event| self.node(event));
        targets.all(|to| matches!(to.trigger(), Some(Trigger::Compensation { .. })))
    }

    /// Whether a scope has a compensation record that would move to another depth of nesting.
    fn changes_depth_of_record(&self, scope: &Element) -> bool {
        let depth = |definition: &Definition, event| {
            let scopes = definition.outward(event).skip(1).map(|it| &definition.process()[it]);
            scopes.map(|it| 1 + usize::from(it.multi_instance.is_some())).sum::<usize>()
        };
        let mut moved = scope.compensable.iter().filter_map(|it| self.nodes.get_key_value(it));
        moved.any(|(&from, &to)| depth(&scope.definition, from) != depth(&self.target, to))
    }

    /// Whether a scope has a record of a subprocess that is mapped though nothing inside it is, or
    /// the other way round.
    fn splits_subprocess_from_its_records(&self, scope: &Element) -> bool {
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
    fn fits(&self, element: &Element) -> bool {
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

fn has_two_tokens_on_a_flow(scope: &Element) -> bool {
    scope.parked.iter().zip(scope.parked.iter().skip(1)).any(|(a, b)| a.1 == b.1)
}

/// Whether an instance has taken a trigger, or waits for its children to terminate.
fn is_in_transit(element: &Element) -> bool {
    element.is_token()
        || element.phase == Phase::Terminating
        || element.phase == Phase::Active && element.taken.is_some()
        || element.node().kind == NodeKind::EventBasedGateway && element.taken.is_some()
        || has_two_tokens_on_a_flow(element)
        || matches!(element.interruption, Some(Interruption::Starting(..)))
        || element.interruption == Some(Interruption::Ending) && element.phase != Phase::Completing
}

/// Whether a scope that an event starts has yet to pass on what triggered it.
fn holds_trigger(element: &Element) -> bool {
    element.node().kind == NodeKind::EventSubProcess && element.phase == Phase::Activating
        || matches!(element.detail, Detail::Process(ProcessDetail { start: Some(_), .. }))
}

fn message_name(wait: &Wait) -> Option<twinrun_bpmn::Text> {
    let AwaitedEvent::Message { name, .. } = &wait.awaited else { return None };
    Some(name.clone())
}

impl World {
    pub(super) fn migrate(
        &mut self,
        instance: Id,
        target: CommandResult<Rc<Definition>>,
        mappings: &[ElementMapping],
    ) -> CommandResult {
        self.suspect_if_played(Defect::DroppedTokensStay);
        self.suspect_termination_under_way(instance);
        let Element { interruption, definition, .. } = self.untraced(instance);
        if *interruption == Some(Interruption::Ending)
            && definition.process().nodes.iter().any(Node::is_join)
        {
            self.suspect(Defect::DroppedTokensStay);
        }
        let mut sources = BTreeSet::new();
        require(mappings.iter().all(|it| sources.insert(&it.source)), InvalidArgument)?;
        let target = target?;
        let plan = match Plan::new(self[instance].definition.process(), target.clone(), mappings) {
            Err(_) if self.is_locked_out(instance, &target) && self.does_as_zeebe() => {
                return Err(InvalidState);
            }
            plan => plan?,
        };
        let members = self.subtree(instance, false);
        for &id in &members {
            self.touch(Access::Write, Resource::Children(id));
            self.touch(Access::Write, Resource::Tokens(id));
            self.edit(id);
        }
        if members.iter().all(|&id| plan.keeps_tokens(&self[id]) && plan.keeps_records(&self[id])) {
            return self.move_instance(&members, &plan);
        }
        if plan.maps_flow_to_node || !members.iter().all(|&id| plan.keeps_records(&self[id])) {
            self.suspect(Defect::WrongElementNotRefused);
        }
        // Where the state is wrong as well, an engine may find either first.
        let is_state_wrong = self.clone().move_instance(&members, &plan).is_err();
        Err(if is_state_wrong && self.choose(2) == 1 { InvalidState } else { InvalidArgument })
    }

    /// Whether another instance holds the start lock that this one would need in the target.
    fn is_locked_out(&self, instance: Id, target: &Definition) -> bool {
        let Element { detail, definition, .. } = &self[instance];
        let Detail::Process(ProcessDetail { lock: Some(key), .. }) = detail else { return false };
        self.touch(Access::Read, Resource::StartLock(target.id(), key));
        definition.id() != target.id()
            && self.start_locks.contains(&(target.id().clone(), key.clone()))
    }

    /// Notes what Zeebe may get wrong when it moves this element instance.
    fn suspect_move(&mut self, id: Id, plan: &Plan) {
        let element = self.untraced(id);
        let target_of = |node| plan.nodes.get(&node);
        if element.role == Role::Body
            && element.node().parent.and_then(target_of) == target_of(element.index)
        {
            self.suspect(Defect::WrongElementNotRefused);
        }
        let has_events =
            element.is_process() || holds_trigger(element) || !element.node().boundaries.is_empty();
        let changes_interruption = |wait: &Wait| {
            let old = &element.definition.process()[wait.event];
            plan.node(wait.event).is_some_and(|new| is_interrupting(new) != is_interrupting(old))
        };
        let is_about_to_end =
            element.is_process() && element.phase == Phase::Active && element.is_empty();
        if element.phase == Phase::Queued(None) || is_about_to_end {
            self.suspect(Defect::MigrationKeepsOldEvents);
        }
        // Zeebe finds a second token on a flow only by comparing with its count of all tokens.
        if element.uncounted > 0 && has_two_tokens_on_a_flow(element) {
            self.suspect(Defect::JoinTokenUncounted);
        }
        let splits_subprocess = plan.splits_subprocess_from_its_records(element);
        if element.phase == Phase::Activating && has_events
            || element.waits.iter().any(changes_interruption)
        {
            self.suspect_from_now_on(Defect::MigrationKeepsOldEvents);
        }
        if splits_subprocess {
            self.note_dormant(Defect::MigrationIgnoresSubprocessHandler);
        }
        if self.has_played(Defect::DroppedTokensStay) {
            self.suspect_from_now_on(Defect::DroppedTokensStay);
        }
    }

    fn move_instance(&mut self, members: &[Id], plan: &Plan) -> CommandResult {
        members.iter().for_each(|&id| self.suspect_move(id, plan));
        let can_move = |&id: &Id| !is_in_transit(&self[id]) && plan.fits(&self[id]);
        require(members.iter().all(can_move), InvalidState)?;
        let has_ended_early =
            members.iter().any(|&id| self[id].interruption == Some(Interruption::Ending));
        require(!has_ended_early || self.does_as_zeebe(), InvalidState)?;
        let changes_nesting = members
            .iter()
            .any(|&id| plan.changes_depth_of_record(&self[id]) || self.is_handler_out_of_place(id));
        require(!changes_nesting || !self.does_as_zeebe(), InvalidState)?;
        let is_busy = !self.is_idle() || members.iter().any(|&id| holds_trigger(&self[id]));
        require(!is_busy || self.choose(2) == 0, InvalidState)?;
        let old_root = self[members[0]].clone();
        members.iter().try_for_each(|&id| self.move_element(id, plan))?;
        self.migrated_conditions.extend(old_root.definition.watched.iter().cloned());
        let target = plan.target.id();
        if let Detail::Process(ProcessDetail { lock: Some(key), .. }) = &old_root.detail
            && old_root.definition.id() != target
        {
            self.touch(Access::Write, Resource::StartLock(target, key));
            require(self.start_locks.insert((target.clone(), key.clone())), InvalidState)?;
            self.release_start_lock_unless(&old_root, Some(Defect::ModifySkipsBufferedMessage));
        }
        members.iter().for_each(|&id| self.recheck_joins(id));
        Ok(())
    }

    fn move_element(&mut self, id: Id, plan: &Plan) -> CommandResult {
        let (source, _) = self.place(id);
        let old_events = self.all_events(id);
        let old_names: Vec<_> = self[id].waits.iter().filter_map(message_name).collect();
        self.close_waits(id, |event| !plan.nodes.contains_key(&event));
        move_fields(self.edit(id), plan);
        if let NodeKind::Task(Task::User(task)) = &plan.target.process()[self[id].index].kind
            && task.is_native
        {
            if self[id].user_task.as_ref().is_some_and(|it| it.task.transition.is_some()) {
                self.note_played(Defect::MigratedTaskKeepsElement);
            }
            self.make_task_native(id, task);
        }
        let mut new_events = self.all_events(id);
        for (from, to) in old_events.iter().filter_map(|it| plan.nodes.get_key_value(it)) {
            let place = new_events.iter().position(|it| it == to);
            if place.is_none() && matches!(self[id].role, Role::Item(_)) {
                self.suspect(Defect::WrongElementNotRefused);
            }
            let kind = |node: &Node| node.trigger().map(discriminant);
            require(
                kind(&source.process()[*from]) == kind(&plan.target.process()[*to]),
                InvalidState,
            )?;
            new_events.remove(place.ok_or(InvalidState)?);
        }
        if source.id() != plan.target.id() {
            self[id]
                .waits
                .clone()
                .iter()
                .for_each(|it| self.announce_process(it, plan.target.id()));
        }
        if self[id].does_the_work()
            && self[id].variables.contains_key(AD_HOC_ELEMENTS)
            && matches!(self[id].node().kind, NodeKind::AdHoc(_))
        {
            let elements = self.describe_elements(id);
            self.edit(id).variables.insert(AD_HOC_ELEMENTS.into(), elements);
        }
        if self[id].phase == Phase::Activating || self[id].interruption.is_some() {
            return Ok(());
        }
        new_events.retain(|event| !plan.mapped_to.contains(event));
        let waits = self.evaluate_waits(id, &new_events).map_err(|_| InvalidState)?;
        let mut names = waits.iter().filter_map(message_name);
        require(!names.any(|name| old_names.contains(&name)), InvalidState)?;
        self.open_waits(id, waits);
        Ok(())
    }
}

/// Makes an instance name the target's nodes and flows in place of its own definition's.
fn move_fields(element: &mut Element, plan: &Plan) {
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
