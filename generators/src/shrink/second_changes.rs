//! Second changes that make up for a side effect of the first. Removing a node or a step can shift
//! the timing of a race, leave a later step without a target, or drop the variables that chose the
//! path.

use crate::Case;
use crate::case::{Action, Command, Schedule, Settings};

/// By how many batches a step's `run` is changed, to find a race again.
const MAX_SHIFT: u32 = 9;

/// The variant with one more change each.
pub(super) fn of(before: &Case, variant: &Case) -> Vec<Case> {
    let mut second_changes = Vec::new();
    let mut add = |change: &dyn Fn(&mut Case)| {
        let mut case = variant.clone();
        change(&mut case);
        second_changes.push(case);
    };
    let last = variant.steps.len().saturating_sub(1);
    let changes_timing = variant.settings != before.settings
        || variant.steps.len() != before.steps.len()
        || variant.models.iter().map(|it| it.xml()).ne(before.models.iter().map(|it| it.xml()));
    let is_faster = variant.settings.batch_limit < before.settings.batch_limit;
    let reach = if is_faster { 3 * MAX_SHIFT } else { MAX_SHIFT };
    for (place, step) in variant.steps.iter().enumerate().filter(|_| changes_timing) {
        if let Some(pace) = step.run.filter(|_| place < last) {
            nearby(pace, reach).for_each(|pace| add(&|case| case.steps[place].run = Some(pace)));
        }
        if let Action::Schedule(Schedule::Replay { partition, steps: Some(steps) }) = step.action {
            let replay =
                |steps| Action::Schedule(Schedule::Replay { partition, steps: Some(steps) });
            nearby(steps, reach)
                .for_each(|steps| add(&|case| case.steps[place].action = replay(steps)));
        }
    }
    if variant.flow_nodes() < before.flow_nodes() {
        (0..variant.steps.len()).for_each(|place| add(&|case| drop(case.steps.remove(place))));
        if variant.settings.batch_limit != Settings::default().batch_limit {
            (1..=6).for_each(|limit| add(&|case| case.settings.batch_limit = limit));
        }
    }
    if variant.steps.len() < before.steps.len() {
        add(&|case| hoist_variables(before, case));
        // Try to move the clock in one step by as much as all steps did before.
        let total_ms = before.steps.iter().filter_map(|step| match step.action {
            Action::Advance { ms } => Some(ms),
            _ => None,
        });
        let advance = Action::Advance { ms: total_ms.fold(0, i64::saturating_add) };
        for (place, step) in variant.steps.iter().enumerate() {
            if matches!(step.action, Action::Advance { .. }) {
                add(&|case| case.steps[place].action = advance.clone());
            }
        }
    }
    second_changes
}

/// The numbers around one, nearest first. There are fewer above it than below, as a smaller case
/// has less to do.
fn nearby(number: u32, reach: u32) -> impl Iterator<Item = u32> {
    let around = move |shift| {
        [number.checked_sub(shift), (3 * shift <= reach).then(|| number.saturating_add(shift))]
    };
    (1..=reach).flat_map(around).flatten()
}

/// Gives new instances the variables of the steps that have gone.
fn hoist_variables(before: &Case, case: &mut Case) {
    let gone =
        before.steps.iter().filter(|step| !case.steps.iter().any(|it| it.action == step.action));
    let variables: Vec<_> =
        gone.filter_map(|step| step.action.clone().variables_mut().cloned()).flatten().collect();
    for step in &mut case.steps {
        if let Action::Client(Command::Create { variables: first, .. }) = &mut step.action {
            first.extend(variables.iter().cloned());
        }
    }
}
