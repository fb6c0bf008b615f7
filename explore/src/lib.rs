//! Finds where a user's model breaks.
//!
//! The reference model all_starts a skeleton of the model, in which the data is gone and every
//! decision is free. Whatever the model can do, its skeleton can, so a skeleton with no defect
//! rules those defects out. Incidents come from following the values that the model computes
//! itself. A defect of either kind becomes a finding once a run of the real model shows it.

mod all_starts;
mod collector;
mod data;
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
use all_starts::Searched;
use skeleton::Skeleton;
use twinrun_generators::Features;
use verdict::DefectJudge;

/// How often a node is aimed at, to count it as reached.
const TOUR_ATTEMPTS: usize = 8;

/// What exploring one file has shown.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// Findings and notes, in the order of the file.
    pub findings: Vec<Finding>,
    /// Why something else may go wrong within the [`bounds`]; `None` if nothing else can.
    pub sampled_because: Option<&'static str>,
    /// The states that were searched.
    pub states: usize,
    /// The drawn flow nodes that no run reached. That alone does not make them unreachable.
    pub unreached: Vec<ElementId>,
}

impl Exploration {
    /// Whether nothing goes wrong within the [`bounds`], and every element can be reached.
    pub fn is_proved(&self) -> bool {
        self.sampled_because.is_none() && self.findings.is_empty()
    }
}

/// What a proof assumes.
pub fn bounds() -> String {
    format!(
        "one instance; workers answer, and messages, signals and timers come, in any order; a \
         condition on data can go either way; whatever depends on data from outside or from another \
         path has the type that is needed; one item a multi-instance activity and one element an \
         ad-hoc subprocess; at most {} tokens on one element; more than {MAX_COMBINED} conditions of \
         an inclusive gateway hold singly or all at once",
        state::MAX_TOKENS
    )
}

/// Explores a group's own file. An error that leaves a called process is judged in its callers.
pub fn explore(group: &Group, seed: u64) -> Exploration {
    let generator = CaseGenerator::new(group);
    let (finder, graph) = (&generator.finder, &generator.finder.graph);
    let is_plain = group.models[0].definitions().platform == Platform::Plain;
    let live = structure::live_places(graph, is_plain);
    let skeleton = Skeleton::new(group, finder);
    let judge = DefectJudge { group, finder, is_plain, seed };
    let Searched { mut findings, mut doubts, mut visits, states, is_complete } =
        all_starts::search(&skeleton, &judge, structure::findings(graph, &live, is_plain));
    findings.extend(graph_loops::findings(graph, &live, &findings));

    let tour = generator.tour_within(seed, Features::all(), TOUR_ATTEMPTS);
    if is_complete && skeleton.doubt.is_none() {
        let toured = graph.places().filter(|it| graph.is_own(*it) && !tour.unreached.contains(it));
        visits.reached = toured.chain(skeleton.reached(graph)).collect();
        let (unvisited, has_doubt) = unvisited::findings(graph, &visits, &findings, is_plain);
        findings.extend(unvisited);
        if has_doubt {
            doubts.push("no run reaches all of it");
        }
    }
    // A plain model has no data, so its skeleton has already shown all that it can do.
    if !is_plain {
        add_data_findings(&mut findings, data::findings(group, &generator, &live, &tour, seed));
        if findings.iter().all(|it| it.kind == Kind::NoFlowTaken) {
            findings.extend(data::uncovered(graph, &tour));
        }
    }
    if !findings.is_empty() && findings.iter().all(|it| it.is_note) {
        doubts.push("a note says what may go wrong");
    }

    findings.sort_by_key(|it| (it.line, it.element.clone(), it.kind, it.is_note));
    findings.dedup_by_key(|it| (it.element.clone(), it.kind));
    let unreached = tour.unreached.iter().map(|&place| graph.node(place));
    let unreached = unreached.filter(|node| !node.is_implied).map(|node| node.id.clone()).collect();
    Exploration { findings, sampled_because: doubts.first().copied(), states, unreached }
}

/// A finding takes the place of the notes on its element, which were less sure of the same thing.
fn add_data_findings(findings: &mut Vec<Finding>, from_data: Vec<Finding>) {
    let is_replaced = |note: &Finding| {
        from_data.iter().any(|finding| !finding.is_note && finding.element == note.element)
    };
    findings.retain(|it| !(it.is_note && is_replaced(it)));
    findings.extend(from_data);
}
