//! Searches a skeleton from each start event in turn, and judges the defects that turn up.

use crate::defects;
use crate::finding::Finding;
use crate::moves::Move;
use crate::pools::MessageFlows;
use crate::search::{Search, Subject};
use crate::skeleton::Skeleton;
use crate::state::Expansion;
use crate::unvisited::Visits;
use crate::verdict::DefectJudge;

/// Showing a defect takes runs of the real model, so only this many are followed up.
const MAX_DEFECTS: usize = 25;

/// What all searches of one file have shown.
pub(super) struct Searched {
    pub findings: Vec<Finding>,
    /// The reasons for which the file is not proved.
    pub doubts: Vec<&'static str>,
    pub visits: Visits,
    pub states: usize,
    /// Whether no search stopped at its limit.
    pub is_complete: bool,
}

/// Adds to the findings that are already known. Pools that send each other messages also get one
/// search in which they run together.
pub(super) fn search(
    skeleton: &Skeleton,
    judge: &DefectJudge<'_>,
    known: Vec<Finding>,
) -> Searched {
    let graph = &judge.finder.graph;
    let mut searched = Searched {
        findings: known,
        doubts: Vec::from_iter(skeleton.doubt),
        visits: Visits::default(),
        states: 0,
        is_complete: true,
    };
    let mut defects_left = MAX_DEFECTS;
    let alone = graph.own_starts().map(|start| (vec![Move::start(start)], None));
    let together = MessageFlows::of(graph, judge.group.models[0].definitions())
        .map(|flows| (flows.first_moves(graph), Some(flows)));
    for (first_moves, flows) in alone.chain(together) {
        let search = Search::run(
            Subject {
                graph,
                first_moves: &first_moves,
                message_flows: flows.as_ref(),
                watch: None,
            },
            skeleton,
            judge.seed,
        );
        searched.count(&search);
        searched.judge_defects(&search, judge, &mut defects_left);
    }
    searched
}

impl Searched {
    fn count(&mut self, search: &Search<'_>) {
        self.states += search.states.len();
        self.is_complete &= search.is_complete;
        self.visits.completed.extend(&search.completed);
        self.visits.is_bounded |=
            search.states.iter().any(|it| it.expansion == Expansion::Cut && it.incident.is_none());
        if !search.is_complete {
            self.doubts.push("it has too many states");
        }
        if search.states.iter().any(|state| state.world.has_oversized_value()) {
            self.doubts.push("it builds a value that is too large for a batch");
        } else if search.states.iter().any(|state| !state.is_idle) {
            self.doubts.push("it can go on and on without waiting");
        }
    }

    fn judge_defects(&mut self, search: &Search<'_>, judge: &DefectJudge<'_>, left: &mut usize) {
        let (defects, are_all) = defects::find(search);
        if !are_all {
            self.doubts.push("it has more loops than are followed up");
        }
        for defect in defects {
            let is_known = |finding: &Finding| {
                !finding.is_note
                    && finding.kind == defect.kind
                    && finding.element == search.graph.node(defect.place).id
            };
            if self.findings.iter().any(is_known) {
                continue;
            } else if *left == 0 {
                self.doubts.push("it has more possible defects than are followed up");
                break;
            }
            let (finding, doubt) = judge.judge(search, &defect);
            *left -= usize::from(finding.is_some());
            self.findings.extend(finding);
            self.doubts.extend(doubt);
        }
    }
}
