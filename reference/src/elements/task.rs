//! Tasks.

use twinrun_bpmn::model::{Binding, JobDefinition, Task};
use twinrun_bpmn::{Text, Value};

use crate::Defect;
use crate::observation::{ErrorType, Job};
use crate::world::{Access, Id, OrIncident, Resource, World};

const DEFAULT_RETRIES: i32 = 3;

impl World {
    pub(super) fn activate_task(&mut self, id: Id, task: &Task) -> OrIncident {
        match task {
            Task::Undefined | Task::Manual => self.pass_through(id),
            Task::Job(_, job) => self.wait_for_job(id, job),
            Task::Decision { decision_id, result_variable, binding } => {
                let result = self.decide(id, &self.text(id, decision_id)?, binding)?;
                self.pass_with_result(id, result_variable, result)
            }
            Task::Script { expression, result_variable } => {
                let result = self.evaluate(id, expression)?;
                self.pass_with_result(id, result_variable, result)
            }
            Task::User(user_task) => self.activate_user_task(id, user_task),
            Task::Receive(_) => self.become_active(id),
        }
    }

    fn decide(&self, id: Id, decision: &Text, binding: &Binding) -> OrIncident<Value> {
        let graph = self.graph_of(decision, binding, &self[id].definition);
        let graph = graph.ok_or(ErrorType::CalledDecisionError)?;
        self.touch(Access::Read, Resource::Clock);
        let result = graph.evaluate(decision, &|name| self.variable(id, name), self.now_ms);
        result
            .map(|it| self.within_limit(it))
            .inspect(|it| self.suspect_big_number(it))
            .map_err(|_| ErrorType::DecisionEvaluationError)
    }

    fn pass_with_result(&mut self, id: Id, name: &Text, result: Value) -> OrIncident {
        self.pass_through(id)?;
        self.edit(id).payload.insert(name.clone(), result);
        Ok(())
    }

    pub(super) fn evaluate_job(&self, id: Id, job: &JobDefinition) -> OrIncident<Job> {
        let job_type = self.text(id, &job.job_type)?;
        let is_numeric =
            || job.job_type.as_static().is_some_and(|it| it.parse().is_ok_and(f64::is_finite));
        if job_type.is_empty()
            || self.has_defect(Defect::NumericTypeFails)
                && is_numeric()
                && self.plays(Defect::NumericTypeFails)
        {
            return Err(ErrorType::ExtractValueError);
        }
        let retries = job.retries.as_ref().map(|retries| self.number(id, retries)).transpose()?;
        let retries = retries.map_or(DEFAULT_RETRIES, |retries| retries as i32);
        Ok(Job { job_type, retries, ..Job::default() })
    }

    pub(super) fn wait_for_job(&mut self, id: Id, job: &JobDefinition) -> OrIncident {
        let job = self.evaluate_job(id, job)?;
        self.become_active(id)?;
        self.set_job(id, Some(job));
        Ok(())
    }
}
