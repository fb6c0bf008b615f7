//! The states of a skeleton: all of them where that is feasible, and a sample beyond.
//!
//! Branches that do not affect each other are not interleaved. Where one token can move without
//! taking a move from any other, only that token's moves are followed. That keeps every end state,
//! provided that no token is postponed for ever; [`Search::expand_postponed`] sees to that.

use std::collections::{BTreeMap, BTreeSet};

use super::joins;
use super::moves::{EnabledMove, Move, MoveKind, names_code};
use super::pools::MessageFlows;
use super::skeleton::Skeleton;
use super::state::{Edge, Expansion, State};
use super::team::{Progress, Watch};
use crate::user_models::graph::{Graph, Place, holds_tokens, throws_compensation};
use twinrun_generators::Choices;

/// The moves that a search tries before it turns to sampling, beside some for each node.
const MAX_MOVES: usize = 6_000;
const MAX_MOVES_PER_NODE: usize = 12;
/// A move costs as much as its state has tokens and moves, so their sum has a bound too.
const MAX_SIZE: usize = 300_000;
const MAX_SIZE_PER_NODE: usize = 20;

/// What is searched.
pub(super) struct Subject<'a> {
    pub graph: &'a Graph,
    pub first_moves: &'a [Move],
    pub message_flows: Option<&'a MessageFlows>,
    /// A rule to follow along each path. A path ends where it breaks the rule.
    pub watch: Option<&'a Watch<'a>>,
}

pub(super) struct Search<'a> {
    pub graph: &'a Graph,
    pub message_flows: Option<&'a MessageFlows>,
    pub first_moves: &'a [Move],
    /// The first is where the first moves lead.
    pub states: Vec<State>,
    pub is_complete: bool,
    /// The nodes that completed on any move.
    pub completed: BTreeSet<Place>,
    watch: Option<&'a Watch<'a>>,
    /// The nodes from which a token can come to an inclusive join, or go another way.
    may_miss_a_join: BTreeSet<Place>,
    /// The inclusive joins at which the order of arrival matters, and the gateways before them.
    may_double_at_a_join: BTreeSet<Place>,
    by_fingerprint: BTreeMap<(u64, BTreeSet<Place>, Progress), usize>,
    move_count: usize,
    size_left: usize,
}

impl<'a> Search<'a> {
    pub fn run(subject: Subject<'a>, skeleton: &Skeleton, seed: u64) -> Self {
        let Subject { graph, first_moves, message_flows, watch } = subject;
        let size = graph.places().count();
        let (states, completed, by_fingerprint) = Default::default();
        let mut search = Search {
            graph,
            message_flows,
            first_moves,
            states,
            is_complete: false,
            completed,
            watch,
            may_miss_a_join: joins::may_miss_an_inclusive_join(graph),
            may_double_at_a_join: joins::may_double_at_an_inclusive_join(graph),
            by_fingerprint,
            move_count: 0,
            size_left: MAX_SIZE + MAX_SIZE_PER_NODE * size,
        };
        let mut world = skeleton.world.clone();
        for step in first_moves {
            world.send(&step.start_command(graph));
        }
        let first = State::settled(graph, message_flows, world, None, BTreeSet::new());
        search.insert(search.watched(Progress::default(), first));
        let budget = MAX_MOVES + MAX_MOVES_PER_NODE * size;
        let mut next = 0;
        while search.has_room(budget) && !search.is_complete {
            if next < search.states.len() {
                search.expand(next);
                next += 1;
            } else {
                search.is_complete = !search.expand_postponed();
            }
        }
        if !search.is_complete {
            search.size_left += MAX_SIZE / 2;
            search.sample(&mut Choices::seeded(seed, 0), budget + budget / 2);
            search.reopen_postponed();
        }
        search
    }

    fn has_room(&self, budget: usize) -> bool {
        self.move_count < budget && self.size_left > 0
    }

    /// Random walks from the first state, which reach depths that the breadth-first part did not.
    fn sample(&mut self, choices: &mut Choices, budget: usize) {
        let mut at = 0;
        for _ in 0..4 * budget {
            if self.has_room(budget) {
                self.expand(at);
                at = choices.pick(&self.states[at].edges).map_or(0, |edge| edge.to);
            }
        }
    }

    /// The state, with what the rule has seen once it is there.
    fn watched(&self, before: Progress, mut state: State) -> State {
        if let Some(watch) = self.watch {
            let completed = state.completed.iter().map(|&place| &self.graph.node(place).id);
            let is_active = !state.parked.contains(&watch.element)
                && state.tokens.keys().any(|&(_, place)| place == watch.element);
            state.progress = watch.after(before, completed, is_active, state.tokens.is_empty());
            if state.progress.is_broken {
                state.expansion = Expansion::Cut;
            }
        }
        state
    }

    fn insert(&mut self, state: State) -> usize {
        self.completed.extend(&state.completed);
        let fresh = self.states.len();
        let index = *self
            .by_fingerprint
            .entry((state.world.fingerprint(), state.activated.clone(), state.progress))
            .or_insert(fresh);
        if index == fresh {
            self.states.push(state);
        }
        index
    }

    /// Whether the move does not wait for a message from another pool.
    pub fn has_arrived(&self, state: &State, step: &Move) -> bool {
        self.message_flows
            .is_none_or(|message_flows| message_flows.has_arrived(step.place, &state.activated))
    }

    /// An event that does not interrupt may fire again until two tokens share a node.
    fn is_enabled(&self, state: &State, step: &Move) -> bool {
        let is_crowded = || {
            state
                .tokens
                .iter()
                .any(|(&(_, place), &count)| count > 1 && !state.parked.contains(&place))
        };
        self.has_arrived(state, step)
            && !(step.kind == MoveKind::Trigger && step.spawns(self.graph) && is_crowded())
    }

    fn try_move(&mut self, from: usize, move_index: usize) -> Option<(State, bool)> {
        self.move_count += 1;
        let state = &self.states[from];
        let EnabledMove { step, command, token } = &state.enabled_moves[move_index];
        let mut world = state.world.clone();
        world.send(command);
        let next = State::settled(
            self.graph,
            self.message_flows,
            world,
            Some((from, step.clone())),
            state.activated.clone(),
        );
        let next = self.watched(state.progress, next);
        self.size_left = self.size_left.saturating_sub(state.size().max(next.size()));
        let is_never_thrown = matches!(&step.kind, MoveKind::Throw(code) if !names_code(self.graph, step.place, code))
            && next.incident.as_ref().is_some_and(|(_, places)| places[0] == step.place);
        // A worker is assumed to throw only errors that are caught, so this move is dropped.
        if is_never_thrown {
            return None;
        }
        let remaining: BTreeSet<_> =
            next.enabled_moves.iter().map(|enabled| &enabled.step).collect();
        let mut others = state.enabled_moves.iter().filter(|other| other.token != *token);
        let is_harmless =
            next.expansion != Expansion::Cut && others.all(|other| remaining.contains(&other.step));
        Some((next, is_harmless))
    }

    fn link(&mut self, from: usize, move_index: usize, tried: Option<(State, bool)>) {
        let Some((next, is_harmless)) = tried else { return };
        let graph = self.graph;
        let holds_others = |place: &Place| holds_tokens(graph.node(*place));
        let EnabledMove { step, token, .. } = &self.states[from].enabled_moves[move_index];
        let events = match &step.kind {
            MoveKind::Trigger if token.is_none() => std::slice::from_ref(&step.place),
            MoveKind::Throw(code) if !names_code(graph, step.place, code) => {
                &next.completed[..next.completed.len().min(1)]
            }
            _ => &[],
        };
        let interruption = events.iter().copied().find(|&event| {
            graph.interrupts(event) && graph.host(event).as_ref().is_some_and(holds_others)
        });
        let ended = next.completed.iter().copied().filter(holds_others).collect();
        let to = self.insert(next);
        self.states[from].edges.push(Edge { to, move_index, is_harmless, interruption, ended });
    }

    /// What a throw compensates depends on how far the other tokens have come.
    fn compensates(&self, before: &State, after: &State) -> bool {
        let arrived = after.tokens.keys().filter(|key| !before.tokens.contains_key(key));
        let mut places = arrived.map(|(_, place)| place).chain(&after.completed);
        places.any(|&place| throws_compensation(self.graph.node(place)))
    }

    /// Zeebe strands a second token on one flow of an inclusive join, but only if that comes before
    /// the join has fired. So it matters which token arrives first.
    fn races_to_a_join(&self, before: &State, after: &State) -> bool {
        let arrived =
            after.tokens.iter().filter(|(key, count)| before.tokens.get(key) < Some(count));
        let fired = after.completed.iter().filter(|&&place| self.graph.node(place).is_join());
        // A join that has fired may still hold one token, which has yet to choose its flows.
        let emptied = before.parked.difference(&after.parked);
        let mut places = arrived.map(|((_, place), _)| place).chain(fired).chain(emptied);
        places.any(|place| self.may_double_at_a_join.contains(place))
    }

    /// Whether one token's moves can stand for all. A rule can tell orders apart, so under one no
    /// move may disturb another token or matter to the rule, except at a gateway, which never waits.
    fn is_enough(&self, state: &State, group: &[usize], tried: &[Option<(State, bool)>]) -> bool {
        let tried = || tried.iter().flatten();
        let is_gateway = group
            .iter()
            .all(|&at| matches!(state.enabled_moves[at].step.kind, MoveKind::Choose(_)));
        let is_unseen =
            || tried().all(|(next, is_harmless)| *is_harmless && next.progress == state.progress);
        tried().any(|(_, is_harmless)| *is_harmless)
            && !tried().any(|(next, _)| self.compensates(state, next))
            && (is_gateway || !tried().any(|(next, _)| self.races_to_a_join(state, next)))
            && (self.watch.is_none() || is_gateway || is_unseen())
    }

    fn expand(&mut self, from: usize) {
        let state = &self.states[from];
        if state.expansion != Expansion::Open {
            return;
        }
        let mut by_token = BTreeMap::<_, Vec<_>>::new();
        for (index, enabled) in state.enabled_moves.iter().enumerate() {
            if let Some(token) = enabled.token {
                by_token.entry(token).or_default().push(index);
            }
        }
        let mut groups: Vec<_> = by_token.into_values().collect();
        groups.retain(|group| {
            group.iter().all(|&index| self.has_arrived(state, &state.enabled_moves[index].step))
        });
        // A rule may count an event that is held back for now, so its token cannot stand for all.
        if self.watch.is_some() {
            let is_enabled =
                |&index: &usize| self.is_enabled(state, &state.enabled_moves[index].step);
            groups.retain(|group| group.iter().all(is_enabled));
        }
        groups.iter_mut().for_each(|group| {
            group.retain(|&index| self.is_enabled(state, &state.enabled_moves[index].step))
        });
        // Gateways come first, as in the real model. Zeebe tests an inclusive join only when a token
        // arrives, so a token that may miss one comes last. The rest lets equal states meet.
        groups.sort_by_key(|group| {
            let first = group.first().map(|&index| &state.enabled_moves[index].step);
            (
                !first.is_some_and(|step| matches!(step.kind, MoveKind::Choose(_))),
                first.is_some_and(|step| self.may_miss_a_join.contains(&step.place)),
                group.len(),
                first.map(|step| step.place),
            )
        });
        for group in groups {
            let mut tried = Vec::new();
            for &move_index in &group {
                if self.size_left == 0 {
                    return;
                }
                tried.push(self.try_move(from, move_index));
            }
            let is_enough = self.is_enough(&self.states[from], &group, &tried);
            let is_all = group.len() == self.states[from].enabled_moves.len();
            if is_enough || is_all {
                group
                    .into_iter()
                    .zip(tried)
                    .for_each(|(move_index, next)| self.link(from, move_index, next));
                self.states[from].expansion =
                    if is_all { Expansion::Full } else { Expansion::OneToken };
                return;
            }
        }
        self.expand_fully(from);
    }

    fn expand_fully(&mut self, from: usize) {
        for move_index in 0..self.states[from].enabled_moves.len() {
            if self.size_left == 0 {
                self.states[from].expansion = Expansion::Cut;
                return;
            }
            let state = &self.states[from];
            if self.is_enabled(state, &state.enabled_moves[move_index].step)
                && state.edges.iter().all(|edge| edge.move_index != move_index)
            {
                let next = self.try_move(from, move_index);
                self.link(from, move_index, next);
            }
        }
        self.states[from].expansion = Expansion::Full;
    }

    /// The states whose other tokens are postponed for ever: harmless moves never lead from them to
    /// a state in which all moves are followed.
    fn postponed(&self) -> Vec<usize> {
        let is_goal = |_, state: &State| state.expansion != Expansion::OneToken;
        let can_reach = self.can_reach(&is_goal, &|_, edge| edge.is_harmless);
        (0..self.states.len()).filter(|&state| !can_reach[state]).collect()
    }

    /// Follows all moves of one postponed state. Says whether there was one.
    fn expand_postponed(&mut self) -> bool {
        self.postponed().pop().map(|state| self.expand_fully(state)).is_some()
    }

    /// A search that stops early leaves postponed states behind. They look like loops with no way
    /// out, but the moves of their other tokens were never tried, so nothing is known of them.
    fn reopen_postponed(&mut self) {
        for state in self.postponed() {
            self.states[state].expansion = Expansion::Open;
        }
    }
}
