//! Settings, scheduling choices and crashes.

use super::walker::Walker;
use crate::Choices;
use crate::Feature::{self, *};
use crate::case::{self, Action, Command, Role, Schedule, Settings, Step};

/// What a partition's engines can go through, in the order in which each feeds the next: a
/// snapshot is what a restart recovers from, a restarted follower has something to replay, and a
/// follower that has replayed has a state of its own to snapshot or to take over with.
const RECOVERY: [(Feature, Role); 6] = [
    (Snapshot, Role::Leader),
    (Restart, Role::Follower),
    (LaggingReplay, Role::Follower),
    (Snapshot, Role::Follower),
    (Restart, Role::Leader),
    (Failover, Role::Leader),
];

const SWEEPS: [case::Sweep; 7] = {
    use case::Sweep::*;
    [Resends, Resends, Resends, Timers, JobTimeouts, JobBackoffs, Messages]
};

pub(super) fn settings(choices: &mut Choices) -> Settings {
    let mut settings = Settings::default();
    if choices.uses(BatchLimit, 55) {
        // A low limit cuts the most batches short, and any other cuts them somewhere else.
        let low = choices.one_of([1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 0]);
        let highest = settings.batch_limit as usize - 1;
        settings.batch_limit = if low > 0 { low } else { 6 + choices.small(highest - 6) as u32 };
    }
    if choices.uses(Partitions, 20) {
        settings.partitions = choices.one_of([2, 2, 3]);
    }
    settings.earlier_release = choices.uses(Upgrade, 15);
    settings
}

impl Walker<'_> {
    /// Now and then adds scheduling choices between two moves. A race goes on through them.
    pub fn add_scheduling_choices(&mut self) {
        if self.upgrade_at.is_some_and(|step| step <= self.steps.len()) {
            self.upgrade_at = None;
            self.schedule(Schedule::Upgrade {}, 0);
        }
        self.disturb_lag();
        let race_factor = if self.is_racing { 4 } else { 1 };
        let recovery_weight =
            RECOVERY.iter().map(|&(feature, _)| self.choices.weight(feature, 1)).sum::<usize>();
        if self.choices.chance(race_factor * recovery_weight.min(12)) {
            self.recovery();
        }
        if self.is_racing && self.choices.uses(Sweep, 12) {
            let of = self.choices.one_of(SWEEPS);
            let pace = self.choices.small(3);
            self.schedule(Schedule::Sweep { of }, pace);
        }
        if self.is_racing && self.choices.uses(SplitSweep, 4) {
            let (of, steps) = (self.choices.one_of(SWEEPS), self.choices.between(1, 3) as u32);
            let pace = self.choices.small(3);
            self.schedule(Schedule::SweepPart { of, steps }, pace);
            self.extra_steps += 1;
        }
        if self.is_racing && self.choices.uses(Pause, 6) {
            self.pause();
        }
        if self.settings.partitions > 1 && self.choices.chance(race_factor * 15) {
            self.disturb_sends();
        }
        self.begin_lag();
    }

    /// Adds a scheduling choice. If a race is on, the engine then does at most `pace` batches.
    pub fn schedule(&mut self, choice: Schedule, pace: usize) {
        let run = self.is_racing.then_some(pace as u32);
        self.steps.push(Step { run, ..Action::Schedule(choice).into() });
    }

    pub fn partition(&mut self) -> u32 {
        self.choices.below(self.settings.partitions as usize) as u32
    }

    /// Adds a few consecutive steps of [`RECOVERY`] for one partition.
    fn recovery(&mut self) {
        let partition = self.partition();
        let mut place = self.choices.below(RECOVERY.len());
        for _ in 0..=self.choices.below(5) {
            let (feature, of) = RECOVERY[place % RECOVERY.len()];
            place += self.choices.one_of([1, 1, 1, 1, 1, 2, 3, 4]);
            if !self.choices.allows(feature) {
                continue;
            }
            let uncommitted =
                if self.is_racing && of == Role::Leader { self.choices.small(3) as u32 } else { 0 };
            let choice = match feature {
                Snapshot => {
                    Schedule::Snapshot { partition, of, compact: self.choices.uses(Compaction, 30) }
                }
                Restart => Schedule::Restart { partition, of, uncommitted },
                Failover => Schedule::Failover { partition, uncommitted },
                _ => {
                    let most = self.choices.one_of([3, 12, 60]);
                    let steps =
                        self.choices.chance(65).then(|| self.choices.between(1, most) as u32);
                    Schedule::Replay { partition, steps }
                }
            };
            if of == Role::Leader && feature != Snapshot {
                self.start_cold(partition);
            }
            self.schedule(choice, 0);
        }
    }

    /// Now and then lets a leader crash just after a snapshot, so that no replay warms its caches, and
    /// then has the walker use its definitions.
    fn start_cold(&mut self, partition: u32) {
        if self.choices.allows(Snapshot) && self.choices.chance(20) {
            self.schedule(Schedule::Snapshot { partition, of: Role::Leader, compact: false }, 0);
        }
        if self.choices.chance(40) {
            self.wanted_instance_count = self.deployed.len().min(3);
        }
    }

    /// Holds one partition back while the others work, and perhaps lets it go on.
    fn pause(&mut self) {
        let (partition, pace) = (self.partition(), self.choices.small(6));
        self.schedule(Schedule::Pause { partition }, pace);
        if self.choices.chance(50) {
            let pace = self.choices.small(6);
            self.schedule(Schedule::Resume { partition }, pace);
        }
    }

    /// Loses, repeats or reorders sends between partitions. While the engine is idle, only past
    /// sends can be repeated.
    pub fn disturb_sends(&mut self) {
        for _ in 0..=self.choices.small(3) {
            let nth = self.choices.small(3) as u32;
            let in_flight = usize::from(self.is_racing);
            let choices = [
                (RepeatedSend, 1, Schedule::Repeat { nth: self.choices.small(8) as u32 }),
                (LostSend, 2 * in_flight, Schedule::Lose { nth }),
                (ReorderedSend, in_flight, Schedule::Deliver { nth }),
                (Race, in_flight, Schedule::Process { partition: self.partition() }),
                (Sweep, in_flight, Schedule::Sweep { of: case::Sweep::Resends }),
            ];
            if let Some(choice) = self.choices.featured(&choices) {
                let pace = self.choices.small(3);
                self.schedule(choice, pace);
            }
        }
    }

    /// Makes the next command fail half-way, whichever it is, which may ban its instance.
    pub fn inject_error(&mut self) {
        let after_records = self.choices.small(6) as u32;
        let step = Action::Schedule(Schedule::InjectError { after_records }).into();
        self.steps.push(Step { run: self.is_racing.then_some(0), ..step });
    }

    /// Now and then adds this step as one that fails half-way. A client's command bans no instance.
    pub fn fails_by_injection(&mut self, step: &Step) -> bool {
        use Command::*;
        // The more a command does, the more there is to roll back.
        let percent = match &step.action {
            Action::Client(Deploy { .. } | DeleteDefinition { .. }) => 6,
            Action::Client(Migrate { .. } | Modify { .. }) => 3,
            Action::Client(_) => 1,
            _ => 0,
        };
        let fails = !self.is_racing && self.choices.uses(InjectedError, percent);
        if fails {
            self.inject_error();
            self.steps.push(step.action.clone().into());
        }
        fails
    }
}
