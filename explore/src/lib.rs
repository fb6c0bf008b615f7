//! Finds where a user's model breaks.
//!
//! The reference model searches a skeleton of the model, in which the data is gone and every
//! decision is free. Whatever the model can do, its skeleton can, so a skeleton with no defect is a
//! proof. A defect of the skeleton becomes a finding once a run of the real model shows it.

mod collector;
mod defects;
mod finding;
mod graph_loops;
mod loops;
mod moves;
mod pools;
mod replay;
mod search;
mod shrink;
mod skeleton;
mod state;
mod structure;
mod unvisited;
pub mod user_models;
mod verdict;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::Platform;

pub use finding::{Finding, Kind};

use crate::user_models::branches::MAX_COMBINED;
use crate::user_models::{CaseGenerator, Group};
use moves::Move;
use search::Search;
use skeleton::Skeleton;
use state::Expansion;
use twinrun_generators::Features;
use unvisited::Visits;
use verdict::DefectJudge;

/// How often a node is aimed at, to count it as reached.
const TOUR_ATTEMPTS: usize = 8;
/// Showing a defect takes runs of the real model, so only this many are followed up.
const MAX_DEFECTS: usize = 25;

/// What exploring one file has shown.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// Findings and notes, in the order of the file.
    pub findings: Vec<Finding>,
    /// Why the absence of other findings is only sampled; `None` if it is proved within [`bounds`].
    pub sampled_because: Option<&'static str>,
    /// The states that were searched.
    pub states: usize,
    /// The drawn flow nodes that no run reached. That alone does not make them unreachable.
    pub unreached: Vec<ElementId>,
}

/// What a proof assumes.
pub fn bounds() -> String {
    format!(
        "one instance; workers answer, and messages, signals and timers come, in any order; a \
         condition on data can go either way; one item a multi-instance activity and one element an \
         ad-hoc subprocess; at most {} tokens on one element; more than {MAX_COMBINED} conditions of \
         an inclusive gateway hold singly or all at once",
        state::MAX_TOKENS
    )
}

/// Explores a group's own file. An error that leaves a called process is judged in its callers.
pub fn explore(group: &Group, seed: u64) -> Exploration {
    let case_generator = CaseGenerator::new(group);
    let (finder, definitions) = (&case_generator.finder, group.models[0].definitions());
    let graph = &finder.graph;
    let is_plain = definitions.platform == Platform::Plain;
    let skeleton = Skeleton::new(group, finder);
    let judge = DefectJudge { group, finder, is_plain, seed };
    let live = structure::live_places(graph, is_plain);
    let mut exploration = Exploration {
        findings: structure::findings(graph, &live, is_plain),
        ..Exploration::default()
    };
    let mut doubts = Vec::from_iter(skeleton.doubt);
    let (mut visits, mut defects_left, mut is_complete) = (Visits::default(), MAX_DEFECTS, true);

    let alone = graph.own_starts().map(|start| (vec![Move::start(start)], None));
    let together = pools::MessageFlows::of(graph, definitions)
        .map(|message_flows| (message_flows.first_moves(graph), Some(message_flows)));
    for (first_moves, message_flows) in alone.chain(together) {
        let search = Search::run(graph, &skeleton, &first_moves, message_flows.as_ref(), seed);
        exploration.states += search.states.len();
        is_complete &= search.is_complete;
        visits.completed.extend(&search.completed);
        visits.is_bounded |=
            search.states.iter().any(|it| it.expansion == Expansion::Cut && it.incident.is_none());
        if !search.is_complete {
            doubts.push("it has too many states");
        }
        let never_goes_idle = search.states.iter().any(|state| !state.is_idle);
        if never_goes_idle {
            doubts.push("it can go on and on without waiting");
        }
        let (defects, are_all) = defects::find(&search);
        if !are_all {
            doubts.push("it has more loops than are followed up");
        }
        for defect in defects {
            let is_known = |finding: &Finding| {
                !finding.is_note
                    && finding.kind == defect.kind
                    && finding.element == graph.node(defect.place).id
            };
            if exploration.findings.iter().any(is_known) {
                continue;
            } else if defects_left == 0 {
                doubts.push("it has more possible defects than are followed up");
                break;
            }
            let (finding, doubt) = judge.judge(&search, &defect);
            defects_left -= usize::from(finding.is_some());
            exploration.findings.extend(finding);
            doubts.extend(doubt);
        }
    }
    let graph_loops = graph_loops::findings(graph, &live, &exploration.findings);
    exploration.findings.extend(graph_loops);
    let (_, unreached) = case_generator.tour_within(seed, Features::all(), TOUR_ATTEMPTS);
    if is_complete && skeleton.doubt.is_none() {
        let toured =
            graph.places().filter(|place| graph.is_own(*place) && !unreached.contains(place));
        visits.reached = toured.chain(skeleton.reached(graph)).collect();
        let (findings, has_doubt) =
            unvisited::findings(graph, &visits, &exploration.findings, is_plain);
        exploration.findings.extend(findings);
        if has_doubt {
            doubts.push("no run reaches all of it");
        }
    }
    exploration.findings.sort_by_key(|it| (it.line, it.element.clone(), it.kind, it.is_note));
    exploration.findings.dedup_by_key(|it| (it.element.clone(), it.kind));
    exploration.sampled_because = doubts.first().copied();
    let drawn =
        unreached.into_iter().map(|place| graph.node(place)).filter(|node| !node.is_implied);
    exploration.unreached = drawn.map(|node| node.id.clone()).collect();
    exploration
}
