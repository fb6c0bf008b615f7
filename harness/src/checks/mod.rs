//! The checks that only BPMN engines get, and checks of your own.
//!
//! The recovery checks are those of [`twinrun_core::checks`], which any event-sourced system gets.

mod cleanup;
mod domain;
mod expect;
mod facts;
mod guarantees;
mod own;
mod progress;
mod reference;
mod rejected_steps;
mod repeats;

pub use domain::Bpmn;
pub(crate) use domain::{Engine, capabilities, is_crash};
pub use own::Check;
pub(crate) use own::Own;
use twinrun_reference::{Verdict, judge};

/// A case, and what a subject did with it.
pub type Trial<'a> = twinrun_core::checks::Trial<'a, Bpmn>;

/// The checks that only BPMN engines get. Those of one concern judge in this order.
pub(crate) fn of_engines() -> Vec<Box<dyn twinrun_core::checks::Check<Bpmn>>> {
    vec![
        Box::new(progress::Progress),
        Box::new(expect::Expect),
        Box::new(reference::Reference),
        Box::new(guarantees::Guarantees),
        Box::new(cleanup::Cleanup),
    ]
}

/// The reference model's opinion of a run, worked out once.
pub(crate) fn verdict<'a>(trial: &'a Trial<'_>) -> &'a Verdict {
    let profile = &trial.declaration.standard;
    trial.run.verdict.get_or_init(|| judge(trial.case, &trial.run.transcript, profile))
}

/// The lines of evidence for one thing that the engine did otherwise than expected.
fn evidence(about: &str, expected: &str, actual: &str) -> [String; 3] {
    [about.to_owned(), format!("  expected   {expected}"), format!("  engine     {actual}")]
}
