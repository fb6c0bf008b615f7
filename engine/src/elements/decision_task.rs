//! Business rule tasks that call a decision.

use twinrun_bpmn::model::Binding;
use twinrun_bpmn::{Expression, Value};

use super::data::expressions::Evaluator;
use super::{Element, Failure};
use crate::context::Context;
use crate::records::{DecisionEvaluationEvent, DecisionEvaluationRecord, ErrorType};

/// Evaluates the decision with the variables that the task sees, and logs the outcome.
pub(super) fn decide(
    context: &mut Context,
    task: &Element,
    decision_id: &Expression,
    binding: &Binding,
) -> Result<Value, Failure> {
    let (state, scope) = (context.state(), Evaluator::new(context, task.key));
    let id = scope.text(decision_id)?;
    let key = state.decisions.bound(&id, binding, task.definition.deployment_key);
    let found = key.and_then(|key| Some((key, context.definition_cache.decisions(state, key)?)));
    let Some((key, graph)) = found else {
        let message = format!("the decision `{id}` is not deployed");
        return Err(Failure::new(ErrorType::CalledDecisionError, message));
    };
    let outcome = graph.evaluate(&id, &|name| scope.variable(name), context.now_ms());
    let record = Box::new(DecisionEvaluationRecord {
        decision_id: id,
        decision_requirements_key: key,
        decision_output: outcome.as_ref().cloned().unwrap_or_default(),
        owner: task.owner(),
    });
    let event = match outcome {
        Ok(_) => DecisionEvaluationEvent::Evaluated(record),
        Err(_) => DecisionEvaluationEvent::Failed(record),
    };
    context.event(task.key, event);
    outcome.map_err(|error| Failure::new(ErrorType::DecisionEvaluationError, error.to_string()))
}
