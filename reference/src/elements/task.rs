//! Tasks.

use twinrun_bpmn::model::{JobDefinition, Task};

use crate::observation::Job;
use crate::world::{Id, OrIncident, World};

const DEFAULT_RETRIES: i32 = 3;

impl World {
    pub(super) fn activate_task(&mut self, id: Id, task: &Task) -> OrIncident {
        match task {
            Task::Undefined | Task::Manual => self.pass_through(id),
            Task::Job(_, job) => self.wait_for_job(id, job),
            Task::Decision { decision_id, .. } => {
                self.wait_for_job(id, &JobDefinition::new(decision_id.clone()))
            }
            Task::Script { expression, result_variable } => {
                let result = self.evaluate(id, expression)?;
                self.pass_through(id)?;
                self.edit(id).payload.variables.insert(result_variable.clone(), result);
                Ok(())
            }
            Task::User(user_task) => self.activate_user_task(id, user_task),
            Task::Receive(_) => self.become_active(id),
        }
    }

    pub(super) fn evaluate_job(&self, id: Id, job: &JobDefinition) -> OrIncident<Job> {
        let job_type = self.text(id, &job.job_type)?;
        let retries = job.retries.as_ref().map(|retries| self.whole(id, retries)).transpose()?;
        Ok(Job { job_type, retries: retries.unwrap_or(DEFAULT_RETRIES), ..Job::default() })
    }

    pub(super) fn wait_for_job(&mut self, id: Id, job: &JobDefinition) -> OrIncident {
        let job = self.evaluate_job(id, job)?;
        self.become_active(id)?;
        self.set_job(id, Some(job));
        Ok(())
    }
}
