//! Decides whether a defect of the skeleton is a finding, a note or nothing, and words it.

use std::collections::BTreeMap;

use twinrun_bpmn::Text;
use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};

use super::collector::{Defect, Witness};
use super::finding::{Finding, Kind, label};
use super::moves::{Move, MoveKind, names_code, place_of, view};
use super::replay::{Trace, replay, trace};
use super::run::Run;
use super::search::Search;
use super::{causes, graph_loops, shrink};
use crate::user_models::graph::{Graph, Place, Vertex, fixed_text};
use crate::user_models::{Group, ValueFinder};
use twinrun_generators::Choices;
use twinrun_generators::path::view::LiveElement;
use twinrun_reference::observation::ErrorType;

/// How many sets of data are tried on one trace.
const TRIES: usize = 6;
/// Long traces get fewer tries: about this many moves in all.
const MAX_MOVES: usize = 20_000;

pub(super) struct DefectJudge<'a> {
    pub group: &'a Group,
    pub finder: &'a ValueFinder,
    pub is_plain: bool,
    pub seed: u64,
}

/// Whether two gateways on the way decide one condition differently, so that a worker must have
/// changed its mind in between.
fn decides_a_condition_both_ways(graph: &Graph, trace: &Trace) -> bool {
    let mut decided = BTreeMap::new();
    trace.iter().any(|(step, _)| {
        let MoveKind::Choose(outcome) = step.kind else { return false };
        let (process, taken) =
            (graph.process(step.place.process), &graph.branches[&step.place].outcomes[outcome]);
        graph.node(step.place).outgoing.iter().any(|flow| {
            let Some(condition) = &process[*flow].condition else { return false };
            let text: String = condition.source().split_whitespace().collect();
            let now = (step.place, taken.contains(flow));
            decided
                .insert(text, now)
                .is_some_and(|(gateway, holds)| gateway != now.0 && holds != now.1)
        })
    })
}

/// BPMN starts an activity with no incoming flow along with its scope, and most engines do not.
fn follows_loose_activity(graph: &Graph, join: Place) -> bool {
    let loose = graph.places().filter(|&place| {
        let node = graph.node(place);
        node.is_activity() && node.is_ad_hoc_entry() && node.parent == graph.node(join).parent
    });
    graph.after(loose.map(Vertex::Entry)).contains(&Vertex::Entry(join))
}

/// The code that a node throws, if it is an error end event with a fixed one.
fn thrown_code(graph: &Graph, place: Place) -> Option<Text> {
    let NodeKind::End(Thrown::Error(code)) = &graph.node(place).kind else { return None };
    fixed_text(code)
}

impl DefectJudge<'_> {
    /// The finding or note, if there is one, and why the model is not proved, if it is not.
    pub fn judge(
        &self,
        search: &Search<'_>,
        defect: &Defect,
    ) -> (Option<Finding>, Option<&'static str>) {
        let graph = search.graph;
        let mut traces: Vec<_> =
            defect.witnesses.iter().map(|it| (it, trace(search, it.state, it.lap))).collect();
        traces.sort_by_key(|(_, trace)| {
            defect.kind == Kind::Stuck && decides_a_condition_both_ways(graph, trace)
        });
        let Some((message, mut is_note)) = self.words(search, defect, traces[0].0) else {
            return (None, None);
        };
        let mut finding = Finding::new(graph, defect.kind, defect.place, message.clone());
        if defect.kind == Kind::Stuck && !self.is_plain {
            // If a variable must change before a token even reaches the join, the model reuses that
            // variable on purpose.
            let arrival =
                search.states.iter().position(|state| state.parked.contains(&defect.place));
            let is_reused = arrival.is_some_and(|state| {
                decides_a_condition_both_ways(graph, &trace(search, state, 0))
            });
            if !is_reused && decides_a_condition_both_ways(graph, &traces[0].1) {
                is_note = true;
                finding.message += ", if a worker changes what an earlier gateway has read";
            }
        }
        if defect.kind == Kind::Stuck
            && self.is_plain
            && follows_loose_activity(graph, defect.place)
        {
            is_note = true;
            finding.message += ", unless the engine starts activities that no flow leads to";
        }
        let mut choices = Choices::seeded(self.seed, 0);
        let attempts =
            (0..TRIES).flat_map(|_| &traces).take(2 + MAX_MOVES / traces[0].1.len().max(1));
        let shown = attempts.into_iter().find_map(|(witness, trace)| {
            let is_shown = |run: &Run| shows(search, defect, witness, run);
            let run = replay(&self.group.models, self.finder, &mut choices, trace, &is_shown);
            // The words must fit the path that the case takes.
            if defect.kind == Kind::Stuck
                && is_shown(&run)
                && let Some((words, _)) = self.words(search, defect, witness)
            {
                finding.message = finding.message.replacen(&message, &words, 1);
            }
            // An engine cannot be taken through a run that never goes idle.
            is_shown(&run)
                .then(|| run.is_idle.then(|| shrink::case(&self.group.models, run, &is_shown)))
        });
        // A plain model has no data and no real durations, so its skeleton behaves as it does,
        // except for signals.
        let is_signal = |(step, _): &(Move, _)| {
            matches!(graph.node(step.place).trigger(), Some(Trigger::Signal(_)))
        };
        let is_exact =
            self.is_plain && traces.iter().any(|(_, trace)| !trace.iter().any(is_signal));
        if shown.is_none() && !is_exact {
            let doubt = "a possible defect could be neither shown nor ruled out";
            return (Some(finding.shown_by(None)), Some(doubt));
        }
        (Some(Finding { is_note, case: shown.flatten(), ..finding }), None)
    }

    /// The sentence, and whether it is only a note. `None` if the defect is judged in another file.
    fn words(
        &self,
        search: &Search<'_>,
        defect: &Defect,
        witness: &Witness,
    ) -> Option<(String, bool)> {
        let graph = search.graph;
        let (name, other) = (
            label(graph, defect.place),
            witness.other.map(|other| label(graph, other)).unwrap_or_default(),
        );
        let message = match defect.kind {
            Kind::UncaughtError => return self.uncaught_error(search, defect.place, witness),
            Kind::EndlessLoop => {
                return Some(graph_loops::words(graph, defect.place, witness.until));
            }
            Kind::Stuck if let Some(timer) = witness.until => {
                let timer = label(graph, timer);
                return Some((
                    format!("a token can wait in vain at {name}, until {timer} ends its scope"),
                    true,
                ));
            }
            Kind::Stuck if witness.other.is_some() => {
                format!(
                    "{name} stops for ever, because the process that it calls has no plain start event, or calls itself without end"
                )
            }
            Kind::Stuck => {
                let how =
                    if search.states[witness.state].is_blocked() { "for ever" } else { "in vain" };
                let cause = causes::of_empty_flow(search, witness.state, defect.place);
                format!("a token waits {how} at {name}: {cause}")
            }
            Kind::MultiplyingTokens => format!(
                "{name} splits the path in a loop and nothing joins it, so tokens multiply with each lap"
            ),
            _ => format!(
                "{name} waits for a message from a pool that itself waits at {other}, so neither goes on"
            ),
        };
        Some((message, false))
    }

    fn uncaught_error(
        &self,
        search: &Search<'_>,
        place: Place,
        witness: &Witness,
    ) -> Option<(String, bool)> {
        let (graph, thrower) = (search.graph, witness.other?);
        let code = match &search.states[witness.state].origin {
            Some((_, step))
                if step.place == thrower
                    && let MoveKind::Throw(code) = &step.kind =>
            {
                code.clone()
            }
            // A computed code is one of our own making.
            _ => thrown_code(graph, thrower)?,
        };
        let process = graph.process(place.process);
        let mut starts =
            process[NodeIndex::PROCESS].children.iter().map(|&child| process[child].trigger());
        let is_callable = starts.any(|trigger| trigger == Some(&Trigger::None));
        if is_callable && self.group.called.contains(process.id()) {
            return None;
        }
        // The reader gives an error without a code the id of its event.
        let code =
            if code == graph.node(thrower).id.0 { String::new() } else { format!(" {code}") };
        let message =
            format!("nothing catches the error{code} that {} throws", label(graph, thrower));
        if thrower != place {
            let process = label(graph, thrower.beside(NodeIndex::PROCESS));
            return Some((
                format!("{message} in {process}, which {} calls", label(graph, place)),
                false,
            ));
        }
        let starts_as_if_called = (search.first_moves.iter())
            .all(|start| graph.node(start.place).trigger() == Some(&Trigger::None));
        Some(match self.idle_catcher(graph, thrower) {
            Some(event) => {
                (format!("{message}; {} catches another code", label(graph, event)), false)
            }
            None if is_callable && starts_as_if_called && search.never_ends_well() => {
                (format!("{message}, and no run ends without an error"), false)
            }
            None if is_callable => {
                (format!("{message}, unless a caller that is not among these files does"), true)
            }
            None => (message, false),
        })
    }

    /// An event around the thrower whose code nothing throws. It was most likely meant to catch
    /// this error.
    fn idle_catcher(&self, graph: &Graph, thrower: Place) -> Option<Place> {
        let is_thrown = |event: Place, code: &Text| {
            graph
                .places()
                .filter(|&place| place.process != event.process || graph.surrounds(event, place))
                .any(|place| {
                    thrown_code(graph, place).as_ref() == Some(code)
                        || names_code(graph, place, code)
                })
        };
        let mut events = graph.catchers_around(thrower).into_iter();
        events.find(|&event| matches!(graph.node(event).trigger(), Some(Trigger::Error(Some(code))) if !is_thrown(event, code)))
    }
}

/// Whether a run of the real models has the defect.
fn shows(search: &Search<'_>, defect: &Defect, witness: &Witness, run: &Run) -> bool {
    let graph = search.graph;
    let view = view(graph, &run.observation);
    let id = &graph.node(defect.place).id;
    let laps = run.laps.get(id).copied().unwrap_or(0);
    let is_active = |place: Place| {
        let awaits = |live: &LiveElement<'_>| {
            live.active.awaits.iter().any(|it| it.element == graph.node(place).id)
        };
        view.all.iter().any(|live| place_of(graph, live) == place || awaits(live))
    };
    let tokens =
        view.all.iter().filter(|live| live.active.children.is_empty() && !live.node().is_scope());
    let incidents = || {
        view.all.iter().flat_map(|live| {
            live.active.incidents.iter().map(move |it| (place_of(graph, live), it.error_type))
        })
    };
    match (defect.kind, witness.other) {
        _ if run.world.has_oversized_value() => false,
        (Kind::UncaughtError | Kind::Stuck, Some(at)) => {
            let is_lasting = |error_type| {
                matches!(error_type, ErrorType::UnhandledErrorEvent | ErrorType::CalledElementError)
            };
            is_active(defect.place)
                && incidents().any(|(place, error_type)| place == at && is_lasting(error_type))
        }
        (Kind::PoolDeadlock, Some(other)) => is_active(defect.place) && is_active(other),
        (Kind::Stuck, None) => {
            let mut joins =
                run.world.parked_tokens().map(|(_, definition, flow)| (definition.process(), flow));
            let waits = joins.any(|(process, flow)| {
                graph.place(process, process[flow].target) == Some(defect.place)
            });
            let is_still = tokens.count() == 0 || !search.states[witness.state].is_blocked();
            run.is_idle && waits && is_still && incidents().next().is_none()
        }
        (Kind::MultiplyingTokens, _) => {
            laps >= 2 && (!run.is_idle || tokens.count() + run.world.parked_tokens().count() >= 3)
        }
        _ => is_active(defect.place) || laps >= 2,
    }
}
