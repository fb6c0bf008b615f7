//! Terminating an element instance, and interrupting a scope.

use std::rc::Rc;

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{ListenerEvent, NodeIndex, NodeKind};

use crate::Defect;
use crate::world::{Access, Detail, Element, Id, Interruption, Phase, Resource, Work, World};

impl World {
    /// Takes away an instance's job and incident.
    pub(super) fn stop_working(&mut self, id: Id) {
        self.set_job(id, None);
        let element = self.edit(id);
        element.incident = None;
        element.listeners_done = 0;
    }

    pub(crate) fn terminate(&mut self, id: Id) {
        let Some(element) = self.find(id) else { return };
        if element.phase == Phase::Terminating {
            if element.user_task.is_some() {
                self.suspect(Defect::SecondTerminationSkipsListeners);
            }
            return;
        }
        self.stop_working(id);
        self.close_all_waits(id);
        self.edit(id).phase = Phase::Terminating;
        self.terminate_children(id);
        if self[id].user_task.is_some() {
            self.cancel_user_task(id);
        } else if self[id].is_empty() {
            self.finish_termination(id);
        }
    }

    fn terminate_children(&mut self, id: Id) {
        self.touch(Access::Write, Resource::Children(id));
        self.untraced_mut(id).parked.clear();
        let mut terminations = Vec::new();
        for child in self[id].children.to_vec() {
            if self[child].is_token() {
                let token = self.remove(child);
                self.release_thrower(&token);
            } else {
                if matches!(self[child].node().kind, NodeKind::Boundary { interrupting: false, .. })
                {
                    self.suspect(Defect::LateEventBlocksTermination);
                }
                terminations.push(Work::Terminate(child));
            }
        }
        if !terminations.is_empty() {
            self.push(Work::Batch(terminations));
        }
    }

    pub(super) fn finish_termination(&mut self, id: Id) {
        self.suspect_trigger_as_boundary(id);
        let may_go_on = self.may_go_on(id);
        let element = self.remove_terminated(id);
        let Some(parent) = element.parent else { return self.release_start_lock(&element) };
        let process = element.definition.process();
        match element.taken.clone() {
            Some((event, payload))
                if may_go_on && matches!(process[event].kind, NodeKind::Boundary { .. }) =>
            {
                let caught = self.enter_caught(parent, event, &payload);
                self.comes_after_start_of(caught, id);
                self.recheck_joins(parent);
            }
            _ => self.child_terminated(parent),
        }
    }

    fn remove_terminated(&mut self, id: Id) -> Rc<Element> {
        if self.is_handler_out_of_place(id) {
            self.suspect(Defect::CancelHangsAfterCompensation);
        }
        let element = self.remove(id);
        let has_thrower = element.thrower.is_some_and(|thrower| self.is_live(thrower));
        if !(has_thrower && self.plays(Defect::TerminatedHandlerBlocksThrow)) {
            self.release_thrower(&element);
        }
        if let Some(parent) = element.parent
            && let Detail::Body(progress) = &mut self.untraced_mut(parent).detail
        {
            progress.terminated += 1;
        }
        element
    }

    /// Removes an instance and all in it within this step, with no listener and no boundary event.
    pub(crate) fn terminate_at_once(&mut self, top: Id) -> Rc<Element> {
        let inside = self.subtree(top, true);
        for &id in &inside {
            self.touch(Access::Write, Resource::Children(id));
            self.stop_working(id);
            self.close_waits(id, |_| true);
        }
        inside[1..].iter().rev().for_each(|&id| drop(self.remove_terminated(id)));
        self.remove_terminated(top)
    }

    /// Carries on with a scope that a modification has taken a child from, and has not ended.
    pub(crate) fn continue_after_modification(&mut self, id: Id) {
        let is_draining = self[id].phase == Phase::Terminating || self[id].interruption.is_some();
        if is_draining { self.path_ended(id) } else { self.recheck_joins(id) }
    }

    /// Ends a scope before its children have. If they `may_go_on`, that can take some steps.
    pub(super) fn end_early(&mut self, id: Id, may_go_on: bool) {
        self.touch(Access::Write, Resource::Children(id));
        let mut children = self[id].children.ids();
        if may_go_on && children.any(|&child| self.untraced(child).is_token()) {
            self.suspect(Defect::ChildOutlivesScope);
        }
        // Whatever else may go on can end the scope once more.
        if may_go_on
            && self.has_defect(Defect::SecondTerminationSkipsListeners)
            && self.holds_canceling_listener(id)
        {
            self.suspect(Defect::SecondTerminationSkipsListeners);
        }
        if may_go_on && !self[id].is_empty() && self.does_as_zeebe() {
            self.push(Work::Batch(vec![Work::EndEarly(id)]));
        } else {
            self.interrupt(id, Interruption::Ending);
        }
    }

    fn holds_canceling_listener(&self, id: Id) -> bool {
        let inside = self.subtree(id, true).into_iter().map(|id| self.untraced(id));
        let mut listeners =
            inside.filter(|it| it.user_task.is_some()).flat_map(|it| &it.node().listeners);
        listeners.any(|listener| listener.event == ListenerEvent::Canceling)
    }

    pub(crate) fn end_now(&mut self, id: Id) {
        if self.find(id).is_some_and(Element::is_open) {
            self.interrupt(id, Interruption::Ending);
        }
    }

    fn child_terminated(&mut self, id: Id) {
        let scope = &self[id];
        if scope.phase == Phase::Terminating
            || !matches!(scope.interruption, None | Some(Interruption::Running(_)))
        {
            return self.path_ended(id);
        }
        // Whether the scope completes or is terminated now depends on which child is its last.
        self.touch(Access::Write, Resource::Children(id));
        if scope.is_empty() {
            let step = self.fresh_id();
            self.push_first(step, Work::Terminate(id));
        } else {
            self.recheck_joins(id);
        }
    }

    /// Stops everything in a scope, which itself stays active.
    pub(crate) fn interrupt(&mut self, id: Id, interruption: Interruption) {
        self.meet_interruption(id, &interruption);
        let (definition, index) = self.place(id);
        self.reopen(id);
        let mut children = self[id].children.ids().map(|&child| self.untraced(child));
        if interruption != Interruption::Ending
            && (!self[id].parked.is_empty()
                || children.any(|it| it.is_token() && it.node().is_gateway()))
        {
            self.note_played(Defect::DroppedTokensStay);
        }
        // The subscriptions of a scope that ends early may stay until it completes.
        let is_handler = |event| definition.subprocess_starts(index).contains(&event);
        let has_waits = self[id].waits.iter().any(|wait| is_handler(wait.event));
        if interruption != Interruption::Ending
            || !(self.leaks_waits(id) || has_waits && self.does_as_zeebe())
        {
            self.close_waits(id, is_handler);
        }
        self.set_job(id, None);
        let scope = self.edit(id);
        scope.incident = None;
        scope.interruption = Some(interruption);
        self.terminate_children(id);
        // Zeebe forgets a nested event subprocess only while it waits for a child to terminate.
        if self.has_defect(Defect::NestedHandlerNeverStarts)
            && self[id].node().kind == NodeKind::EventSubProcess
            && self[id].is_empty()
            && let Some(Interruption::Starting(start, payload)) = self[id].interruption.clone()
        {
            return self.start_interrupting_subprocess(id, start, payload);
        }
        self.path_ended(id);
    }

    /// Carries on with a terminating or interrupted scope whose last child has gone.
    pub(crate) fn continue_after_last_child(&mut self, id: Id) {
        self.needs(id.emptied());
        let Some(scope) = self.find(id).filter(|scope| scope.is_empty()) else { return };
        if scope.phase == Phase::Terminating {
            self.finish_termination(id);
        } else if let Some(Interruption::Starting(start, payload)) = scope.interruption.clone() {
            if scope.node().kind == NodeKind::EventSubProcess
                && self.plays(Defect::NestedHandlerNeverStarts)
            {
                return;
            }
            self.start_interrupting_subprocess(id, start, payload);
        }
    }

    fn start_interrupting_subprocess(&mut self, scope: Id, start: NodeIndex, payload: Variables) {
        let subprocess = self[scope].definition.process()[start].parent.unwrap_or(start);
        self.edit(scope).interruption = Some(Interruption::Running(subprocess));
        self.queue_subprocess(scope, start, payload);
    }

    /// Queues the event subprocess with this start event.
    pub(crate) fn queue_subprocess(&mut self, scope: Id, start: NodeIndex, payload: Variables) {
        let subprocess = self[scope].definition.process()[start].parent.unwrap_or(start);
        self.note_waiting_trigger(scope, &payload);
        let token = Element { payload, ..self.child_of(scope, subprocess) };
        self.queue_token(token);
    }
}
