//! What the outside can do next to a skeleton.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Text, Value, Variables};

use super::skeleton::{FLOWS, KEY, message_name};
use crate::user_models::engine_names::AD_HOC_ELEMENTS_NAME;
use crate::user_models::graph::{Graph, Place, has_job, holds_tokens};
use crate::user_models::{Connector, SOME_CODE};
use twinrun_generators::path::view::{LiveElement, View};
use twinrun_reference::case::{Command, Target, TargetKind};
use twinrun_reference::observation::{Handle, Observation};

/// One decision, which means the same in the skeleton and in the real model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub place: Place,
    pub kind: MoveKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MoveKind {
    /// Starts an instance at a start event.
    Start,
    /// Completes a job or a user task.
    Complete,
    /// A job throws an error.
    Throw(Text),
    /// An event happens.
    Trigger,
    /// A gateway takes the outcome with this index.
    Choose(usize),
    /// An ad-hoc subprocess activates this element.
    Activate(NodeIndex),
}

/// A move that a state allows, with the command that makes it.
pub(super) struct EnabledMove {
    pub step: Move,
    pub command: Command<Target>,
    /// The waiting token that it belongs to. An event of a scope around tokens has none.
    pub token: Option<Handle>,
}

pub(super) fn view<'a>(graph: &'a Graph, observation: &'a Observation) -> View<'a> {
    View::new(observation, &Vec::from_iter(graph.processes().map(|process| (1, process))))
}

pub(super) fn place_of(graph: &Graph, live: &LiveElement<'_>) -> Place {
    graph.place(live.process, live.index).expect("a view holds only the graph's processes")
}

pub(super) fn publish(name: Text, key: Text, variables: Variables) -> Command<Target> {
    Command::PublishMessage { name, key, time_to_live_ms: 0, id: Text::default(), variables }
}

pub(super) fn create(graph: &Graph, start: Place, variables: Variables) -> Command<Target> {
    let process = graph.process(start.process).id().clone();
    let instance = twinrun_generators::path::label(start.process);
    Command::Create {
        instance,
        process,
        version: None,
        variables,
        start_at: Vec::new(),
        await_result: false,
    }
}

impl Move {
    pub fn start(place: Place) -> Self {
        Move { place, kind: MoveKind::Start }
    }

    /// The command that starts the skeleton at this move's start event.
    pub fn start_command(&self, graph: &Graph) -> Command<Target> {
        match graph.node(self.place).trigger() {
            Some(Trigger::None) => create(graph, self.place, Variables::new()),
            _ => publish(message_name(self.place), Text::default(), Variables::new()),
        }
    }

    /// Whether it is an event that starts a path beside the one that it happens to.
    pub fn spawns(&self, graph: &Graph) -> bool {
        use NodeKind::{Boundary, Start};
        matches!(
            graph.node(self.place).kind,
            Boundary { interrupting: false, .. } | Start { interrupting: false, .. }
        )
    }

    /// Whether it is a message, signal or change of data that need never come.
    pub fn is_from_outside(&self, graph: &Graph) -> bool {
        self.kind == MoveKind::Trigger && !is_timer(graph, self.place)
    }
}

pub(super) fn is_timer(graph: &Graph, event: Place) -> bool {
    matches!(graph.node(event).trigger(), Some(Trigger::Timer(_)))
}

/// Whether a node's connector says that it throws this code.
pub(super) fn names_code(graph: &Graph, place: Place, code: &Text) -> bool {
    Connector::of(graph.node(place))
        .is_some_and(|it| it.error_codes().iter().flatten().any(|own| own == code))
}

/// A worker may throw whatever is caught around its job. A connector says what it throws.
fn error_codes(graph: &Graph, view: &View<'_>, live: &LiveElement<'_>) -> BTreeSet<Text> {
    let named = Connector::of(live.node())
        .filter(|it| it.error_expression.is_some())
        .map(|it| it.error_codes());
    let mut codes: BTreeSet<_> = named.iter().flatten().flatten().cloned().collect();
    if named.is_none_or(|named| named.contains(&None)) && has_job(live.node()) {
        let calls =
            view.outward(live).filter(|scope| matches!(scope.node().kind, NodeKind::Call(_)));
        let places: Vec<_> = calls.chain([*live]).map(|scope| place_of(graph, &scope)).collect();
        for event in graph.catchers_around(place_of(graph, live)) {
            if let Some(Trigger::Error(code)) = graph.node(event).trigger()
                && places.iter().any(|&place| graph.surrounds(event, place))
            {
                codes.insert(code.clone().unwrap_or(SOME_CODE.into()));
            }
        }
    }
    codes
}

pub(super) fn enabled_moves(graph: &Graph, view: &View<'_>) -> Vec<EnabledMove> {
    let mut enabled_moves = Vec::new();
    let mut counts = BTreeMap::<_, usize>::new();
    view.all.iter().for_each(|live| *counts.entry(&live.active.element).or_default() += 1);
    for live in &view.all {
        let (place, node) = (place_of(graph, live), live.node());
        let is_idle_ad_hoc = matches!(node.kind, NodeKind::AdHoc(_))
            && live.active.children.is_empty()
            && live.active.variables.contains_key(AD_HOC_ELEMENTS_NAME);
        let is_token = is_idle_ad_hoc || !holds_tokens(node);
        let token = is_token.then_some(live.active.handle);
        let mut add = |place, kind, command| {
            enabled_moves.push(EnabledMove { step: Move { place, kind }, command, token })
        };
        if live.active.job.is_some() {
            // Counting the older jobs at an element takes a pass over all tokens.
            let alone = View { all: vec![*live] };
            let among = if counts[&live.active.element] == 1 { &alone } else { view };
            let at = among.target(live, TargetKind::Job);
            let complete =
                |variables| Command::CompleteJob { at: at.clone(), variables, result: None };
            match graph.branches.get(&place) {
                Some(branches) => {
                    for (index, flows) in branches.outcomes.iter().enumerate() {
                        let flows: Vec<_> =
                            flows.iter().map(|flow| Value::Int(flow.0.into())).collect();
                        add(
                            place,
                            MoveKind::Choose(index),
                            complete([(FLOWS.into(), flows.into())].into()),
                        );
                    }
                }
                None => add(place, MoveKind::Complete, complete(Variables::new())),
            }
            for code in error_codes(graph, view, live) {
                let command = Command::ThrowError {
                    at: at.clone(),
                    code: code.clone(),
                    variables: Variables::new(),
                };
                add(place, MoveKind::Throw(code), command);
            }
        }
        for &child in node
            .children
            .iter()
            .filter(|&&child| is_idle_ad_hoc && live.process[child].is_ad_hoc_entry())
        {
            let (at, elements) =
                (view.target(live, TargetKind::Element), vec![live.process[child].id.clone()]);
            add(place, MoveKind::Activate(child), Command::ActivateAdHoc { at, elements });
        }
        for event in live.active.awaits.iter().map(|awaited| place.beside(live.event(awaited))) {
            add(
                event,
                MoveKind::Trigger,
                publish(message_name(event), KEY.into(), Variables::new()),
            );
        }
    }
    enabled_moves
}
