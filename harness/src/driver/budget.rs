//! How much work a subject may do before it counts as never going idle, and how often it
//! is worth looking at.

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

/// Up to this many live instances, a look is cheap and is not counted.
const FEW_INSTANCES: usize = 32;
/// The instances that a case's looks may show in all, and how many more each step allows.
const FREE_INSTANCES: usize = 100_000;
const INSTANCES_A_STEP: usize = 2;

/// Spaces out the looks at very many live instances, so that time and memory grow in step with a
/// case's length. A twin that shows the same is looked at after the same steps.
#[derive(Debug, Default)]
pub(super) struct Looks {
    latest_instances: usize,
    counted_instances: usize,
}

impl Looks {
    pub fn count(&mut self, instances: usize) {
        self.latest_instances = instances;
        if instances > FEW_INSTANCES {
            self.counted_instances += instances;
        }
    }

    pub fn are_affordable(&self, step: usize) -> bool {
        self.latest_instances <= FEW_INSTANCES
            || self.counted_instances <= FREE_INSTANCES + INSTANCES_A_STEP * step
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
