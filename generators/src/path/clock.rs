//! Moves of the clock: to just before, to, and far past what is due.

use super::view::View;
use super::walker::{MoveSteps, Walker};
use crate::Feature::{self, FailJob, Race, SplitSweep, UpdateJob};
use crate::case::{Action, Command, Schedule, Step, Sweep, TargetKind};
use twinrun_reference::observation::{AwaitedEvent, JobState};

const MINUTE_MS: i64 = 60_000;

/// How far from a due time the clock stops.
const OFFSETS_MS: [i64; 12] =
    [0, 0, 0, 0, 0, 1, 1, 1, -1, 7 * MINUTE_MS, 32 * MINUTE_MS, 1500 * MINUTE_MS];

fn is_timer(event: &AwaitedEvent) -> bool {
    matches!(event, AwaitedEvent::Timer { .. })
}

impl Walker<'_> {
    pub fn reach_timer(&mut self, view: &View<'_>) -> MoveSteps {
        let due_ms = match self.aim_at_event(view, is_timer) {
            Some((_, _, AwaitedEvent::Timer { due_ms })) if self.choices.chance(50) => *due_ms,
            Some(_) => self.world.next_due_ms()?,
            // The route of this walk needs the instances' timers not to fire.
            None if view
                .all
                .iter()
                .flat_map(|it| &it.active.awaits)
                .any(|it| is_timer(&it.event)) =>
            {
                return None;
            }
            // Only a start timer is left. It fires seldom, so that the instances that it starts get
            // steps too.
            None => self.world.next_due_ms().filter(|_| self.choices.chance(20))?,
        };
        self.reach(due_ms, Sweep::Timers)
    }

    pub fn reach_job_deadline(&mut self, view: &View<'_>) -> MoveSteps {
        let due = |state: JobState| match state {
            JobState::Activated { deadline_ms } => Some((deadline_ms + 1, Sweep::JobTimeouts)),
            JobState::Backoff { until_ms } => Some((until_ms, Sweep::JobBackoffs)),
            _ => None,
        };
        let jobs = view
            .all
            .iter()
            .filter_map(|live| Some((live.index, *live, due(live.active.job.as_ref()?.state)?)));
        let (_, live, (due_ms, sweep)) = self.aim_among(jobs)?;
        let mut steps = self.reach(due_ms, sweep)?;
        // A command that is written before the sweep leaves the sweep's own command out of date.
        if steps.len() == 1 && self.choices.allows(Race) && self.choices.uses(Feature::Sweep, 30) {
            let at = view.target(&live, TargetKind::Job);
            let retries = 2;
            let commands = [
                (
                    UpdateJob,
                    Command::UpdateJob {
                        at: at.clone(),
                        retries: None,
                        timeout_ms: Some(MINUTE_MS),
                    },
                ),
                (
                    FailJob,
                    Command::FailJob {
                        at,
                        retries,
                        backoff_ms: MINUTE_MS,
                        variables: Default::default(),
                    },
                ),
            ];
            let allowed: Vec<_> =
                commands.into_iter().filter(|(it, _)| self.choices.allows(*it)).collect();
            if let Some((_, command)) = self.choices.pick(&allowed) {
                steps.push(command.clone().into());
                steps.iter_mut().for_each(|step| step.run = Some(0));
                steps.push(Action::Schedule(Schedule::Sweep { of: sweep }).into());
                self.moves_without_sweeps = 0;
            }
        }
        Some(steps)
    }

    pub fn reach_message_deadline(&mut self, _view: &View<'_>) -> MoveSteps {
        let now_ms = self.world.now_ms();
        self.message_deadlines_ms.retain(|&deadline_ms| deadline_ms > now_ms);
        let due_ms = *self.choices.pick(&self.message_deadlines_ms)?;
        self.aimed_at = None;
        self.reach(due_ms, Sweep::Messages)
    }

    /// Moves the clock. The sweep that notices may then come late, or twice, or race, or stop
    /// half-way.
    pub fn reach(&mut self, due_ms: i64, sweep: Sweep) -> MoveSteps {
        let ms = (due_ms
            .saturating_sub(self.world.now_ms())
            .saturating_add(self.choices.one_of(OFFSETS_MS)))
        .max(1);
        let mut steps = vec![Step::from(Action::Advance { ms })];
        let split_percent = if sweep == Sweep::Timers { 10 } else { 20 };
        if self.choices.allows(Race) && self.choices.uses(SplitSweep, split_percent) {
            return Some(self.split_sweep(ms, sweep));
        }
        let is_late = self.choices.has(Race)
            && self.choices.uses(Feature::Sweep, if sweep == Sweep::Timers { 8 } else { 40 });
        if is_late {
            self.moves_without_sweeps = self.choices.between(2, 3);
        } else if self.is_racing || self.choices.uses(Race, 25) {
            let sweeps = if self.choices.has(Feature::Sweep) {
                self.choices.one_of([0, 1, 1, 2])
            } else {
                0
            };
            steps.extend(
                (0..sweeps).map(|_| Step::from(Action::Schedule(Schedule::Sweep { of: sweep }))),
            );
            steps.iter_mut().for_each(|step| step.run = Some(0));
            if let Some(last) = steps.last_mut() {
                last.run = Some(self.choices.small(6) as u32);
            }
        }
        Some(steps)
    }
}
