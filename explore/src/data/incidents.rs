//! Looks for real runs that show a suspect's incident, or a variable that is read while unset.

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, NodeKind};
use twinrun_generators::path::view::LiveElement;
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
    match (Probe { withheld: suspect.unset.first(), ..probe })
        .case(&Vec::from_iter(aims), &is_shown)
    {
        None => Finding::note(
            graph,
            Kind::Incident,
            at,
            format!("no run was found that shows it, but perhaps {message}"),
        ),
        case => Finding { case, ..Finding::new(graph, Kind::Incident, at, message) },
    }
}

/// The finding or note. Its case is a run in which no client sends the variable.
pub(super) fn of_unset(probe: Probe<'_>, unset: &Unset) -> Finding {
    let (graph, (place, call)) = (probe.graph(), unset.site);
    let (at, name) = reported(graph, unset.site);
    let message = format!("{name} reads {}, {}", unset.path, unset.cause);
    if unset.is_note {
        return Finding::note(graph, Kind::UnsetVariable, at, message);
    }
    let node = graph.node(place);
    let reads_on_exit =
        node.outputs.iter().any(|it| it.source.variable_names().contains(&unset.path));
    let reader = if reads_on_exit { place } else { incident_holders(graph, place)[0] };
    let is_shown = |run: &Run| {
        let has_read = if reads_on_exit {
            run.laps.contains_key(&node.id)
        } else {
            run.has_reached(graph, reader)
        };
        has_read && call.into_iter().chain(unset.via).all(|it| run.has_reached(graph, it))
    };
    let aim = Aim { via: unset.via.or(call).filter(|&via| via != reader), ..Aim::at(reader) };
    let case = Probe { withheld: Some(&unset.path), ..probe }.case(&[aim], &is_shown);
    Finding { case, ..Finding::new(graph, Kind::UnsetVariable, at, message) }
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

/// Whether the run has the incident, and has it with the model's own values rather than with ours.
fn shows(graph: &Graph, suspect: &Suspect, holders: &[Place], run: &Run) -> bool {
    let view = view(graph, &run.observation);
    let sees_own_values = |live: &LiveElement<'_>| {
        let variable = |name: &Text| {
            let scopes = view.outward(live).scan(false, |is_past, scope| {
                (!std::mem::replace(is_past, scope.is_process())).then_some(scope)
            });
            scopes.filter_map(|scope| scope.active.variables.get(name)).next()
        };
        // The results of a node's earlier mappings are not stored when a later one fails.
        let is_own = |name: &Text| {
            live.node().inputs.iter().chain(&live.node().outputs).any(|it| it.target == *name)
        };
        suspect.values.iter().all(|(name, value)| variable(name) == Some(value) || is_own(name))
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
    has_run_a_writer && view.all.iter().any(|it| is_stopped(it) && sees_own_values(it))
}
