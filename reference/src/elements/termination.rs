//! Terminating an element instance, and interrupting a scope.

use twinrun_bpmn::model::{NodeIndex, NodeKind};

use crate::world::{
    Access, Detail, Element, Id, Interruption, Payload, Phase, Resource, Work, World,
};

impl World {
    /// Takes away an instance's job, incident and subscriptions.
    pub(super) fn stop_waiting(&mut self, id: Id) {
        self.set_job(id, None);
        self.close_waits(id, |_| true);
        let element = self.edit(id);
        element.incident = None;
        element.listeners_done = 0;
    }

    pub(crate) fn terminate(&mut self, id: Id) {
        if self.find(id).is_none_or(|element| element.phase == Phase::Terminating) {
            return;
        }
        self.stop_waiting(id);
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
        for child in self[id].children.clone().into_values() {
            if self[child].is_token() {
                let token = self.remove(child);
                self.release_thrower(&token);
            } else {
                terminations.push(Work::Terminate(child));
            }
        }
        if !terminations.is_empty() {
            self.push(Work::Batch(terminations));
        }
    }

    pub(super) fn finish_termination(&mut self, id: Id) {
        let may_go_on = self.may_go_on(id);
        let element = self.remove(id);
        self.release_thrower(&element);
        let Some(parent) = element.parent else { return self.release_start_lock(&element) };
        if let Detail::Body(progress) = &mut self.untraced_mut(parent).detail {
            progress.terminated += 1;
        }
        let process = element.definition.process();
        match element.taken.clone() {
            Some((event, payload))
                if may_go_on && matches!(process[event].kind, NodeKind::Boundary { .. }) =>
            {
                self.enter_caught(parent, event, payload);
                self.recheck_joins(parent);
            }
            _ => self.child_terminated(parent),
        }
    }

    fn child_terminated(&mut self, id: Id) {
        let scope = &self[id];
        if scope.phase == Phase::Terminating
            || !matches!(scope.interruption, None | Some(Interruption::Running))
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
        let (definition, index) = self.place(id);
        self.reopen(id);
        self.close_waits(id, |event| definition.subprocess_starts(index).contains(&event));
        self.set_job(id, None);
        let scope = self.edit(id);
        scope.incident = None;
        scope.interruption = Some(interruption);
        self.terminate_children(id);
        self.path_ended(id);
    }

    /// Carries on with a terminating or interrupted scope whose last child has gone.
    pub(crate) fn continue_after_last_child(&mut self, id: Id) {
        self.needs(id.emptied());
        let Some(scope) = self.find(id).filter(|scope| scope.is_empty()) else { return };
        if scope.phase == Phase::Terminating {
            self.finish_termination(id);
        } else if let Some(Interruption::Starting(start, payload)) = scope.interruption.clone() {
            self.edit(id).interruption = Some(Interruption::Running);
            self.queue_subprocess(id, start, payload);
        }
    }

    /// Queues the event subprocess with this start event.
    pub(crate) fn queue_subprocess(&mut self, scope: Id, start: NodeIndex, payload: Payload) {
        let subprocess = self[scope].definition.process()[start].parent.unwrap_or(start);
        let token = Element { payload, ..self.child_of(scope, subprocess) };
        self.queue_token(token);
    }
}
