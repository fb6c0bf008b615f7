//! The commands on a native user task.

use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{Text, Variables};

use super::{BoundTarget, CommandResult, require};
use crate::case::{TargetKind, UserTaskChanges};
use crate::elements::is_valid_priority;
use crate::observation::UserTask;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState};
use crate::world::{Id, World};

impl World {
    /// A user task that can begin a transition.
    fn task_without_transition(
        &self,
        at: &BoundTarget,
        are_arguments_valid: bool,
    ) -> CommandResult<(Id, &UserTask)> {
        let owner = self.owner(at, TargetKind::UserTask)?;
        require(are_arguments_valid, InvalidArgument)?;
        let task = owner.user_task.as_ref().map(|assignment| &assignment.task);
        Ok((owner.id, task.filter(|task| task.transition.is_none()).ok_or(InvalidState)?))
    }

    pub(super) fn assign(
        &mut self,
        at: &BoundTarget,
        assignee: &Text,
        is_claim: bool,
    ) -> CommandResult {
        let (id, task) = self.task_without_transition(at, !is_claim || !assignee.is_empty())?;
        require(!is_claim || task.assignee.is_empty() || task.assignee == *assignee, InvalidState)?;
        let changes = UserTaskChanges { assignee: Some(assignee.clone()), ..Default::default() };
        self.begin_transition(id, ListenerEvent::Assigning, changes);
        Ok(())
    }

    pub(super) fn update_user_task(
        &mut self,
        at: &BoundTarget,
        changes: &UserTaskChanges,
    ) -> CommandResult {
        let (id, _) = self.task_without_transition(at, is_valid_priority(changes.priority))?;
        let changes = UserTaskChanges { assignee: None, ..changes.clone() };
        self.begin_transition(id, ListenerEvent::Updating, changes);
        Ok(())
    }

    pub(super) fn complete_user_task(
        &mut self,
        at: &BoundTarget,
        variables: &Variables,
    ) -> CommandResult {
        let (id, _) = self.task_without_transition(at, true)?;
        self.edit(id).payload = variables.clone().into();
        self.begin_transition(id, ListenerEvent::Completing, UserTaskChanges::default());
        Ok(())
    }
}
