//! How a step names what it acts on.

use std::fmt;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::{ElementId, Text};

/// The name of a root process instance, which the instances that it calls share.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Label(pub Text);

impl Label {
    /// The label of every instance that an event started in this process: `@` and the process id.
    pub fn started_by_event(process: &ElementId) -> Self {
        Label(["@", process.as_str()].into_iter().collect())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An element instance, or its job, incident or user task: the command says which.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// The root instance that it belongs to.
    pub instance: Label,
    /// Its element; a process id names a process instance. Absent, it is the root instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element: Option<ElementId>,
    /// Which of several, from 0, oldest first. It wraps around.
    #[serde(default, skip_serializing_if = "super::command::is_default")]
    pub nth: u32,
    /// Whether it exists.
    #[serde(default, skip_serializing_if = "super::command::is_default")]
    pub which: Liveness,
}

/// Whether a target exists.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Liveness {
    /// It exists when the step is sent.
    #[default]
    Live,
    /// It was seen earlier, and is gone.
    Ended,
    /// It never existed: the command carries a key that the engine did not make.
    Unknown,
}

/// What a command's target must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TargetKind {
    /// An element instance, which may be a process instance.
    Element,
    /// An element instance's job.
    Job,
    /// An element instance's incident.
    Incident,
    /// An element instance's native user task.
    UserTask,
}
