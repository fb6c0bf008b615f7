//! Execution listeners, and the part that task listeners share with them.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::ListenerEvent;

use crate::case::JobResult;
use crate::observation::Job;
use crate::world::{Id, OrIncident, Phase, World};

impl World {
    /// Creates the job of the next listener to this event. False if none is left.
    pub(super) fn call_listener(&mut self, id: Id, event: ListenerEvent) -> OrIncident<bool> {
        let element = &self[id];
        let done = element.listeners_done;
        let mut listeners = element.node().listeners.iter().filter(|next| next.event == event);
        let job = listeners.nth(done).map(|next| self.evaluate_job(id, &next.job)).transpose();
        let Ok(Some(job)) = job else {
            // The count also starts again after a failure, because resolving the incident reruns
            // every listener.
            if done > 0 {
                self.edit(id).listeners_done = 0;
            }
            return job.map(|_| false);
        };
        self.set_job(id, Some(Job { listener: Some(event), ..job }));
        Ok(true)
    }

    /// Carries on after a listener's job.
    pub(crate) fn finish_listener(
        &mut self,
        id: Id,
        event: ListenerEvent,
        variables: &Variables,
        result: Option<&JobResult>,
    ) {
        let Some(element) = self.find(id) else { return };
        if event.is_for_user_task() {
            return self.finish_task_listener(id, event, result);
        }
        if element.phase == Phase::Terminating || !self.may_go_on(id) {
            return;
        }
        let scope = element.scope().unwrap_or(id);
        self.edit(id).listeners_done += 1;
        if event == ListenerEvent::End {
            self.write_local(scope, variables);
            self.attempt(id, World::continue_completion);
        } else {
            self.write_local(id, variables);
            self.attempt(id, World::continue_activation);
        }
    }
}
