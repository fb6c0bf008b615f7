//! One state of a skeleton, and the moves that lead on from it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::moves::{EnabledMove, Move, enabled_moves, place_of, view};
use super::pools::MessageFlows;
use super::team::Progress;
use crate::user_models::graph::{Graph, Place};
use twinrun_generators::path::view::LiveElement;
use twinrun_reference::World;
use twinrun_reference::observation::{ErrorType, Instance};

/// A state with more tokens than this on one element is not followed further.
pub(super) const MAX_TOKENS: usize = 3;
/// Nor is one that nests deeper, as a process that calls itself does.
const MAX_DEPTH: usize = 80;
/// Showing a state takes stack for each level, so calls that never wait are stopped here.
const MAX_DEPTH_WHILE_BUSY: usize = 8_000;

pub(super) struct State {
    pub world: World,
    /// The state and the move by which it was first found.
    pub origin: Option<(usize, Move)>,
    /// The nodes that completed on that move.
    pub completed: Vec<Place>,
    /// The number of tokens at each node that is active or a join, by the call that it is under.
    pub tokens: BTreeMap<(Option<Place>, Place), usize>,
    /// The joins at which tokens wait.
    pub parked: BTreeSet<Place>,
    /// An incident's type, its node, and the call activities around that, innermost first.
    pub incident: Option<(ErrorType, Vec<Place>)>,
    /// Whether the reference model went idle.
    pub is_idle: bool,
    /// The senders of messages to other pools that have been activated.
    pub activated: BTreeSet<Place>,
    /// What the rule that the search watches has seen on the way here.
    pub progress: Progress,
    pub enabled_moves: Rc<[EnabledMove]>,
    pub edges: Vec<Edge>,
    pub expansion: Expansion,
}

pub(super) struct Edge {
    pub to: usize,
    /// Its place among the enabled moves.
    pub move_index: usize,
    /// Whether it leaves every other token's moves as they were.
    pub is_harmless: bool,
    /// The event by which it ends a scope from outside, or by a worker's error.
    pub interruption: Option<Place>,
    /// The scopes and calls that complete on it.
    pub ended: Vec<Place>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expansion {
    Open,
    /// It is past a bound, or has an incident.
    Cut,
    OneToken,
    Full,
}

impl State {
    /// Runs a world until idle, and reads its tokens and what can happen next.
    pub fn settled(
        graph: &Graph,
        message_flows: Option<&MessageFlows>,
        mut world: World,
        origin: Option<(usize, Move)>,
        mut activated: BTreeSet<Place>,
    ) -> State {
        let is_idle = goes_idle(&mut world);
        let observation = world.observe();
        let view = view(graph, &observation);
        let completed: Vec<_> =
            observation.completed.iter().flat_map(|(_, id)| graph.named(id)).collect();
        let (mut tokens, mut incident) = (BTreeMap::new(), None);
        for live in &view.all {
            let calls = || {
                view.outward(live)
                    .filter(LiveElement::is_process)
                    .filter_map(|it| Some(place_of(graph, &view.all[it.parent?])))
            };
            *tokens.entry((calls().next(), place_of(graph, live))).or_default() += 1;
            if let Some(first) = live.active.incidents.first() {
                incident = Some((
                    first.error_type,
                    [place_of(graph, live)].into_iter().chain(calls()).collect(),
                ));
            }
        }
        let mut on_flows = BTreeMap::<_, usize>::new();
        for (_, definition, flow) in world.parked_tokens() {
            let join = graph.place(definition.process(), definition.process()[flow].target);
            if let Some(join) = join {
                *on_flows.entry((join, flow)).or_default() += 1;
            }
        }
        let most = tokens.values().chain(on_flows.values()).copied().max().unwrap_or(0);
        on_flows
            .iter()
            .for_each(|(&(join, _), count)| *tokens.entry((None, join)).or_default() += count);
        let mut enabled_moves = enabled_moves(graph, &view);
        if let Some(message_flows) = message_flows {
            let live = completed.iter().copied().chain(tokens.keys().map(|&(_, place)| place));
            activated.extend(live.filter(|&place| message_flows.concerns(graph, place)));
            for step in message_flows
                .awaited_starts(graph)
                .filter(|start| !activated.contains(start))
                .map(Move::start)
            {
                enabled_moves.push(EnabledMove {
                    command: step.start_command(graph),
                    step,
                    token: None,
                });
            }
        }
        let is_cut = !is_idle
            || incident.is_some()
            || most > MAX_TOKENS
            || depth(&observation.instances) > MAX_DEPTH;
        State {
            world,
            origin,
            completed,
            tokens,
            parked: on_flows.into_keys().map(|(join, _)| join).collect(),
            incident,
            is_idle,
            activated,
            progress: Progress::default(),
            enabled_moves: enabled_moves.into(),
            edges: Vec::new(),
            expansion: if is_cut { Expansion::Cut } else { Expansion::Open },
        }
    }

    /// What it costs to make and to keep.
    pub fn size(&self) -> usize {
        self.tokens.len() + self.enabled_moves.len()
    }

    /// Whether nothing is known of what comes after it.
    pub fn is_open_ended(&self) -> bool {
        matches!(self.expansion, Expansion::Open | Expansion::Cut)
    }

    /// Whether no token in it can move, which is also so when the instance has ended.
    pub fn is_blocked(&self) -> bool {
        self.enabled_moves.iter().all(|enabled| enabled.token.is_none())
    }
}

/// A process that calls itself goes idle only at the limit on nested calls, which takes more than
/// the budget of one step. So the world runs on for as long as it nests deeper.
pub(super) fn goes_idle(world: &mut World) -> bool {
    let mut depth_before = 0;
    while !world.run_until_idle() {
        let depth = depth(&world.instances());
        if depth <= depth_before || depth > MAX_DEPTH_WHILE_BUSY {
            return false;
        }
        depth_before = depth;
    }
    true
}

/// How deep element instances nest.
fn depth(instances: &[Instance]) -> usize {
    let roots: Vec<_> = instances.iter().map(|instance| &instance.root).collect();
    let levels = std::iter::successors(Some(roots), |level| {
        Some(level.iter().flat_map(|active| &active.children).collect())
    });
    levels.take_while(|level| !level.is_empty()).count()
}
