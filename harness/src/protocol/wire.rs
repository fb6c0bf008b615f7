//! The messages of the protocol that only BPMN engines have. Each request gets one reply, on one line.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use twinrun_bpmn::feel::Dialect;
use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::case::{Command, Schedule, Settings};
use twinrun_generators::observation::{Handle, Observation, Sight};
use twinrun_generators::transcript::Reply;
use twinrun_generators::{Exclusion, Feature};
use twinrun_reference::Rule;

use crate::subject::Violation;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Reset { settings: Settings, now_ms: i64 },
    Resume { settings: Settings, now_ms: i64 },
    Run(Run),
    Schedule(Schedule),
    Leftover {},
    Executed {},
}

/// What a BPMN engine's adapter declares, in its reply to `hello`.
pub type Hello = twinrun_core::protocol::Hello<EngineCapabilities>;

/// The fields of [`Hello`] that only a BPMN engine has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EngineCapabilities {
    /// The elements, commands and schedules that it has.
    pub features: BTreeSet<Feature>,
    /// The rules of Camunda 8 that it promises.
    #[serde(default)]
    pub rules: BTreeSet<Rule>,
    /// Whether it is Zeebe, so that a failure which one of Zeebe's defects explains is named so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_zeebe_defects: bool,
    /// How much its observations show.
    #[serde(default)]
    pub sight: Sight,
    /// The form in which it reads models.
    #[serde(default)]
    pub dialect: Dialect,
    /// The combinations of its features that it does not have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub excludes: Vec<Exclusion>,
    /// Whether it matches a message by its name alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_keys: bool,
    /// Its clock moves only in multiples of this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clock_resolution_ms: Option<NonZeroU32>,
    /// Whether it runs on the real clock, so that no case can move time.
    #[serde(default)]
    pub real_clock: bool,
    /// For how long what it shows may lag behind a command; 0 if it never does.
    #[serde(default)]
    pub settles_within_ms: u64,
    /// Whether it answers `leftover`.
    #[serde(default)]
    pub leftovers: bool,
    /// What its replies to `executed` can name. If this is empty, it is not asked.
    #[serde(default)]
    pub coverage: BTreeSet<Text>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Run {
    pub now_ms: i64,
    pub commands: Vec<Queued>,
    /// Absent, the engine runs until it is idle or has spent the budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steps: Option<u32>,
    pub budget: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Queued {
    pub ticket: usize,
    pub command: Command<Handle>,
    /// The XML of the files that a deployment names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<Text, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ran {
    #[serde(default)]
    pub replies: Vec<Answer>,
    pub observation: Observation,
    #[serde(default)]
    pub gave_up: bool,
    /// How much of the budget it had spent when it gave up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spent: Option<u64>,
    #[serde(default)]
    pub violation: Option<Violation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    pub ticket: usize,
    pub reply: Reply,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scheduled {
    pub done: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Leftover {
    #[serde(default)]
    pub violation: Option<Violation>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Executed {
    pub elements: Vec<(ElementId, ElementId)>,
    pub features: Vec<Text>,
}
