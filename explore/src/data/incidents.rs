//! Looks for real runs that show a suspect's incident, or a variable that is read while unset.

use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_bpmn::{Text, Value};
use twinrun_generators::Case;
use twinrun_generators::path::view::{LiveElement, View};
use twinrun_reference::observation::ErrorType;

use super::propagation::Site;
use super::scopes::Doubt;
use super::suspects::Suspect;
use super::unset::Unset;
use crate::finding::{Finding, Kind, label, labels};
use crate::moves::{place_of, view};
use crate::probe::Probe;
use crate::run::Run;
use crate::user_models::Aim;
use crate::user_models::graph::{Graph, Place};

/// Where a site is reported, and its name. A node of a called process is reported at its call.
fn reported(graph: &Graph, (place, call): Site) -> (Place, String) {
    let name = label(graph, place);
    match call {
        Some(call) => (call, format!("{name}, in the process that {} calls,", label(graph, call))),
        None => (place, name),
    }
}

/// A finding if a run shows the incident, and otherwise a note.
pub(super) fn of_suspect(
    probe: Probe<'_>,
    site @ (place, call): Site,
    suspect: &Suspect,
) -> Finding {
    let graph = probe.graph();
    let (at, name) = reported(graph, site);
    let mut cause = suspect.cause.clone();
    let writers = Vec::from_iter(suspect.writers.iter().copied().filter(|&it| it != place));
    if !writers.is_empty() {
        cause += &format!("; the value comes from {}", labels(graph, writers.iter().copied()));
    }
    if !suspect.unset.is_empty() {
        cause += &format!("; nothing has written {} on this path", suspect.unset.join(" or "));
    }
    if let Some(doubt) = suspect.doubt {
        let when = if doubt == Doubt::Blank {
            "for some inputs"
        } else {
            "unless a worker changes what it reads"
        };
        return Finding::note(
            graph,
            Kind::Incident,
            at,
            format!("{name} raises an incident {when}: {cause}"),
        );
    }
    let holders = incident_holders(graph, place);
    let vias = writers.iter().copied().chain(call).map(Some).chain([None]);
    let aims = vias.flat_map(|via| {
        let targets = holders.iter().filter(move |&&target| via != Some(target));
        targets.map(move |&target| Aim { via, values: suspect.values.clone(), ..Aim::at(target) })
    });
    let is_shown = |run: &Run| {
        call.is_none_or(|it| run.has_reached(graph, it)) && shows(graph, suspect, &holders, run)
    };
    let message = format!("{name} raises an incident: {cause}");
    let probe = Probe { withheld: suspect.unset.first(), ..probe };
    // Another start event could bring the variable, so a run from there would show too little.
    let is_closed = |&start: &Place| probe.generator.finder.exact_supply(start).is_some();
    let mut closed_starts =
        graph.own_starts().filter(|it| !suspect.unset.is_empty() && is_closed(it));
    let from_a_closed_start = closed_starts.find_map(|start| {
        let aim = Aim { via: Some(start), ..Aim::at(holders[0]) };
        probe.case(&[aim], &|run| run.has_reached(graph, start) && is_shown(run))
    });
    let case = from_a_closed_start.or_else(|| probe.case(&Vec::from_iter(aims), &is_shown));
    Finding::new(graph, Kind::Incident, at, message).shown_by(case)
}

/// The finding or note. Its case is a run in which no client sends the variable.
pub(super) fn of_unset(probe: Probe<'_>, unset: &Unset) -> Finding {
    let (graph, (place, call)) = (probe.graph(), unset.site);
    let (at, name) = reported(graph, unset.site);
    let message = format!("{name} reads {}, {}", unset.path, unset.cause);
    if unset.is_note {
        return Finding::note(graph, Kind::UnsetVariable, at, message);
    }
    let mut outputs = graph.node(place).outputs.iter();
    let reads_on_exit = outputs.any(|it| it.source.variable_names().contains(&unset.path));
    let probe = Probe { withheld: Some(&unset.path), ..probe };
    let case = case_that_evaluates(probe, (place, call), unset.via, reads_on_exit);
    Finding { case, ..Finding::new(graph, Kind::UnsetVariable, at, message) }
}

/// A run through `via` in which a node has evaluated what it does on entry, or on exit.
pub(super) fn case_that_evaluates(
    probe: Probe<'_>,
    (place, call): Site,
    via: Option<Place>,
    is_on_exit: bool,
) -> Option<Case> {
    let graph = probe.graph();
    let reader = if is_on_exit { place } else { incident_holders(graph, place)[0] };
    let is_shown = |run: &Run| {
        let has_evaluated = if is_on_exit {
            run.laps.contains_key(&graph.node(place).id)
        } else {
            run.has_reached(graph, reader)
        };
        has_evaluated && call.into_iter().chain(via).all(|it| run.has_reached(graph, it))
    };
    let aim = Aim { via: via.or(call).filter(|&via| via != reader), ..Aim::at(reader) };
    probe.case(&[aim], &is_shown)
}

/// The nodes that may get the incident. An event's expressions are evaluated by whoever subscribes
/// to it: its activity, its event-based gateway, or the start of its scope.
pub(super) fn incident_holders(graph: &Graph, place: Place) -> Vec<Place> {
    let process = graph.process(place.process);
    let is_start = |child: &NodeIndex| matches!(process[*child].kind, NodeKind::Start { .. });
    let mut holders: Vec<_> = graph.event_gateways_before(place).collect();
    if let Some(host) = graph.host(place) {
        let starts = graph.node(host).children.iter().copied().filter(is_start);
        holders.extend(starts.map(|start| place.beside(start)));
        holders.push(host);
    }
    holders.push(place);
    holders
}

/// The value that an element instance sees under a name.
pub(super) fn variable<'a>(view: &View<'a>, live: &LiveElement<'a>, name: &str) -> Option<Value> {
    for scope in view.outward(live) {
        let value = scope.active.variables.get(name);
        if value.is_some() || scope.is_process() {
            return value.cloned();
        }
    }
    None
}

/// Whether the run has the incident, and has it with the model's own values rather than with ours.
fn shows(graph: &Graph, suspect: &Suspect, holders: &[Place], run: &Run) -> bool {
    let view = view(graph, &run.observation);
    let sees_own_values = |at: usize| {
        let live = &view.all[at];
        let variable = |name: &Text| variable(&view, live, name);
        // The results of a node's earlier mappings are not stored when a later one fails.
        let is_own = |name: &Text| {
            live.node().inputs.iter().chain(&live.node().outputs).any(|it| it.target == *name)
        };
        suspect
            .values
            .iter()
            .all(|(name, value)| variable(name).as_ref() == Some(value) || is_own(name))
            && suspect.unset.iter().all(|name| variable(name).is_none())
    };
    let is_stopped = |live: &LiveElement<'_>| {
        let mut types = live.active.incidents.iter().map(|incident| incident.error_type);
        types.any(|it| it != ErrorType::UnhandledErrorEvent)
            && holders.contains(&place_of(graph, live))
    };
    // Values from several paths may have been merged, so one of their writers is enough.
    let has_run_a_writer =
        suspect.writers.is_empty() || suspect.writers.iter().any(|&it| run.has_reached(graph, it));
    has_run_a_writer
        && (0..view.all.len()).any(|at| is_stopped(&view.all[at]) && sees_own_values(at))
}
