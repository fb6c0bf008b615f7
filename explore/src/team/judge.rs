//! Searches all paths for one that breaks a rule, and then for data that takes that path.

use twinrun_bpmn::model::NodeIndex;
use twinrun_generators::{Case, Choices};

use super::{Demand, Progress, Watch, items};
use crate::finding::{Finding, Kind, label};
use crate::moves::Move;
use crate::probe::Probe;
use crate::replay::{replay, trace};
use crate::run::Run;
use crate::search::{Search, Subject};
use crate::shrink;
use crate::skeleton::Skeleton;
use crate::user_models::Aim;
use crate::user_models::graph::{Graph, Place};

/// How many of the skeleton's paths that break a rule are tried with data, and how often each.
const MAX_PATHS: usize = 12;
const TRIES: usize = 4;

/// The findings and notes for a group's rules, and the reasons for which one is not proved.
pub(crate) fn findings(probe: Probe<'_>, skeleton: &Skeleton) -> (Vec<Finding>, Vec<&'static str>) {
    let graph = probe.graph();
    let (mut findings, mut doubts) = (Vec::new(), Vec::new());
    for watch in probe.group.rules().filter_map(|rule| Watch::new(graph, rule).ok()) {
        let is_shown = |run: &Run| is_broken_in(&watch, run);
        let (mut case, mut is_suspect, mut is_complete) = (None, false, true);
        for start in graph.own_starts().filter(|start| start.process == watch.process) {
            let first_moves = [Move::start(start)];
            let subject = Subject {
                graph,
                first_moves: &first_moves,
                message_flows: None,
                watch: Some(&watch),
            };
            let search = Search::run(subject, skeleton, probe.seed);
            is_complete &= search.is_complete;
            is_suspect |= search.states.iter().any(|state| state.progress.is_broken);
            case = case.or_else(|| case_along_a_path(probe, &search, &is_shown));
        }
        let telling_count = items::count_that_may_break(graph, &watch);
        if case.is_none() && (is_suspect || telling_count.is_some() || !is_complete) {
            let aim = Aim { item_count: telling_count.unwrap_or(1), ..Aim::at(watch.element) };
            let mut aims = vec![aim.clone()];
            if let Some(other) = watch.other {
                aims.push(Aim { target: other, ..aim.clone() });
                aims.push(Aim { via: Some(other), ..aim.clone() });
                aims.push(Aim { target: other, via: Some(watch.element), ..aim });
            }
            case = probe.case(&aims, &is_shown);
        }
        if case.is_some() || is_suspect {
            let place = own_place(graph, &watch);
            let message =
                format!("{}, against the rule {}", words(graph, &watch), watch.rule.demand);
            findings.push(Finding::new(graph, Kind::BrokenRule, place, message).shown_by(case));
        } else if !is_complete {
            doubts.push("it has too many states to prove a rule");
        } else if telling_count.is_some() {
            doubts.push("a rule depends on how many items or ad-hoc elements run");
        }
    }
    (findings, doubts)
}

fn case_along_a_path(
    probe: Probe<'_>,
    search: &Search<'_>,
    is_shown: &dyn Fn(&Run) -> bool,
) -> Option<Case> {
    let broken = (0..search.states.len()).filter(|&at| search.states[at].progress.is_broken);
    let traces: Vec<_> = broken.take(MAX_PATHS).map(|state| trace(search, state, 0)).collect();
    let mut choices = Choices::seeded(probe.seed, 0);
    (0..TRIES).flat_map(|_| &traces).find_map(|trace| {
        let run = replay(probe.models, &probe.generator.finder, &mut choices, trace, is_shown);
        (run.is_idle && is_shown(&run)).then(|| shrink::case(probe.models, run, is_shown))
    })
}

/// Whether the run has exactly one instance of the rule's process, and that breaks it.
fn is_broken_in(watch: &Watch<'_>, run: &Run) -> bool {
    let process = &watch.rule.process;
    let live = run.observation.instances.iter().filter(|it| it.root.element == *process).count();
    let completed = run.history.iter().map(|(_, element)| element);
    let is_active = run.live().any(|active| active.element == watch.rule.element);
    live + run.laps.get(process).copied().unwrap_or(0) == 1
        && watch.after(Progress::default(), completed, is_active, live == 0).is_broken
}

/// The rule's element, or the call activity of the group's own file that leads to it.
fn own_place(graph: &Graph, watch: &Watch<'_>) -> Place {
    let outward =
        std::iter::successors(Some(watch.element), |it| graph.callers[it.process].first().copied());
    let own = outward.take(graph.callers.len()).find(|&place| graph.is_own(place));
    own.unwrap_or(Place { process: watch.process, node: NodeIndex::PROCESS })
}

fn words(graph: &Graph, watch: &Watch<'_>) -> String {
    let name = label(graph, watch.element);
    let other = watch.other.map(|other| label(graph, other)).unwrap_or_default();
    match watch.rule.demand {
        Demand::OnlyAfter(_) => format!("{name} can start before {other} has completed"),
        Demand::AtMost(0) => format!("{name} can complete"),
        Demand::AtMost(most) => format!("{name} can complete {} times", u64::from(most) + 1),
        Demand::NeverWith(_) => format!("{name} and {other} can both complete in one instance"),
        Demand::AlwaysFollowedBy(_) => format!("an instance can end after {name} without {other}"),
    }
}
