//! The messages of the protocol that only a system with commands of its own has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Violation;
use crate::log::State;

/// The fields of `hello` that only such a system has.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SystemCapabilities {
    /// A JSON Schema of its commands, each an object with its name under `do`.
    pub commands: Value,
    #[serde(default)]
    pub schedules: BTreeSet<DeclaredSchedule>,
    /// The commands that take effect only once, however often they are delivered.
    #[serde(default)]
    pub repeatable: BTreeSet<String>,
    /// Whether its replies to `show` offer commands.
    #[serde(default)]
    pub offers: bool,
    /// The most steps of a usual case, if its paths are longer than most systems'.
    #[serde(default)]
    pub usual_steps: Option<u16>,
    /// The checks whose rule it does not promise. They run only if the user names them.
    #[serde(default)]
    pub skips: Vec<String>,
    #[serde(default)]
    pub archive: ArchiveRules,
}

/// What an archive holds of the system.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ArchiveRules {
    /// Whether every case is kept, since each path may have code of its own.
    pub keeps_all: bool,
    /// The families that a later build may replay otherwise.
    pub leaves_out: Vec<String>,
}

/// The schedules that need the system's help.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum DeclaredSchedule {
    Replay,
    Snapshot,
    Restart,
    Failover,
    Upgrade,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Request<'a> {
    Submit { now_ms: i64, command: &'a Value },
    Show { now_ms: i64 },
    Schedule(Map<String, Value>),
}

/// The reply to `submit`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Submitted {
    Accepted(Value),
    Rejected(String),
}

/// The reply to `show`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Shown {
    pub state: State,
    #[serde(default)]
    pub violation: Option<Violation>,
    /// Commands that make sense now. Each may leave out fields, which are then drawn.
    #[serde(default)]
    pub offers: Vec<Map<String, Value>>,
    /// Why the adapter cannot test what it was given. That ends the run, and blames no system.
    #[serde(default)]
    pub unusable: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scheduled {
    pub done: bool,
}
