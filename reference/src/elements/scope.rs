//! Processes and subprocesses: how they start, and when they end.

use twinrun_bpmn::model::NodeKind;

use crate::Defect;
use crate::world::{
    Access, Detail, Element, Id, Interruption, OrIncident, Phase, Resource, Role, Work, World,
};

impl World {
    pub(super) fn activate_scope(&mut self, id: Id) -> OrIncident {
        self.become_active(id)?;
        let scope = self.edit(id);
        let payload = std::mem::take(&mut scope.payload);
        let given = match &mut scope.detail {
            Detail::Process(process) => process.start.take(),
            _ => None,
        };
        match (given, scope.definition.default_start(scope.index)) {
            (Some(start), _) => drop(self.enter_caught(id, start, &payload)),
            (None, Some(start)) => {
                let token = Element { payload, ..self.child_of(id, start) };
                self.queue_token(token);
            }
            (None, None) => self.path_ended(id),
        }
        Ok(())
    }

    /// Prepares a scope for a change to its children that no path in it has caused.
    pub(crate) fn reopen(&mut self, id: Id) {
        self.touch(Access::Write, Resource::Children(id));
        self.touch(Access::Write, Resource::Tokens(id));
        if self.untraced(id).is_empty() {
            self.untraced_mut(id).round += 1;
        }
    }

    /// Carries on after a child has gone and left no token.
    pub(super) fn path_ended(&mut self, id: Id) {
        self.touch(Access::Add, Resource::Children(id));
        self.helps(id.emptied());
        let scope = &self[id];
        if !scope.is_empty() {
            self.suspect_early_end(id);
            return self.recheck_joins(id);
        }
        let is_ending = match (&scope.interruption, &scope.node().kind, &scope.detail) {
            _ if scope.phase == Phase::Terminating => None,
            (Some(Interruption::Starting(..)), ..) => None,
            (None, NodeKind::AdHoc(ad_hoc), Detail::AdHoc { is_done }) => {
                Some(*is_done || ad_hoc.job.is_none() && ad_hoc.completion_condition.is_none())
            }
            _ => Some(true),
        };
        match is_ending {
            None => {
                let step = Id::of((id, "drained", scope.phase, scope.round));
                self.push_first(step, Work::LastChildGone(id));
            }
            Some(true) => self.queue_end(id),
            Some(false) => {}
        }
    }

    /// Zeebe takes a scope to be empty if all that it holds is activations that came by no flow.
    pub(crate) fn suspect_early_end(&self, id: Id) {
        let scope = self.untraced(id);
        let mut children = scope.children.ids().map(|&child| self.untraced(child));
        if scope.is_miscounted {
            self.suspect(Defect::JoinTokenUncounted);
        }
        if self.has_defect(Defect::ScopeEndsBeforeActivation)
            && scope.role != Role::Body
            && scope.parked.is_empty()
            && children.all(|child| child.phase == Phase::Queued(None))
        {
            self.suspect(Defect::ScopeEndsBeforeActivation);
        }
    }

    pub(super) fn queue_end(&mut self, scope: Id) {
        let work = Work::End { scope, round: self.untraced(scope).round };
        self.push_as(Id::of((&work, &self.untraced(scope).interruption)), work);
    }

    pub(crate) fn end_scope(&mut self, id: Id, round: u32) {
        self.touch(Access::Read, Resource::Children(id));
        if self.find(id).is_some_and(|scope| scope.round == round && scope.is_empty()) {
            self.needs(id.emptied());
            self.complete(id);
        } else if self.is_live(id) && !self.untraced(id).is_empty() {
            self.suspect(Defect::ScopeEndsBeforeActivation);
        }
    }
}
