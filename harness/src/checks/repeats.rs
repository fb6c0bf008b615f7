//! What the check `redelivery` repeats: sends between partitions, and messages with an id.
//!
//! An idle engine that gets something for the second time must show no change. A repeat that races
//! with other work is for `reference` to judge.

use twinrun_core::checks::{Repeat, RunDifference};
use twinrun_generators::Feature;
use twinrun_generators::case::{Action, Command, START_MS, Schedule};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::transcript::{Happening, Reply};

use super::facts::changes;
use super::{Engine, Trial};
use crate::{Failure, Halt};

const CHECK: &str = "redelivery";

/// The most sends that are repeated at the end of a case.
const MAX_REPEATS: usize = 64;

/// What can be repeated: the rule, and the thing in words.
type Kind = (&'static str, &'static str);
const SEND: Kind = ("send", "a send between partitions");
const MESSAGE: Kind = ("message", "a message with an id");

/// The case's own repeats, and then one of its last sends and one of its buffered messages.
pub(super) fn deliver_again(trial: &Trial<'_>, subject: &mut Engine) -> Result<Vec<Repeat>, Halt> {
    let has_changed = |repeats: &[Repeat]| repeats.iter().any(|repeat| repeat.change.is_some());
    let mut repeats = repeat_steps(trial);
    let Some(end) = trial.run.idle().filter(|_| !has_changed(&repeats)) else { return Ok(repeats) };
    let can_repeat =
        trial.declaration.has_log && trial.declaration.features.has(Feature::RepeatedSend);
    let deliveries = if can_repeat { trial.history(subject)?.deliveries } else { 0 };
    trial.run.spend_injected_error(subject)?;
    if deliveries > 0 {
        // What is broken before any repeat is for `invariants` to report.
        let is_sound = trial.declaration.audits && subject.audit()?.is_none();
        for nth in 0..deliveries.min(MAX_REPEATS) as u32 {
            subject.schedule(Schedule::Repeat { nth })?;
        }
        repeats.push(settle(trial, subject, end, SEND)?);
        if has_changed(&repeats) {
            return Ok(repeats);
        }
        // Only the subject can tell of an effect that no observation shows.
        if is_sound && let Some(violation) = subject.audit()? {
            return Err(violation.into_failure(CHECK));
        }
    }
    let messages = buffered_messages(trial);
    if !messages.is_empty() {
        for message in messages {
            subject.submit(trial.run.next_ticket(), message, &[])?;
        }
        repeats.push(settle(trial, subject, end, MESSAGE)?);
    }
    Ok(repeats)
}

/// The case's own repeats that fall between two idle moments.
fn repeat_steps(trial: &Trial<'_>) -> Vec<Repeat> {
    let mut repeats = Vec::new();
    let pairs = trial.run.observations().zip(trial.run.observations().skip(1));
    for ((previous, before), (step, after)) in pairs {
        let action = &trial.case.steps[step - 1].action;
        if previous + 1 == step && matches!(action, Action::Schedule(Schedule::Repeat { .. })) {
            let change = changes(step, before, after);
            // With one partition there is no send to repeat.
            if change.is_some() || trial.case.settings.partitions > 1 {
                repeats.push(repeat(SEND, change));
            }
        }
    }
    repeats
}

/// The accepted messages with an id whose time to live has not run out.
fn buffered_messages(trial: &Trial<'_>) -> Vec<Command<Handle>> {
    let mut sent_ms = START_MS;
    let mut messages = Vec::new();
    for entry in &trial.run.transcript {
        match &entry.happening {
            Happening::Clock { now_ms } => sent_ms = *now_ms,
            Happening::Sent {
                command: command @ Command::PublishMessage { id, time_to_live_ms, .. },
                reply: Some(Reply::Accepted),
            } if !id.is_empty() && sent_ms.saturating_add(*time_to_live_ms) > trial.run.now_ms => {
                messages.extend(command.clone().resolve(|_, _| None));
            }
            _ => {}
        }
    }
    messages
}

/// Lets the subject work on what it has got again, and says what that changed.
fn settle(
    trial: &Trial<'_>,
    subject: &mut Engine,
    before: &Observation,
    (rule, what): Kind,
) -> Result<Repeat, Halt> {
    if subject.run(trial.run.until_idle())?.gave_up {
        let headline = format!("{what}, delivered again, keeps the engine from going idle");
        return Err(Failure::new(CHECK, rule, headline).into());
    }
    Ok(repeat((rule, what), changes(trial.run.step, before, &subject.observe()?)))
}

fn repeat((rule, what): Kind, change: Option<RunDifference>) -> Repeat {
    Repeat { rule: rule.to_owned(), what: what.to_owned(), change }
}
