//! What a model's data does, which its skeleton cannot show.
//!
//! `propagation` follows what each variable can hold. What it sees becomes incidents, unset
//! variables and dead flows. Races, timers and tables are judged beside that.

mod coverage;
mod dead_flows;
mod dead_timers;
mod decisions;
mod early_reads;
mod evaluation;
mod gateways;
mod incidents;
mod lifecycle;
mod propagation;
mod races;
mod readings;
mod results;
mod scopes;
mod spelling;
mod suspects;
mod unknown_functions;
mod unset;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::{ElementId, Expression, Text};

use crate::concurrency::Concurrency;
use crate::finding::Finding;
use crate::probe::Probe;
use crate::user_models::TourResult;
use crate::user_models::graph::Place;
use crate::user_models::supply::Extent;
pub(super) use coverage::uncovered;
use propagation::{Propagation, Site};
use scopes::{Doubt, Outside};
use suspects::Suspect;
use unset::Names;
use writes::{Interference, Write, writes_at};

/// Each takes runs of the real model, so only this many suspects and unset names are followed up.
const MAX_FOLLOWED_UP: usize = 25;

/// What the data of a Camunda 8 file has shown.
pub(super) struct Judged {
    pub findings: Vec<Finding>,
    /// The gateways that find a flow for all that their variables can hold.
    pub gapless: BTreeSet<ElementId>,
    /// The variables that it reads where only the outside can have written them.
    pub inputs: BTreeSet<Text>,
    /// Why its data may do something that was not seen.
    pub doubt: Option<&'static str>,
}

/// `live` has what the graph does not rule out.
pub(super) fn judge(
    probe: Probe<'_>,
    concurrency: &[Concurrency],
    live: &BTreeSet<Place>,
    tour: &TourResult,
) -> Judged {
    let (graph, finder) = (probe.graph(), &probe.generator.finder);
    let interference: Vec<_> = concurrency
        .iter()
        .enumerate()
        .map(|(process, it)| Interference::of(finder, process, it))
        .collect();
    let propagation = Propagation::run(finder, concurrency, &interference);
    let is_complete = propagation.is_complete();
    let writes: Vec<_> = graph.places().flat_map(|place| writes_at(finder, place)).collect();
    let is_live = |(place, call): Site| live.contains(&call.unwrap_or(place));

    let mut unset =
        if is_complete { names(probe, &propagation, &writes).unset() } else { Vec::new() };
    unset.retain(|it| is_live(it.site));
    // A variable that is never set is the cause of whatever goes wrong where it is read.
    let never_set = unset.iter().filter(|it| !it.is_note && !it.path.contains('.'));
    let sites = never_set
        .flat_map(|it| &propagation.readings.by_path[&it.path])
        .filter(|(_, it)| !it.is_set);
    let mut explained: BTreeSet<Site> = sites.map(|(site, _)| *site).collect();

    let mut findings = Vec::new();
    let suspects = propagation.suspects.iter().filter(|(site, suspect)| {
        is_live(**site)
            && !explained.contains(site)
            && is_worth_judging(&propagation, **site, suspect)
    });
    for (&site, suspect) in Vec::from_iter(suspects.take(MAX_FOLLOWED_UP)) {
        let finding = incidents::of_suspect(probe, site, suspect);
        if !finding.is_note || suspect.doubt == Some(Doubt::Replaceable) {
            explained.insert(site);
        }
        findings.push(finding);
    }
    // An entry that is missing is worth a word of its own only where it raises no incident.
    unset.retain(|it| !(it.path.contains('.') && explained.contains(&it.site)));
    unset.sort_by_key(|it| it.is_note);
    findings.extend(unset.iter().take(MAX_FOLLOWED_UP).map(|it| incidents::of_unset(probe, it)));
    explained.extend(unset.iter().filter(|it| !it.is_note).map(|it| it.site));
    findings.extend(early_reads::findings(probe, &propagation.readings));
    let said = unset.iter().filter_map(|it| it.path.rsplit('.').next()).collect();
    findings.extend(spelling::notes(finder, &writes, &said));
    let explained: BTreeSet<_> = explained.into_iter().map(|(place, _)| place).collect();
    findings.extend(unknown_functions::findings(probe, live, &explained));

    // An element is called unreachable only if no real run has come to it either.
    let is_unreached = |place: Place| live.contains(&place) && tour.unreached.contains(&place);
    findings.extend(dead_timers::findings(graph, live, &is_unreached));
    if is_complete {
        findings.extend(dead_flows::findings(&propagation, &explained, &is_unreached));
    }
    let (of_tables, doubt_of_tables) = decisions::findings(probe, &propagation);
    findings.extend(of_tables);
    findings.extend(races::findings(probe, &writes, concurrency, live));

    let gapless = propagation.gateways.iter().filter(|(_, it)| is_complete && !it.may_find_none);
    let inputs = propagation.readings.by_path.iter().filter(|(path, sites)| {
        let mut readings = sites.values().filter(|it| it.result_extent != Some(Extent::Open));
        !path.contains('.') && readings.any(|it| it.unset.last() > Some(&Outside::Nobody))
    });
    Judged {
        findings,
        gapless: gapless.map(|(&gateway, _)| graph.node(gateway).id.clone()).collect(),
        inputs: inputs.map(|(name, _)| name.clone()).collect(),
        doubt: if is_complete { doubt_of_tables } else { Some("its data takes too many paths") },
    }
}

/// A called process reports what is its own fault, and a decision's gap has a note of its own.
fn is_worth_judging(propagation: &Propagation<'_>, (place, call): Site, suspect: &Suspect) -> bool {
    let is_callers =
        !suspect.unset.is_empty() || suspect.writers.iter().any(|it| it.process != place.process);
    let is_gap = propagation.is_null_from_a_noted_gap(&suspect.writers, suspect.doubt);
    (call.is_none() || is_callers) && !is_gap
}

fn names<'a>(
    probe: Probe<'a>,
    propagation: &'a Propagation<'_>,
    writes: &'a [Write<'a>],
) -> Names<'a> {
    let (graph, finder) = (probe.graph(), &probe.generator.finder);
    let mut written = BTreeMap::<_, Vec<_>>::new();
    writes.iter().for_each(|write| written.entry(&write.name).or_default().push(write));
    let mut read = probe.group.read_by_callers.clone();
    for place in graph.places() {
        read.extend(graph.expressions(place).flat_map(Expression::variable_names).cloned());
        read.extend(graph.decision(place).into_iter().flat_map(|it| it.names_read.clone()));
        read.extend(finder.supply(place).into_iter().flat_map(|it| it.reads.clone()));
    }
    Names { graph, readings: &propagation.readings, written, read }
}
