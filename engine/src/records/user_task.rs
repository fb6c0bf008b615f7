//! Native user tasks.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{Text, Variables};

use super::{Owner, VariableDocumentRecord, intents};

/// A native user task.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskRecord {
    /// The task's assignee; empty for none.
    pub assignee: Text,
    /// The task's candidate users.
    pub candidate_users: Vec<Text>,
    /// The task's candidate groups.
    pub candidate_groups: Vec<Text>,
    /// The task's due date; empty for none.
    pub due_date: Text,
    /// The task's follow-up date; empty for none.
    pub follow_up_date: Text,
    /// The task's priority.
    pub priority: i32,
    /// The task's result, while it completes.
    pub variables: Variables,
    /// The task's element instance.
    pub owner: Owner,
}

/// Changes to a user task. What is absent stays.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserTaskChanges {
    /// The task's assignee; empty for none.
    pub assignee: Option<Text>,
    /// The task's candidate users.
    pub candidate_users: Option<Vec<Text>>,
    /// The task's candidate groups.
    pub candidate_groups: Option<Vec<Text>>,
    /// The task's due date; empty for none.
    pub due_date: Option<Text>,
    /// The task's follow-up date; empty for none.
    pub follow_up_date: Option<Text>,
    /// The task's priority.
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
    /// The task's variables.
    pub variables: Variables,
}

/// What a transition does after its last listener, beyond the task as it is to become.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Deferral {
    /// The task is created with this assignee, whom a listener has named.
    Assignee(Text),
    /// These variables are set on the task's element instance.
    Variables(VariableDocumentRecord),
}

/// A task listener whose job is done.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskListenerRecord {
    /// The transition that the listener listened to.
    pub event: ListenerEvent,
    /// The listener's place among the listeners to that transition, from 0.
    pub index: u32,
    /// What the listener corrects.
    pub corrections: Option<Box<UserTaskChanges>>,
}

intents! {
    /// The commands of user tasks. The record's key is the user task's.
    pub enum UserTaskCommand {
        /// Assigns the task.
        Assign(UserTaskAssignment),
        /// Assigns the task, unless someone else has it.
        Claim(UserTaskAssignment),
        /// Changes anything but the task's assignee.
        Update(Box<UserTaskChanges>),
        /// Completes the task.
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
        /// The task exists, with no assignee yet.
        Creating(Box<UserTaskRecord>),
        /// The task takes commands.
        Created(Box<UserTaskRecord>),
        /// The task is to have another assignee.
        Assigning(Box<UserTaskRecord>),
        /// The task has its new assignee.
        Assigned(Box<UserTaskRecord>),
        /// The task stays as it was.
        AssignmentDenied(Box<UserTaskRecord>),
        /// The task is to change.
        Updating(Box<UserTaskRecord>),
        /// The task has changed.
        Updated(Box<UserTaskRecord>),
        /// The task stays as it was.
        UpdateDenied(Box<UserTaskRecord>),
        /// The task is to complete.
        Completing(Box<UserTaskRecord>),
        /// The task is done, and gone.
        Completed(Box<UserTaskRecord>),
        /// The task stays as it was.
        CompletionDenied(Box<UserTaskRecord>),
        /// The task's element is terminating.
        Canceling(Box<UserTaskRecord>),
        /// The task was canceled before it was done.
        Canceled(Box<UserTaskRecord>),
        /// A listener has changed what it is to become.
        Corrected(Box<UserTaskRecord>),
        /// The task belongs to another definition.
        Migrated(Box<UserTaskRecord>),
        /// The transition under way has this to do at its end.
        Deferred(Box<Deferral>),
        /// The transition ends or is dropped, and with it what it had deferred.
        DeferralEnded,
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
