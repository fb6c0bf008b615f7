//! Counts what a subject executed in a case.

use std::collections::BTreeSet;

use twinrun_bpmn::model::NodeIndex;
use twinrun_bpmn::{ElementId, node_kinds};
use twinrun_generators::transcript::Happening;
use twinrun_generators::{Features, Options, generate};
use twinrun_reference::{Verdict, World};

use crate::checks::{Trial, verdict};
use crate::subject::Executed;
use crate::{Halt, Subject, Tally};

/// Flow nodes, as process id and element id.
pub(crate) type Nodes = BTreeSet<(ElementId, ElementId)>;

/// What a run could execute. A subject does not miss what its features rule out, and only
/// the generator knows what that is.
pub(crate) fn kinds_of_element(options: &Options) -> BTreeSet<&'static str> {
    const SAMPLE_CASES: u64 = 200;
    if options.features == Features::all() {
        return node_kinds::all_names().collect();
    }
    let mut kinds = BTreeSet::new();
    for model in (1..=SAMPLE_CASES).flat_map(|number| generate(0, number, options).models) {
        for process in &model.definitions().processes {
            kinds.extend(process.nodes[1..].iter().flat_map(|it| node_kinds::names(process, it)));
        }
    }
    kinds
}

/// For a subject that cannot say what it executed: what the reference model executes on the same
/// steps, if the subject agrees with that model. If not, it has only what it has shown.
fn inferred(trial: &Trial<'_>) -> Executed {
    let has_answered_all = trial.run.commands().all(|(.., reply)| reply.is_some());
    let elements = match verdict(trial) {
        Verdict::Allowed if has_answered_all => by_reference(trial),
        _ => shown(trial),
    };
    Executed { elements: elements.into_iter().collect(), features: Vec::new() }
}

fn shown(trial: &Trial<'_>) -> Nodes {
    let mut elements = BTreeSet::new();
    for (_, observation) in trial.run.observations() {
        elements.extend(observation.completed.iter().map(|(_, element)| element));
        elements.extend(observation.all_active().map(|active| &active.element));
    }
    let nodes =
        trial.case.processes().flat_map(|it| it.nodes.iter().map(move |node| (it.id(), &node.id)));
    let shown = nodes.filter(|(_, element)| elements.contains(element));
    shown.map(|(process, element)| (process.clone(), element.clone())).collect()
}

fn by_reference(trial: &Trial<'_>) -> Nodes {
    let mut world = World::new(&trial.case.models, trial.case.settings);
    for entry in &trial.run.transcript {
        match &entry.happening {
            Happening::Sent { command, .. } => drop(world.send(command)),
            Happening::Clock { now_ms } => world.advance(now_ms - world.now_ms()),
            Happening::Idle(_) if !world.run_until_idle() => break,
            _ => {}
        }
    }
    world.reached()
}

/// Counts a run, and returns the flow nodes that it executed.
pub(crate) fn count(
    trial: &Trial<'_>,
    subject: &mut dyn Subject,
    tally: &mut Tally,
) -> Result<Nodes, Halt> {
    let executed = subject.executed()?.unwrap_or_else(|| inferred(trial));
    let mut names = BTreeSet::new();
    let mut reached: BTreeSet<_> = executed.elements.into_iter().collect();
    reached.retain(|(process_id, element)| {
        let mut versions = trial.case.processes().filter(|process| process.id() == process_id);
        let Some((process, index)) = versions.find_map(|it| Some((it, it.find(element)?))) else {
            return false;
        };
        let is_flow_node = index != NodeIndex::PROCESS;
        names.extend(node_kinds::names(process, &process[index]).filter(|_| is_flow_node));
        is_flow_node
    });
    let names = names.into_iter().map(twinrun_bpmn::Text::new_static);
    names.chain(executed.features).for_each(|name| tally.count_feature(name));
    tally.elements.count(reached.len());
    tally.steps.count(trial.run.effective_steps());
    tally.no_op_steps += trial.run.no_ops as u64;
    Ok(reached)
}
