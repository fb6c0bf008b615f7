//! The smallest case that shows a finding. The user's files stay as they are.

use twinrun_bpmn::{ElementId, Variables};

use super::replay::Run;
use twinrun_generators::Case;
use twinrun_reference::case::{Action, Expectation, Model, Step};
use twinrun_reference::observation::Active;

/// Shrinking tries at most about this many steps in all.
const MAX_WORK: usize = 20_000;

/// Leaves out each step and each variable that the finding does not need.
pub(super) fn case(models: &[Model], mut best: Run, is_shown: &dyn Fn(&Run) -> bool) -> Case {
    let mut tries_left = MAX_WORK / best.actions.len().max(1);
    let mut attempt = |best: &mut Run, change: &dyn Fn(&mut Vec<Action>)| {
        if tries_left == 0 {
            return;
        }
        let mut actions = best.actions.clone();
        change(&mut actions);
        if actions == best.actions {
            return;
        }
        tries_left -= 1;
        let run = Run::of(models, actions);
        if run.rests && is_shown(&run) {
            *best = run;
        }
    };
    for at in (0..best.actions.len()).rev() {
        attempt(&mut best, &|actions| drop(actions.remove(at)));
    }
    for at in (0..best.actions.len()).rev() {
        attempt(&mut best, &|actions| {
            actions[at].variables_mut().into_iter().for_each(Variables::clear)
        });
        for name in best.actions[at].variables_mut().cloned().unwrap_or_default().keys() {
            attempt(&mut best, &|actions| {
                drop(actions[at].variables_mut().map(|all| all.remove(name)))
            });
        }
    }
    let mut steps: Vec<_> = best.actions.iter().cloned().map(Step::from).collect();
    if let Some(last) = steps.last_mut() {
        last.expect = Some(Box::new(expectation(&best)));
    }
    Case { models: models.to_vec(), steps, ..Case::default() }
}

/// Where each instance waits and has incidents, for an engine to confirm.
fn expectation(run: &Run) -> Expectation {
    let mut expectation = Expectation::default();
    for instance in &run.observation.instances {
        let mut pending = vec![&instance.root];
        while let Some(active @ Active { element, .. }) = pending.pop() {
            let note = |list: &mut Vec<ElementId>, applies: bool| {
                list.extend(applies.then(|| element.clone()))
            };
            note(
                expectation.waiting.entry(instance.label.clone()).or_default(),
                active.children.is_empty(),
            );
            note(
                expectation.incidents.entry(instance.label.clone()).or_default(),
                !active.incidents.is_empty(),
            );
            pending.extend(&active.children);
        }
    }
    expectation
}
