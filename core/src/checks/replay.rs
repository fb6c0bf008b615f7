//! `replay`: a replaying engine reaches the processing engine's state, at every entry of the log.

use super::replica::{Replica, Witness};
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;
use crate::log::{Recovery, ReplicaStart};

const WITNESS: Witness = Witness { check: "replay", who: "the replaying engine", label: "replay" };

pub(super) struct Replay;

impl<D: Domain> Check<D> for Replay {
    fn name(&self) -> &'static str {
        WITNESS.check
    }

    fn concern(&self) -> Concern {
        Concern::Replicas
    }

    fn supports(&self, subject: &Capabilities) -> bool {
        subject.has_log
    }

    fn judge(&mut self, trial: &Trial<'_, D>, subject: &mut D::Subject) -> Result<Checked, Halt> {
        let mut has_compared = false;
        for (partition, log) in (0..).zip(&trial.history(subject)?.logs) {
            let mut releases =
                log.chunk_by(|a, b| a.is_from_earlier_release == b.is_from_earlier_release);
            let Some(entries) = releases.next() else { continue };
            let is_earlier_release = entries[0].is_from_earlier_release;
            let start = ReplicaStart { partition, is_earlier_release, snapshot: None };
            let mut replica = Replica::start(WITNESS, trial, subject, start)?;
            replica.follow(entries, 0)?;
            has_compared |= replica.has_compared();

            // Whether the newer release understands the older one's entries is for `upgrade`.
            let Some(newer) = releases.next() else { continue };
            let start = ReplicaStart { is_earlier_release: false, ..start };
            let mut replica = Replica::start(WITNESS, trial, subject, start)?;
            if replica.reaches(entries)? {
                replica.follow(newer, 0)?;
            }
        }
        has_compared |= WITNESS.judge_reported(Recovery::Replayed, trial, subject)?;
        super::fresh_process::replay_there(WITNESS.check, trial, subject)?;
        Ok(Checked::held_if(has_compared))
    }
}
