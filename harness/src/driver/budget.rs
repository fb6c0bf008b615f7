//! How much work a subject may do before it counts as never going idle.

use twinrun_bpmn::Value;
use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Step};

const LEAST_COMMANDS: u64 = 20_000;
const MOST_COMMANDS: u64 = 20_000_000;

/// What one visit to a flow node may take, its events and its termination included.
const COMMANDS_A_VISIT: u64 = 8;

/// The internal commands that a subject may take after one step: enough to visit every node once
/// for each item of the case's longest list, and for each of its steps.
pub(super) fn idle_budget(case: &Case) -> u64 {
    let passes = case.steps.iter().map(longest_list).max().unwrap_or(0) + case.steps.len();
    let visits = (case.flow_nodes() as u64).saturating_mul(passes as u64);
    visits.saturating_mul(COMMANDS_A_VISIT).clamp(LEAST_COMMANDS, MOST_COMMANDS)
}

fn longest_list(step: &Step) -> usize {
    let Action::Client(
        Command::Create { variables, .. }
        | Command::CompleteJob { variables, .. }
        | Command::CompleteUserTask { variables, .. }
        | Command::SetVariables { variables, .. }
        | Command::PublishMessage { variables, .. }
        | Command::CorrelateMessage { variables, .. }
        | Command::BroadcastSignal { variables, .. }
        | Command::EvaluateConditions { variables },
    ) = &step.action
    else {
        return 0;
    };
    variables.values().map(longest_list_in).max().unwrap_or(0)
}

fn longest_list_in(value: &Value) -> usize {
    match value {
        Value::List(items) => items.iter().map(longest_list_in).fold(items.len(), usize::max),
        Value::Object(entries) => entries.values().map(longest_list_in).max().unwrap_or(0),
        _ => 0,
    }
}
