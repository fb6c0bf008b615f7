//! `ban`: an unexpected error stops its instance, which can then only be canceled.
//!
//! The reference model abstains from the first ban on, so these rules are all that judges one.

use crate::Key;
use crate::records::{
    Body, Command, ConditionalSubscriptionCommand, Effect, Event, JobBatchEvent, Origin,
    ProcessInstanceBatchCommand, ProcessInstanceCommand, Record, RejectionType,
};
use crate::state::{Phase, State, Wording};

use super::{Verdict, broken, ensure, evidence};

/// Whether a waiting command is for a banned instance, and does not serve to end it.
pub(super) fn must_refuse(state: &State, key: Key, command: &Command) -> bool {
    let terminates =
        matches!(command, Command::ProcessInstanceBatch(ProcessInstanceBatchCommand::Terminate(_)));
    is_banned(state, key, command) && !terminates && !stops_element(command)
}

/// Judges a batch that rejects its command and so has changed nothing, but for a ban.
pub(super) fn check_rejection(words: Wording, origin: Origin, record: &Record) -> Verdict {
    let state = words.state;
    let Body::Rejection { command, rejection } = &record.body else { return Ok(()) };
    if rejection.kind == RejectionType::ProcessingError {
        let is_spared = matches!(origin, Origin::Client(_))
            || instance_of(state, record.key, command).is_none();
        let headline = "an unexpected error has lost a command, and not banned its instance";
        let holds = is_spared || is_banned(state, record.key, command);
        return ensure(holds, "ban-missing", headline, || {
            evidence(words.record(record), "its process instance is banned", "it is not banned")
        });
    }
    let can_stop = state.instances.elements.get(&record.key).is_some_and(|element| {
        let is_target = element.value.parent_key().is_none() || origin == Origin::FollowUp;
        let is_repeat = origin != Origin::FollowUp
            && state.instances.trigger(record.key, Effect::Cancel).is_some()
            && !is_banned(state, record.key, command);
        is_target && !is_repeat && element.phase != Phase::Terminating
    });
    let headline = "the termination of a running element is rejected";
    ensure(!(can_stop && stops_element(command)), "ban-cancel", headline, || {
        evidence(words.of(record.key), "it begins to terminate", words.record(record))
    })
}

/// No sweep and no worker takes up the work of a banned instance. A sweep that was split may have
/// found it before the ban, and its command must then be refused like any other.
pub(super) fn check_work(words: Wording, records: &[Record], has_split_sweep: bool) -> Verdict {
    let state = words.state;
    let banned = &state.bookkeeping.banned;
    let is_taken_up = |record: &&Record| match &record.body {
        _ if banned.is_empty() => false,
        Body::Command { command, origin: Origin::Sweep } => {
            !has_split_sweep && is_banned(state, record.key, command)
        }
        Body::Event { event: Event::JobBatch(JobBatchEvent::Activated(batch)), .. } => {
            batch.jobs.iter().any(|(_, job)| banned.contains(&job.owner.process_instance_key))
        }
        _ => false,
    };
    let Some(record) = records.iter().find(is_taken_up) else { return Ok(()) };
    let expected = "no sweep or worker takes its work";
    let details = evidence("a banned process instance", expected, words.record(record));
    broken("ban-work", "a banned instance's timer or job is taken up", details)
}

fn stops_element(command: &Command) -> bool {
    use ProcessInstanceCommand::{Cancel, TerminateElement};
    matches!(command, Command::ProcessInstance(Cancel | TerminateElement(_)))
}

fn is_banned(state: &State, key: Key, command: &Command) -> bool {
    let banned = &state.bookkeeping.banned;
    !banned.is_empty() && instance_of(state, key, command).is_some_and(|it| banned.contains(&it))
}

/// Keys are unique, so the row with the command's key tells which process instance the command is
/// for.
fn instance_of(state: &State, key: Key, command: &Command) -> Option<Key> {
    let element_key = match command {
        Command::ProcessInstance(
            ProcessInstanceCommand::ActivateElement(it)
            | ProcessInstanceCommand::ActivateWithLocals(it),
        ) => it.flow_scope_key,
        Command::ConditionalSubscription(ConditionalSubscriptionCommand::Trigger(it)) => {
            it.owner.element_instance_key
        }
        _ => (state.jobs.jobs.get(&key).map(|job| &job.value.owner))
            .or_else(|| state.timers.timers.get(&key).map(|timer| &timer.owner))
            .or_else(|| state.incidents.incidents.get(&key).map(|incident| &incident.owner))
            .or_else(|| state.user_tasks.tasks.get(&key).map(|task| &task.owner))
            .map_or(key, |owner| owner.element_instance_key),
    };
    Some(state.instances.elements.get(&element_key)?.value.process_instance_key)
}
