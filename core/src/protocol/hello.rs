//! The first message, in which an adapter declares what it can do.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The version of the protocol.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Greeting {
    Hello { version: u32, worker: usize },
}

/// What an adapter declares, in its reply to `hello`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello<D> {
    /// The version of the protocol that it speaks.
    pub version: u32,
    /// The system's name.
    pub name: String,
    /// How long a reply may take before the system counts as hung.
    #[serde(default = "default_timeout_ms")]
    pub timeout_ms: u64,
    /// Whether a leader's restart kills its process, after which it gets `resume`.
    #[serde(default)]
    pub survives_kill: bool,
    /// Whether a leader's restart is a `save`, from which another process gets `resume`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hands_over: bool,
    /// Whether it answers `history` and the requests about a replica.
    #[serde(default)]
    pub log: bool,
    /// Whether it answers `replay_all`, which saves a round trip for each entry.
    #[serde(default)]
    pub replays_all: bool,
    /// The families of its state that a replay need not rebuild.
    #[serde(default)]
    pub transient: BTreeSet<String>,
    /// Whether its replies name a broken invariant.
    #[serde(default)]
    pub audits: bool,
    /// The fields that only its kind of system has.
    #[serde(flatten)]
    pub domain: D,
}

impl<D> Hello<D> {
    /// A system with none of the optional capabilities.
    pub fn new(name: impl Into<String>, domain: D) -> Self {
        Hello {
            version: VERSION,
            name: name.into(),
            timeout_ms: default_timeout_ms(),
            survives_kill: false,
            hands_over: false,
            log: false,
            replays_all: false,
            transient: BTreeSet::new(),
            audits: false,
            domain,
        }
    }
}

fn default_timeout_ms() -> u64 {
    10_000
}
