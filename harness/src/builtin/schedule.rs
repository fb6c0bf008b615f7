//! Carrying out a case's scheduling choices and crashes.

use twinrun_core::clock::REPLICA_AHEAD_MS;
use twinrun_engine::log::StoreError;
use twinrun_engine::{
    Config, Effects, Error as EngineError, Follower, Leader, ParsedFiles, PartitionId, Position,
    Release, Sweep as EngineSweep,
};
use twinrun_generators::case::{Role, Schedule, Sweep};

use super::{Cluster, lost_tail};
use crate::subject::log::Recovery;
use crate::{Failure, Halt};

/// The follower of one partition, which stands by to take over.
pub(super) struct Standby {
    follower: Follower,
    /// Whether a snapshot may be part of its state.
    is_restored: bool,
}

impl Standby {
    pub fn start(leader: &Leader, files: &ParsedFiles) -> Result<Self, EngineError> {
        let mut follower = Follower::start(leader.log(), *leader.config())?;
        follower.share_files(files);
        Ok(Standby { is_restored: follower.position() > Position::START, follower })
    }
}

impl Cluster {
    /// Carries out a scheduling choice, and says whether there was anything to do.
    pub(super) fn carry_out(&mut self, choice: Schedule) -> Result<bool, Halt> {
        let partitions = self.engine.leaders().len();
        let place = |partition: u32| partition as usize % partitions;
        let id = |partition| PartitionId(place(partition) as u32 + 1);
        Ok(match choice {
            Schedule::Process { partition } => self.engine.process(id(partition))?,
            Schedule::Sweep { of: Sweep::Resends } => {
                let has_found = self.engine.sweep(EngineSweep::Resends)?;
                for partition in PartitionId::all(partitions as u32) {
                    let leader = self.engine.leader_mut(partition);
                    if !leader.is_paused() {
                        let resent = leader.sweep(EngineSweep::Resends, false);
                        let (recorder, leaders) = self.engine.observer();
                        let state = leaders[partition.0 as usize - 1].state();
                        recorder.audit.note_second_resend(state, &resent);
                    }
                }
                has_found
            }
            Schedule::Sweep { of } => self.engine.sweep(engine_sweep(of))?,
            Schedule::SweepPart { of, steps } => {
                self.engine.observer().0.audit.note_split_sweep();
                self.engine.sweep_part(engine_sweep(of), steps as usize)?
            }
            Schedule::HoldCommits { partition } => self.engine.hold_commits(id(partition)),
            Schedule::Commit { partition, batches } => {
                self.engine.commit_held(id(partition), batches.map(|count| count as usize))?
            }
            Schedule::Deliver { nth } | Schedule::Lose { nth } => {
                let sends = self.engine.in_flight();
                let index = (nth as usize).checked_rem(sends.len());
                let Some(send) = index.and_then(|it| sends.remove(it)) else { return Ok(false) };
                if choice != (Schedule::Deliver { nth: 0 }) {
                    self.engine.observer().0.audit.note_loss();
                }
                if let Schedule::Deliver { .. } = choice {
                    self.engine.deliver(send)?;
                }
                true
            }
            Schedule::Repeat { nth } => {
                let past = &self.engine.observer().0.delivered;
                let Some(age) = (nth as usize).checked_rem(past.len()) else { return Ok(false) };
                let send = past[past.len() - 1 - age].clone();
                self.engine.observer().0.audit.note_repeat();
                self.engine.deliver(send)?;
                self.engine.observer().0.delivered.pop();
                true
            }
            Schedule::Replay { partition, steps } => self.replay(place(partition), steps)?,
            Schedule::Snapshot { partition, of, compact } => {
                let (leader, standby) =
                    (self.engine.leader_mut(id(partition)), &mut self.standbys[place(partition)]);
                let snapshot = match of {
                    Role::Leader => leader.snapshot()?,
                    Role::Follower => standby.follower.snapshot()?,
                };
                if compact {
                    leader.log().compact().map_err(EngineError::from)?;
                    standby.is_restored = true;
                }
                let config = *leader.config();
                self.engine.observer().0.note_snapshot(&config, &snapshot);
                true
            }
            Schedule::Restart { partition, of: Role::Follower, .. } => {
                let leader = &self.engine.leaders()[place(partition)];
                self.standbys[place(partition)] = Standby::start(leader, &self.files)?;
                true
            }
            Schedule::Restart { partition, of: Role::Leader, uncommitted } => {
                let successor = Standby::start(self.engine.leader_mut(id(partition)), &self.files)?;
                self.crash(id(partition), uncommitted, successor.follower)?
            }
            Schedule::Failover { partition, uncommitted } => {
                let fresh = Standby::start(self.engine.leader_mut(id(partition)), &self.files)?;
                let successor = std::mem::replace(&mut self.standbys[place(partition)], fresh);
                self.crash(id(partition), uncommitted, successor.follower)?
            }
            Schedule::Upgrade {} => self.upgrade()?,
            Schedule::Pause { partition } | Schedule::Resume { partition } => {
                let pauses = matches!(choice, Schedule::Pause { .. });
                let leader = self.engine.leader_mut(id(partition));
                let was_paused = leader.is_paused();
                leader.set_paused(pauses);
                self.engine.observer().0.audit.note_paused(id(partition), pauses);
                was_paused != pauses
            }
            Schedule::InjectError { after_records } => {
                self.engine.inject_error(after_records as usize);
                self.engine.observer().0.audit.note_injected_error();
                true
            }
        })
    }

    fn replay(&mut self, index: usize, steps: Option<u32>) -> Result<bool, Halt> {
        let Standby { follower, is_restored } = &mut self.standbys[index];
        follower.set_clock(self.engine.now_ms().saturating_add(REPLICA_AHEAD_MS));
        let mut done = 0;
        while steps.is_none_or(|max_steps| done < max_steps) && follower.replay_next()? {
            done += 1;
        }
        let recovery = match (self.has_upgraded, *is_restored) {
            (true, _) => Recovery::Upgraded,
            (false, true) => Recovery::Restored,
            (false, false) => Recovery::Replayed,
        };
        self.engine.observer().0.note_replica_state(
            recovery,
            index,
            follower.position(),
            follower.state(),
        );
        Ok(done > 0)
    }

    /// The leader writes batches that it never commits, and its successor takes over. That one gets
    /// the commands again whose commits were held.
    fn crash(
        &mut self,
        partition: PartitionId,
        uncommitted: u32,
        mut successor: Follower,
    ) -> Result<bool, Halt> {
        successor.set_clock(self.engine.now_ms().saturating_add(REPLICA_AHEAD_MS));
        let leader = self.engine.leader_mut(partition);
        let lost = leader.uncommitted().to_vec();
        let first_lost = lost.first().map(|batch| batch.header().first_position);
        let committed = first_lost.map_or(leader.position(), |first| Position(first.0 - 1));
        let written = (0..uncommitted).take_while(|_| leader.process_next()).count();
        let mut successor = successor.promote()?;
        let recovery = if self.has_upgraded { Recovery::Upgraded } else { Recovery::TookOver };
        let index = partition.0 as usize - 1;
        self.engine.observer().0.note_replica_state(recovery, index, committed, successor.state());
        if !lost.is_empty() {
            lost_tail::write_again(&mut successor, committed, &lost)?;
        }
        let mut deposed = self.engine.replace_leader(successor);
        match deposed.commit(&mut Effects::default()) {
            Ok(()) if written + lost.len() > 0 => {
                Err(Failure::new("failover", "deposed", "a deposed leader could append").into())
            }
            Ok(()) | Err(EngineError::Store(StoreError::Deposed { .. })) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    fn upgrade(&mut self) -> Result<bool, Halt> {
        if self.engine.leaders()[0].config().release == Release::Current {
            return Ok(false);
        }
        self.has_upgraded = true;
        for index in 0..self.standbys.len() {
            // An upgrade is orderly, so the earlier release commits all that it has written.
            self.engine.commit_held(PartitionId(index as u32 + 1), Some(usize::MAX))?;
            let leader = &self.engine.leaders()[index];
            let config = Config { release: Release::Current, ..*leader.config() };
            self.crash(config.partition, 0, Follower::start(leader.log(), config)?)?;
            self.standbys[index] = Standby::start(&self.engine.leaders()[index], &self.files)?;
        }
        Ok(true)
    }
}

fn engine_sweep(sweep: Sweep) -> EngineSweep {
    match sweep {
        Sweep::Timers => EngineSweep::Timers,
        Sweep::JobTimeouts => EngineSweep::JobTimeouts,
        Sweep::JobBackoffs => EngineSweep::JobBackoffs,
        Sweep::Messages => EngineSweep::Messages,
        Sweep::Resends => EngineSweep::Resends,
    }
}
