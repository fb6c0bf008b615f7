//! The sweeps for what falls due in process instances: timers, job time-outs and backoffs.

use super::Sweeper;
use crate::records::{Command, JobCommand, TimerCommand};
use crate::state::Table;
use crate::{Fault, Key};

pub(super) fn timers(sweeper: &mut Sweeper) {
    let state = sweeper.state;
    for key in until(&state.timers.due_dates, sweeper.now_ms) {
        let Some(timer) = state.timers.timers.get(&key) else { continue };
        // A trigger that is sure to be rejected would only be queued again and again.
        let element_key = timer.owner.element_instance_key.some();
        if element_key.is_none_or(|element_key| state.instances.takes_trigger(element_key)) {
            queue(sweeper, key, timer.owner.process_instance_key, TimerCommand::Trigger.into());
        }
    }
}

pub(super) fn job_timeouts(sweeper: &mut Sweeper) {
    let overdue = until(&sweeper.state.jobs.deadlines, sweeper.now_ms.saturating_sub(1));
    overdue.for_each(|key| queue_for_job(sweeper, key, JobCommand::TimeOut));
}

pub(super) fn job_backoffs(sweeper: &mut Sweeper) {
    let over = until(&sweeper.state.jobs.backoffs, sweeper.now_ms);
    over.for_each(|key| queue_for_job(sweeper, key, JobCommand::RecurAfterBackoff));
}

fn until(index: &Table<(i64, Key), ()>, last_ms: i64) -> impl Iterator<Item = Key> {
    index.range(..=(last_ms, Key(i64::MAX))).map(|(&(_, key), _)| key)
}

fn queue_for_job(sweeper: &mut Sweeper, key: Key, command: JobCommand) {
    if let Some(job) = sweeper.state.jobs.jobs.get(&key) {
        queue(sweeper, key, job.value.owner.process_instance_key, command.into());
    }
}

fn queue(sweeper: &mut Sweeper, key: Key, process_instance_key: Key, command: Command) {
    let is_queued = sweeper.is_queued(key, &command)
        && !(sweeper.fault(Fault::TimerSweepQueuesDuplicates)
            && matches!(command, Command::Timer(_)));
    if !is_queued && !sweeper.state.bookkeeping.banned.contains(&process_instance_key) {
        sweeper.command(key, command);
    }
}
