//! Native user tasks.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{Text, Variables};

use super::{Owner, intents};

/// A native user task.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskRecord {
    /// Its assignee; empty for none.
    pub assignee: Text,
    /// Its candidate users.
    pub candidate_users: Vec<Text>,
    /// Its candidate groups.
    pub candidate_groups: Vec<Text>,
    /// Its due date; empty for none.
    pub due_date: Text,
    /// Its follow-up date; empty for none.
    pub follow_up_date: Text,
    /// Its priority, from 0 to 100.
    pub priority: i32,
    /// Its result, while it completes.
    pub variables: Variables,
    /// Its element instance.
    pub owner: Owner,
}

/// Changes to a user task. What is absent stays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskChanges {
    /// Its assignee; empty for none.
    pub assignee: Option<Text>,
    /// Its candidate users.
    pub candidate_users: Option<Vec<Text>>,
    /// Its candidate groups.
    pub candidate_groups: Option<Vec<Text>>,
    /// Its due date; empty for none.
    pub due_date: Option<Text>,
    /// Its follow-up date; empty for none.
    pub follow_up_date: Option<Text>,
    /// Its priority, from 0 to 100.
    pub priority: Option<i32>,
}

/// Who is to have a user task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskAssignment {
    /// The assignee; empty to unassign.
    pub assignee: Text,
}

/// The result of a user task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskCompletion {
    /// Its variables.
    pub variables: Variables,
}

/// A task listener whose job is done.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskListenerRecord {
    /// The transition that it listened to.
    pub event: ListenerEvent,
    /// Its place among the listeners to that transition, from 0.
    pub index: u32,
    /// What it corrects.
    pub corrections: Option<Box<UserTaskChanges>>,
}

intents! {
    /// The commands of user tasks. The record's key is the user task's.
    pub enum UserTaskCommand {
        /// Assigns it.
        Assign(UserTaskAssignment),
        /// Assigns it, unless someone else has it.
        Claim(UserTaskAssignment),
        /// Changes anything but its assignee.
        Update(Box<UserTaskChanges>),
        /// Completes it.
        Complete(UserTaskCompletion),
        /// Goes on after a listener.
        CompleteTaskListener(TaskListenerRecord),
        /// Drops the transition that a listener denied.
        DenyTaskListener(TaskListenerRecord),
    }
}

intents! {
    /// The events of user tasks. One that begins a transition holds the task as it is to become.
    pub enum UserTaskEvent {
        /// It exists, with no assignee yet.
        Creating(Box<UserTaskRecord>),
        /// It takes commands.
        Created(Box<UserTaskRecord>),
        /// It is to have another assignee.
        Assigning(Box<UserTaskRecord>),
        /// It has.
        Assigned(Box<UserTaskRecord>),
        /// It stays as it was.
        AssignmentDenied(Box<UserTaskRecord>),
        /// It is to change.
        Updating(Box<UserTaskRecord>),
        /// It has changed.
        Updated(Box<UserTaskRecord>),
        /// It stays as it was.
        UpdateDenied(Box<UserTaskRecord>),
        /// It is to complete.
        Completing(Box<UserTaskRecord>),
        /// It is done, and gone.
        Completed(Box<UserTaskRecord>),
        /// It stays as it was.
        CompletionDenied(Box<UserTaskRecord>),
        /// Its element is terminating.
        Canceling(Box<UserTaskRecord>),
        /// It is gone undone.
        Canceled(Box<UserTaskRecord>),
        /// A listener has changed what it is to become.
        Corrected(Box<UserTaskRecord>),
        /// It belongs to another definition.
        Migrated(Box<UserTaskRecord>),
    }
}

impl UserTaskRecord {
    /// The task with these changes.
    pub(crate) fn changed(mut self, changes: &UserTaskChanges) -> Self {
        let changes = changes.clone();
        self.assignee = changes.assignee.unwrap_or(self.assignee);
        self.candidate_users = changes.candidate_users.unwrap_or(self.candidate_users);
        self.candidate_groups = changes.candidate_groups.unwrap_or(self.candidate_groups);
        self.due_date = changes.due_date.unwrap_or(self.due_date);
        self.follow_up_date = changes.follow_up_date.unwrap_or(self.follow_up_date);
        self.priority = changes.priority.unwrap_or(self.priority);
        self
    }
}
