//! A case: models, settings and steps.
//!
//! The parts come from the reference model's crate. [`Case`] itself is defined here, since only the
//! crate that defines a type can make it `Arbitrary`.

pub mod describe;
mod features;
pub mod kinds;
mod means;
mod names;
mod stored;

use twinrun_bpmn::Process;
pub use twinrun_reference::case::*;

/// Everything that one run of a subject is given.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The files that `deploy` steps name. If no step deploys, all are deployed first, together.
    pub models: Vec<Model>,
    /// How the engine is set up.
    pub settings: Settings,
    /// What happens, in order.
    pub steps: Vec<Step>,
}

impl Case {
    /// The model with this name.
    pub fn model(&self, name: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.name() == name)
    }

    /// The deployment that comes before the first step, when no step deploys.
    pub fn implied_deployment(&self) -> Option<Command<Target>> {
        CaseRef::from(self).implied_deployment()
    }

    /// Every process of every model.
    pub fn processes(&self) -> impl Iterator<Item = &Process> + Clone {
        self.models.iter().flat_map(|model| &model.definitions().processes)
    }

    /// The same case without the steps after the first `count`.
    #[must_use]
    pub fn first_steps(&self, count: usize) -> Case {
        Case { steps: self.steps[..count].to_vec(), ..self.clone() }
    }

    /// The number of flow nodes in all its models.
    pub fn flow_nodes(&self) -> usize {
        self.processes().map(|process| process.nodes.len() - 1).sum()
    }
}

impl<'a> From<&'a Case> for CaseRef<'a> {
    fn from(case: &'a Case) -> Self {
        CaseRef { models: &case.models, settings: case.settings, steps: &case.steps }
    }
}
