//! Says what keeps real runs from covering a file, where nothing else has explained that.

use twinrun_bpmn::model::{NodeKind, Thrown};
use twinrun_bpmn::{Expression, Value};

use super::incidents::variable;
use crate::finding::{Finding, Kind, abridged, label, quoted};
use crate::moves::{place_of, view};
use crate::probe::Probe;
use crate::run::Run;
use crate::shrink;
use crate::user_models::graph::{Graph, Place, Vertex};
use crate::user_models::known::Known;
use crate::user_models::requirement::Requirement;
use crate::user_models::uses::Use;
use crate::user_models::{Aim, TourResult};

/// A finding or note on the first element that no run gets past, or else that no run reaches.
pub(crate) fn uncovered(probe: Probe<'_>, tour: &TourResult) -> Option<Finding> {
    let graph = probe.graph();
    // The search judges the errors that nothing catches.
    let throws = |place: Place| matches!(graph.node(place).kind, NodeKind::End(Thrown::Error(_)));
    if let Some(&place) = tour.stopped.iter().find(|&&place| !throws(place)) {
        return Some(always_stops(probe, place));
    }
    let follows_a_reached_node = |&&place: &&Place| {
        graph
            .sources(place)
            .chain(graph.host(place))
            .any(|before| !tour.unreached.contains(&before))
    };
    let place = *tour.unreached.iter().find(follows_a_reached_node).or(tour.unreached.first())?;
    Some(Finding::not_reached(graph, place))
}

/// Other inputs may avoid the incident, so it is a finding only if its expression reads none.
fn always_stops(probe: Probe<'_>, place: Place) -> Finding {
    let graph = probe.graph();
    let name = label(graph, place);
    let is_shown = |run: &Run| run.has_incident_at(&graph.node(place).id);
    let run = probe.run(&[Aim::at(place)], &is_shown);
    let mut message = format!("each run that reached {name} raised an incident there");
    let Some(run) = run else { return Finding::note(graph, Kind::Incident, place, message) };
    match wrong_value(graph, place, &run) {
        Some((expression, cause)) if expression.variable_names().is_empty() => {
            let message = format!("{name} raises an incident: {cause}");
            let case = Some(shrink::case(probe.models, run, &is_shown));
            return Finding::new(graph, Kind::Incident, place, message).shown_by(case);
        }
        Some((_, cause)) => message += &format!("; in one, {cause}"),
        None => {
            let here = run.live().filter(|it| it.element == graph.node(place).id);
            if let Some(incident) = here.flat_map(|it| &it.incidents).next() {
                message += &format!(", of the type {}", incident.error_type);
            }
        }
    }
    Finding::note(graph, Kind::Incident, place, message)
}

/// The first expression of a stopped node, or of its events, that gives what the engine cannot use.
fn wrong_value<'g>(graph: &'g Graph, place: Place, run: &Run) -> Option<(&'g Expression, String)> {
    let view = view(graph, &run.observation);
    let mut stopped = view.all.iter().filter(|live| !live.active.incidents.is_empty());
    let live = stopped.find(|live| place_of(graph, live) == place)?;
    let events = graph.catchers_of(place).iter().copied().map(Vertex::Entry);
    let vertices = [Vertex::Entry(place), Vertex::Exit(place)].into_iter().chain(events);
    vertices.flat_map(|vertex| graph.uses(vertex)).find_map(|(expression, usage)| {
        let requirement = match usage {
            Use::As(requirement) => requirement,
            Use::ItemsInto(_) => Requirement::Collection,
            _ => return None,
        };
        let value = match expression.as_static() {
            Some(text) => Value::from(text),
            None => {
                expression.evaluate(&|it| variable(&view, live, it), run.world.now_ms()).ok()?
            }
        };
        let (text, given) = (quoted(expression), abridged(&value.to_string()));
        let is_met = match expression.as_static() {
            Some(text) => requirement.is_met_by_static(text),
            None => requirement.may_be_met_by(&Known::Value(value)),
        };
        (!is_met)
            .then(|| (expression, format!("{text} gives {given}, but {}", requirement.words())))
    })
}
