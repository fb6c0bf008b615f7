//! The states of a skeleton from which tokens go round for ever.

use std::collections::BTreeSet;

use super::collector::{Collector, Witness};
use super::finding::Kind;
use super::search::Search;
use super::state::{Edge, State};
use crate::user_models::graph::Place;

/// Each loop costs a pass over all states, and a file with this many has enough to fix.
const MAX_LOOPS: usize = 100;

type IsUsable<'a> = &'a dyn Fn(&State, &Edge) -> bool;

/// First the loops that nothing ends, then those that only an event around them ends. Says
/// whether it has looked at all.
pub(super) fn find(collector: &mut Collector<'_>) -> bool {
    let mut is_complete = true;
    let search = collector.search;
    let mut is_explained = vec![false; search.states.len()];
    let passes: [IsUsable<'_>; 2] = [&|_, _| true, &|_, edge| edge.interruption.is_none()];
    for is_usable in passes {
        let is_goal = |at: usize, state: &State| {
            is_explained[at] || state.is_open_ended() || state.is_blocked()
        };
        let mut has_path = search.can_reach(&is_goal, is_usable);
        for _ in 0..MAX_LOOPS {
            let Some(in_loop) = has_path.iter().position(|has_path| !has_path) else { break };
            let (lap, returning) = innermost_lap(search, in_loop, is_usable);
            has_path.iter_mut().zip(returning).for_each(|(has_path, returns)| *has_path |= returns);
            lap.iter().for_each(|&at| is_explained[at] = true);
            report(collector, &lap);
        }
        is_complete &= !has_path.contains(&false);
    }
    is_complete
}

/// Moves on to a state to which every following state leads back. Gives the states of that loop,
/// and for each state of the search whether it leads there.
fn innermost_lap(
    search: &Search<'_>,
    mut state: usize,
    is_usable: IsUsable<'_>,
) -> (BTreeSet<usize>, Vec<bool>) {
    loop {
        let (mut pending, mut following) = (vec![state], BTreeSet::from([state]));
        while let Some(from) = pending.pop().map(|at| &search.states[at]) {
            let edges = from.edges.iter().filter(|edge| is_usable(from, edge));
            pending.extend(edges.map(|edge| edge.to).filter(|&to| following.insert(to)));
        }
        let returning = search.can_reach(&|at, _| at == state, is_usable);
        match following.iter().rfind(|&&next| !returning[next]) {
            Some(&deeper) => state = deeper,
            None => return (following, returning),
        }
    }
}

fn report(collector: &mut Collector<'_>, lap: &BTreeSet<usize>) {
    let (search, graph) = (collector.search, collector.search.graph);
    let edges = || lap.iter().flat_map(|&at| &search.states[at].edges);
    let exits: BTreeSet<_> = edges()
        .filter(|edge| !lap.contains(&edge.to))
        .filter_map(|edge| edge.interruption)
        .collect();
    // An event on a scope that each lap passes through is the loop's own way out.
    let passed: BTreeSet<_> =
        edges().filter(|edge| edge.interruption.is_none()).flat_map(|edge| &edge.ended).collect();
    if exits.iter().filter_map(|&event| graph.host(event)).any(|host| passed.contains(&host)) {
        return;
    }
    let waits = lap.iter().flat_map(|&at| {
        let enabled_moves =
            search.states[at].enabled_moves.iter().filter(|enabled| enabled.token.is_some());
        enabled_moves.map(move |enabled| (at, enabled.step.place))
    });
    // A called process that is called again and again is not itself the loop.
    let calls = lap.iter().flat_map(|&at| {
        search.states[at].tokens.keys().filter_map(move |&(call, _)| Some((at, call?)))
    });
    let mut candidates: Vec<_> = waits.chain(calls).collect();
    // A real gateway does not wait, so no run can stop at one.
    candidates.sort_by_key(|&(_, place)| graph.node(place).takes_conditions());
    let loops =
        |&(_, place): &(usize, Place)| graph.is_own(place) && collector.leads_to(place, place);
    if let Some((state, place)) = candidates.into_iter().find(loops) {
        let witness = Witness { until: exits.first().copied(), ..Witness::at(state) };
        collector.add(Kind::EndlessLoop, place, witness);
    }
}
