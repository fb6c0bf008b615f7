//! Jobs.

use std::rc::Rc;

use twinrun_bpmn::model::ListenerEvent;
use twinrun_bpmn::{Text, Variables};

use super::{BoundTarget, CommandResult, Expected, require};
use crate::Defect;
use crate::case::JobResult;
use crate::observation::{ErrorType, Job, JobState};
use crate::transcript::ActivatedJob;
use crate::transcript::RejectionType::{InvalidArgument, InvalidState, NotFound};
use crate::world::{Access, Detail, Id, Resource, Work, World};

/// The first instant at which time makes a job activatable again.
pub(crate) fn job_deadline_ms(state: JobState) -> Option<i64> {
    match state {
        JobState::Activated { deadline_ms } => deadline_ms.checked_add(1),
        JobState::Backoff { until_ms } => Some(until_ms),
        _ => None,
    }
}

fn require_workable(job: &Job) -> CommandResult {
    require(matches!(job.state, JobState::Activatable | JobState::Activated { .. }), InvalidState)
}

impl World {
    /// Gives an instance a new job, or none, in place of the one that it has.
    pub(crate) fn set_job(&mut self, id: Id, job: Option<Job>) {
        let old = self[id].job.as_ref().map(|(_, old)| old);
        if old.is_none() && job.is_none() {
            return;
        }
        old.into_iter().chain(&job).for_each(|job| self.touch_job(job));
        let job = job.map(|job| (self.fresh_identity(), job));
        self.edit(id).job = job;
    }

    fn touch_job(&self, job: &Job) {
        self.touch(Access::Add, Resource::Jobs(&job.job_type));
        if job_deadline_ms(job.state).is_some() {
            self.touch(Access::Read, Resource::Clock);
        }
    }

    pub(super) fn change_job(&mut self, owner: Id, job: Job) {
        self.touch_job(&job);
        let state = job.state;
        let Some((name, old)) = &mut self.edit(owner).job else { return };
        let (id, old) = (name.id, std::mem::replace(old, job));
        self.touch_job(&old);
        if let Some(due_ms) = job_deadline_ms(state).filter(|_| state != old.state) {
            let sweep_is_backoff = matches!(state, JobState::Backoff { .. });
            self.queue_if_due(due_ms, Work::JobDeadline { owner, job: id, sweep_is_backoff });
        }
    }

    /// Ends a job's activation or backoff, if its time is up.
    pub(crate) fn pass_job_deadline(&mut self, owner: Id, id: Id) {
        let Some((name, job)) = self.find(owner).and_then(|owner| owner.job.clone()) else {
            return;
        };
        self.touch_job(&job);
        let may_be_missed = matches!(job.state, JobState::Backoff { until_ms }
            if until_ms == self.now_ms || self.has_played(Defect::BackoffNeverEnds));
        if name.id == id
            && job_deadline_ms(job.state).is_some_and(|due_ms| due_ms <= self.now_ms)
            && !(may_be_missed && self.may_play(Defect::BackoffNeverEnds))
        {
            self.change_job(owner, Job { state: JobState::Activatable, ..job });
        }
    }

    pub(super) fn activate_jobs(
        &mut self,
        job_type: &Text,
        max: u32,
        timeout_ms: i64,
        fetch: &[Text],
        expected: &Expected,
    ) -> CommandResult<Vec<ActivatedJob>> {
        require(!job_type.is_empty() && max >= 1 && timeout_ms >= 1, InvalidArgument)?;
        self.touch(Access::Write, Resource::Jobs(job_type));
        let mut available = Vec::new();
        for owner in self.all_elements() {
            let Some((name, job)) = &owner.job else { continue };
            if job.job_type == *job_type && job.state == JobState::Activatable {
                let mut variables = self.visible_variables(owner.id);
                if let Some(state) = &owner.user_task {
                    // A task listener also sees the variables of the command that it listens to.
                    let is_completing = job.listener == Some(ListenerEvent::Completing);
                    if is_completing {
                        variables.extend(owner.payload.clone());
                    }
                    variables.extend(state.variables.iter().flat_map(|(set, _)| set.clone()));
                }
                variables.retain(|name, _| fetch.is_empty() || fetch.contains(name));
                let element = self[owner.id].node().id.clone();
                let shown = ActivatedJob { instance: owner.label.clone(), element, variables };
                available.push((name.age, owner.id, job.clone(), shown));
            }
        }
        available.sort_unstable_by_key(|(age, ..)| *age);
        let count = available.len().min(max as usize);
        if count < available.len() {
            for place in 0..count {
                let options: Vec<_> = (place..available.len())
                    .filter(|&option| match expected {
                        Expected::Jobs(jobs) => jobs.get(place) == Some(&available[option].3),
                        _ => true,
                    })
                    .collect();
                if let Some(&chosen) = options.get(self.choose(options.len())) {
                    available[place..=chosen].rotate_right(1);
                }
            }
        }
        let state = JobState::Activated { deadline_ms: self.now_ms.saturating_add(timeout_ms) };
        let handed_out = available.into_iter().take(count).map(|(_, owner, job, shown)| {
            self.change_job(owner, Job { state, ..job });
            shown
        });
        Ok(handed_out.collect())
    }

    pub(super) fn complete_job(
        &mut self,
        at: &BoundTarget,
        variables: &Variables,
        result: Option<&JobResult>,
    ) -> CommandResult {
        let (id, job) = self.job(at)?;
        require_workable(&job)?;
        let is_worker = job.listener.is_none() && matches!(self[id].detail, Detail::AdHoc { .. });
        let task_event = job.listener.filter(|event| event.is_for_user_task());
        let is_result_valid = match (result, task_event) {
            (Some(JobResult::Deny), Some(event)) => {
                !matches!(event, ListenerEvent::Creating | ListenerEvent::Canceling)
            }
            (Some(JobResult::Correct(changes)), Some(ListenerEvent::Creating)) => {
                changes.assignee.is_none()
                    || self[id].user_task.as_ref().is_none_or(|it| it.first_assignee.is_none())
            }
            (Some(JobResult::AdHoc(result)), _) if is_worker => {
                self.ad_hoc_elements(id, &result.activate).ok_or(NotFound)?;
                result.activate.is_empty() || !result.complete
            }
            _ => true,
        };
        require(
            is_result_valid && (task_event.is_none() || variables.is_empty()),
            InvalidArgument,
        )?;
        self.set_job(id, None);
        if let Some(event) = job.listener {
            let outcome = Rc::new((variables.clone(), result.cloned()));
            self.push(Work::ListenerDone { owner: id, event, outcome });
        } else if is_worker {
            if let Some(JobResult::AdHoc(result)) = result {
                self.push(Work::WorkerResult(id, Rc::new(result.clone())));
            }
            self.propagate(id, variables);
        } else {
            if self[id].taken.is_some() {
                self.suspect(Defect::CompletionTakesWrongTrigger);
            }
            self.edit(id).payload = variables.clone();
            self.push(Work::Complete(id));
        }
        Ok(())
    }

    pub(super) fn fail_job(
        &mut self,
        at: &BoundTarget,
        retries: i32,
        until_ms: Option<i64>,
        variables: &Variables,
    ) -> CommandResult {
        let (id, job) = self.job(at)?;
        require_workable(&job)?;
        self.write_local(id, variables);
        let state = match until_ms {
            _ if retries <= 0 => JobState::Failed,
            Some(until_ms) => JobState::Backoff { until_ms },
            None => JobState::Activatable,
        };
        if state == JobState::Failed {
            let error_type = match (job.listener, &self[id].detail) {
                (Some(event), _) if event.is_for_user_task() => ErrorType::TaskListenerNoRetries,
                (Some(_), _) => ErrorType::ExecutionListenerNoRetries,
                (None, Detail::AdHoc { .. }) => ErrorType::AdHocSubProcessNoRetries,
                (None, _) => ErrorType::JobNoRetries,
            };
            self.raise(id, error_type);
        }
        self.change_job(id, Job { state, retries, ..job });
        Ok(())
    }

    pub(super) fn throw_error(
        &mut self,
        at: &BoundTarget,
        code: &Text,
        variables: &Variables,
    ) -> CommandResult {
        let (id, job) = self.job(at)?;
        require_workable(&job)?;
        require(job.listener.is_none(), InvalidState)?;
        if let Some(catchers) = self.error_catchers(id, code) {
            let is_lost = self.is_in_reopened_scope(&catchers);
            require(self[catchers.owner].taken.is_none() && !is_lost, InvalidState)?;
            self.set_job(id, None);
            for &event in &catchers.events {
                self.note_error_variables(id, catchers.owner, event, variables);
            }
            self.catch(catchers, variables);
        } else {
            self.change_job(id, Job { state: JobState::ErrorThrown, ..job });
            self.raise(id, ErrorType::UnhandledErrorEvent);
        }
        Ok(())
    }

    pub(super) fn update_job(
        &mut self,
        at: &BoundTarget,
        retries: Option<i32>,
        timeout_ms: Option<i64>,
    ) -> CommandResult {
        let (id, mut job) = self.job(at)?;
        let is_activated = matches!(job.state, JobState::Activated { .. });
        match (retries, timeout_ms) {
            (None, Some(_)) => require(is_activated, InvalidState)?,
            _ => require(
                retries >= Some(1) && (is_activated || timeout_ms.is_none()),
                InvalidArgument,
            )?,
        }
        if let Some(timeout_ms) = timeout_ms {
            job.state = JobState::Activated { deadline_ms: self.now_ms.saturating_add(timeout_ms) };
        }
        job.retries = retries.unwrap_or(job.retries);
        self.change_job(id, job);
        Ok(())
    }
}
