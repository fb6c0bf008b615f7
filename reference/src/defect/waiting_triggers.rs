//! Notes where Zeebe may take a trigger that is meant for an event subprocess.
//!
//! Zeebe keeps such a trigger in the scope until the start event is activated. A listener or an
//! incident can delay that, and the trigger stays if the event subprocess is terminated first.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::NodeKind;

use super::Defect;
use crate::world::{Id, Phase, Role, World};

impl World {
    /// Notes that an event subprocess of this scope is triggered.
    pub(crate) fn note_waiting_trigger(&mut self, scope: Id, payload: &Variables) {
        if self.has_defect(Defect::HandlerTakesWrongTrigger) {
            self.untraced_mut(scope).waiting_triggers.push(payload.clone());
        }
    }

    /// Drops the oldest trigger, if this instance is the start event of an event subprocess.
    pub(crate) fn take_waiting_trigger(&mut self, id: Id) {
        let element = self.untraced(id);
        if self.has_defect(Defect::HandlerTakesWrongTrigger)
            && matches!(element.node().kind, NodeKind::Start { .. })
            && let Some(subprocess) = element.scope().map(|it| self.untraced(it))
            && subprocess.node().kind == NodeKind::EventSubProcess
            && let Some(scope) = subprocess.scope()
            && !self.untraced(scope).waiting_triggers.is_empty()
        {
            self.untraced_mut(scope).waiting_triggers.remove(0);
        }
    }

    /// A subprocess that has terminated its children takes the trigger for a boundary event's. It
    /// is terminated, and the event subprocess starts in the scope around it.
    pub(crate) fn suspect_trigger_as_boundary(&self, id: Id) {
        let element = self.untraced(id);
        if !element.waiting_triggers.is_empty()
            && matches!(element.node().kind, NodeKind::SubProcess | NodeKind::AdHoc(_))
            && let Some(outer) = element.scope().map(|it| self.untraced(it))
            // A completion condition does not mark a body as interrupted.
            && (outer.is_open() || outer.role == Role::Body && outer.phase == Phase::Active)
        {
            self.suspect(Defect::HandlerTakesWrongTrigger);
        }
    }

    /// A subprocess that completes takes the trigger's payload for its own result.
    pub(crate) fn suspect_trigger_as_result(&self, id: Id) {
        let element = self.untraced(id);
        if !element.is_process()
            && element.waiting_triggers.first().is_some_and(|payload| !payload.is_empty())
        {
            self.suspect(Defect::HandlerTakesWrongTrigger);
        }
    }
}
