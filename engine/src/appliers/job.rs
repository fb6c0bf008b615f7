//! Applies the events of jobs.

use twinrun_bpmn::Variables;

use super::Applier;
use crate::records::{JobBatchEvent, JobEvent, JobKind, JobRecord};
use crate::state::{Job, JobState};
use crate::{Fault, Key};

impl Applier<'_> {
    pub(super) fn job(&mut self, key: Key, event: &JobEvent) {
        match event {
            JobEvent::Created(job) => self.create_job(key, job),
            JobEvent::Completed(_) | JobEvent::Canceled(_) => self.remove_job(key),
            JobEvent::ErrorThrown(job) if job.catch_event_id.is_some() => self.remove_job(key),
            JobEvent::ErrorThrown(job) => self.put_job(key, job, JobState::ErrorThrown),
            JobEvent::Failed(job) => {
                let state = match job.recurring_time {
                    _ if job.retries <= 0 => JobState::Failed,
                    Some(until_ms) => JobState::Backoff { until_ms },
                    None => JobState::Activatable,
                };
                self.put_job(key, job, state);
            }
            JobEvent::TimedOut(job) | JobEvent::RecurredAfterBackoff(job) => {
                self.put_job(key, job, JobState::Activatable);
            }
            JobEvent::Updated(job) | JobEvent::Migrated(job) => {
                let Some(old) = self.state.jobs.jobs.get(&key) else { return };
                let state = match job.deadline {
                    Some(deadline_ms) => JobState::Activated { deadline_ms },
                    None => old.state,
                };
                self.put_job(key, job, state);
            }
        }
    }

    pub(super) fn job_batch(&mut self, event: &JobBatchEvent) {
        let JobBatchEvent::Activated(batch) = event;
        for (key, job) in &batch.jobs {
            let deadline = job.deadline;
            #[cfg(feature = "faults")]
            let deadline = match job.timeout {
                Some(timeout) if self.fault(Fault::DeadlineFromApplierClock) => {
                    Some(self.now_ms.saturating_add(timeout))
                }
                _ => deadline,
            };
            if let Some(deadline_ms) = deadline {
                self.put_job(*key, job, JobState::Activated { deadline_ms });
            }
        }
    }

    fn create_job(&mut self, key: Key, job: &JobRecord) {
        let element_key = job.owner.element_instance_key;
        self.state.jobs.by_element.insert(element_key, key);
        let workers = &mut self.state.instances.ad_hoc_workers;
        if job.job_kind == JobKind::AdHocSubProcess && !workers.contains(&element_key) {
            workers.insert(element_key, (job.job_type.clone(), job.retries));
        }
        self.put_job(key, job, JobState::Activatable);
    }

    /// Moves a job that exists to another state.
    pub(super) fn move_job(&mut self, key: Key, state: JobState) {
        if let Some(job) = self.state.jobs.jobs.get(&key).cloned() {
            self.put_job(key, &job.value, state);
        }
    }

    fn put_job(&mut self, key: Key, job: &JobRecord, state: JobState) {
        if !(self.fault(Fault::BackoffJobStaysActivatable)
            && self.is_backoff_of_available_job(key, state))
        {
            self.unlist_job(key);
        }
        let lists_instance = self.version >= 2;
        #[cfg(feature = "faults")]
        let lists_instance = lists_instance
            || self.fault(Fault::ReleaseChangesOldApplier)
                && self.running_release > crate::Release::Earlier;
        let jobs = &mut self.state.jobs;
        match state {
            JobState::Activatable => {
                let instance = lists_instance.then_some(job.owner.process_instance_key);
                jobs.activatable.insert((job.job_type.clone(), key), instance);
            }
            JobState::Activated { deadline_ms } => jobs.deadlines.insert((deadline_ms, key), ()),
            JobState::Backoff { until_ms } => jobs.backoffs.insert((until_ms, key), ()),
            JobState::Failed | JobState::ErrorThrown => {}
        }
        let value = Box::new(JobRecord { variables: Variables::new(), ..job.clone() });
        jobs.jobs.insert(key, Job { state, value });
    }

    fn is_backoff_of_available_job(&self, key: Key, state: JobState) -> bool {
        matches!(state, JobState::Backoff { .. })
            && self.state.jobs.jobs.get(&key).is_some_and(|job| job.state == JobState::Activatable)
    }

    /// Takes a job out of the index that its state puts it in.
    fn unlist_job(&mut self, key: Key) {
        let jobs = &mut self.state.jobs;
        let Some(job) = jobs.jobs.get(&key) else { return };
        match job.state {
            JobState::Activatable => {
                jobs.activatable.remove(&(job.value.job_type.clone(), key));
            }
            JobState::Activated { deadline_ms } => {
                jobs.deadlines.remove(&(deadline_ms, key));
            }
            JobState::Backoff { until_ms } => {
                jobs.backoffs.remove(&(until_ms, key));
            }
            JobState::Failed | JobState::ErrorThrown => {}
        }
    }

    fn remove_job(&mut self, key: Key) {
        self.unlist_job(key);
        if let Some(job) = self.state.jobs.jobs.take(&key) {
            self.state.jobs.by_element.remove(&job.value.owner.element_instance_key);
        }
    }
}
