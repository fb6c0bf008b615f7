//! What the reference model shows when it plays a case, each step until idle.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Node, NodeKind};

use crate::Case;
use crate::case::Action;
use twinrun_reference::World;
use twinrun_reference::observation::Active;

/// The world before a case's first step.
fn deployed(case: &Case) -> World {
    let mut world = World::new(&case.models, case.settings);
    case.implied_deployment().inspect(|deployment| drop(world.send(deployment)));
    world
}

/// Hands a step to the reference model, which has no schedule.
pub fn take(world: &mut World, action: &Action) {
    match action {
        Action::Client(command) => drop(world.send(command)),
        Action::Advance { ms } => world.advance(*ms),
        Action::Schedule(_) => {}
    }
}

/// The first step after which the reference model has an incident, or does not come to rest within
/// this many inner steps.
pub fn first_incident(case: &Case, rest_budget: usize) -> Option<usize> {
    fn has_incident(active: &Active) -> bool {
        !active.incidents.is_empty() || active.children.iter().any(has_incident)
    }
    let mut world = deployed(case);
    case.steps.iter().position(|step| {
        take(&mut world, &step.action);
        !world.settle(rest_budget)
            || world.observe().instances.iter().any(|instance| has_incident(&instance.root))
    })
}

/// Whether, after some step, a token waits at a parallel join that can never fire.
pub fn has_stuck_join(case: &Case) -> bool {
    const REST_BUDGET: usize = 3_000;
    let processes = case.models.iter().flat_map(|model| &model.definitions().processes);
    let is_join = |node: &Node| node.kind == NodeKind::ParallelGateway && node.incoming.len() > 1;
    if !processes.flat_map(|process| &process.nodes).any(is_join) {
        return false;
    }
    let mut world = deployed(case);
    let mut rests = case.steps.iter().map_while(|step| {
        take(&mut world, &step.action);
        world.settle(REST_BUDGET).then(|| world.has_stuck_join())
    });
    rests.any(|is_stuck| is_stuck)
}

/// The flow nodes that the reference model reaches in a case, when each step runs until idle, as
/// process id and element id.
pub fn reached(case: &Case) -> BTreeSet<(ElementId, ElementId)> {
    const REST_BUDGET: usize = 1_000_000;
    let mut world = deployed(case);
    world.settle(REST_BUDGET);
    for step in &case.steps {
        take(&mut world, &step.action);
        world.settle(REST_BUDGET);
    }
    let nodes = world.definitions().flat_map(|definition| {
        let process = definition.process();
        let nodes =
            process.indexed_nodes().skip(1).filter(|(index, _)| definition.has_reached(*index));
        nodes.map(|(_, node)| (process.id().clone(), node.id.clone()))
    });
    nodes.collect()
}
