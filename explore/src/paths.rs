//! Whole paths of one instance, with the inputs that a model expects.

use std::collections::BTreeSet;

use twinrun_bpmn::Text;
use twinrun_generators::{Case, Choices};
use twinrun_reference::case::{Action, Command, Expectation, Step};
use twinrun_reference::observation::ErrorType;

use crate::run::Run;
use crate::user_models::assumed::RESULT_PREFIX;
use crate::user_models::{Aim, CaseGenerator, Group, ValueFinder};
use crate::{Exploration, chance};

/// One move of the clock in a walk fires at most this many timers in turn.
const MAX_FIRINGS: usize = 3;
/// The kinds of route that a walk can take, from the shortest to the least steered.
const ROUTE_KINDS: usize = 6;

/// A walk sends each variable that is read later, also those that the model sets itself. This
/// leaves out all but the model's inputs, unless the walk then goes another way.
pub(crate) fn with_inputs_only(walk: Case, finder: &ValueFinder, inputs: &BTreeSet<Text>) -> Case {
    let mut lean = walk.clone();
    for action in lean.steps.iter_mut().map(|step| &mut step.action) {
        let is_free = match &*action {
            Action::Client(Command::Create { .. }) => true,
            Action::Client(
                Command::CompleteJob { at, .. } | Command::CompleteUserTask { at, .. },
            ) => {
                let mut places = at.element.iter().flat_map(|id| finder.graph.named(id));
                places.all(|it| {
                    finder.graph.node(it).outputs.is_empty() && finder.exact_supply(it).is_none()
                })
            }
            _ => false,
        };
        if let Some(variables) = action.variables_mut().filter(|_| is_free) {
            variables.retain(|name, _| inputs.contains(name) || name.starts_with(RESULT_PREFIX));
        }
    }
    let outcome = |case: &Case| {
        let run = Run::of(&case.models, case.steps.iter().map(|step| step.action.clone()));
        (run.has_incident(), run.history)
    };
    if lean.steps == walk.steps {
        return lean;
    }
    let (of_lean, of_walk) = (outcome(&lean), outcome(&walk));
    let only_surplus_raises_an_incident = of_walk.0 && !of_lean.0;
    if of_lean == of_walk || only_surplus_raises_an_incident { lean } else { walk }
}

/// Takes the steps of a walk that belong to its first instance, and calls `after_each` until that
/// says no. The clock moves only to the moments at which a timer is due.
pub(crate) fn follow(walk: Case, run: &mut Run, after_each: &mut dyn FnMut(&Run) -> bool) {
    let mut walk_ms = run.world.now_ms();
    for action in walk.steps.into_iter().map(|step| step.action) {
        let mut take = |run: &mut Run, action| {
            run.take(action)
                && run.is_idle
                && after_each(run)
                && !run.observation.instances.is_empty()
        };
        match action {
            Action::Client(Command::Deploy { .. }) | Action::Schedule(_) => {}
            Action::Advance { ms } => {
                walk_ms += ms;
                for _ in 0..MAX_FIRINGS {
                    let Some(due_ms) = run.world.next_due_ms().filter(|&due| due <= walk_ms) else {
                        break;
                    };
                    let ms = (due_ms - run.world.now_ms()).max(1);
                    if !take(run, Action::Advance { ms }) {
                        return;
                    }
                }
            }
            action => {
                if !take(run, action) {
                    return;
                }
            }
        }
    }
}

/// The different ones among `count` random paths, each towards a random element. Every step expects
/// no incident, and the last where the instance waits. A path stops short of an incident that the
/// reference model foresees, unless the file is proved: then the case fails, as the proof has. It
/// also stops short of a node that a random value steers.
pub fn random_paths(
    group: &Group,
    exploration: &Exploration,
    seed: u64,
    count: usize,
) -> Vec<Case> {
    let is_proved = exploration.is_proved();
    // An error that leaves a called process is judged in its callers, and no caller runs here.
    let is_for_a_caller = |run: &Run| {
        let mut incidents = run.live().flat_map(|active| &active.incidents);
        run.observation.instances.iter().all(|it| group.called.contains(&it.root.element))
            && incidents.all(|incident| incident.error_type == ErrorType::UnhandledErrorEvent)
    };
    let generator = CaseGenerator::new(group);
    let graph = &generator.finder.graph;
    let by_chance = chance::steered_places(graph);
    let mut paths: Vec<Vec<Step>> = Vec::new();
    for number in 0..count {
        let mut choices = Choices::seeded(seed, number as u64);
        let Some(aim) = choices.pick(generator.targets()).copied().map(Aim::at) else { break };
        let Some(walk) =
            generator.walk_to(&mut choices, &aim, number % ROUTE_KINDS, &BTreeSet::new())
        else {
            continue;
        };
        let walk = with_inputs_only(walk, &generator.finder, &exploration.inputs);
        let (mut steps, mut waiting) = (Vec::new(), Default::default());
        follow(walk, &mut Run::of(&group.models, []), &mut |run| {
            if by_chance.iter().any(|&place| run.has_reached(graph, place)) {
                return false;
            }
            let mut expectation = run.expectation();
            expectation.incidents.values_mut().for_each(Vec::clear);
            if let Some(action) = run
                .actions
                .last()
                .filter(|_| !run.has_incident() || is_proved && !is_for_a_caller(run))
            {
                waiting = expectation.waiting;
                let expect =
                    Expectation { incidents: expectation.incidents, ..Expectation::default() };
                steps.push(Step { expect: Some(Box::new(expect)), ..action.clone().into() });
            }
            !run.has_incident()
        });
        if let Some(last) = steps.last_mut().and_then(|step| step.expect.as_mut()) {
            last.waiting = waiting;
            if !paths.contains(&steps) {
                paths.push(steps);
            }
        }
    }
    paths
        .into_iter()
        .map(|steps| Case { models: group.models.clone(), steps, ..Case::default() })
        .collect()
}
