//! What a world shows.

use twinrun_bpmn::model::FlowIndex;

use super::{Definition, Element, World, unordered};
use crate::case::Label;
use crate::observation::{Active, Awaited, Incident, Instance, Job, Observation, UserTask};

/// Whether two lists are equally long and agree at each place.
fn pair_up<A, B>(
    left: impl IntoIterator<Item = A>,
    right: impl IntoIterator<Item = B>,
    agree: impl Fn(A, B) -> bool,
) -> bool {
    let mut right = right.into_iter();
    left.into_iter().all(|a| right.next().is_some_and(|b| agree(a, b))) && right.next().is_none()
}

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
        let mut scopes: Vec<_> = self.all_elements().filter(|it| !it.parked.is_empty()).collect();
        scopes.sort_unstable_by_key(|scope| scope.id);
        scopes.into_iter().flat_map(|scope| {
            scope.parked.iter().map(|&(_, flow, _)| (&scope.label, &*scope.definition, flow))
        })
    }

    /// Whether [`World::instances`] would give these, but for their handles and the order of their
    /// subscriptions. It copies nothing.
    pub(crate) fn shows_exactly(&self, instances: &[Instance]) -> bool {
        let roots = self.roots.values().map(|&id| self.untraced(id));
        pair_up(roots.filter(|root| !root.is_token()), instances, |root, instance| {
            root.label == instance.label && self.is_shown_as(root, &instance.root)
        })
    }

    /// Must compare all that [`World::show`] copies. The pattern makes a new field an error here.
    fn is_shown_as(&self, own: &Element, shown: &Active) -> bool {
        let Active {
            element,
            version,
            variables,
            job,
            user_task,
            incidents,
            awaits,
            children,
            handle: _,
        } = shown;
        let process = own.definition.process();
        let own_children = own.children.ids().map(|&id| self.untraced(id));
        *element == own.node().id
            && *version == if own.is_process() { own.definition.version() } else { 0 }
            && *variables == own.variables
            && pair_up(&own.job, job, |(_, own), it| {
                Job { handle: it.handle, ..own.clone() } == *it
            })
            && pair_up(&own.user_task, user_task, |own, it| {
                UserTask { handle: it.handle, ..own.task.clone() } == **it
            })
            && pair_up(own.incident, incidents, |(_, own), it| own == it.error_type)
            && own.waits.len() == awaits.len()
            && unordered(own.waits.iter().map(|wait| (&process[wait.event].id, &wait.awaited)))
                == unordered(awaits.iter().map(|Awaited { element, event }| (element, event)))
            && pair_up(own_children.filter(|it| !it.is_token()), children, |own, it| {
                self.is_shown_as(own, it)
            })
    }

    fn show(&self, element: &Element) -> Active {
        let process = element.definition.process();
        let children = element.children.ids().map(|&id| self.untraced(id));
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
