//! Finds the names in a case's steps that stand for nothing, as a typing mistake leaves them.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;

use super::{Action, Case, Command, Label, Liveness};

impl Case {
    /// A sentence for each element id that no model has and each label that no step gives. It
    /// passes over targets that are not live, and the ids in a command that is expected to be
    /// rejected.
    pub fn unknown_names(&self) -> Vec<String> {
        let ids: BTreeSet<_> =
            self.processes().flat_map(|it| &it.nodes).map(|node| &node.id).collect();
        let mut given: BTreeSet<_> =
            self.processes().map(|process| Label::started_by_event(process.id())).collect();
        let mut sentences = Vec::new();
        for (number, step) in (1..).zip(&self.steps) {
            let mut labels = BTreeSet::<Label>::new();
            let mut elements = BTreeSet::<ElementId>::new();
            if let Action::Client(command) = &step.action {
                if let Command::Create { instance, process, start_at, .. } = command {
                    given.insert(instance.clone());
                    elements.extend(start_at.iter().chain([process]).cloned());
                }
                for target in command.targets().into_iter().filter(|it| it.which == Liveness::Live)
                {
                    labels.insert(target.instance);
                    elements.extend(target.element);
                }
            }
            if let Some(expected) = &step.expect {
                if expected.rejected.is_some() {
                    elements.clear();
                }
                let lists = [&expected.waiting, &expected.completed, &expected.incidents];
                for (label, list) in lists.into_iter().flatten() {
                    labels.insert(label.clone());
                    elements.extend(list.iter().cloned());
                }
                labels.extend(expected.variables.keys().cloned());
            }
            for label in labels.difference(&given) {
                sentences.push(format!("step {number}: no step so far creates \"{label}\""));
            }
            for id in elements.iter().filter(|id| !ids.contains(id)) {
                sentences.push(format!("step {number}: no model of the case has the id \"{id}\""));
            }
        }
        sentences
    }
}
