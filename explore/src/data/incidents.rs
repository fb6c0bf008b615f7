//! Looks for a real run that raises the incident of a suspect.

use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_generators::path::view::LiveElement;
use twinrun_generators::{Case, Choices};
use twinrun_reference::case::{Action, Command};

use super::suspects::Suspect;
use crate::finding::{Finding, Kind, label};
use crate::moves::{place_of, view};
use crate::replay::Run;
use crate::shrink;
use crate::user_models::graph::{Graph, Place};
use crate::user_models::{CaseGenerator, Group};

/// How many walks are aimed at one suspect.
const ATTEMPTS: usize = 12;
/// At most this many of the nodes that computed a value are named.
const MAX_NAMED_WRITERS: usize = 3;

/// A finding if a run shows the incident, and otherwise a note.
pub(super) fn judge(
    group: &Group,
    generator: &CaseGenerator,
    place: Place,
    suspect: &Suspect,
    seed: u64,
) -> Finding {
    let graph = &generator.finder.graph;
    let holders = incident_holders(graph, place);
    let writers: Vec<_> = suspect.writers.iter().map(|&node| place.beside(node)).collect();
    let is_shown = |run: &Run| shows(graph, suspect, &holders, &writers, run);
    let mut choices = Choices::seeded(seed, 0);
    let case = (0..ATTEMPTS).find_map(|attempt| {
        let target = *holders.get(attempt % holders.len().max(1))?;
        let via = choices.pick(&writers).copied().filter(|&writer| writer != target);
        let case = generator.walk_to(&mut choices, target, via, attempt)?;
        let run = run_until(group, case, &is_shown)?;
        Some(shrink::case(&group.models, run, &is_shown))
    });
    let mut message = format!("{} raises an incident: {}", label(graph, place), suspect.cause);
    let others = writers.iter().filter(|&&writer| writer != place).take(MAX_NAMED_WRITERS);
    let others: Vec<_> = others.map(|&writer| label(graph, writer)).collect();
    if !others.is_empty() {
        message += &format!("; the value comes from {}", others.join(" and "));
    }
    if case.is_none() {
        message = format!("no run was found that shows it, but perhaps {message}");
    }
    Finding { is_note: case.is_none(), case, ..Finding::new(graph, Kind::Incident, place, message) }
}

/// The nodes that may get the incident. An event's expressions are evaluated by whoever subscribes
/// to it: its activity, its event-based gateway, or the start of its scope.
fn incident_holders(graph: &Graph, place: Place) -> Vec<Place> {
    let (process, node) = (graph.process(place.process), graph.node(place));
    let is_start = |child: &NodeIndex| matches!(process[*child].kind, NodeKind::Start { .. });
    let sources = node.incoming.iter().map(|&flow| process[flow].source);
    let gateways = sources.filter(|&source| process[source].kind == NodeKind::EventBasedGateway);
    let mut holders: Vec<_> = gateways.map(|gateway| place.beside(gateway)).collect();
    if let Some(host) = graph.host(place) {
        let starts = graph.node(host).children.iter().copied().filter(is_start);
        holders.extend(starts.map(|start| place.beside(start)));
        holders.push(host);
    }
    holders.push(place);
    holders
}

/// The run of a case, cut off at the first step that shows the incident.
fn run_until(group: &Group, case: Case, is_shown: &dyn Fn(&Run) -> bool) -> Option<Run> {
    let actions = case.steps.into_iter().map(|step| step.action);
    let mut run = Run::of(&group.models, []);
    for action in actions.filter(|it| !matches!(it, Action::Client(Command::Deploy { .. }))) {
        run.take(action);
        if run.is_idle && is_shown(&run) {
            return Some(run);
        }
    }
    None
}

/// Whether the run has the incident, and has it with the model's own values rather than with ours.
fn shows(
    graph: &Graph,
    suspect: &Suspect,
    holders: &[Place],
    writers: &[Place],
    run: &Run,
) -> bool {
    let view = view(graph, &run.observation);
    let has_run = |writer: &Place| {
        let definition = run.world.newest(graph.process(writer.process).id());
        definition.is_some_and(|it| it.has_reached(writer.node))
    };
    let sees_own_values = |live: &LiveElement<'_>| {
        suspect.values.iter().all(|(name, value)| {
            view.outward(live).find_map(|scope| scope.active.variables.get(name)) == Some(value)
        })
    };
    let is_stopped = |live: &LiveElement<'_>| {
        !live.active.incidents.is_empty() && holders.contains(&place_of(graph, live))
    };
    writers.iter().all(has_run) && view.all.iter().any(|it| is_stopped(it) && sees_own_values(it))
}
