//! Variables that are needed before their writer, which is on another path, has run.
//!
//! The graph alone cannot tell whether a join or a loop orders the two, so only what a run shows is
//! reported.

use twinrun_bpmn::Text;

use super::MAX_FOLLOWED_UP;
use super::incidents::{incident_holders, variable};
use super::readings::{Reading, Readings};
use super::writes::lets_the_outside_write;
use crate::finding::{Finding, Kind, label, labels};
use crate::moves::{place_of, view};
use crate::probe::Probe;
use crate::run::Run;
use crate::shrink;
use crate::user_models::Aim;
use crate::user_models::graph::Place;

/// At most one for each variable. It is a note if the starter may supply the variable, and
/// nothing if a worker may.
pub(super) fn findings(probe: Probe<'_>, readings: &Readings) -> Vec<Finding> {
    let (mut findings, mut tries_left) = (Vec::new(), MAX_FOLLOWED_UP);
    for (name, sites) in &readings.by_path {
        for (&(reader, call), reading) in sites {
            if !reading.races_its_writer || call.is_some() || tries_left == 0 {
                continue;
            }
            tries_left -= 1;
            if let Some(finding) = shown(probe, name, reader, reading) {
                findings.push(finding);
                break;
            }
        }
    }
    findings
}

fn shown(probe: Probe<'_>, name: &Text, reader: Place, reading: &Reading) -> Option<Finding> {
    let graph = probe.graph();
    let holders = incident_holders(graph, reader);
    let open = graph.places().filter(|&it| lets_the_outside_write(&probe.generator.finder, it));
    let open = Vec::from_iter(open);
    // Those at which the outside could have written the variable in this run.
    let open_places = |run: &Run| {
        let has_completed = |place: &Place| run.laps.contains_key(&graph.node(*place).id);
        Vec::from_iter(open.iter().copied().filter(has_completed)).into_iter()
    };
    let is_start = |place: Place| graph.own_starts().any(|start| start == place);
    let is_shown = |run: &Run| {
        if open_places(run).any(|place| !is_start(place)) {
            return false;
        }
        let view = view(graph, &run.observation);
        let mut stopped = view.all.iter().filter(|live| !live.active.incidents.is_empty());
        stopped
            .any(|it| holders.contains(&place_of(graph, it)) && variable(&view, it, name).is_none())
    };
    // A multi-instance activity with no items writes nothing either.
    let aims = [Aim::at(holders[0]), Aim { item_count: 0, ..Aim::at(holders[0]) }];
    let run = Probe { withheld: Some(name), ..probe }.run(&aims, &is_shown)?;
    let is_note = open_places(&run).next().is_some();
    let case = Some(shrink::case(probe.models, run, &is_shown));
    let (reader_name, writers) =
        (label(graph, reader), labels(graph, reading.writers.iter().copied()));
    let mut message = format!("{reader_name} can read {name} before {writers} has written it");
    message += if is_note {
        "; whoever starts the process must supply it"
    } else {
        ", and then raises an incident"
    };
    Some(Finding { is_note, case, ..Finding::new(graph, Kind::UnsetVariable, reader, message) })
}
