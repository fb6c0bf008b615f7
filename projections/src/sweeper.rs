//! Deadlines as a periodic query.

use crate::jobs::{Job, JobKey, Jobs};
use crate::{Error, Lease, Sql};

const PAGE_SIZE: usize = 1_000;

/// Sends a time-out command for each job that has not moved for too long.
///
/// It writes nothing to `job_state`: the command leads to events, and those end the job. So a job
/// gets a command in each sweep until it ends, and commands must be safe to repeat.
#[derive(Clone, Debug)]
pub struct Sweeper {
    /// Keeps the sweeper single across processes.
    pub lease: Lease,
    /// A job in progress is stuck when its last event is older than this.
    pub stuck_after_ms: i64,
}

/// What one sweep did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sweep {
    /// How many commands were sent.
    pub sent: usize,
    /// The jobs whose command failed, and why.
    pub failed: Vec<(JobKey, Error)>,
}

impl Sweeper {
    /// Calls `send` for every stuck job, whether or not earlier calls fail.
    /// Returns `None` if another process is sweeping.
    pub fn sweep(
        &self,
        sql: &mut dyn Sql,
        now_ms: i64,
        mut send: impl FnMut(&Job) -> Result<(), Error>,
    ) -> Result<Option<Sweep>, Error> {
        let before_ms = now_ms.saturating_sub(self.stuck_after_ms);
        self.lease.hold(sql, now_ms, |sql| {
            let mut sweep = Sweep::default();
            let mut last = None;
            loop {
                let mut jobs = Jobs::default().stuck(sql, before_ms, last.as_ref(), PAGE_SIZE)?;
                for job in &jobs {
                    match send(job) {
                        Ok(()) => sweep.sent += 1,
                        Err(error) => sweep.failed.push((job.key.clone(), error)),
                    }
                }
                if jobs.len() < PAGE_SIZE {
                    return Ok(sweep);
                }
                last = jobs.pop();
            }
        })
    }
}
