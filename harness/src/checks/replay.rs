//! `replay`: a replaying engine reaches the processing engine's state, at every entry of the log.

use super::compare::{Replica, Witness};
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::subject::log::{Recovery, ReplicaStart};
use crate::{Halt, Subject};

const WITNESS: Witness = Witness { check: "replay", who: "the replaying engine", label: "replay" };

pub(super) struct Replay;

impl Check for Replay {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.has_log
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let mut has_compared = false;
        for (partition, log) in (0..).zip(&trial.history(subject)?.logs) {
            let mut releases =
                log.chunk_by(|a, b| a.is_from_earlier_release == b.is_from_earlier_release);
            let Some(entries) = releases.next() else { continue };
            let is_earlier_release = entries[0].is_from_earlier_release;
            let start = ReplicaStart { partition, is_earlier_release, snapshot: None };
            Replica::start(WITNESS, trial, subject, start)?.follow(entries, 0)?;
            has_compared |= entries.iter().any(|entry| entry.state.is_some());

            // Whether the newer release understands the older one's entries is for `upgrade`.
            let Some(newer) = releases.next() else { continue };
            let start = ReplicaStart { is_earlier_release: false, ..start };
            let mut replica = Replica::start(WITNESS, trial, subject, start)?;
            if replica.reaches(entries)? {
                replica.follow(newer, 0)?;
            }
        }
        Ok(WITNESS.judge_sightings(Recovery::Replayed, trial, subject)? || has_compared)
    }
}
