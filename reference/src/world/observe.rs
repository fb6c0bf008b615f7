//! What a world shows.

use twinrun_bpmn::model::FlowIndex;

use super::{Definition, Element, World};
use crate::case::Label;
use crate::observation::{Active, Awaited, Incident, Instance, Job, Observation, UserTask};

impl World {
    /// Shows the live instances, and hands over what happened since the last observation.
    pub fn observe(&mut self) -> Observation {
        self.replies.clear();
        Observation {
            instances: self.instances(),
            completed: self.completed.drain(..).map(|(label, id, _)| (label, id)).collect(),
            results: std::mem::take(&mut self.results),
            has_ban: false,
        }
    }

    /// The live root instances, oldest first.
    pub fn instances(&self) -> Vec<Instance> {
        let roots = self.roots.values().map(|&id| self.untraced(id));
        let instance =
            |root: &Element| Instance { label: root.label.clone(), root: self.show(root) };
        roots.filter(|root| !root.is_token()).map(instance).collect()
    }

    /// The tokens that wait at joins, which no observation shows.
    pub fn parked_tokens(&self) -> impl Iterator<Item = (&Label, &Definition, FlowIndex)> {
        self.all_elements().flat_map(|scope| {
            scope.parked.iter().map(|&(_, flow, _)| (&scope.label, &*scope.definition, flow))
        })
    }

    fn show(&self, element: &Element) -> Active {
        let process = element.definition.process();
        let children = element.children.values().map(|&id| self.untraced(id));
        let awaits = element.waits.iter().map(|wait| Awaited {
            element: process[wait.event].id.clone(),
            event: wait.awaited.clone(),
        });
        let incident = element.incident.iter();
        Active {
            element: element.node().id.clone(),
            version: if element.is_process() { element.definition.version() } else { 0 },
            variables: element.variables.clone(),
            job: element.job.as_ref().map(|(name, job)| Job { handle: name.age, ..job.clone() }),
            user_task: element.user_task.as_ref().map(|assignment| {
                Box::new(UserTask { handle: element.age, ..assignment.task.clone() })
            }),
            incidents: incident
                .map(|&(name, error_type)| Incident { error_type, handle: name.age })
                .collect(),
            awaits: awaits.collect(),
            children: children.filter(|child| !child.is_token()).map(|c| self.show(c)).collect(),
            handle: element.age,
        }
    }
}
