//! How much work a subject may do before it counts as never going idle, and how often it
//! is worth looking at.

use twinrun_bpmn::Value;
use twinrun_generators::Case;
use twinrun_generators::case::{Action, Command, Step};
use twinrun_generators::observation::Observation;

const MIN_COMMANDS: u64 = 20_000;
const MAX_COMMANDS: u64 = 20_000_000;

/// What one visit to a flow node may take, its events and its termination included.
const COMMANDS_A_VISIT: u64 = 8;

/// The internal commands that a subject may take after one step: enough to visit every node once
/// for each item of the case's longest list, and for each of its steps.
pub(super) fn idle_budget(case: &Case) -> u64 {
    let passes = case.steps.iter().map(longest_list).max().unwrap_or(0) + case.steps.len();
    let visits = (case.flow_nodes() as u64).saturating_mul(passes as u64);
    visits.saturating_mul(COMMANDS_A_VISIT).clamp(MIN_COMMANDS, MAX_COMMANDS)
}

/// Up to this many element instances, a look is cheap and is not counted.
const FEW_ELEMENTS: usize = 64;
/// The element instances that a case's looks may show in all, and how many more each step allows.
const FREE_ELEMENTS: usize = 200_000;
const ELEMENTS_A_STEP: usize = 4;
/// A short case is looked at after every step, however large its state.
const STEPS_ALWAYS_LOOKED_AT: usize = 16;

/// Spaces out the looks at a very large state, so that time and memory grow in step with a case's
/// length. A twin that shows the same is looked at after the same steps.
#[derive(Debug, Default)]
pub(super) struct Looks {
    latest_elements: usize,
    counted_elements: usize,
}

impl Looks {
    pub fn count(&mut self, observation: &Observation) {
        self.latest_elements = observation.all_active().count();
        if self.latest_elements > FEW_ELEMENTS {
            self.counted_elements += self.latest_elements;
        }
    }

    pub fn are_affordable(&self, step: usize) -> bool {
        step <= STEPS_ALWAYS_LOOKED_AT
            || self.latest_elements <= FEW_ELEMENTS
            || self.counted_elements <= FREE_ELEMENTS + ELEMENTS_A_STEP * step
    }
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
