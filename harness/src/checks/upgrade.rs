//! `upgrade`: a newer release replays an older one's log to the same state, and an older one stops
//! at an entry that it does not know.

use twinrun_generators::Feature;

use super::compare::{Replica, Witness};
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::subject::log::{Recovery, ReplicaStart};
use crate::{Halt, Subject};

const NEWER: Witness = Witness { check: "upgrade", who: "the newer release", label: "newer" };
const OLDER: Witness = Witness { check: "upgrade", who: "the older release", label: "older" };

pub(super) struct Upgrade;

impl Check for Upgrade {
    fn name(&self) -> &'static str {
        NEWER.check
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.has_log && subject.features.has(Feature::Upgrade)
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        if !trial.case.settings.earlier_release {
            return Ok(false);
        }
        for (partition, log) in (0..).zip(&trial.history(subject)?.logs) {
            let start = ReplicaStart { partition, ..ReplicaStart::default() };
            Replica::start(NEWER, trial, subject, start)?.follow(log, 0)?;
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
        NEWER.judge_sightings(Recovery::Upgraded, trial, subject)?;
        Ok(true)
    }
}
