//! `upgrade`: a newer release replays an older one's log to the same state, and an older one stops
//! at an entry that it does not know.

use super::replica::{Replica, Witness};
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;
use crate::log::{Recovery, ReplicaStart};

const NEWER: Witness = Witness { check: "upgrade", who: "the newer release", label: "newer" };
const OLDER: Witness = Witness { check: "upgrade", who: "the older release", label: "older" };

pub(super) struct Upgrade;

impl<D: Domain> Check<D> for Upgrade {
    fn name(&self) -> &'static str {
        NEWER.check
    }

    fn concern(&self) -> Concern {
        Concern::Replicas
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.has_log && subject.upgrades
    }

    fn expected_within(&self) -> Option<u64> {
        Some(super::MANY_CASES)
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        if !D::starts_as_earlier_release(trial.case) {
            return Ok(Checked::Nothing);
        }
        let mut has_compared = false;
        for (partition, log) in (0..).zip(&trial.history(subject)?.logs) {
            let start = ReplicaStart { partition, ..ReplicaStart::default() };
            let mut newer = Replica::start(NEWER, trial, subject, start)?;
            newer.follow(log, 0)?;
            has_compared |= newer.has_compared();
            let (old, new) = log.split_at(log.partition_point(|it| it.is_from_earlier_release));
            if new.is_empty() {
                continue;
            }
            // It may stop at any newer entry. If it carries on, it must have understood.
            let start = ReplicaStart { is_earlier_release: true, ..start };
            let mut older = Replica::start(OLDER, trial, subject, start)?;
            older.follow(old, u64::MAX)?;
            for entry in new {
                if older.offer(entry)?.is_err() {
                    break;
                }
                older.compare(entry)?;
            }
        }
        has_compared |= NEWER.judge_reported(Recovery::Upgraded, trial, subject)?;
        Ok(Checked::held_if(has_compared))
    }
}
