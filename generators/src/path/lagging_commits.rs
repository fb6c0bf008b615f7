//! Commits that lag for a few moves, during which a leader may take a snapshot or crash.

use super::walker::Walker;
use crate::Feature::*;
use crate::case::{Action, Role, Schedule, Step};

impl Walker<'_> {
    /// Now and then holds back a partition's commits for the next few moves.
    pub fn begin_lag(&mut self) {
        if self.lagging.is_some() || !self.choices.allows(Race) {
            return;
        }
        if self.choices.uses(LaggingCommit, 2) {
            let partition = self.partition();
            let hold = Action::Schedule(Schedule::HoldCommits { partition });
            self.steps.push(Step { run: Some(0), ..hold.into() });
            self.extra_steps += 1;
            self.lagging = Some(partition);
            // A step that runs until idle would commit everything.
            self.moves_without_sweeps = self.moves_without_sweeps.max(self.choices.between(1, 3));
        }
    }

    /// Adds what can happen to an uncommitted tail: a snapshot holds it, a part of it is
    /// committed, a follower reads up to it, and a crash loses it.
    pub fn disturb_lag(&mut self) {
        self.lagging.take_if(|_| !self.is_racing);
        let Some(partition) = self.lagging else { return };
        let (of, batches) = (Role::Leader, Some(1 + self.choices.small(5) as u32));
        let compact = self.choices.uses(Compaction, 30);
        let choices = [
            (Snapshot, 60, Schedule::Snapshot { partition, of, compact }),
            (LaggingCommit, 30, Schedule::Commit { partition, batches }),
            (LaggingReplay, 15, Schedule::Replay { partition, steps: None }),
            (Restart, 50, Schedule::Restart { partition, of, uncommitted: 0 }),
            (Failover, 20, Schedule::Failover { partition, uncommitted: 0 }),
        ];
        // The tail is longest after the last move.
        if self.moves_without_sweeps == 0 || self.choices.chance(30) {
            for (feature, percent, choice) in choices {
                if self.choices.allows(feature) && self.choices.chance(percent) {
                    self.schedule(choice, 0);
                    self.extra_steps += 1;
                }
            }
        }
        if self.moves_without_sweeps == 0 {
            self.lagging = None;
        }
    }
}
