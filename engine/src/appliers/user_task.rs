//! Applies the events of user tasks.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::ListenerEvent;

use super::Applier;
use crate::Key;
use crate::records::{UserTaskEvent as Event, UserTaskRecord};
use crate::state::Transition;

impl Applier<'_> {
    pub(super) fn user_task(&mut self, key: Key, event: &Event) {
        let tasks = &mut self.state.user_tasks;
        let mut begin = |event, task: &UserTaskRecord| {
            tasks.transitions.insert(key, Transition { event, intended: Box::new(task.clone()) });
        };
        match event {
            Event::Creating(task) => {
                begin(ListenerEvent::Creating, task);
                let unassigned = UserTaskRecord { assignee: Text::default(), ..(**task).clone() };
                tasks.tasks.insert(key, Box::new(unassigned));
                tasks.by_element.insert(task.owner.element_instance_key, key);
            }
            Event::Assigning(task) => begin(ListenerEvent::Assigning, task),
            Event::Updating(task) => begin(ListenerEvent::Updating, task),
            Event::Completing(task) => begin(ListenerEvent::Completing, task),
            Event::Canceling(task) => begin(ListenerEvent::Canceling, task),
            Event::Corrected(task) => {
                tasks.transitions.update(&key, |transition| transition.intended = task.clone());
            }
            Event::Created(task) | Event::Assigned(task) | Event::Updated(task) => {
                tasks.transitions.remove(&key);
                tasks.tasks.insert(key, task.clone());
            }
            Event::AssignmentDenied(_) | Event::UpdateDenied(_) | Event::CompletionDenied(_) => {
                tasks.transitions.remove(&key);
            }
            Event::Completed(task) | Event::Canceled(task) => {
                tasks.transitions.remove(&key);
                tasks.tasks.remove(&key);
                tasks.by_element.remove(&task.owner.element_instance_key);
            }
            Event::Deferred(deferral) => tasks.deferred.insert(key, deferral.clone()),
            Event::DeferralEnded => _ = tasks.deferred.remove(&key),
            Event::Migrated(task) => {
                let owner = task.owner.clone();
                tasks.transitions.update(&key, |transition| transition.intended.owner = owner);
                tasks.tasks.insert(key, task.clone());
            }
        }
    }
}
