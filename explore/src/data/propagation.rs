//! Follows what the variables can hold along each path of a process, and into what it calls.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Expression, Text};

use super::gateways::Passage;
use super::readings::Readings;
use super::scopes::{Doubt, Outside, Scopes};
use super::suspects::{self, Suspect};
use super::writes::{Interference, has_execution_listener};
use crate::concurrency::Concurrency;
use crate::user_models::ValueFinder;
use crate::user_models::graph::{Graph, Place, Vertex};
use crate::user_models::known::Known;
use crate::user_models::requirement::Requirement;

/// A node is visited with this many different sets of values. Further ones are merged.
const MAX_SEPARATE_VISITS: usize = 8;
/// After this many merges at a node, only the type of what still changes is kept.
const MAX_EXACT_MERGES: usize = 2;
/// After this many, nothing is.
const MAX_MERGES: usize = 12;
/// The visits in all, beside some for each node.
const MAX_VISITS: usize = 20_000;
const MAX_VISITS_PER_NODE: usize = 60;

/// Where tokens go next, each with its values.
pub(super) type Next = Vec<(Vertex, Scopes)>;

/// A node, and the outermost call activity by which a token came to its process.
pub(super) type Site = (Place, Option<Place>);

pub(super) struct Propagation<'a> {
    pub finder: &'a ValueFinder,
    pub graph: &'a Graph,
    concurrency: &'a [Concurrency],
    pub interference: &'a [Interference],
    /// The call activities that led to the current process, outermost first.
    pub calls: Vec<Place>,
    /// For each site, the surest of its expressions that was seen to fail.
    pub suspects: BTreeMap<Site, Suspect>,
    pub readings: Readings,
    /// The nodes that were entered other than by a call.
    pub visited: BTreeSet<Place>,
    pub gateways: BTreeMap<Place, Passage>,
    /// What the inputs of each task's decision can hold.
    pub decision_inputs: BTreeMap<(Place, Text), Known>,
    visits_left: usize,
    visits_at_first: usize,
}

/// The values with which one vertex has been visited.
#[derive(Default)]
struct Visits {
    separate: Vec<Scopes>,
    merged: Option<Scopes>,
    merge_count: usize,
}

impl Visits {
    /// Those of the arrivals that are new, or else their merger with all before, if that is new.
    fn admit(&mut self, arrivals: Vec<Scopes>) -> Vec<Scopes> {
        let mut fresh: Vec<Scopes> = Vec::new();
        for scopes in arrivals {
            let mut earlier = self.separate.iter().chain(fresh.iter().take(MAX_SEPARATE_VISITS));
            if !earlier.any(|it| it.knows_the_same_as(&scopes)) {
                fresh.push(scopes);
            }
        }
        if self.merged.is_none() && self.separate.len() + fresh.len() <= MAX_SEPARATE_VISITS {
            self.separate.extend(fresh.clone());
            return fresh;
        }
        let widens = self.merge_count >= MAX_EXACT_MERGES;
        let all = self.merged.clone().into_iter().chain(fresh);
        let Some(mut merged) = all.reduce(|sum, next| sum.or(&next, widens)) else {
            return Vec::new();
        };
        if self.merge_count >= MAX_MERGES {
            merged.forget_all();
        }
        if self.merged.as_ref().is_some_and(|earlier| earlier.knows_the_same_as(&merged)) {
            return Vec::new();
        }
        (self.merged, self.merge_count) = (Some(merged.clone()), self.merge_count + 1);
        vec![merged]
    }
}

impl<'a> Propagation<'a> {
    /// Follows each process of the group's own file from each of its start events.
    pub fn run(
        finder: &'a ValueFinder,
        concurrency: &'a [Concurrency],
        interference: &'a [Interference],
    ) -> Self {
        let graph = &finder.graph;
        let visits = MAX_VISITS + MAX_VISITS_PER_NODE * graph.places().count();
        let (calls, suspects, readings, visited, gateways, decision_inputs) = Default::default();
        let mut propagation = Propagation {
            finder,
            graph,
            concurrency,
            interference,
            calls,
            suspects,
            readings,
            visited,
            gateways,
            decision_inputs,
            visits_left: visits,
            visits_at_first: visits,
        };
        for root in graph.places().filter(|it| it.node == NodeIndex::PROCESS && graph.is_own(*it)) {
            propagation.follow(root, &Scopes::new(Outside::Nobody));
        }
        propagation
    }

    /// Whether it has seen every path, so that what it has not seen cannot happen.
    pub fn is_complete(&self) -> bool {
        self.visits_left > 0
    }

    /// Called processes get half of the visits, so that they cannot use up those of their callers.
    pub fn may_follow_a_call(&self) -> bool {
        self.visits_left > self.visits_at_first / 2
    }

    /// Follows a process that starts with these values, and gives those with which it can end.
    pub fn follow(&mut self, root: Place, first: &Scopes) -> Vec<Scopes> {
        let (process, concurrency) =
            (self.graph.process(root.process), &self.concurrency[root.process]);
        let mut first = first.clone();
        if has_execution_listener(&process[root.node]) {
            first.open_to(Outside::Worker);
        }
        let starts =
            process[root.node].children.iter().filter(|&&child| match &process[child].kind {
                NodeKind::Start { trigger, .. } => {
                    self.calls.is_empty() || *trigger == Trigger::None
                }
                _ => false,
            });
        let mut next: Next =
            starts.map(|&start| (Vertex::Entry(root.beside(start)), first.clone())).collect();
        let (mut pending, mut visits) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Visits>::new());
        let mut ends = Vec::new();
        while self.is_complete() {
            for (vertex, scopes) in next.drain(..) {
                let rank = concurrency.rank(vertex.place().node, matches!(vertex, Vertex::Exit(_)));
                pending.entry((rank, vertex)).or_default().push(scopes);
            }
            let Some(((_, vertex), arrivals)) = pending.pop_first() else { break };
            for scopes in visits.entry(vertex).or_default().admit(arrivals) {
                self.visits_left = self.visits_left.saturating_sub(1);
                match vertex {
                    Vertex::Entry(place) => self.enter(place, scopes, &mut next),
                    Vertex::Exit(place) if place == root => ends.push(scopes),
                    Vertex::Exit(place) => self.exit(place, scopes, &mut next),
                }
            }
        }
        ends
    }

    /// Whether a value is null only where a decision has no rule. If a table has such a gap for
    /// inputs of the right types, the gap has a note of its own.
    pub fn is_null_from_a_noted_gap(
        &self,
        writers: &BTreeSet<Place>,
        doubt: Option<Doubt>,
    ) -> bool {
        let decisions = Vec::from_iter(writers.iter().filter_map(|&it| self.graph.decision(it)));
        doubt == Some(Doubt::Blank)
            && !decisions.is_empty()
            && !decisions.iter().any(|it| it.may_give_null_unnoted())
    }

    pub fn site(&self, place: Place) -> Site {
        (place, self.calls.first().copied())
    }

    /// Notes what an expression reads, and whether it fails or gives what its use does not allow.
    pub fn examine(
        &mut self,
        place: Place,
        expression: &Expression,
        requirement: Option<&Requirement>,
        scopes: &Scopes,
    ) {
        self.readings.note(self.site(place), expression, requirement, scopes);
        self.suspect(place, suspects::in_expression(expression, requirement, scopes));
    }

    pub fn suspect(&mut self, place: Place, suspect: Option<Suspect>) {
        let site = self.site(place);
        let is_surer =
            |new: &Suspect| self.suspects.get(&site).is_none_or(|old| new.doubt < old.doubt);
        if let Some(suspect) = suspect.filter(is_surer) {
            self.suspects.insert(site, suspect);
        }
    }
}
