//! What the outside can do next to a skeleton.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::{NodeIndex, NodeKind, Trigger};
use twinrun_bpmn::{Text, Value, Variables};

use super::skeleton::{FLOWS, KEY, message_name};
use crate::user_models::graph::{Graph, Place, has_job, holds_tokens};
use crate::user_models::{Connector, SOME_CODE};
use twinrun_generators::path::view::{Seen, View};
use twinrun_reference::case::{Command, Target, TargetKind};
use twinrun_reference::observation::{Handle, Observation};

/// One decision, which means the same in the skeleton and in the real model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Move {
    pub place: Place,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Act {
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

/// A move that a state allows.
pub(super) struct Offer {
    pub step: Move,
    pub command: Command<Target>,
    /// The waiting token that it belongs to. An event of a scope around tokens has none.
    pub token: Option<Handle>,
}

pub(super) fn view<'a>(graph: &'a Graph, observation: &'a Observation) -> View<'a> {
    View::new(observation, &Vec::from_iter(graph.processes().map(|process| (1, process))))
}

pub(super) fn place_of(graph: &Graph, seen: &Seen<'_>) -> Place {
    graph.place(seen.process, seen.index).expect("a view holds only the graph's processes")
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
        Move { place, act: Act::Start }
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
        self.act == Act::Trigger && !is_timer(graph, self.place)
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
fn error_codes(graph: &Graph, view: &View<'_>, seen: &Seen<'_>) -> BTreeSet<Text> {
    let named = Connector::of(seen.node())
        .filter(|it| it.error_expression.is_some())
        .map(|it| it.error_codes());
    let mut codes: BTreeSet<_> = named.iter().flatten().flatten().cloned().collect();
    if named.is_none_or(|named| named.contains(&None)) && has_job(seen.node()) {
        let calls =
            view.outward(seen).filter(|scope| matches!(scope.node().kind, NodeKind::Call(_)));
        let places: Vec<_> = calls.chain([*seen]).map(|scope| place_of(graph, &scope)).collect();
        for event in graph.catchers_around(place_of(graph, seen)) {
            if let Some(Trigger::Error(code)) = graph.node(event).trigger()
                && places.iter().any(|&place| graph.surrounds(event, place))
            {
                codes.insert(code.clone().unwrap_or(SOME_CODE.into()));
            }
        }
    }
    codes
}

pub(super) fn offers(graph: &Graph, view: &View<'_>) -> Vec<Offer> {
    let mut offers = Vec::new();
    let mut counts = BTreeMap::<_, usize>::new();
    view.all.iter().for_each(|seen| *counts.entry(&seen.active.element).or_default() += 1);
    for seen in &view.all {
        let (place, node) = (place_of(graph, seen), seen.node());
        let is_idle_ad_hoc = matches!(node.kind, NodeKind::AdHoc(_))
            && seen.active.children.is_empty()
            && seen.active.variables.contains_key("adHocSubProcessElements");
        let is_token = is_idle_ad_hoc || !holds_tokens(node);
        let token = is_token.then_some(seen.active.handle);
        let mut offer =
            |place, act, command| offers.push(Offer { step: Move { place, act }, command, token });
        if seen.active.job.is_some() {
            // Counting the older jobs at an element takes a pass over all tokens.
            let alone = View { all: vec![*seen] };
            let among = if counts[&seen.active.element] == 1 { &alone } else { view };
            let at = among.target(seen, TargetKind::Job);
            let complete =
                |variables| Command::CompleteJob { at: at.clone(), variables, result: None };
            match graph.branches.get(&place) {
                Some(branches) => {
                    for (index, flows) in branches.outcomes.iter().enumerate() {
                        let flows: Vec<_> =
                            flows.iter().map(|flow| Value::Int(flow.0.into())).collect();
                        offer(
                            place,
                            Act::Choose(index),
                            complete([(FLOWS.into(), flows.into())].into()),
                        );
                    }
                }
                None => offer(place, Act::Complete, complete(Variables::new())),
            }
            for code in error_codes(graph, view, seen) {
                let command = Command::ThrowError {
                    at: at.clone(),
                    code: code.clone(),
                    variables: Variables::new(),
                };
                offer(place, Act::Throw(code), command);
            }
        }
        for &child in node
            .children
            .iter()
            .filter(|&&child| is_idle_ad_hoc && seen.process[child].is_ad_hoc_entry())
        {
            let (at, elements) =
                (view.target(seen, TargetKind::Element), vec![seen.process[child].id.clone()]);
            offer(place, Act::Activate(child), Command::ActivateAdHoc { at, elements });
        }
        for event in seen.active.awaits.iter().map(|awaited| place.beside(seen.event(awaited))) {
            offer(event, Act::Trigger, publish(message_name(event), KEY.into(), Variables::new()));
        }
    }
    offers
}
