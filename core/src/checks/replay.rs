//! `replay`: a replaying engine reaches the processing engine's state, at every entry of the log.

use super::fresh_process::is_sampled;
use super::replica::{DIGEST, DIGEST_ELSEWHERE, Replica, Witness};
use super::{Capabilities, Check, Checked, Concern, Domain, Trial};
use crate::Halt;
use crate::log::{Log, Recovery, ReplicaStart};
use crate::search::CaseKind;

const WITNESS: Witness = Witness { check: "replay", who: "the replaying engine", label: "replay" };
const FRESH: Witness = Witness { who: "a fresh process", ..WITNESS };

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
        let mut has_compared = replay_logs(None, WITNESS, trial, subject)?;
        has_compared |= WITNESS.judge_reported(Recovery::Replayed, trial, subject)?;
        replay_in_fresh_process(trial, subject)?;
        Ok(Checked::held_if(has_compared))
    }
}

/// Replays each partition's log from its start, and says whether any state was compared.
fn replay_logs<D: Domain>(
    mut other_log: Option<&mut (dyn Log + 'static)>,
    witness: Witness,
    trial: &Trial<'_, D>,
    subject: &mut D::Subject,
) -> Result<bool, Halt> {
        let mut has_compared = false;
        for (partition, log) in (0..).zip(&trial.history(subject)?.logs) {
            let mut releases =
                log.chunk_by(|a, b| a.is_from_earlier_release == b.is_from_earlier_release);
            let Some(entries) = releases.next() else { continue };
            let is_earlier_release = entries[0].is_from_earlier_release;
            let start = ReplicaStart { partition, is_earlier_release, snapshot: None };
            let mut replica = Replica::start_in(other_log.as_deref_mut(), witness, trial, subject, start)?;
            replica.follow(entries, 0)?;
            has_compared |= replica.has_compared();

            // Whether the newer release understands the older one's entries is for `upgrade`.
            let Some(newer) = releases.next() else { continue };
            let start = ReplicaStart { is_earlier_release: false, ..start };
            let mut replica = Replica::start_in(other_log.as_deref_mut(), witness, trial, subject, start)?;
            if replica.reaches(entries)? {
                replica.follow(newer, 0)?;
            }
        }
    Ok(has_compared)
}

fn replay_in_fresh_process<D: Domain>(
    trial: &Trial<'_, D>,
    subject: &mut D::Subject,
) -> Result<(), Halt> {
    let Some(process) = trial.fresh_process else { return Ok(()) };
    if trial.is_generated && !is_sampled(trial.history(subject)?) {
        return Ok(());
    }
    let settings = serde_json::to_value(trial.case.to_bare_parts().settings);
    let settings = settings.expect("settings have a form in JSON");
    let work = &mut |log: &mut (dyn Log + 'static)| replay_logs(Some(log), FRESH, trial, subject).map(drop);
    let mut failure = match process.with_log(&settings, work) {
        Err(Halt::Failed(failure)) => failure,
        outcome => return outcome,
    };
    // A panic or a crash there is this check's finding too, since the engine here had none.
    if failure.check != FRESH.check {
        failure.headline = format!("in {}, {}", FRESH.who, failure.headline);
        failure.check = FRESH.check.to_owned();
    }
    if failure.rule == DIGEST {
        failure.rule = DIGEST_ELSEWHERE.to_owned();
    }
    let hint = "the same log replays in the test's own process: look for a static or a cache";
    Err(failure.with_details([hint.to_owned()]).into())
}
