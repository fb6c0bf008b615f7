//! Compensation.

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};

use crate::world::{Access, Detail, Element, Id, OrIncident, Resource, Work, World};
use crate::{Defect, Rule};

impl World {
    /// Leaves in a scope what there is to compensate of a child that has completed.
    pub(super) fn keep_compensable(&mut self, child: &Element, scope: Id) {
        let (process, node) = (child.definition.process(), child.node());
        let own = node.boundaries.iter().filter(|&&event| {
            child.is_outermost()
                && matches!(process[event].trigger(), Some(Trigger::Compensation { .. }))
        });
        let inner = child.compensable.iter().filter(|_| node.kind != NodeKind::EventSubProcess);
        for &event in own.chain(inner) {
            self.touch(Access::Add, Resource::Compensable(scope));
            let kept = &mut self.untraced_mut(scope).compensable;
            kept.insert(kept.partition_point(|&other| other <= event), event);
        }
    }

    /// Starts the handlers of one activity, or of all that the throw's scope has completed.
    pub(super) fn compensate(&mut self, id: Id, activity: Option<NodeIndex>) -> OrIncident {
        self.become_active(id)?;
        self.suspect_if_dormant(Defect::MigrationIgnoresSubprocessHandler);
        let (definition, _) = self.place(id);
        let process = definition.process();
        let Some(scope) = self[id].scope() else { return Ok(()) };
        let is_subprocess = self[scope].node().kind == NodeKind::EventSubProcess;
        let enclosing = self[scope].scope().filter(|_| is_subprocess);
        let is_wanted = |event: &mut NodeIndex| match (activity, &process[*event].kind) {
            (Some(activity), NodeKind::Boundary { attached_to, .. }) => {
                definition.outward(*attached_to).any(|node| node == activity)
            }
            _ => true,
        };
        let mut events = Vec::new();
        for holder in enclosing.into_iter().chain([scope]) {
            self.touch(Access::Write, Resource::Compensable(holder));
            events.extend(self.untraced_mut(holder).compensable.extract_if(.., is_wanted));
        }
        self.meet_compensation(id, activity.is_some(), &events);
        match events.len() {
            0 => self.push(Work::Complete(id)),
            1 => {}
            _ => self.rely_on(Rule::ConcurrentCompensation),
        }
        self.edit(id).detail = Detail::CompensationThrow { handlers_left: events.len() };
        for event in events {
            let Some(Trigger::Compensation { handler }) = process[event].trigger() else {
                continue;
            };
            definition.reach(event);
            self.completed.push((self[id].label.clone(), process[event].id.clone(), false));
            let token = Element { thrower: Some(id), ..self.child_of(scope, *handler) };
            self.queue_token(token);
        }
        Ok(())
    }

    /// Whether it is a handler that runs in its throw's scope, which is not the one around it.
    pub(crate) fn is_handler_out_of_place(&self, id: Id) -> bool {
        let element = self.untraced(id);
        element.thrower.is_some()
            && element.scope().map(|scope| self.untraced(scope).index) != element.node().parent
    }

    /// Tells the throw that waits for a handler that the handler has gone.
    pub(super) fn release_thrower(&mut self, handler: &Element) {
        let Some(id) = handler.thrower.filter(|&id| self.find(id).is_some()) else { return };
        self.helps(id.emptied());
        if let Detail::CompensationThrow { handlers_left } = &mut self.untraced_mut(id).detail {
            *handlers_left -= 1;
            if *handlers_left == 0 {
                self.queue_end(id);
            }
        }
    }
}
