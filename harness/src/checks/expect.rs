//! `expect`: what the author of a case wrote beside its steps holds, and each step does something.

use twinrun_bpmn::ElementId;
use twinrun_core::checks::{Check, Checked, Concern, name_of_step};
use twinrun_generators::case::{Command, Expectation, Label};
use twinrun_generators::observation::{Active, Observation};
use twinrun_generators::transcript::Reply;

use super::{Bpmn, Engine, Trial, evidence};
use crate::driver::Run;
use crate::{Failure, Halt};

pub(super) struct Expect;

struct Unmet {
    rule: &'static str,
    about: String,
    expected: String,
    actual: String,
}

impl Check<Bpmn> for Expect {
    fn name(&self) -> &'static str {
        "expect"
    }

    fn concern(&self) -> Concern {
        Concern::Behaviour
    }

    /// Only stored cases have expectations.
    fn expected_within(&self) -> Option<u64> {
        None
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut Engine) -> Result<Checked, Halt> {
        let run = &trial.run;
        let steps = (1..).zip(&trial.case.steps).map(|(number, it)| (number, it.expect.as_deref()));
        let mut has_checked = false;
        for (number, wanted) in [(0, None)].into_iter().chain(steps) {
            let mut outcome = Ok(());
            if trial.is_written_by_hand {
                outcome = has_effect(wanted, number, run);
            }
            if let Some(wanted) = wanted {
                has_checked = true;
                outcome = outcome.and_then(|()| compare(wanted, number, run));
            }
            if let Err(Unmet { rule, about, expected, actual }) = outcome {
                let headline = format!("{} does not end as the case expects", name_of_step(number));
                let failure = Failure::new(self.name(), rule, headline).after_step(number);
                return Err(failure.with_details(evidence(&about, &expected, &actual)).into());
            }
        }
        Ok(Checked::held_if(has_checked))
    }
}

/// A step that does nothing lets the case pass without testing what its author meant it to.
fn has_effect(wanted: Option<&Expectation>, step: usize, run: &Run) -> Result<(), Unmet> {
    let unmet = |rule, about: &str, expected: &str, actual| {
        Err(Unmet { rule, about: about.to_owned(), expected: expected.to_owned(), actual })
    };
    if run.steps_without_target.contains(&step) && !wanted.is_some_and(|it| it.no_target) {
        let about =
            "its target; if there is meant to be none, add \"expect\": {\"no_target\": true}";
        return unmet("no-target", about, "something to act on", "nothing".to_owned());
    }
    let expects_rejection = wanted.is_some_and(|it| it.rejected.is_some());
    match run.commands().find(|(number, ..)| *number == step) {
        Some((_, Command::Deploy { .. } | Command::Create { .. }, Some(Reply::Rejected(kind))))
            if !expects_rejection =>
        {
            let about = "the command; if it is meant to be rejected, say so in its \"expect\"";
            unmet("accepted", about, "accepted", format!("rejected: {kind}"))
        }
        _ => Ok(()),
    }
}

fn compare(wanted: &Expectation, step: usize, run: &Run) -> Result<(), Unmet> {
    let Some((_, now)) = run.observations().find(|(number, _)| *number >= step) else {
        return require("idle", "the engine".into(), "goes idle".into(), "never does".into());
    };
    if wanted.no_target && !run.steps_without_target.contains(&step) {
        return require("no-target", "its target".into(), "none".into(), "there is one".into());
    }
    if let Some(rejection) = wanted.rejected {
        let actual = match run.commands().find(|(number, ..)| *number == step) {
            Some((.., Some(Reply::Rejected(actual)))) => format!("rejected: {actual}"),
            Some((.., Some(_))) => "accepted".to_owned(),
            Some((.., None)) => "no reply".to_owned(),
            None => "not sent, since its target does not exist".to_owned(),
        };
        require("rejected", "the command".into(), format!("rejected: {rejection}"), actual)?;
    }
    for (label, elements) in &wanted.waiting {
        let actual = select(now, label, |active| active.children.is_empty());
        require("waiting", format!("instance {label} waits at"), list(elements), list(actual))?;
    }
    for (label, elements) in &wanted.incidents {
        let actual = select(now, label, |active| !active.incidents.is_empty());
        let about = format!("instance {label} has incidents at");
        require("incidents", about, list(elements), list(actual))?;
    }
    for (label, elements) in &wanted.completed {
        let so_far = run.observations().take_while(|(number, _)| *number < step);
        let completed = so_far.flat_map(|(_, it)| &it.completed).chain(&now.completed);
        let completed: Vec<_> = completed.filter(|it| it.0 == *label).map(|it| &it.1).collect();
        let actual = elements.iter().filter(|element| completed.contains(element));
        let about = format!("instance {label} has completed");
        require("completed", about, list(elements), list(actual))?;
    }
    for (label, variables) in &wanted.variables {
        let instance = now.instances.iter().find(|instance| instance.label == *label);
        for (name, value) in variables {
            let actual = match instance.map(|instance| instance.root.variables.get(name)) {
                Some(Some(actual)) => actual.to_string(),
                Some(None) => "not set".to_owned(),
                None => "no such live instance".to_owned(),
            };
            let about = format!("instance {label}, variable {name}");
            require("variables", about, value.to_string(), actual)?;
        }
    }
    Ok(())
}

fn require(
    rule: &'static str,
    about: String,
    expected: String,
    actual: String,
) -> Result<(), Unmet> {
    if expected == actual { Ok(()) } else { Err(Unmet { rule, about, expected, actual }) }
}

fn select<'a>(
    now: &'a Observation,
    label: &Label,
    keep: fn(&Active) -> bool,
) -> Vec<&'a ElementId> {
    let roots = now.instances.iter().filter(|instance| instance.label == *label);
    let all = roots.flat_map(|instance| instance.root.subtree());
    all.filter(|active| keep(active)).map(|active| &active.element).collect()
}

fn list<'a>(elements: impl IntoIterator<Item = &'a ElementId>) -> String {
    let mut ids: Vec<_> = elements.into_iter().map(ElementId::as_str).collect();
    ids.sort_unstable();
    if ids.is_empty() { "nothing".to_owned() } else { ids.join(", ") }
}
