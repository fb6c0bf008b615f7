//! Moving an instance to another definition.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;
use std::rc::Rc;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

use super::{CommandResult, require};
use crate::case::ElementMapping;
use crate::events::is_interrupting;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState};
use crate::world::{
    Access, Definition, Detail, Element, Id, Interruption, Phase, ProcessDetail, Resource, World,
};

type Plan = BTreeMap<NodeIndex, NodeIndex>;

/// Whether an instance of one node can become an instance of the other.
fn is_same_kind(source: &Node, target: &Node) -> bool {
    use NodeKind::{AdHoc, End, Throw};
    let mode = |node: &Node| node.multi_instance.as_ref().map(|it| it.is_sequential);
    let details_agree = match (&source.kind, &target.kind) {
        (NodeKind::Task(Task::User(a)), NodeKind::Task(Task::User(b))) => {
            a.is_native == b.is_native
        }
        (NodeKind::Task(a), NodeKind::Task(b)) => discriminant(a) == discriminant(b),
        (AdHoc(a), AdHoc(b)) => a.job.is_some() == b.job.is_some(),
        (Throw(a), Throw(b)) | (End(a), End(b)) => discriminant(a) == discriminant(b),
        (a, b) => discriminant(a) == discriminant(b),
    };
    details_agree
        && source.xml_name() == target.xml_name()
        && source.trigger().map(discriminant) == target.trigger().map(discriminant)
        && mode(source) == mode(target)
}

/// Whether an event, or a scope that an event starts, has yet to pass on what triggered it.
fn holds_trigger(element: &Element) -> bool {
    !element.node().is_activity() && !element.payload.variables.is_empty()
        || matches!(element.detail, Detail::Process(ProcessDetail { start: Some(_), .. }))
}

impl World {
    pub(super) fn migrate(
        &mut self,
        instance: Id,
        target: &Rc<Definition>,
        mappings: &[ElementMapping],
    ) -> CommandResult {
        let source = self[instance].definition.clone();
        let mut plan = Plan::from([(NodeIndex::PROCESS, NodeIndex::PROCESS)]);
        for mapping in mappings {
            let from = source.process().find(&mapping.source).ok_or(InvalidArgument)?;
            let to = target.process().find(&mapping.target).ok_or(InvalidArgument)?;
            require(to != NodeIndex::PROCESS && plan.insert(from, to).is_none(), InvalidArgument)?;
        }
        let members = self.subtree(instance, false);
        for &id in &members {
            self.touch(Access::Write, Resource::Children(id));
            self.edit(id);
        }
        require(members.iter().all(|&id| self.can_migrate(id, target, &plan)), InvalidState)?;
        let is_busy = !self.is_idle() || members.iter().any(|&id| holds_trigger(&self[id]));
        require(!is_busy || self.choose(2) == 0, InvalidState)?;
        let old_root = self[instance].clone();
        for &id in &members {
            self.move_element(id, target, &plan)?;
        }
        for &id in &members {
            self.subscribe_to_new_events(id)?;
        }
        if let Detail::Process(ProcessDetail { lock: Some(key), .. }) = &old_root.detail
            && source.id() != target.id()
        {
            self.touch(Access::Write, Resource::StartLock(target.id(), key));
            require(self.start_locks.insert((target.id().clone(), key.clone())), InvalidState)?;
            self.release_start_lock(&old_root);
        }
        Ok(())
    }

    fn can_migrate(&self, id: Id, target: &Definition, plan: &Plan) -> bool {
        let element = &self[id];
        let node = element.node();
        let compensates = node.is_for_compensation
            || matches!(
                &node.kind,
                NodeKind::Throw(Thrown::Compensation(_)) | NodeKind::End(Thrown::Compensation(_))
            );
        let waits = !element.is_token()
            && element.phase != Phase::Terminating
            && element.parked.is_empty()
            && element.taken.is_none()
            && matches!(element.interruption, None | Some(Interruption::Running));
        let fits = plan.get(&element.index).is_some_and(|&to| {
            let to = &target.process()[to];
            is_same_kind(node, to) && node.parent.and_then(|it| plan.get(&it).copied()) == to.parent
        });
        waits && fits && !compensates
    }

    fn move_element(&mut self, id: Id, target: &Rc<Definition>, plan: &Plan) -> CommandResult {
        let (source, index) = self.place(id);
        self.close_waits(id, |event| !plan.contains_key(&event));
        let element = self.edit(id);
        element.definition = target.clone();
        element.index = plan[&index];
        if let Detail::Process(ProcessDetail { start: start @ Some(_), .. }) = &mut element.detail {
            let is_start = |to: &NodeIndex| {
                let node = &target.process()[*to];
                matches!(node.kind, NodeKind::Start { .. })
                    && node.parent == Some(NodeIndex::PROCESS)
            };
            *start = start.and_then(|from| plan.get(&from).copied()).filter(is_start);
        }
        let compensates = |event: &NodeIndex| {
            matches!(target.process()[*event].trigger(), Some(Trigger::Compensation { .. }))
        };
        let kept = element.compensable.iter().filter_map(|event| plan.get(event).copied());
        element.compensable = kept.filter(compensates).collect();
        element.compensable.sort_unstable();
        let mut free: BTreeSet<_> = self.own_events(id).into_iter().collect();
        free.extend(
            target.subprocess_starts(plan[&index]).iter().filter(|_| self[id].does_the_work()),
        );
        let mut waits = std::mem::take(&mut self.edit(id).waits);
        for wait in &mut waits {
            let from = &source.process()[wait.event];
            wait.event = plan[&wait.event];
            let to = &target.process()[wait.event];
            let agree = is_same_kind(from, to) && is_interrupting(from) == is_interrupting(to);
            require(agree && free.remove(&wait.event), InvalidState)?;
            if source.id() != target.id() {
                self.announce_process(wait, target.id());
            }
        }
        self.edit(id).waits = waits;
        Ok(())
    }

    fn subscribe_to_new_events(&mut self, id: Id) -> CommandResult {
        let element = &self[id];
        if element.phase != Phase::Active {
            return Ok(());
        }
        let mut events = self.own_events(id);
        // An event that an event-based gateway has passed to has happened, and waits for nothing.
        events.retain(|&event| event != element.index);
        let is_starting = (element.children.values())
            .any(|&child| matches!(self[child].node().kind, NodeKind::Start { .. }));
        if element.is_open() && element.does_the_work() && !is_starting {
            events.extend(element.definition.subprocess_starts(element.index));
        }
        events.retain(|&event| element.waits.iter().all(|wait| wait.event != event));
        let waits = self.evaluate_waits(id, &events).map_err(|_| InvalidState)?;
        self.open_waits(id, waits);
        Ok(())
    }
}
