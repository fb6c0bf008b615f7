//! Plays steps on the reference model, each until nothing is left to do.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Node, NodeKind};

use crate::World;
use crate::case::{Action, CaseRef};
use crate::transcript::Reply;

/// The budget of one step: after this many internal steps for each node, the models are taken
/// never to go idle.
const MAX_STEPS_PER_NODE: usize = 100;
/// Smaller models get the budget of this many nodes.
const MIN_BUDGETED_NODES: usize = 30;

/// How [`World::play`] ended. Steps count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Played {
    /// Every step was taken.
    ToTheEnd,
    /// The goal held after this step.
    ToGoal(usize),
    /// The models did not go idle after this step.
    NeverIdle(usize),
}

impl World {
    /// The world before a case's first step.
    pub fn before(case: CaseRef<'_>) -> World {
        let mut world = World::new(case.models, case.settings);
        if let Some(deployment) = case.implied_deployment() {
            world.send(&deployment);
            world.run_until_idle();
        }
        world
    }

    /// Takes one action, and leaves its follow-ups queued. A scheduling choice does nothing here.
    pub fn take(&mut self, action: &Action) -> Option<Reply> {
        match action {
            Action::Client(command) => return self.send(command),
            Action::Advance { ms } => self.advance(*ms),
            Action::Schedule(_) => {}
        }
        None
    }

    /// Works until nothing is queued or due. False if that takes more than the budget of one step,
    /// or builds an [oversized value](World::has_oversized_value).
    pub fn run_until_idle(&mut self) -> bool {
        self.settle(MAX_STEPS_PER_NODE * self.node_count().max(MIN_BUDGETED_NODES))
    }

    /// The number of nodes in the files that can be deployed, the processes themselves included.
    pub fn node_count(&self) -> usize {
        let processes = self.models.iter().flat_map(|model| &model.definitions().processes);
        processes.map(|process| process.nodes.len()).sum()
    }

    /// Takes each action and runs until idle. It stops once `is_goal`, which also gets the reply.
    pub fn play<'a>(
        &mut self,
        actions: impl IntoIterator<Item = &'a Action>,
        mut is_goal: impl FnMut(&mut World, Option<Reply>) -> bool,
    ) -> Played {
        for (step, action) in actions.into_iter().enumerate() {
            let reply = self.take(action);
            if !self.run_until_idle() {
                return Played::NeverIdle(step);
            } else if is_goal(self, reply) {
                return Played::ToGoal(step);
            }
        }
        Played::ToTheEnd
    }

    /// The flow nodes that were activated so far, as process id and element id.
    pub fn reached(&self) -> BTreeSet<(ElementId, ElementId)> {
        self.times_reached().into_keys().collect()
    }

    /// How often each of those was activated. A join also counts each token that arrives.
    pub fn times_reached(&self) -> BTreeMap<(ElementId, ElementId), usize> {
        let mut times = BTreeMap::new();
        for definition in self.definitions() {
            let nodes = definition.process().indexed_nodes().skip(1);
            for (index, node) in nodes.filter(|(index, _)| definition.has_reached(*index)) {
                *times.entry((definition.id().clone(), node.id.clone())).or_default() +=
                    definition.times_reached(index);
            }
        }
        times
    }
}

impl<'a> CaseRef<'a> {
    /// What its steps do.
    pub fn actions(self) -> impl Iterator<Item = &'a Action> {
        self.steps.iter().map(|step| &step.action)
    }
}

/// The first step after which the reference model has an incident, or does not go idle.
pub fn first_incident<'a>(case: impl Into<CaseRef<'a>>) -> Option<usize> {
    let case = case.into();
    let played = World::before(case).play(case.actions(), |world, _| {
        world.observe().all_active().any(|active| !active.incidents.is_empty())
    });
    match played {
        Played::ToTheEnd => None,
        Played::ToGoal(step) | Played::NeverIdle(step) => Some(step),
    }
}

/// Whether, after some step, a token waits at a parallel join that can never fire.
pub fn has_stuck_join<'a>(case: impl Into<CaseRef<'a>>) -> bool {
    let case = case.into();
    let processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    let is_join = |node: &Node| node.kind == NodeKind::ParallelGateway && node.incoming.len() > 1;
    if !processes.flat_map(|process| &process.nodes).any(is_join) {
        return false;
    }
    let played = World::before(case).play(case.actions(), |world, _| world.has_stuck_join());
    matches!(played, Played::ToGoal(_))
}
