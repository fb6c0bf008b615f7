//! Moving an instance to another definition.

mod plan;

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::rc::Rc;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Task};

use self::plan::{Plan, move_fields};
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

fn is_compensating(element: &Element) -> bool {
    matches!(element.detail, Detail::CompensationThrow { .. })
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
        self.suspect_record_in_use(&members, &plan);
        // A live throw cannot move, and an engine may first find fault with the records that it uses.
        if members.iter().any(|&id| is_compensating(&self[id]))
            && plan.maps_compensation_to_other_kind(self[instance].definition.process())
            && self.does_as_zeebe()
        {
            return Err(InvalidArgument);
        }
        if members.iter().all(|&id| plan.keeps_tokens(&self[id]) && plan.keeps_records(&self[id])) {
            return self.move_instance(&members, &plan);
        }
        if plan.maps_flow_to_node || !members.iter().all(|&id| plan.keeps_records(&self[id])) {
            self.suspect(Defect::WrongElementNotRefused);
        }
        // Where the state is a ground for refusal as well, an engine may find either first.
        let may_blame_state = self.must_refuse_state(&members, &plan)
            || self.has_ended_early(&members)
            || self.is_busy(&members);
        Err(if may_blame_state && self.choose(2) == 1 { InvalidState } else { InvalidArgument })
    }

    /// Whether every engine finds the state wrong. The trial leaves out the optional refusals,
    /// because the judge does not explore the choices that a copy of the world makes.
    fn must_refuse_state(&self, members: &[Id], plan: &Plan) -> bool {
        let mut trial = self.clone();
        trial.require_movable(members, plan).is_err() || trial.move_members(members, plan).is_err()
    }

    /// Whether a scope has ended early, for which an engine may refuse to move the instance.
    fn has_ended_early(&self, members: &[Id]) -> bool {
        members.iter().any(|&id| self[id].interruption == Some(Interruption::Ending))
    }

    /// Whether work is under way, for which an engine may refuse to move the instance.
    fn is_busy(&self, members: &[Id]) -> bool {
        !self.is_idle() || members.iter().any(|&id| holds_trigger(&self[id]))
    }

    /// Whether another instance holds the start lock that this one would need in the target.
    fn is_locked_out(&self, instance: Id, target: &Definition) -> bool {
        let Element { detail, definition, .. } = &self[instance];
        let Detail::Process(ProcessDetail { lock: Some(key), .. }) = detail else { return false };
        self.touch(Access::Read, Resource::StartLock(target.id(), key));
        definition.id() != target.id()
            && self.start_locks.contains(&(target.id().clone(), key.clone()))
    }

    /// Zeebe keeps a compensation record until its handler completes, and throws an exception if
    /// the record's boundary event is mapped to something that is no boundary event.
    fn suspect_record_in_use(&self, members: &[Id], plan: &Plan) {
        let source = self.untraced(members[0]).definition.process();
        let handlers = plan.handlers_without_boundary(source);
        let may_have_lost_handler =
            !handlers.is_empty() && self.has_played(Defect::TerminatedHandlerBlocksThrow);
        let uses_record = |element: &Element| {
            element.thrower.is_some() && handlers.contains(&element.index)
                || may_have_lost_handler && is_compensating(element)
        };
        if members.iter().any(|&id| uses_record(self.untraced(id))) {
            self.suspect(Defect::WrongElementNotRefused);
        }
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
        let ends_when_empty = element.does_the_work()
            && matches!(
                element.node().kind,
                NodeKind::Process | NodeKind::SubProcess | NodeKind::EventSubProcess
            );
        let is_about_to_end =
            ends_when_empty && element.phase == Phase::Active && element.is_empty();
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

    fn require_movable(&mut self, members: &[Id], plan: &Plan) -> CommandResult {
        members.iter().for_each(|&id| self.suspect_move(id, plan));
        let can_move = |&id: &Id| !is_in_transit(&self[id]) && plan.fits(&self[id]);
        require(members.iter().all(can_move), InvalidState)
    }

    fn move_instance(&mut self, members: &[Id], plan: &Plan) -> CommandResult {
        self.require_movable(members, plan)?;
        require(!self.has_ended_early(members) || self.does_as_zeebe(), InvalidState)?;
        let changes_nesting = members
            .iter()
            .any(|&id| plan.changes_depth_of_record(&self[id]) || self.is_handler_out_of_place(id));
        require(!changes_nesting || !self.does_as_zeebe(), InvalidState)?;
        require(!self.is_busy(members) || self.choose(2) == 0, InvalidState)?;
        self.move_members(members, plan)
    }

    fn move_members(&mut self, members: &[Id], plan: &Plan) -> CommandResult {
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
        let is_stranded = self.strands_handler(id, plan);
        move_fields(self.edit(id), plan);
        if is_stranded {
            self.edit(id).interruption = Some(Interruption::Running(NodeIndex::PROCESS));
        }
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
        let mut waits = self.evaluate_waits(id, &new_events).map_err(|_| InvalidState)?;
        let mut names = waits.iter().filter_map(message_name);
        require(!names.any(|name| old_names.contains(&name)), InvalidState)?;
        waits.retain(|new| {
            let is_awaited = matches!(new.awaited, AwaitedEvent::Signal { .. })
                && self[id].waits.iter().any(|kept| kept.awaited == new.awaited);
            !(is_awaited && self.plays(Defect::MigrationDropsSignal))
        });
        let never_waits = matches!(
            self[id].node().kind,
            NodeKind::Task(Task::Script { .. } | Task::Decision { .. })
        );
        if never_waits && self[id].role == Role::Plain && !waits.is_empty() {
            self.suspect_from_now_on(Defect::MigrationLeaksSubscription);
        }
        self.open_waits(id, waits);
        Ok(())
    }

    /// Zeebe goes on knowing the event subprocess that has interrupted a scope by its old id.
    fn strands_handler(&self, id: Id, plan: &Plan) -> bool {
        let Element { interruption: Some(Interruption::Running(handler)), definition, .. } =
            &self[id]
        else {
            return false;
        };
        plan.node(*handler).is_some_and(|new| new.id != definition.process()[*handler].id)
            && self.plays(Defect::MigrationStrandsHandler)
    }
}
