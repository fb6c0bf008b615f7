//! The commands on a native user task.

use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{Text, Variables};

use super::{BoundTarget, CommandResult, require};
use crate::case::{TargetKind, UserTaskChanges};
use crate::observation::UserTask;
use crate::transcript::RejectionType::InvalidState;
use crate::world::{Id, World};

impl World {
    /// A user task that can begin a transition.
    fn task_without_transition(&self, at: &BoundTarget) -> CommandResult<(Id, &UserTask)> {
        let owner = self.owner(at, TargetKind::UserTask)?;
        let task = owner.user_task.as_ref().map(|assignment| &assignment.task);
        Ok((owner.id, task.filter(|task| task.transition.is_none()).ok_or(InvalidState)?))
    }

    pub(super) fn assign(
        &mut self,
        at: &BoundTarget,
        assignee: &Text,
        is_claim: bool,
    ) -> CommandResult {
        let (id, task) = self.task_without_transition(at)?;
        let is_free = task.assignee.is_empty() || task.assignee == *assignee;
        require(!is_claim || is_free && !assignee.is_empty(), InvalidState)?;
        let changes = UserTaskChanges { assignee: Some(assignee.clone()), ..Default::default() };
        self.begin_transition(id, ListenerEvent::Assigning, changes);
        Ok(())
    }

    pub(super) fn update_user_task(
        &mut self,
        at: &BoundTarget,
        changes: &UserTaskChanges,
    ) -> CommandResult {
        let (id, _) = self.task_without_transition(at)?;
        let changes = UserTaskChanges { assignee: None, ..changes.clone() };
        self.begin_transition(id, ListenerEvent::Updating, changes);
        Ok(())
    }

    /// Begins an update that sets variables once its listeners agree.
    pub(super) fn update_with_variables(
        &mut self,
        id: Id,
        variables: &Variables,
        is_local: bool,
    ) -> CommandResult {
        let state = self.edit(id).user_task.as_mut().filter(|it| it.task.transition.is_none());
        state.ok_or(InvalidState)?.variables = Some((variables.clone(), is_local));
        self.begin_transition(id, ListenerEvent::Updating, UserTaskChanges::default());
        Ok(())
    }

    pub(super) fn complete_user_task(
        &mut self,
        at: &BoundTarget,
        variables: &Variables,
    ) -> CommandResult {
        let (id, _) = self.task_without_transition(at)?;
        self.edit(id).payload = variables.clone();
        self.begin_transition(id, ListenerEvent::Completing, UserTaskChanges::default());
        Ok(())
    }
}
