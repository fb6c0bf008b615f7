//! `guarantees`: what users rely on, judged from the transcript and the models alone.
//!
//! The reference model runs an algorithm, and an engine that shares a mistake with that algorithm
//! passes. These rules run nothing. Each one only counts what the engine showed, and keeps silent
//! wherever something that it cannot see could explain the count.

mod commands;
mod jobs;
mod messages;
mod nodes;
mod timers;
mod tokens;
mod window;

use twinrun_core::checks::{Check, Checked, Concern};
use twinrun_generators::case::Settings;

use self::nodes::Nodes;
use super::{Bpmn, Engine, Trial, evidence};
use crate::{Failure, Halt};

const NAME: &str = "guarantees";

/// Whether a rule had something to check, or how it is broken.
type Outcome = Result<bool, Box<Failure>>;

pub(super) struct Guarantees;

impl Check<Bpmn> for Guarantees {
    fn name(&self) -> &'static str {
        NAME
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    /// A subject that shows little, and has no task that waits, gives these rules nothing to count.
    fn expected_within(&self) -> Option<u64> {
        None
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut Engine) -> Result<Checked, Halt> {
        check(trial).map(Checked::held_if).map_err(|failure| (*failure).into())
    }
}

fn check(trial: &Trial<'_>) -> Outcome {
    // An engine may refuse any step of its own whose records do not fit in a batch.
    if trial.case.settings.batch_limit_bytes < Settings::default().batch_limit_bytes {
        return Ok(false);
    }
    let profile = &trial.declaration.standard;
    let nodes = Nodes::of(trial.case);
    let windows = window::all(&trial.run.transcript);
    let mut has_checked = false;
    for window in &windows {
        has_checked |= commands::check(window, profile.sight)?;
        if profile.sight.details && profile.sight.all_completed {
            has_checked |= messages::check(window, &nodes)?;
            has_checked |= timers::check(window, &nodes)?;
            has_checked |= jobs::check(window)?;
            has_checked |= tokens::check_instances(window, &nodes)?;
        }
    }
    Ok(tokens::check_flows(&windows, &nodes, profile)? || has_checked)
}

/// The failure of a rule at a step, with what was expected and what the engine showed.
fn broken(
    rule: &str,
    step: usize,
    headline: &str,
    [about, expected, actual]: [String; 3],
) -> Outcome {
    let failure = Failure::new(NAME, rule, headline).after_step(step);
    Err(Box::new(failure.with_details(evidence(&about, &expected, &actual))))
}
