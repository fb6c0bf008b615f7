//! `redelivery`: an internal send or a message with an id, delivered twice, takes effect once.
//!
//! An idle engine that gets something for the second time must show no change. A repeat that races
//! with other work is for `reference` to judge.

use twinrun_generators::Feature;
use twinrun_generators::case::{Action, Command, START_MS, Schedule};
use twinrun_generators::observation::{Handle, Observation};
use twinrun_generators::transcript::{Happening, Reply};

use super::compare::changes;
use super::{Check, Trial};
use crate::subject::Declaration;
use crate::{Failure, Halt, Subject};

const NAME: &str = "redelivery";

/// The most sends that are repeated at the end of a case.
const MOST_REPEATS: usize = 64;

const SEND: (&str, &str) = ("send", "a send between partitions");
const MESSAGE: (&str, &str) = ("message", "a message with an id");

pub(super) struct Redelivery;

impl Check for Redelivery {
    fn name(&self) -> &'static str {
        NAME
    }

    fn supports(&self, subject: &Declaration) -> bool {
        subject.features.has(Feature::RepeatedSend) || subject.features.has(Feature::MessageId)
    }

    fn judge(&mut self, trial: &Trial<'_>, subject: &mut dyn Subject) -> Result<bool, Halt> {
        let mut has_checked = judge_repeat_steps(trial)?;
        let Some(end) = trial.run.idle() else { return Ok(has_checked) };
        let can_repeat =
            trial.declaration.has_log && trial.declaration.features.has(Feature::RepeatedSend);
        let deliveries = if can_repeat { trial.history(subject)?.deliveries } else { 0 };
        trial.spend_injected_error(subject)?;
        if deliveries > 0 {
            // What is broken before any repeat is for `invariants` to report.
            let is_sound = trial.declaration.audits && subject.audit()?.is_none();
            for nth in 0..deliveries.min(MOST_REPEATS) as u32 {
                subject.schedule(Schedule::Repeat { nth })?;
            }
            has_checked |= expect_no_change(trial, subject, end, SEND)?;
            // Only the subject can tell of an effect that no observation shows.
            if is_sound && let Some(violation) = subject.audit()? {
                return Err(violation.into_failure(self.name()));
            }
        }
        let messages = buffered_messages(trial);
        if !messages.is_empty() {
            for message in messages {
                subject.submit(trial.next_ticket(), message, &[])?;
            }
            has_checked |= expect_no_change(trial, subject, end, MESSAGE)?;
        }
        Ok(has_checked)
    }
}

/// Judges the case's own repeats that fall between two idle moments. Says whether there were any.
fn judge_repeat_steps(trial: &Trial<'_>) -> Result<bool, Halt> {
    let mut has_checked = false;
    let pairs = trial.run.observations().zip(trial.run.observations().skip(1));
    for ((previous, before), (step, after)) in pairs {
        let action = &trial.case.steps[step - 1].action;
        if previous + 1 == step && matches!(action, Action::Schedule(Schedule::Repeat { .. })) {
            has_checked |= trial.case.settings.partitions > 1;
            expect_equal(step, before, after, SEND)?;
        }
    }
    Ok(has_checked)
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

fn expect_no_change(
    trial: &Trial<'_>,
    subject: &mut dyn Subject,
    before: &Observation,
    (rule, what): (&str, &str),
) -> Result<bool, Halt> {
    if subject.run(trial.run.until_idle())?.gave_up {
        let headline = format!("{what}, delivered again, keeps the engine from going idle");
        return Err(Failure::new(NAME, rule, headline).into());
    }
    expect_equal(trial.run.step, before, &subject.observe()?, (rule, what)).map(|()| true)
}

fn expect_equal(
    step: usize,
    before: &Observation,
    after: &Observation,
    (rule, what): (&str, &str),
) -> Result<(), Halt> {
    let Some(divergence) = changes(step, before, after) else { return Ok(()) };
    let headline = format!("{what}, delivered again, took effect again");
    let failure = divergence.into_failure(NAME, headline, ["before", "after"]);
    Err(Failure { rule: rule.to_owned(), ..failure }.into())
}
