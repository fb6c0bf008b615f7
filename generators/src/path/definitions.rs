//! Deploying files and deleting definitions.

use twinrun_bpmn::{ElementId, Text};

use super::view::View;
use super::walker::{MoveSteps, Walker, send};
use crate::Feature::*;
use crate::case::{Action, Command, Model};

fn names(models: &[Model]) -> Vec<Text> {
    models.iter().map(|model| model.name().clone()).collect()
}

impl Walker<'_> {
    /// Deploys the first files, by a step of its own if there may be other deployments.
    pub fn first_deployment(&mut self) -> bool {
        let mut files = names(&self.files.first);
        if files.len() > 1 && self.choices.has(SeveralVersions) && self.choices.uses(Incident, 4) {
            files.pop();
        }
        let is_implied = self.files.later.is_empty() && !self.choices.has(SeveralVersions);
        let deployment = Action::Client(Command::Deploy { files });
        self.apply(&deployment);
        if !is_implied {
            self.steps.push(deployment.into());
        }
        self.run_until_idle()
    }

    fn is_deployed(&self, model: &Model) -> bool {
        self.steps.iter().any(|step| match &step.action {
            Action::Client(Command::Deploy { files }) => files.contains(model.name()),
            _ => false,
        })
    }

    pub fn deployment_weight(&self) -> usize {
        if self.files.later.iter().any(|model| !self.is_deployed(model)) {
            return 36 + self.choices.weight(Migrate, 8);
        }
        if self.world.definitions().next().is_none() {
            return self.choices.weight(SeveralVersions, 40);
        }
        self.choices.weight(SeveralVersions, 2)
    }

    /// Deploys a new file, an old one again, or both together.
    pub fn deploy(&mut self, _view: &View<'_>) -> MoveSteps {
        let (first, later) = (&self.files.first, &self.files.later);
        let fresh: Vec<_> = later.iter().filter(|model| !self.is_deployed(model)).collect();
        let mut files = match self.choices.pick(&fresh) {
            Some(model) => vec![model.name().clone()],
            None if self.choices.chance(30) => names(first),
            None => vec![self.choices.among(first.iter().chain(later))?.name().clone()],
        };
        if self.choices.allows(SeveralVersions) && self.choices.chance(20) {
            let other = self.choices.among(first.iter().chain(later))?.name();
            if !files.contains(other) {
                files.insert(0, other.clone());
            }
        }
        if self.choices.uses(InvalidCommand, 1) {
            files.clear();
        }
        self.wanted_instance_count = 1;
        self.aimed_at = None;
        send(Command::Deploy { files })
    }

    pub fn delete_definition(&mut self, _view: &View<'_>) -> MoveSteps {
        let processes = self.processes();
        let process = self.choices.among(processes)?.id().clone();
        let version = self.version_of(&process);
        self.wanted_instance_count = 1;
        self.aimed_at = None;
        send(Command::DeleteDefinition { process, version })
    }

    /// Mostly `None`, which means the newest version. Otherwise a version that exists, was deleted
    /// or is not yet deployed.
    pub fn version_of(&mut self, process: &ElementId) -> Option<u32> {
        let newest = self.world.newest(process).map_or(1, |definition| definition.version());
        let highest = newest as usize + usize::from(self.makes_mistake());
        let percent = if highest > 1 { 30 } else { 5 };
        let names_one = self.choices.allows(SeveralVersions) && self.choices.chance(percent);
        names_one.then(|| self.choices.between(1, highest) as u32)
    }
}
