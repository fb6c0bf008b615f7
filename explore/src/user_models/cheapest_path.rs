//! Searches the graph for a path from a start event to a node.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use twinrun_bpmn::Variables;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};

use super::graph::{Graph, Place, Vertex, throws_compensation};
use twinrun_generators::Choices;

/// The cost of an avoided node, and of starting a process that may throw what only its caller
/// catches.
const LAST_RESORT_COST: usize = 1_000;
/// The cost of a boundary event or an event subprocess. Such a short cut tends to set data that
/// rules out the rest of the path.
const CATCHER_COST: usize = 10;
/// Calls within calls multiply the states of a search.
const MAX_STATES: usize = 250_000;
/// A path gets no more laps once it is this many times as long as the graph is large.
const MAX_PASSES: usize = 3;

/// Where a walk should go.
#[derive(Clone)]
pub(crate) struct Aim {
    pub target: Place,
    /// A node to pass first.
    pub via: Option<Place>,
    /// What the variables should hold at the target.
    pub values: Variables,
    /// How many items a multi-instance activity on the way should have.
    pub item_count: usize,
    /// Nodes after gateways. Where one starts a loop on the way, the walk goes round that too.
    pub laps: BTreeSet<Place>,
}

impl Aim {
    pub fn at(target: Place) -> Self {
        Aim { target, via: None, values: Variables::new(), item_count: 1, laps: BTreeSet::new() }
    }
}

/// What makes one path cost more than another.
pub(super) struct Costs<'a> {
    /// Nodes that cost nothing, so that one path passes many of them.
    pub preferred: &'a BTreeSet<Place>,
    /// Some steps cost at random up to this, so that another try takes another way.
    pub max_random_cost: usize,
    /// Nodes to go round, if there is any way round.
    pub avoided: BTreeSet<Place>,
}

/// A vertex, and the call activities that wait for its process, outermost first.
type State = (Vertex, Vec<Place>);

/// The state after a step, unless that leaves a process by a call that did not start it.
fn follow(graph: &Graph, (vertex, calls): &State, next: Vertex) -> Option<State> {
    let (from, to) = (vertex.place(), next.place());
    let mut calls = calls.clone();
    if to.node == NodeIndex::PROCESS && next == Vertex::Entry(to) {
        if calls.contains(&from) {
            return None;
        }
        calls.push(from);
    } else if from.node == NodeIndex::PROCESS && *vertex == Vertex::Exit(from) {
        calls.pop().filter(|&call| call == to)?;
    } else if to.process != from.process {
        calls.truncate(calls.iter().rposition(|&call| graph.surrounds(to, call))?);
    }
    Some((next, calls))
}

/// The cheapest way from any of the sources to a goal.
fn search(
    graph: &Graph,
    choices: &mut Choices,
    costs: &Costs<'_>,
    sources: Vec<(usize, State)>,
    is_goal: &dyn Fn(Vertex) -> bool,
) -> Option<Vec<State>> {
    let mut before = BTreeMap::<State, Option<State>>::new();
    let sources = sources
        .into_iter()
        .map(|(cost, state)| Reverse((cost + choices.below(costs.max_random_cost), state, None)));
    let mut open: BinaryHeap<_> = sources.collect();
    while let Some(Reverse((cost, state, from))) = open.pop().filter(|_| before.len() < MAX_STATES)
    {
        if before.contains_key(&state) {
            continue;
        }
        before.insert(state.clone(), from);
        if is_goal(state.0) {
            let mut path: Vec<_> =
                std::iter::successors(Some(state), |state| before[state].clone()).collect();
            path.reverse();
            return Some(path);
        }
        for next in
            graph.successors(state.0).into_iter().filter_map(|next| follow(graph, &state, next))
        {
            let mut toll =
                if choices.chance(15) { choices.below(costs.max_random_cost) } else { 0 };
            toll += usize::from(!costs.preferred.contains(&next.0.place()));
            if graph.is_catcher(next.0.place()) {
                toll += CATCHER_COST;
            }
            if costs.avoided.contains(&next.0.place()) {
                toll += LAST_RESORT_COST;
            }
            open.push(Reverse((cost + toll, next, Some(state.clone()))));
        }
    }
    None
}

/// A way from a start event of the group's own file to the target, whatever the conditions.
pub(super) fn cheapest_path(
    graph: &Graph,
    choices: &mut Choices,
    costs: &Costs<'_>,
    &Aim { target, via, ref laps, .. }: &Aim,
) -> Option<Vec<Vertex>> {
    let cost =
        |place: Place| if graph.callers[place.process].is_empty() { 0 } else { LAST_RESORT_COST };
    let starts =
        graph.own_starts().map(|place| (cost(place), (Vertex::Entry(place), Vec::new()))).collect();
    let mut search =
        |sources, is_goal: &dyn Fn(Vertex) -> bool| search(graph, choices, costs, sources, is_goal);
    let path = match graph.node(target).kind {
        // Compensation takes two legs: the activity completes, and then something throws.
        NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { .. }, .. } => {
            let mut path =
                search(starts, &|vertex| vertex == Vertex::Exit(target.beside(attached_to)))?;
            let throws = |vertex: Vertex| throws_compensation(graph.node(vertex.place()));
            let completed = path.pop()?;
            // A throw on a parallel branch lies on no path from here, and is left to the walk.
            path.extend(search(vec![(0, completed.clone())], &throws).unwrap_or(vec![completed]));
            path
        }
        _ if let Some(via) = via => {
            let mut path = search(starts, &|vertex| vertex == Vertex::Entry(via))?;
            let halfway = path.pop()?;
            path.extend(search(vec![(0, halfway)], &|vertex| vertex == Vertex::Entry(target))?);
            path
        }
        _ => search(starts, &|vertex| vertex == Vertex::Entry(target))?,
    };
    let path = if laps.is_empty() { path } else { with_loops(graph, choices, costs, laps, path) };
    Some(path.into_iter().map(|(vertex, _)| vertex).collect())
}

/// The path, with a lap wherever a gateway on it leads to one of `laps` that it has not got,
/// and from there back to that gateway. Laps have laps of their own.
fn with_loops(
    graph: &Graph,
    choices: &mut Choices,
    costs: &Costs<'_>,
    laps: &BTreeSet<Place>,
    path: Vec<State>,
) -> Vec<State> {
    let cycles = graph.cycles();
    let mut passed: BTreeSet<_> = path.iter().map(|(vertex, _)| vertex.place()).collect();
    let (mut done, mut ahead) = (Vec::new(), Vec::from_iter(path.into_iter().rev()));
    while let Some(state) = ahead.pop() {
        let (vertex, place) = (state.0, state.0.place());
        let starts_lap = |next: &Vertex| {
            laps.contains(&next.place())
                && !passed.contains(&next.place())
                && cycles[next] == cycles[&vertex]
        };
        if vertex == Vertex::Exit(place)
            && graph.branches.contains_key(&place)
            && done.len() + ahead.len() < MAX_PASSES * cycles.len()
            && let Some(next) = graph.successors(vertex).into_iter().find(starts_lap)
            && let sources = vec![(0, (next, state.1.clone()))]
            && let Some(lap) = search(graph, choices, costs, sources, &|it| it == vertex)
            && lap.last() == Some(&state)
        {
            passed.extend(lap.iter().map(|(vertex, _)| vertex.place()));
            ahead.extend(lap.into_iter().rev());
        }
        done.push(state);
    }
    done
}
