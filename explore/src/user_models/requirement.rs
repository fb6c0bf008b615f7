//! What an engine requires of an expression's value.

use twinrun_bpmn::model::TimerKind;
use twinrun_bpmn::time::Schedule;
use twinrun_bpmn::{Value, user_task_date};

use super::known::Known;
use super::shape::{Shape, ValueType, as_number};

/// The id that a computed call is steered to, where the model names none.
const SOME_CALLEE: &str = "called";

/// A use of a value by the engine. A value that does not meet it raises an incident.
#[derive(Clone, Debug)]
pub(crate) enum Requirement {
    Condition,
    /// The condition of a conditional event, which just does not fire unless that is true.
    AwaitedCondition,
    /// A job type, a decision id, or the name of a message or a signal.
    Name,
    CalledProcess,
    Retries,
    Priority,
    CorrelationKey,
    Timer(TimerKind),
    Collection,
    Assignee,
    Candidates,
    /// The due date or the follow-up date of a user task.
    TaskDate,
    /// The elements that an ad-hoc subprocess activates, which must be among these ids.
    Elements(Vec<Value>),
}

impl Requirement {
    /// The values to send, where the expression reads them from outside.
    pub fn shape(&self) -> Shape {
        use Requirement::*;
        match self {
            Condition | AwaitedCondition => Shape::boolean(),
            Name | Assignee => ValueType::Text.into(),
            CalledProcess => Shape::among(ValueType::Text, [SOME_CALLEE.into()]),
            Retries | Priority => ValueType::Number.into(),
            CorrelationKey => ValueType::Unknown.into(),
            Timer(TimerKind::Date) | TaskDate => ValueType::DateTime.into(),
            Timer(TimerKind::Duration) => ValueType::Duration.into(),
            Timer(TimerKind::Cycle) => ValueType::Cycle.into(),
            Collection => Shape::list(Shape::default()),
            Candidates => Shape::list(ValueType::Text.into()),
            Elements(ids) => Shape::list(Shape::among(ValueType::Listed, ids.iter().cloned())),
        }
    }

    /// Whether some such value will do. This only picks suspects: a run of the reference model
    /// decides.
    pub fn may_be_met_by(&self, known: &Known) -> bool {
        use Requirement::*;
        match known {
            Known::Any => true,
            Known::Value(value) => self.is_met_by(value),
            Known::OneOf(all) => all.iter().any(|it| self.may_be_met_by(it)),
            Known::Boolean => matches!(self, Condition),
            Known::Number => matches!(self, Retries | Priority | CorrelationKey),
            Known::Text => {
                matches!(
                    self,
                    Name | CalledProcess | CorrelationKey | Timer(_) | Assignee | TaskDate
                )
            }
            Known::List(item) if matches!(self, Candidates) => Assignee.may_be_met_by(item),
            Known::List(_) => matches!(self, Collection | Elements(_)),
            Known::Object(_) | Known::Failure => false,
        }
    }

    /// Whether an attribute that is no expression will do. Deployment has checked all but retries.
    pub fn is_met_by_static(&self, text: &str) -> bool {
        !matches!(self, Requirement::Retries) || text.trim().parse::<f64>().is_ok()
    }

    fn is_met_by(&self, value: &Value) -> bool {
        use Requirement::*;
        let is_text = |value: &Value| matches!(value, Value::String(_));
        match (self, value) {
            (AwaitedCondition, _) | (Condition, Value::Bool(_)) | (Collection, Value::List(_)) => {
                true
            }
            (Assignee | Candidates | TaskDate, Value::Null) => true,
            (Name | CalledProcess, Value::String(text)) => !text.is_empty(),
            (Assignee, _) => is_text(value),
            (TaskDate, Value::String(text)) => user_task_date(text).is_some(),
            (Retries, _) => as_number(value).is_some(),
            (Priority, _) => as_number(value).is_some_and(|it| (0..=100).contains(&(it as i32))),
            (CorrelationKey, _) => is_text(value) || as_number(value).is_some(),
            (Timer(kind), Value::String(text)) => Schedule::parse(*kind, text).is_ok(),
            (Candidates, Value::List(names)) => names.iter().all(is_text),
            (Elements(ids), Value::List(named)) => named.iter().all(|id| ids.contains(id)),
            _ => false,
        }
    }

    /// What is needed, in words.
    pub fn words(&self) -> &'static str {
        use Requirement::*;
        match self {
            Condition | AwaitedCondition => "a condition must be true or false",
            Name => "a type, name or code must be a string that is not empty",
            CalledProcess => "a process id must be a string",
            Retries => "retries must be a number",
            Priority => "a priority must be a number from 0 to 100",
            CorrelationKey => "a correlation key must be a string or a number",
            Timer(TimerKind::Date) => "this timer needs a date and time with an offset or a zone",
            Timer(TimerKind::Duration) => "this timer needs a duration such as P1D",
            Timer(TimerKind::Cycle) => "this timer needs a cycle such as R3/PT1H",
            Collection => "an input collection must be a list",
            Assignee => "an assignee must be a string",
            Candidates => "candidates must be a list of strings",
            TaskDate => "a user task's date must be a date and time",
            Elements(_) => "it must be a list of the ids of elements that can be activated",
        }
    }
}
