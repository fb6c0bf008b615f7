//! What people and task listeners do with native user tasks.

use twinrun_bpmn::model::ListenerEvent;

use super::view::{LiveElement, View};
use super::walker::{MoveSteps, Walker, send};
use crate::case::{Command, JobResult, TargetKind, UserTaskChanges};

impl Walker<'_> {
    /// A user task with no transition under way, or now and then any.
    fn aim_at_user_task<'v>(&mut self, view: &View<'v>) -> Option<LiveElement<'v>> {
        let takes_any = self.makes_mistake();
        self.aim(view, |live| {
            live.active.user_task.iter().any(|task| takes_any || task.transition.is_none())
        })
    }

    pub fn complete_user_task(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim_at_user_task(view)?;
        let variables = self.payload(live.process, live.index);
        send(Command::CompleteUserTask { at: view.target(&live, TargetKind::UserTask), variables })
    }

    pub fn assign_user_task(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim_at_user_task(view)?;
        let assignee = self.choices.one_of(["ann", "ann", "bob", "bob", ""]).into();
        let claim = self.choices.chance(40);
        send(Command::AssignUserTask {
            at: view.target(&live, TargetKind::UserTask),
            assignee,
            claim,
        })
    }

    pub fn update_user_task(&mut self, view: &View<'_>) -> MoveSteps {
        let live = self.aim_at_user_task(view)?;
        // An update must ignore an assignee.
        let assignee = self.makes_mistake().then(|| "cy".into());
        let changes = UserTaskChanges { assignee, ..self.changes() }.into();
        send(Command::UpdateUserTask { at: view.target(&live, TargetKind::UserTask), changes })
    }

    /// What a task listener decides.
    pub fn listener_result(&mut self, event: Option<ListenerEvent>) -> Option<JobResult> {
        let is_final = matches!(event, Some(ListenerEvent::Creating | ListenerEvent::Canceling));
        match self.choices.below(10) {
            0..2 if !is_final || self.makes_mistake() => Some(JobResult::Deny),
            2..6 => {
                let assignee =
                    self.choices.chance(40).then(|| self.choices.one_of(["cy", ""]).into());
                Some(JobResult::Correct(UserTaskChanges { assignee, ..self.changes() }))
            }
            _ => None,
        }
    }

    fn changes(&mut self) -> UserTaskChanges {
        let mut changes = UserTaskChanges::default();
        for _ in 0..=self.choices.small(2) {
            let names = || ["cy".into(), "di".into()];
            match self.choices.below(5) {
                0 => changes.candidate_users = Some(names()[..self.choices.below(3)].to_vec()),
                1 => changes.candidate_groups = Some(names()[..self.choices.below(3)].to_vec()),
                2 => {
                    changes.due_date =
                        Some(self.choices.one_of(["2025-03-01T00:00:00Z", ""]).into())
                }
                3 => changes.follow_up_date = Some("2025-02-15T00:00:00Z".into()),
                _ => changes.priority = Some(self.choices.one_of([0, 10, 100])),
            }
        }
        if self.makes_mistake() {
            changes.priority = Some(self.choices.one_of([-1, 101]));
        }
        changes
    }
}
