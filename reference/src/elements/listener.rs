//! Execution listeners, and the part that task listeners share with them.

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{ListenerEvent, NodeKind, Task};

use crate::Defect;
use crate::case::JobResult;
use crate::observation::Job;
use crate::world::{Id, Interruption, OrIncident, Phase, Role, World};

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
        if event.is_for_user_task() && self.find(id).is_none_or(|it| it.phase == Phase::Terminating)
        {
            self.suspect(Defect::ListenerOutlivesTask);
        }
        let Some(element) = self.find(id) else { return };
        if event.is_for_user_task() {
            return self.finish_task_listener(id, event, result);
        }
        if element.phase == Phase::Terminating || !self.may_go_on(id) {
            self.suspect(Defect::ListenerOutrunsTermination);
            return;
        }
        let scope = element.scope().unwrap_or(id);
        let is_deaf = element.node().kind == NodeKind::ParallelGateway
            || element.role == Role::Plain
                && match element.node().kind {
                    NodeKind::Catch(_) | NodeKind::Task(Task::Receive(_)) => false,
                    _ => {
                        element.taken.is_some()
                            || element.was_interrupted
                            || matches!(element.interruption, Some(Interruption::Running(_)))
                    }
                };
        let none = Variables::new();
        let is_dropped =
            is_deaf && !variables.is_empty() && self.plays(Defect::ListenerVariablesDropped);
        let variables = if is_dropped { &none } else { variables };
        let element = self.edit(id);
        let skips_the_rest = std::mem::take(&mut element.skips_listeners);
        element.listeners_done += if skips_the_rest { element.node().listeners.len() } else { 1 };
        if event == ListenerEvent::End {
            self.write_local(scope, variables);
            self.attempt(id, World::continue_completion);
        } else {
            self.write_local(id, variables);
            self.attempt(id, World::continue_activation);
        }
    }
}
