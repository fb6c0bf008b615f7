//! Sweeps that stop half-way, so that the processor works between two of their steps.

use super::view::View;
use super::walker::{MoveSteps, Walker};
use crate::Feature::*;
use crate::case::{Action, Command, Schedule, Step, Sweep};

type Move<'a> = fn(&mut Walker<'a>, &View<'_>) -> MoveSteps;

impl<'a> Walker<'a> {
    /// Moves the clock, and begins a sweep. Either the next move comes before the rest of that
    /// sweep, or only the processor does.
    pub fn split_sweep(&mut self, ms: i64, of: Sweep) -> Vec<Step> {
        let part = Schedule::SweepPart { of, steps: self.choices.one_of([1, 1, 2, 2, 2, 3, 4]) };
        let pace = self.choices.chance(50).then(|| self.choices.small(3) as u32);
        self.extra_steps += 1;
        vec![
            Step { run: Some(0), ..Action::Advance { ms }.into() },
            Step { run: pace, ..Action::Schedule(part).into() },
        ]
    }

    /// Sets a deadline, and lets it pass under a split sweep. If that runs until idle, the same
    /// deadline is set and passed again, which shows what the first sweep has left behind.
    pub fn set_and_pass_deadline(&mut self, view: &View<'_>) -> MoveSteps {
        let setters: [(_, usize, Move<'a>); 3] = [
            (ActivateJobs, 2, Self::activate_jobs),
            (FailJob, 2, Self::fail_job),
            (MessageBuffer, 1, Self::publish_early),
        ];
        let allowed = setters.map(|(feature, weight, setter)| {
            (
                weight * usize::from(self.choices.allows(feature) && self.choices.allows(Race)),
                setter,
            )
        });
        let mut steps = self.choices.weighted(allowed.into_iter())?(self, view)?;
        let setter = steps.last()?.clone();
        let (sweep, duration_ms) = deadline(&setter.action).filter(|&(_, ms)| ms > 0)?;
        let ms = duration_ms + 1;
        steps.extend(self.split_sweep(ms, sweep));
        if steps.last()?.run.is_none() {
            steps.extend([setter, Action::Advance { ms }.into()]);
            self.extra_steps += 2;
        }
        Some(steps)
    }
}

/// The sweep that looks for the deadline that a command sets, and how far off that is.
fn deadline(action: &Action) -> Option<(Sweep, i64)> {
    let Action::Client(command) = action else { return None };
    match *command {
        Command::ActivateJobs { timeout_ms, .. } => Some((Sweep::JobTimeouts, timeout_ms)),
        Command::FailJob { backoff_ms, .. } => Some((Sweep::JobBackoffs, backoff_ms)),
        Command::PublishMessage { time_to_live_ms, .. } => Some((Sweep::Messages, time_to_live_ms)),
        _ => None,
    }
}
