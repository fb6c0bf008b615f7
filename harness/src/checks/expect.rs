//! `expect`: what the author of a case wrote beside its steps holds.

use twinrun_bpmn::ElementId;
use twinrun_generators::case::{Expectation, Label};
use twinrun_generators::observation::{Active, Observation};
use twinrun_generators::transcript::Reply;

use super::{Check, Trial};
use crate::driver::Run;
use crate::{Failure, Halt, Subject};

pub(super) struct Expect;

struct Unmet {
    rule: &'static str,
    about: String,
    expected: String,
    actual: String,
}

impl Check for Expect {
    fn name(&self) -> &'static str {
        "expect"
    }

    fn judge(&mut self, trial: &Trial<'_>, _: &mut dyn Subject) -> Result<bool, Halt> {
        let mut has_checked = false;
        for (number, step) in (1..).zip(&trial.case.steps) {
            let Some(expectation) = &step.expect else { continue };
            let mut observations = trial.run.observations();
            let Some((_, now)) = observations.find(|(step, _)| *step >= number) else { break };
            has_checked = true;
            if let Err(unmet) = compare(expectation, number, now, &trial.run) {
                let headline = format!("step {number} does not end as the case expects");
                let details = vec![
                    unmet.about,
                    format!("  expected   {}", unmet.expected),
                    format!("  engine     {}", unmet.actual),
                ];
                let failure = Failure::new(self.name(), unmet.rule, headline);
                return Err(Failure { step: Some(number), details, ..failure }.into());
            }
        }
        Ok(has_checked)
    }
}

fn compare(wanted: &Expectation, step: usize, now: &Observation, run: &Run) -> Result<(), Unmet> {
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
    let mut open: Vec<_> = roots.map(|instance| &instance.root).collect();
    let mut elements = Vec::new();
    while let Some(active) = open.pop() {
        elements.extend(keep(active).then_some(&active.element));
        open.extend(&active.children);
    }
    elements
}

fn list<'a>(elements: impl IntoIterator<Item = &'a ElementId>) -> String {
    let mut ids: Vec<_> = elements.into_iter().map(ElementId::as_str).collect();
    ids.sort_unstable();
    if ids.is_empty() { "nothing".to_owned() } else { ids.join(", ") }
}
