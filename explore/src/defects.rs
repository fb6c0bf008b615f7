//! What is wrong in the states of a skeleton.

use std::collections::BTreeSet;

use super::collector::{Collector, Defect, Witness};
use super::finding::Kind;
use super::loops;
use super::moves::{EnabledMove, MoveKind, is_timer};
use super::search::Search;
use super::state::{Edge, Expansion, State};
use crate::user_models::graph::{Graph, Place};
use twinrun_reference::observation::ErrorType;

/// How far back a state is compared with those before it, to see tokens multiply.
const MAX_LAP: usize = 300;

/// The defects, and whether they are all.
pub(super) fn find(search: &Search<'_>) -> (Vec<Defect>, bool) {
    let mut collector = Collector::new(search);
    let mut are_all = true;
    if search.message_flows.is_some() {
        collector.pool_deadlocks();
    } else {
        collector.incidents();
        collector.stuck_joins();
        collector.growth();
        are_all = loops::find(&mut collector);
        collector.idle_joins();
        collector.timed_out_joins();
    }
    (collector.into_defects(), are_all)
}

/// A gateway that can take no flow is a finding of its own, and the cause of the rest.
fn has_dead_end(graph: &Graph, state: &State) -> bool {
    state
        .tokens
        .keys()
        .any(|(_, place)| graph.branches.get(place).is_some_and(|it| it.outcomes.is_empty()))
}

impl Collector<'_> {
    /// An incident in another file is reported at the call activity that led there.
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
                self.add(kind, place, Witness { other: Some(places[0]), ..Witness::at(state) });
            }
        }
    }

    /// A timer that ends the wait counts as a way out. A message that cancels it does not, since it
    /// may never come.
    fn stuck_joins(&mut self) {
        for (join, state) in self.lasting_waits(&|_| true) {
            self.add(Kind::Stuck, join, Witness::at(state));
        }
    }

    /// The joins that are not at fault otherwise, but at which a token can only wait for a timer.
    fn timed_out_joins(&mut self) {
        let search = self.search;
        let known: BTreeSet<_> = self.found.keys().map(|&(_, place)| place).collect();
        for (join, state) in self.lasting_waits(&|edge| edge.interruption.is_none()) {
            let mut events = search.states[state].edges.iter().filter_map(|edge| edge.interruption);
            let until = events.find(|&event| is_timer(search.graph, event));
            if until.is_some() && !known.contains(&join) {
                self.add(Kind::Stuck, join, Witness { until, ..Witness::at(state) });
            }
        }
    }

    /// Each join, with a blocked state from which its token can never go on. Only the timers that
    /// `fires` accepts count as a way out.
    fn lasting_waits(&mut self, fires: &dyn Fn(&Edge) -> bool) -> Vec<(Place, usize)> {
        let (search, graph) = (self.search, self.search.graph);
        let can_go_on = search.can_reach(
            &|_, state| state.is_open_ended() || state.parked.is_empty(),
            &|state, edge| {
                let EnabledMove { step, token, .. } = &state.enabled_moves[edge.move_index];
                token.is_some() || step.spawns(graph) || !step.is_from_outside(graph) && fires(edge)
            },
        );
        let mut waits = Vec::new();
        for (index, state) in search.states.iter().enumerate() {
            let is_stuck = state.is_blocked() && !can_go_on[index] && !has_dead_end(graph, state);
            for &join in state.parked.iter().filter(|_| is_stuck) {
                if !self.is_held_up(join, &state.parked) {
                    waits.push((join, index));
                }
            }
        }
        waits
    }

    /// A join that gets a token and never fires is broken, whatever ends the wait.
    fn idle_joins(&mut self) {
        let search = self.search;
        if !search.is_complete {
            return;
        }
        let parked: BTreeSet<_> =
            search.states.iter().flat_map(|state| &state.parked).copied().collect();
        let idle: Vec<_> = parked.difference(&search.completed).copied().collect();
        let found = self.found.keys().map(|&(_, place)| place);
        let incidents =
            search.states.iter().filter_map(|state| state.incident.as_ref()?.1.last().copied());
        let causes: BTreeSet<_> = found.chain(incidents).collect();
        let has_dead_end = search.states.iter().any(|state| has_dead_end(search.graph, state));
        for &join in &idle {
            // Another defect on the way to it, or a gateway that leads nowhere, explains it.
            let is_explained = has_dead_end
                || causes.iter().any(|&cause| cause == join || self.leads_to(cause, join));
            if !is_explained && !self.is_held_up(join, &idle) {
                for state in
                    (0..search.states.len()).filter(|&at| search.states[at].parked.contains(&join))
                {
                    self.add(Kind::Stuck, join, Witness::at(state));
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
                    step.is_from_outside(graph)
                        || step.kind == MoveKind::Trigger && step.spawns(graph)
                }) {
                    break;
                }
                fork = later
                    .completed
                    .iter()
                    .copied()
                    .find(|&place| graph.node(place).forks())
                    .or(fork);
                let covers =
                    earlier.tokens.iter().all(|(key, count)| state.tokens.get(key) >= Some(count));
                let Some(fork) = fork.filter(|_| covers) else { continue };
                let mut surplus = state
                    .tokens
                    .iter()
                    .filter(|(key, count)| earlier.tokens.get(key) < Some(count));
                if surplus.any(|(&(_, place), _)| self.leads_to(place, fork)) {
                    self.add(Kind::MultiplyingTokens, fork, Witness { lap, ..Witness::at(index) });
                    break;
                }
            }
        }
    }

    /// Pools that all wait, each for a message that a waiting pool has yet to send.
    fn pool_deadlocks(&mut self) {
        let (search, Some(message_flows)) = (self.search, self.search.message_flows) else {
            return;
        };
        for (index, state) in search.states.iter().enumerate() {
            if state.expansion != Expansion::Full || !state.edges.is_empty() {
                continue;
            }
            let mut waits: Vec<_> = state
                .enabled_moves
                .iter()
                .filter(|enabled| enabled.token.is_some())
                .map(|enabled| enabled.step.place)
                .collect();
            let mut blocker = |waits: &[Place], wait: Place| {
                let senders = message_flows.senders.get(&wait)?;
                waits.iter().copied().find(|&other| {
                    other.process != wait.process
                        && senders.iter().any(|&sender| self.leads_to(other, sender))
                })
            };
            // Remove each wait whose sender is not itself blocked, until only a cycle of waits is
            // left.
            while let Some(free) = waits.iter().position(|&wait| blocker(&waits, wait).is_none()) {
                waits.remove(free);
            }
            if let Some((&wait, other)) =
                waits.iter().min().map(|wait| (wait, blocker(&waits, *wait)))
            {
                self.add(Kind::PoolDeadlock, wait, Witness { other, ..Witness::at(index) });
            }
        }
    }
}
