//! User tasks and their transitions.

use twinrun_bpmn::model::{self, JobDefinition, ListenerEvent};
use twinrun_bpmn::{Expression, Text, Value, user_task_date};

use crate::case::{JobResult, UserTaskChanges};
use crate::commands::ResourceId;
use crate::observation::{ErrorType, UserTask};
use crate::world::{Detail, Id, OrIncident, UserTaskState, Work, World};
use crate::{Defect, Rule};

const DEFAULT_PRIORITY: i32 = 50;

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
        let assignee = model.assignee.as_ref().map(|it| self.text(id, it)).transpose()?;
        let mut task = UserTask {
            candidate_users: self.candidates(id, &model.candidate_users)?,
            candidate_groups: self.candidates(id, &model.candidate_groups)?,
            due_date: self.date(id, &model.due_date)?,
            follow_up_date: self.date(id, &model.follow_up_date)?,
            priority: DEFAULT_PRIORITY,
            ..UserTask::default()
        };
        if let Some(form) = model.form.as_ref().filter(|_| !self.waives(Rule::LinkedForms)) {
            let form_id = ResourceId::Form(self.text(id, &form.id)?);
            let file = self.bound_file(&form_id, &form.binding, &self[id].definition);
            file.ok_or(ErrorType::FormNotFound)?;
        }
        if !model.is_native {
            let job = JobDefinition::new(Expression::text(model::UserTask::JOB_TYPE));
            let retries = Some(Expression::text("1"));
            self.wait_for_job(id, &JobDefinition { retries, ..job })?;
            task.assignee = assignee.unwrap_or_default();
            self.edit(id).detail = Detail::UserTaskJob(Box::new(task));
            return Ok(());
        }
        task.priority = self.priority(id, model)?;
        self.become_active(id)?;
        let first_assignee = assignee.filter(|assignee| !assignee.is_empty());
        let state = UserTaskState { task, first_assignee, ..UserTaskState::default() };
        self.edit(id).user_task = Some(Box::new(state));
        self.begin_transition(id, ListenerEvent::Creating, UserTaskChanges::default());
        Ok(())
    }

    fn priority(&self, id: Id, model: &model::UserTask) -> OrIncident<i32> {
        let Some(priority) = &model.priority else { return Ok(DEFAULT_PRIORITY) };
        let priority = self.number(id, priority)?;
        let is_valid = priority.fract() == 0.0 && (0.0..=100.0).contains(&priority);
        is_valid.then_some(priority as i32).ok_or(ErrorType::ExtractValueError)
    }

    /// Replaces the job of a user task that has migrated to a native one. No listener runs.
    pub(crate) fn make_task_native(&mut self, id: Id, model: &model::UserTask) {
        let element = self.edit(id);
        let (Detail::UserTaskJob(task), Some(scope)) = (element.detail.clone(), element.scope())
        else {
            return;
        };
        element.detail = Detail::None;
        let assignee = model.assignee.as_ref().and_then(|it| self.text(scope, it).ok());
        let task = UserTask {
            assignee: assignee.unwrap_or_else(|| task.assignee.clone()),
            priority: self.priority(scope, model).unwrap_or(DEFAULT_PRIORITY),
            ..*task
        };
        self.set_job(id, None);
        self.edit(id).user_task =
            Some(Box::new(UserTaskState { task, ..UserTaskState::default() }));
    }

    fn date(&self, id: Id, expression: &Option<Expression>) -> OrIncident<Text> {
        match expression.as_ref().map(|expression| self.evaluate(id, expression)).transpose()? {
            None | Some(Value::Null) => Ok(Text::default()),
            Some(Value::String(text)) => user_task_date(&text).ok_or(ErrorType::ExtractValueError),
            Some(_) => Err(ErrorType::ExtractValueError),
        }
    }

    fn candidates(&self, id: Id, expression: &Option<Expression>) -> OrIncident<Vec<Text>> {
        let Some(expression) = expression else { return Ok(Vec::new()) };
        if let Some(list) = expression.as_static() {
            let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            return Ok(names.map(Text::from).collect());
        }
        strings(&self.evaluate(id, expression)?)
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
        if let Some(state) = &mut self.edit(id).user_task {
            (state.first_assignee, state.variables) = (None, None);
        }
        self.begin_transition(id, ListenerEvent::Canceling, UserTaskChanges::default());
    }

    pub(crate) fn continue_transition(&mut self, id: Id) -> OrIncident {
        let transition = self[id].user_task.as_ref().and_then(|current| current.task.transition);
        let Some(transition) = transition else { return Ok(()) };
        self.suspect_if_played(Defect::MigratedTaskKeepsElement);
        if self.call_listener(id, transition)? {
            return Ok(());
        }
        let element = self.edit(id);
        let Some(mut assignment) = element.user_task.take() else { return Ok(()) };
        match transition {
            ListenerEvent::Completing => self.push(Work::Complete(id)),
            ListenerEvent::Canceling => self.finish_termination(id),
            _ => {
                apply(&mut assignment.task, std::mem::take(&mut assignment.changes));
                assignment.task.transition = None;
                let (assignee, variables) =
                    (assignment.first_assignee.take(), assignment.variables.take());
                element.user_task = Some(assignment);
                if let Some((variables, is_local)) = variables {
                    self.write_for_client(id, &variables, is_local);
                } else if assignee.is_some() {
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
                element.payload.clear();
                assignment.variables = None;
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
