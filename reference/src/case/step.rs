//! One line of a case.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Variables};

use super::{Command, Label, Schedule, Target};
use crate::transcript::RejectionType;

/// An action, and how far the engine gets before the next one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What happens.
    pub action: Action,
    /// Absent, the engine then runs until idle: every command, sweep, delivery and resend. `n`
    /// lets it do at most `n` batches or deliveries and no sweep, so that the next step races.
    /// The last step of a case always runs until idle.
    pub run: Option<u32>,
    /// What the case's author expects afterwards.
    pub expect: Option<Box<Expectation>>,
}

/// What a step does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A client sends a command.
    Client(Command<Target>),
    /// The clock moves forward.
    Advance {
        /// By how much.
        ms: i64,
    },
    /// A scheduling choice or a crash.
    Schedule(Schedule),
}

/// What must hold once a step has run until idle. What is absent is not checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expectation {
    /// The step's command is rejected with this type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<RejectionType>,
    /// The step has nothing to act on. Without this, a case that a person wrote fails if it has not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_target: bool,
    /// Each instance waits at exactly these innermost elements; at none, it has ended.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub waiting: BTreeMap<Label, Vec<ElementId>>,
    /// Each instance has completed these elements, among others, since the case began.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub completed: BTreeMap<Label, Vec<ElementId>>,
    /// Each live instance has these variables, among others, in its root scope.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<Label, Variables>,
    /// Each instance has incidents at exactly these elements.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub incidents: BTreeMap<Label, Vec<ElementId>>,
}

impl Action {
    /// The variables that it carries, if it is of a kind that can.
    pub fn variables_mut(&mut self) -> Option<&mut twinrun_bpmn::Variables> {
        use Command::*;
        match self {
            Action::Client(
                Create { variables, .. }
                | CompleteJob { variables, .. }
                | FailJob { variables, .. }
                | ThrowError { variables, .. }
                | SetVariables { variables, .. }
                | PublishMessage { variables, .. }
                | CorrelateMessage { variables, .. }
                | BroadcastSignal { variables, .. }
                | EvaluateConditions { variables }
                | CompleteUserTask { variables, .. },
            ) => Some(variables),
            _ => None,
        }
    }

    /// Its `do` in a case file.
    pub fn name(&self) -> &'static str {
        match self {
            Action::Client(command) => command.into(),
            Action::Advance { .. } => "advance",
            Action::Schedule(choice) => choice.into(),
        }
    }
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Step { action, run: None, expect: None }
    }
}

impl From<Command<Target>> for Step {
    fn from(command: Command<Target>) -> Self {
        Action::Client(command).into()
    }
}
