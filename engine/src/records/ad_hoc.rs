//! Instructions to ad-hoc subprocesses.

use serde::{Deserialize, Serialize};
use twinrun_bpmn::ElementId;

use super::intents;

/// The elements to activate in the ad-hoc subprocess with the record's key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdHocInstruction {
    /// Their ids.
    pub elements: Vec<ElementId>,
}

intents! {
    /// The commands of ad-hoc subprocesses.
    pub enum AdHocCommand {
        /// Activates elements, each in an inner scope of its own.
        Activate(AdHocInstruction),
    }
}

intents! {
    /// The events of ad-hoc subprocesses.
    pub enum AdHocEvent {
        /// The elements are on their way.
        Activated(AdHocInstruction),
        /// The subprocess is done, and completes when its last child has ended.
        Completed,
        /// The subprocess is no longer done, as its completion condition has become false again.
        Resumed,
    }
}
