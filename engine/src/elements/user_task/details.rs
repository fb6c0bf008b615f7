//! A user task's assignee, candidates, dates, form and priority.

use std::ops::RangeInclusive;

use twinrun_bpmn::model::{LinkedForm, UserTask};
use twinrun_bpmn::{Expression, Text, Value, Variables, user_task_date};

use crate::context::Context;
use crate::elements::data::expressions::{Evaluator, as_text, wrong_type};
use crate::elements::{Element, Failure};
use crate::records::{ErrorType, UserTaskRecord};

const PRIORITIES: RangeInclusive<i32> = 0..=100;
pub(super) const DEFAULT_PRIORITY: i32 = 50;

pub(super) fn evaluate(
    context: &Context,
    element: &Element,
    settings: &UserTask,
) -> Result<Box<UserTaskRecord>, Failure> {
    let scope = Evaluator::new(context, element.key);
    let names =
        |it: &Option<Expression>| it.as_ref().map_or(Ok(Vec::new()), |it| candidates(scope, it));
    let date =
        |it: &Option<Expression>| it.as_ref().map_or(Ok(Text::default()), |it| date(scope, it));
    let mut task = Box::new(UserTaskRecord {
        assignee: settings.assignee.as_ref().map_or(Ok(Text::default()), |it| scope.text(it))?,
        candidate_users: names(&settings.candidate_users)?,
        candidate_groups: names(&settings.candidate_groups)?,
        due_date: date(&settings.due_date)?,
        follow_up_date: date(&settings.follow_up_date)?,
        priority: DEFAULT_PRIORITY,
        variables: Variables::new(),
        owner: element.owner(),
    });
    if let Some(LinkedForm { id, binding }) = &settings.form {
        let (id, definitions) = (scope.text(id)?, &context.state().definitions);
        if !definitions.has_form(id.clone(), binding, element.definition.deployment_key) {
            let message = format!("the form `{id}` is not deployed");
            return Err(Failure::new(ErrorType::FormNotFound, message));
        }
    }
    if let Some(expression) = settings.priority.as_ref().filter(|_| settings.is_native) {
        task.priority = priority(scope, expression)?;
    }
    Ok(task)
}

pub(super) fn priority(scope: Evaluator, expression: &Expression) -> Result<i32, Failure> {
    let priority = scope.whole_number(expression)?;
    let value = scope.value(expression)?;
    let has_fraction = matches!(value, Value::Float(number) if number.0.fract() != 0.0);
    if has_fraction || !PRIORITIES.contains(&priority) {
        let message = format!("the priority must be a whole number from 0 to 100, but is {value}");
        return Err(Failure::new(ErrorType::ExtractValueError, message));
    }
    Ok(priority)
}

fn date(scope: Evaluator, expression: &Expression) -> Result<Text, Failure> {
    let value = scope.value(expression)?;
    let date = match &value {
        Value::Null => Some(Text::default()),
        Value::String(text) => user_task_date(text),
        _ => None,
    };
    date.ok_or_else(|| wrong_type(expression, "a date and time with an offset", &value))
}

fn candidates(scope: Evaluator, expression: &Expression) -> Result<Vec<Text>, Failure> {
    if let Some(list) = expression.as_static() {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        return Ok(names.map(Text::new).collect());
    }
    match scope.value(expression)? {
        Value::List(names) => names.iter().map(|name| as_text(expression, name.clone())).collect(),
        other => Err(wrong_type(expression, "a list of strings", &other)),
    }
}
