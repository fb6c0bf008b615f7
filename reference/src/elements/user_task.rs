//! User tasks and their transitions.

use twinrun_bpmn::model::{self, JobDefinition, ListenerEvent};
use twinrun_bpmn::{Expression, Text, Value};

use crate::case::{JobResult, UserTaskChanges};
use crate::observation::{ErrorType, UserTask};
use crate::world::{Id, OrIncident, Payload, UserTaskState, Work, World};

const DEFAULT_PRIORITY: i32 = 50;

pub(crate) fn is_valid_priority(priority: Option<i32>) -> bool {
    priority.is_none_or(|priority| (0..=100).contains(&priority))
}

fn apply(task: &mut UserTask, changes: UserTaskChanges) {
    fn set<T>(attribute: &mut T, change: Option<T>) {
        if let Some(change) = change {
            *attribute = change;
        }
    }
    set(&mut task.assignee, changes.assignee);
    set(&mut task.candidate_users, changes.candidate_users);
    set(&mut task.candidate_groups, changes.candidate_groups);
    set(&mut task.due_date, changes.due_date);
    set(&mut task.follow_up_date, changes.follow_up_date);
    set(&mut task.priority, changes.priority);
}

fn overlay(earlier: UserTaskChanges, later: UserTaskChanges) -> UserTaskChanges {
    UserTaskChanges {
        assignee: later.assignee.or(earlier.assignee),
        candidate_users: later.candidate_users.or(earlier.candidate_users),
        candidate_groups: later.candidate_groups.or(earlier.candidate_groups),
        due_date: later.due_date.or(earlier.due_date),
        follow_up_date: later.follow_up_date.or(earlier.follow_up_date),
        priority: later.priority.or(earlier.priority),
    }
}

impl World {
    pub(super) fn activate_user_task(&mut self, id: Id, model: &model::UserTask) -> OrIncident {
        let assignee = Some(self.optional_text(id, &model.assignee)?);
        let priority = model.priority.as_ref().map(|priority| self.whole(id, priority));
        let priority = priority.transpose()?;
        if !is_valid_priority(priority) {
            return Err(ErrorType::ExtractValueError);
        }
        let task = UserTask {
            candidate_users: self.candidates(id, &model.candidate_users)?,
            candidate_groups: self.candidates(id, &model.candidate_groups)?,
            due_date: self.optional_text(id, &model.due_date)?,
            follow_up_date: self.optional_text(id, &model.follow_up_date)?,
            priority: priority.unwrap_or(DEFAULT_PRIORITY),
            ..UserTask::default()
        };
        if !model.is_native {
            let job_type = Expression::text(model::UserTask::JOB_TYPE);
            return self.wait_for_job(id, &JobDefinition::new(job_type));
        }
        self.become_active(id)?;
        self.edit(id).user_task =
            Some(Box::new(UserTaskState { task, ..UserTaskState::default() }));
        let changes = UserTaskChanges { assignee, ..UserTaskChanges::default() };
        self.begin_transition(id, ListenerEvent::Creating, changes);
        Ok(())
    }

    fn optional_text(&self, id: Id, expression: &Option<Expression>) -> OrIncident<Text> {
        match expression.as_ref().map(|expression| self.evaluate(id, expression)).transpose()? {
            None | Some(Value::Null) => Ok(Text::default()),
            Some(Value::String(text)) => Ok(text),
            Some(_) => Err(ErrorType::ExtractValueError),
        }
    }

    fn candidates(&self, id: Id, expression: &Option<Expression>) -> OrIncident<Vec<Text>> {
        let Some(expression) = expression else { return Ok(Vec::new()) };
        if let Some(list) = expression.as_static() {
            let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            return Ok(names.map(Text::from).collect());
        }
        match self.evaluate(id, expression)? {
            Value::Null => Ok(Vec::new()),
            list => strings(&list),
        }
    }

    pub(crate) fn begin_transition(
        &mut self,
        id: Id,
        transition: ListenerEvent,
        changes: UserTaskChanges,
    ) {
        if let Some(assignment) = &mut self.edit(id).user_task {
            assignment.task.transition = Some(transition);
            assignment.changes = changes;
        }
        self.attempt(id, World::continue_transition);
    }

    pub(super) fn cancel_user_task(&mut self, id: Id) {
        self.begin_transition(id, ListenerEvent::Canceling, UserTaskChanges::default());
    }

    pub(crate) fn continue_transition(&mut self, id: Id) -> OrIncident {
        let transition = self[id].user_task.as_ref().and_then(|current| current.task.transition);
        let Some(transition) = transition else { return Ok(()) };
        if self.call_listener(id, transition)? {
            return Ok(());
        }
        let element = self.edit(id);
        let Some(mut assignment) = element.user_task.take() else { return Ok(()) };
        match transition {
            ListenerEvent::Completing => self.push(Work::Complete(id)),
            ListenerEvent::Canceling => self.finish_termination(id),
            _ => {
                let mut changes = std::mem::take(&mut assignment.changes);
                let assignee = changes.assignee.take_if(|_| transition == ListenerEvent::Creating);
                apply(&mut assignment.task, changes);
                assignment.task.transition = None;
                element.user_task = Some(assignment);
                if assignee.as_ref().is_some_and(|assignee| !assignee.is_empty()) {
                    let changes = UserTaskChanges { assignee, ..UserTaskChanges::default() };
                    self.begin_transition(id, ListenerEvent::Assigning, changes);
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish_task_listener(
        &mut self,
        id: Id,
        event: ListenerEvent,
        result: Option<&JobResult>,
    ) {
        let element = self.edit(id);
        let assignment = element.user_task.as_mut();
        let Some(assignment) = assignment.filter(|current| current.task.transition == Some(event))
        else {
            return;
        };
        let changes = std::mem::take(&mut assignment.changes);
        assignment.changes = match result {
            Some(JobResult::Deny) => {
                assignment.task.transition = None;
                element.listeners_done = 0;
                element.payload = Payload::default();
                return;
            }
            Some(JobResult::Correct(corrections)) => overlay(changes, corrections.clone()),
            _ => changes,
        };
        element.listeners_done += 1;
        self.attempt(id, World::continue_transition);
    }
}

/// The strings of a list that holds nothing else.
pub(super) fn strings(list: &Value) -> OrIncident<Vec<Text>> {
    let Value::List(items) = list else { return Err(ErrorType::ExtractValueError) };
    let string = |item: &Value| match item {
        Value::String(text) => Ok(text.clone()),
        _ => Err(ErrorType::ExtractValueError),
    };
    items.iter().map(string).collect()
}
