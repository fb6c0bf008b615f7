//! The parts of a case: models, settings, and steps with their commands.

mod command;
mod model;
mod resolve;
mod schedule;
mod step;
mod step_json;
mod target;

pub(crate) use command::is_default;
pub use command::{
    Activation, AdHocResult, Command, ElementMapping, JobResult, ScopedVariables, UserTaskChanges,
};
pub use model::Model;
pub use schedule::{Role, Schedule, Sweep};
pub use step::{Action, Expectation, Step};
pub use target::{Label, Liveness, Target, TargetKind};
pub use twinrun_core::clock::START_MS;

use serde::{Deserialize, Serialize};

/// A borrowed case. A `&Case` of `twinrun-generators` converts into one.
#[derive(Clone, Copy, Debug, Default)]
pub struct CaseRef<'a> {
    /// The files that `deploy` steps name. If no step deploys, all are deployed first, together.
    pub models: &'a [Model],
    /// How the engine is set up.
    pub settings: Settings,
    /// What happens, in order.
    pub steps: &'a [Step],
}

impl CaseRef<'_> {
    /// The deployment that comes before the first step, when no step deploys.
    pub fn implied_deployment(self) -> Option<Command<Target>> {
        let deploys = |step: &Step| matches!(step.action, Action::Client(Command::Deploy { .. }));
        let files = self.models.iter().map(|model| model.name().clone());
        (!self.steps.iter().any(deploys)).then(|| Command::Deploy { files: files.collect() })
    }
}

/// How the engine is set up for a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The most commands in one batch, from 1.
    pub batch_limit: u32,
    /// The most bytes in one batch.
    #[serde(skip_serializing_if = "is_usual_limit")]
    pub batch_limit_bytes: u32,
    /// The number of partitions, from 1.
    pub partitions: u32,
    /// Whether the engine starts as its earlier release.
    pub earlier_release: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            batch_limit: 100,
            batch_limit_bytes: 4 << 20,
            partitions: 1,
            earlier_release: false,
        }
    }
}

impl Settings {
    /// The lowest limit on a batch's bytes. An ordinary step with small values fits in it.
    pub const MIN_BATCH_BYTES: u32 = 8 << 10;

    /// Whether a batch may hold fewer bytes than it does by default.
    pub fn has_small_batches(&self) -> bool {
        self.batch_limit_bytes < Settings::default().batch_limit_bytes
    }
}

fn is_usual_limit(bytes: &u32) -> bool {
    *bytes == Settings::default().batch_limit_bytes
}
