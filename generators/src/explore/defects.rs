//! What is wrong in the states of a skeleton.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::NodeKind;

use super::finding::Kind;
use super::moves::Act;
use super::search::{Expansion, Search, State};
use crate::observation::ErrorType;
use crate::real::graph::{Graph, Place, Vertex};

/// How many states of one defect are kept, for the real model to try.
const MAX_WITNESSES: usize = 6;
/// How far back a state is compared with those before it, to see tokens multiply.
const MAX_LAP: usize = 300;

/// A defect of the skeleton, at a node of the group's own file.
pub(super) struct Defect {
    pub kind: Kind,
    pub place: Place,
    pub witnesses: Vec<Witness>,
}

pub(super) struct Witness {
    pub state: usize,
    /// How many of the last moves to that state can be repeated.
    pub lap: usize,
    /// The other node that the finding names.
    pub other: Option<Place>,
}

struct Collector<'a> {
    search: &'a Search<'a>,
    found: BTreeMap<(Kind, Place), Vec<Witness>>,
    /// What each node leads to, as far as it was asked.
    after: BTreeMap<Place, BTreeSet<Vertex>>,
}

pub(super) fn find(search: &Search<'_>) -> Vec<Defect> {
    let mut collector = Collector { search, found: BTreeMap::new(), after: BTreeMap::new() };
    if search.mail.is_some() {
        collector.pool_deadlocks();
    } else {
        collector.incidents();
        collector.stuck_joins();
        collector.growth();
        collector.endless_loops();
        collector.idle_joins();
    }
    collector
        .found
        .into_iter()
        .map(|((kind, place), witnesses)| Defect { kind, place, witnesses })
        .collect()
}

/// Whether nothing is known of what comes after it.
fn is_open_ended(state: &State) -> bool {
    matches!(state.expansion, Expansion::Open | Expansion::Cut)
}

/// Whether no token in it can move, which is also so when the instance has ended.
pub(super) fn is_at_rest(state: &State) -> bool {
    state.offers.iter().all(|offer| offer.token.is_none())
}

/// A gateway that can take no flow is a finding of its own, and the cause of the rest.
fn has_dead_end(graph: &Graph, state: &State) -> bool {
    state
        .tokens
        .keys()
        .any(|(_, place)| graph.branches.get(place).is_some_and(|it| it.outcomes.is_empty()))
}

pub(super) fn forks(graph: &Graph, place: Place) -> bool {
    let node = graph.node(place);
    node.outgoing.len() > 1
        && !matches!(node.kind, NodeKind::ExclusiveGateway | NodeKind::EventBasedGateway)
}

impl Collector<'_> {
    fn add(&mut self, kind: Kind, place: Place, witness: Witness) {
        if self.search.graph.is_own(place) {
            let witnesses = self.found.entry((kind, place)).or_default();
            witnesses.extend((witnesses.len() < MAX_WITNESSES).then_some(witness));
        }
    }

    fn leads_to(&mut self, from: Place, to: Place) -> bool {
        let after = self
            .after
            .entry(from)
            .or_insert_with(|| self.search.graph.after([Vertex::Entry(from)]));
        after.contains(&Vertex::Entry(to))
    }

    /// An incident in another file is laid at the call activity that led there.
    fn incidents(&mut self) {
        let search = self.search;
        for (state, incident) in search.states.iter().map(|state| &state.incident).enumerate() {
            let (kind, places) = match incident {
                Some((ErrorType::UnhandledErrorEvent, places)) => {
                    (Kind::UncaughtError, &places[..])
                }
                Some((ErrorType::CalledElementError, places)) => (Kind::Stuck, &places[..1]),
                _ => continue,
            };
            if let Some(&place) = places.last() {
                self.add(kind, place, Witness { state, lap: 0, other: Some(places[0]) });
            }
        }
    }

    /// A timer that ends the wait is a way out. A cancellation that need never come is none.
    fn stuck_joins(&mut self) {
        let search = self.search;
        let can_go_on = search.can_reach(
            &|_, state| is_open_ended(state) || state.parked.is_empty(),
            &|state, edge| {
                let step = &state.offers[edge.offer].step;
                !step.is_from_outside(search.graph)
                    || step.spawns(search.graph)
                    || state.offers[edge.offer].token.is_some()
            },
        );
        for (index, state) in search.states.iter().enumerate() {
            let is_stuck =
                is_at_rest(state) && !can_go_on[index] && !has_dead_end(search.graph, state);
            for &join in state.parked.iter().filter(|_| is_stuck) {
                if !self.is_held_up(join, &state.parked) {
                    self.add(Kind::Stuck, join, Witness { state: index, lap: 0, other: None });
                }
            }
        }
    }

    /// A join that gets a token and never fires is broken, whatever ends the wait.
    fn idle_joins(&mut self) {
        let search = self.search;
        let is_known = |state: &State| !is_open_ended(state) || state.incident.is_some();
        if !search.is_complete || !search.states.iter().all(is_known) {
            return;
        }
        let parked: BTreeSet<_> =
            search.states.iter().flat_map(|state| &state.parked).copied().collect();
        let idle: Vec<_> = parked.difference(&search.completed).copied().collect();
        let found = self.found.keys().map(|&(_, place)| place);
        let incidents =
            search.states.iter().filter_map(|state| state.incident.as_ref()?.1.last().copied());
        let causes: BTreeSet<_> = found.chain(incidents).collect();
        for &join in &idle {
            // Another defect on the way to it, or a gateway that leads nowhere, explains it.
            let is_explained =
                causes.iter().any(|&cause| cause == join || self.leads_to(cause, join))
                    || search.states.iter().any(|state| has_dead_end(search.graph, state));
            if !is_explained && !self.is_held_up(join, &idle) {
                for state in
                    (0..search.states.len()).filter(|&at| search.states[at].parked.contains(&join))
                {
                    self.add(Kind::Stuck, join, Witness { state, lap: 0, other: None });
                }
            }
        }
    }

    /// A join that waits for a token that is stuck at another is not at fault.
    fn is_held_up<'p>(&mut self, join: Place, others: impl IntoIterator<Item = &'p Place>) -> bool {
        others.into_iter().any(|&other| self.leads_to(other, join) && !self.leads_to(join, other))
    }

    /// A lap that ends with all the tokens that it began with and more can be repeated without end.
    /// It counts if it needs no outside event, and if the new tokens can come round again.
    fn growth(&mut self) {
        let (search, graph) = (self.search, self.search.graph);
        for (index, state) in search.states.iter().enumerate() {
            let mut fork = None;
            let laps = search.ancestry(index).zip(search.ancestry(index).skip(1)).zip(1..MAX_LAP);
            for ((later, earlier), lap) in
                laps.take_while(|_| state.tokens.values().any(|&count| count > 1))
            {
                let step = later.origin.as_ref().map(|(_, step)| step);
                if step.is_some_and(|step| {
                    step.is_from_outside(graph) || step.act == Act::Trigger && step.spawns(graph)
                }) {
                    break;
                }
                fork = later.completed.iter().copied().find(|&place| forks(graph, place)).or(fork);
                let covers =
                    earlier.tokens.iter().all(|(key, count)| state.tokens.get(key) >= Some(count));
                let Some(fork) = fork.filter(|_| covers) else { continue };
                let mut surplus = state
                    .tokens
                    .iter()
                    .filter(|(key, count)| earlier.tokens.get(key) < Some(count));
                if surplus.any(|(&(_, place), _)| self.leads_to(place, fork)) {
                    self.add(
                        Kind::MultiplyingTokens,
                        fork,
                        Witness { state: index, lap, other: None },
                    );
                    break;
                }
            }
        }
    }

    fn endless_loops(&mut self) {
        let search = self.search;
        let mut is_explained =
            search.can_reach(&|_, state| is_open_ended(state) || is_at_rest(state), &|_, _| true);
        while let Some(doomed) = is_explained.iter().position(|is_explained| !is_explained) {
            // Go on to where every state that follows leads back.
            let mut state = doomed;
            let (following, returning) = loop {
                let following = self.following(state);
                let returning = search.can_reach(&|at, _| at == state, &|_, _| true);
                match following.iter().rfind(|&&next| !returning[next]) {
                    Some(&deeper) => state = deeper,
                    None => break (following, returning),
                }
            };
            is_explained
                .iter_mut()
                .zip(returning)
                .for_each(|(is_explained, returns)| *is_explained |= returns);
            let waits = following.iter().flat_map(|&at| {
                let offers = search.states[at].offers.iter().filter(|offer| offer.token.is_some());
                offers.map(move |offer| (at, offer.step.place))
            });
            // A called process that is called again and again is not itself the loop.
            let loops = |collector: &mut Self, place: Place| {
                search.graph.is_own(place) && collector.leads_to(place, place)
            };
            let calls = following.iter().flat_map(|&at| {
                search.states[at].tokens.keys().filter_map(move |&(call, _)| Some((at, call?)))
            });
            let mut candidates: Vec<_> = waits.chain(calls).collect();
            // A real gateway does not wait, so no run can stop at one.
            candidates.sort_by_key(|&(_, place)| search.graph.node(place).takes_conditions());
            if let Some((state, place)) =
                candidates.into_iter().find(|&(_, place)| loops(self, place))
            {
                self.add(Kind::EndlessLoop, place, Witness { state, lap: 0, other: None });
            }
        }
    }

    /// A state and all that can follow it, in the order in which they were found.
    fn following(&self, state: usize) -> BTreeSet<usize> {
        let (mut pending, mut found) = (vec![state], BTreeSet::from([state]));
        while let Some(at) = pending.pop() {
            pending.extend(
                self.search.states[at]
                    .edges
                    .iter()
                    .map(|edge| edge.to)
                    .filter(|&to| found.insert(to)),
            );
        }
        found
    }

    /// Pools that all wait, each for a message that a waiting pool has yet to send.
    fn pool_deadlocks(&mut self) {
        let (search, Some(mail)) = (self.search, self.search.mail) else { return };
        for (index, state) in search.states.iter().enumerate() {
            if state.expansion != Expansion::Full || !state.edges.is_empty() {
                continue;
            }
            let mut waits: Vec<_> = state
                .offers
                .iter()
                .filter(|offer| offer.token.is_some())
                .map(|offer| offer.step.place)
                .collect();
            let mut blocker = |waits: &[Place], wait: Place| {
                let senders = mail.senders.get(&wait)?;
                waits.iter().copied().find(|&other| {
                    other.process != wait.process
                        && senders.iter().any(|&sender| self.leads_to(other, sender))
                })
            };
            // Whatever waits on a pool that is not itself held up drops out, until a ring is left.
            while let Some(free) = waits.iter().position(|&wait| blocker(&waits, wait).is_none()) {
                waits.remove(free);
            }
            if let Some((&wait, other)) =
                waits.iter().min().map(|wait| (wait, blocker(&waits, *wait)))
            {
                self.add(Kind::PoolDeadlock, wait, Witness { state: index, lap: 0, other });
            }
        }
    }
}
