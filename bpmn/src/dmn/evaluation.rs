//! Evaluates a decision, with all that it requires.

use std::collections::BTreeMap;

use super::{Decision, DecisionGraph, Function, Logic};
use crate::feel::{self, Body, Datum, Entries, Evaluated, EvaluationError, Evaluator, ForeignBody};
use crate::{Text, Value};

/// Each type that Zeebe checks, with FEEL's name for it. It passes over any other.
const CHECKED_TYPES: [(&str, &str); 8] = [
    ("string", "string"),
    ("number", "number"),
    ("boolean", "boolean"),
    ("date", "date"),
    ("time", "time"),
    ("dateTime", "date and time"),
    ("dayTimeDuration", "days and time duration"),
    ("yearMonthDuration", "years and months duration"),
];

/// Why a decision has no result. On Zeebe this raises an incident.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the decision {decision} fails: {cause}")]
pub struct DecisionError {
    /// The decision that failed, which may be one that the called decision requires.
    pub decision: Text,
    /// The cause, as a plain sentence without a full stop.
    pub cause: String,
}

/// Results and functions by their element's id, each with the name that it is read by.
type Provided<'s> = BTreeMap<&'s Text, (&'s Text, Datum<'s>)>;

fn select<'s>(provided: &Provided<'s>, ids: impl IntoIterator<Item = &'s Text>) -> Entries<'s> {
    let selected = ids.into_iter().filter_map(|id| provided.get(id));
    selected.map(|(name, value)| ((*name).clone(), value.clone())).collect()
}

impl DecisionGraph {
    /// The result of a decision. A table in which no rule matches gives null.
    pub fn evaluate(
        &self,
        id: &str,
        variable: &dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
    ) -> Result<Value, DecisionError> {
        let missing = || DecisionError { decision: id.into(), cause: "it does not exist".into() };
        let decision = self.find(id).ok_or_else(missing)?;
        self.inside(decision, variable, now_ms, |evaluator| {
            let result = decision.evaluate(evaluator)?;
            evaluator.store(&result)
        })
    }

    /// Evaluates what a decision requires, and runs `body` with the names that the decision sees.
    pub(super) fn inside<'s, T>(
        &'s self,
        target: &'s Decision,
        variable: &'s dyn Fn(&str) -> Option<Value>,
        now_ms: i64,
        body: impl FnOnce(&mut Evaluator<'s>) -> Evaluated<T>,
    ) -> Result<T, DecisionError> {
        let mut evaluator = Evaluator::for_decision(&target.id, variable, now_ms);
        let mut provided = Provided::new();
        for knowledge in self.knowledge_in_order() {
            let function = knowledge.function.close_over(select(&provided, &knowledge.knowledge));
            evaluator.check_size(&function).map_err(|error| target.blame(error))?;
            provided.insert(&knowledge.id, (&knowledge.name, function));
        }
        for decision in self.required_by(target) {
            let seen = select(&provided, decision.requires.iter().chain(&decision.knowledge));
            let result = evaluator.scoped(seen, |evaluator| decision.evaluate(evaluator));
            let result = result.map_err(|error| decision.blame(error))?;
            provided.insert(&decision.id, (&decision.result_name, result));
        }
        let seen = select(&provided, target.requires.iter().chain(&target.knowledge));
        evaluator.scoped(seen, body).map_err(|error| target.blame(error))
    }
}

impl Decision {
    fn evaluate<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Datum<'s>> {
        let result = self.logic.evaluate(evaluator)?;
        check_type("its result", &result, self.result_type.as_deref())?;
        Ok(result)
    }

    fn blame(&self, error: EvaluationError) -> DecisionError {
        DecisionError { decision: self.id.clone(), cause: error.0 }
    }
}

fn check_type(what: &str, value: &Datum<'_>, declared: Option<&str>) -> Evaluated<()> {
    let declared = declared.unwrap_or_default().trim_start_matches("feel:");
    match CHECKED_TYPES.iter().find(|(name, _)| *name == declared) {
        Some((_, expected)) if !value.is_null() && value.type_name() != *expected => {
            Err(EvaluationError(format!("{what} is declared as {declared}, but is {value}")))
        }
        _ => Ok(()),
    }
}

impl Function {
    fn close_over<'s>(&'s self, captured: Entries<'s>) -> Datum<'s> {
        feel::Function { parameters: &self.parameters, body: Body::Foreign(self), captured }.into()
    }
}

impl ForeignBody for Function {
    fn evaluate<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Datum<'s>> {
        for (name, declared) in self.parameters.iter().zip(&self.parameter_types) {
            let missing = || EvaluationError(format!("the parameter {name} is not given"));
            check_type(name, &evaluator.look_up(name).ok_or_else(missing)?, declared.as_deref())?;
        }
        self.body.evaluate(evaluator)
    }
}

impl Logic {
    fn evaluate<'s>(&'s self, evaluator: &mut Evaluator<'s>) -> Evaluated<Datum<'s>> {
        let result = evaluator.scoped(Entries::new(), |evaluator| match self {
            Logic::Table(table) => table.evaluate(evaluator),
            Logic::Literal(expression) => expression.evaluate_with(evaluator),
            Logic::Context(entries, result) => context(entries, result.as_deref(), evaluator),
            Logic::List(items) => items.iter().map(|item| item.evaluate(evaluator)).collect(),
            Logic::Relation(columns, rows) => {
                rows.iter().map(|cells| row(columns, cells, evaluator)).collect()
            }
            Logic::Invocation(name, arguments) => invoke(name, arguments, evaluator),
            Logic::Function(function) => {
                let body = match &function.body {
                    Logic::Literal(body) => body.syntax(),
                    _ => None,
                };
                let captured = body.map(|body| evaluator.capture(body)).transpose()?;
                Ok(function.close_over(captured.unwrap_or_default()))
            }
        })?;
        evaluator.check_size(&result)?;
        Ok(result)
    }
}

fn context<'s>(
    entries: &'s [(Text, Logic)],
    result: Option<&'s Logic>,
    evaluator: &mut Evaluator<'s>,
) -> Evaluated<Datum<'s>> {
    let mut built = Entries::new();
    for (name, logic) in entries {
        let value = logic.evaluate(evaluator)?;
        evaluator.bind(name, value.clone());
        built.insert(name.clone(), value);
    }
    result.map_or_else(|| Ok(built.into()), |result| result.evaluate(evaluator))
}

fn row<'s>(
    columns: &[Text],
    cells: &'s [Logic],
    evaluator: &mut Evaluator<'s>,
) -> Evaluated<Datum<'s>> {
    let cells = columns.iter().zip(cells);
    let cells = cells.map(|(name, cell)| Ok((name.clone(), cell.evaluate(evaluator)?)));
    cells.collect::<Evaluated<Entries>>().map(Datum::from)
}

/// Unlike a call in FEEL, an invocation lets the function see the caller's names, and fails with it.
fn invoke<'s>(
    name: &str,
    arguments: &'s [(Text, crate::Expression)],
    evaluator: &mut Evaluator<'s>,
) -> Evaluated<Datum<'s>> {
    let unknown = || EvaluationError(format!("it does not require the knowledge model {name}"));
    let Some(Datum::Function(function)) = evaluator.look_up(name) else { return Err(unknown()) };
    let Body::Foreign(body) = function.content.body else { return Err(unknown()) };
    let mut bound = function.content.captured.clone();
    for (parameter, argument) in arguments {
        bound.insert(parameter.clone(), argument.evaluate_with(evaluator)?);
    }
    evaluator.scoped(bound, |evaluator| body.evaluate(evaluator))
}
