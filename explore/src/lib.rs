//! Finds where a user's model breaks.
//!
//! The reference model searches a skeleton of the model, in which the data is gone and every
//! decision is free. Whatever the model can do, its skeleton can, so a skeleton with no defect
//! rules those defects out. Incidents come from following what each variable can hold. A defect of
//! either kind becomes a finding once a run of the real model shows it.

mod all_starts;
mod causes;
mod chance;
mod collector;
mod concurrency;
mod data;
mod defects;
mod early_message;
mod finding;
mod graph_loops;
mod joins;
mod loops;
mod missing;
mod moves;
mod paths;
mod pools;
mod probe;
mod process_tests;
mod reachability;
mod replay;
mod run;
mod runs_twice;
mod search;
mod shrink;
mod skeleton;
mod state;
mod structure;
mod team;
mod unvisited;
pub mod user_models;
mod verdict;

use std::collections::BTreeSet;

use twinrun_bpmn::model::Trigger;
use twinrun_bpmn::{ElementId, Text};
use twinrun_generators::Features;

pub use finding::{Finding, Kind};
pub use paths::random_paths;
pub use process_tests::{ProcessTests, process_tests};
pub use team::{Declarations, Demand, Rule};

use crate::user_models::branches::MAX_COMBINED;
use crate::user_models::graph::Graph;
use crate::user_models::{CaseGenerator, Group};
use all_starts::Searched;
use concurrency::Concurrency;
use probe::Probe;
use skeleton::Skeleton;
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
    /// The variables that it expects from its starter or from workers.
    pub inputs: BTreeSet<Text>,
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
         condition on data from outside can go either way; data from outside or from another path \
         has the type that is needed; a form that is not among the files is deployed; one item a \
         multi-instance activity and one element an ad-hoc subprocess; at most {} tokens on one \
         element; more than {MAX_COMBINED} conditions of an inclusive gateway hold singly or all at \
         once",
        state::MAX_TOKENS
    )
}

/// Explores a group's own file. An error that leaves a called process is judged in its callers.
pub fn explore(group: &Group, seed: u64) -> Exploration {
    let generator = CaseGenerator::new(group);
    let (finder, graph, is_plain) = (&generator.finder, &generator.finder.graph, group.is_plain());
    let probe = Probe::new(group, &generator, seed);
    let live = structure::live_places(graph, is_plain);
    let skeleton = Skeleton::new(group, finder);
    let judge = DefectJudge { group, finder, is_plain, seed };
    let Searched { mut findings, mut doubts, mut visits, states, is_complete } =
        all_starts::search(&skeleton, &judge, structure::findings(graph, &live, is_plain));
    findings.extend(graph_loops::findings(graph, &live, &findings));

    let is_whole = is_complete && skeleton.doubt.is_none();
    let searched: BTreeSet<_> = skeleton.reached(graph).collect();
    // A plain model has no data, so without timers and signals its skeleton does just what it does.
    let is_exact = is_plain && is_whole && !has_timers_or_signals(graph);
    let passed = if is_exact { &searched } else { &BTreeSet::new() };
    let tour = generator.tour_within(seed, Features::all(), TOUR_ATTEMPTS, passed);
    if is_whole {
        let toured = graph.places().filter(|it| graph.is_own(*it) && !tour.unreached.contains(it));
        visits.reached = toured.chain(searched).collect();
        let (unvisited, has_doubt) = unvisited::findings(graph, &visits, &findings, is_plain);
        findings.extend(unvisited);
        if has_doubt {
            doubts.push("no run reaches all of it");
        }
    }

    let concurrency: Vec<_> = graph.processes().map(Concurrency::of).collect();
    let mut inputs = BTreeSet::new();
    if !is_plain {
        let judged = data::judge(probe, &concurrency, &live, &tour);
        findings
            .retain(|it| !(it.kind == Kind::NoFlowTaken && judged.gapless.contains(&it.element)));
        add_data_findings(&mut findings, judged.findings);
        // A finding, or a note on the same matter, explains what real runs could not cover.
        let explains = |it: &Finding| {
            !it.is_note || matches!(it.kind, Kind::Incident | Kind::Unreachable | Kind::Stuck)
        };
        if !findings.iter().any(explains) {
            findings.extend(data::uncovered(probe, &tour));
        }
        doubts.extend(judged.doubt);
        inputs = judged.inputs;
    }
    if findings
        .iter()
        .all(|it| !matches!(it.kind, Kind::Stuck | Kind::MultiplyingTokens | Kind::EndlessLoop))
    {
        findings.extend(runs_twice::notes(graph, &concurrency, &live));
    }
    findings.extend(early_message::notes(group, graph, &live));
    findings.extend(missing::findings(probe, &live));
    let (broken_rules, rule_doubts) = team::findings(probe, &skeleton);
    findings.extend(broken_rules);
    doubts.extend(rule_doubts);
    if !findings.is_empty() && findings.iter().all(|it| it.is_note) {
        doubts.push("a note says what may go wrong");
    }

    findings.sort_by_key(|it| (it.line, it.element.clone(), it.kind, it.is_note));
    findings.dedup_by_key(|it| {
        (it.element.clone(), it.kind, it.kind.can_recur().then(|| it.message.clone()))
    });
    findings.iter_mut().for_each(causes::blame_the_engine);
    let unreached = tour.unreached.iter().map(|&place| graph.node(place));
    let unreached = unreached.filter(|node| !node.is_implied).map(|node| node.id.clone()).collect();
    Exploration { findings, sampled_because: doubts.first().copied(), states, unreached, inputs }
}

fn has_timers_or_signals(graph: &Graph) -> bool {
    let mut triggers = graph.places().filter_map(|place| graph.node(place).trigger());
    triggers.any(|trigger| matches!(trigger, Trigger::Timer(_) | Trigger::Signal(_)))
}

/// A finding takes the place of the notes on its element, which were less sure of the same thing.
/// A gateway's gap is said once.
fn add_data_findings(findings: &mut Vec<Finding>, mut from_data: Vec<Finding>) {
    let is_replaced =
        |note: &Finding| from_data.iter().any(|it| !it.is_note && it.element == note.element);
    findings.retain(|it| !(it.is_note && is_replaced(it)));
    let has_gap = |note: &Finding| {
        findings.iter().any(|it| it.kind == Kind::NoFlowTaken && it.element == note.element)
    };
    from_data.retain(|it| !(it.is_note && it.kind == Kind::Incident && has_gap(it)));
    // What lies behind a certain defect cannot be shown, and is not worth a note of its own.
    if from_data.iter().any(|it| !it.is_note) {
        from_data.retain(|it| !(it.is_note && it.kind == Kind::Incident));
    }
    let others = from_data.iter().filter(|it| it.kind != Kind::Misspelling);
    let explained: BTreeSet<_> = others
        .filter(|it| !it.is_note || it.kind == Kind::Incident)
        .map(|it| it.element.clone())
        .collect();
    from_data.retain(|it| !(it.kind == Kind::Misspelling && explained.contains(&it.element)));
    findings.extend(from_data);
}
