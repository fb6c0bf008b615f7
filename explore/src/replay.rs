//! Makes the moves of a skeleton in the real model, with data that steers it the same way.

use twinrun_bpmn::model::{ListenerEvent, NodeKind, Trigger};
use twinrun_bpmn::{Value, Variables};

use super::moves::{Move, MoveKind, create, place_of, publish, view};
use super::run::Run;
use super::search::Search;
use crate::user_models::ValueFinder;
use crate::user_models::graph::{Place, Vertex};
use twinrun_generators::Choices;
use twinrun_generators::path::view::{LiveElement, View};
use twinrun_reference::World;
use twinrun_reference::case::{Action, AdHocResult, Command, JobResult, Model, TargetKind};
use twinrun_reference::observation::{AwaitedEvent, JobState};

/// The steps that may go to listeners and to further items of a multi-instance activity.
const MAX_EXTRA_STEPS: usize = 60;
/// How far up the scopes and calls around a move are followed, as calls can form a ring.
const MAX_SCOPES: usize = 128;

/// A move, and the nodes that completed on it.
pub(super) type Trace = Vec<(Move, Vec<Place>)>;

/// The moves to a state, its last `lap` moves made twice more.
pub(super) fn trace(search: &Search<'_>, state: usize, lap: usize) -> Trace {
    let moves =
        search.ancestry(state).filter_map(|it| Some((it.origin.clone()?.1, it.completed.clone())));
    let first = search
        .first_moves
        .iter()
        .rev()
        .map(|step| (step.clone(), search.states[0].completed.clone()));
    let mut trace: Trace = moves.chain(first).collect();
    trace.reverse();
    for _ in 0..2 {
        trace.extend_from_within(trace.len() - lap..);
    }
    trace
}

struct Replayer<'a> {
    finder: &'a ValueFinder,
    choices: &'a mut Choices,
}

/// Follows a trace until `is_shown`, or as far as the real models will.
pub(super) fn replay(
    models: &[Model],
    finder: &ValueFinder,
    choices: &mut Choices,
    trace: &Trace,
    is_shown: &dyn Fn(&Run) -> bool,
) -> Run {
    let mut replayer = Replayer { finder, choices };
    let targets = replayer.targets(trace);
    let mut run = Run::of(models, []);
    let (mut next, mut extra_steps) = (0, 0);
    while run.is_idle && !is_shown(&run) && extra_steps < MAX_EXTRA_STEPS {
        let view = view(&finder.graph, &run.observation);
        let mut attempt =
            |at: usize| replayer.action(&run.world, &view, &trace.get(at)?.0, &targets[at]);
        let planned = attempt(next);
        let is_automatic =
            trace.get(next).is_some_and(|(step, _)| matches!(step.kind, MoveKind::Choose(_)));
        let is_planned = planned.is_some();
        // What the skeleton did once, the real model may need again for each item.
        let repeatable = (0..next).rev().filter(|&at| {
            trace[at].0.kind != MoveKind::Start && !trace[at].0.spawns(&finder.graph)
        });
        let listener = || listener_job(&view);
        let action = match planned {
            None if is_automatic => listener(),
            None => listener().or_else(|| repeatable.into_iter().find_map(attempt)),
            planned => planned,
        };
        match action {
            Some(action) => _ = run.take(action),
            // The real model may have taken this move by itself, as with a timer that was due.
            None if next < trace.len() => {
                next += 1;
                continue;
            }
            None => break,
        }
        next += usize::from(is_planned);
        extra_steps += usize::from(!is_planned);
    }
    run
}

/// Completes a listener's job, unless it is a plain gateway's, which decides.
fn listener_job(view: &View<'_>) -> Option<Action> {
    let listens = |live: &&LiveElement<'_>| {
        live.active.job.as_ref().is_some_and(|job| job.listener.is_some()) && !is_deciding(live)
    };
    let at = view.target(view.all.iter().find(listens)?, TargetKind::Job);
    Some(Action::Client(Command::CompleteJob { at, variables: Variables::new(), result: None }))
}

fn is_deciding(live: &LiveElement<'_>) -> bool {
    live.node().takes_conditions()
        && live.active.job.as_ref().is_some_and(|job| job.listener == Some(ListenerEvent::Start))
}

impl Replayer<'_> {
    /// For each move, the values under which the rest of the trace is taken.
    fn targets(&mut self, trace: &Trace) -> Vec<Variables> {
        let graph = &self.finder.graph;
        let mut solver = self.finder.solver(self.choices, Variables::new());
        let mut targets = Vec::new();
        let root = trace.first().map_or(0, |(start, _)| start.place.process);
        for (step, completed) in trace.iter().rev() {
            for &place in completed.iter().rev() {
                // A task's own inputs were read before its job, and so belong to an earlier move.
                let entry = (place != step.place).then_some(Vertex::Entry(place));
                for vertex in [Vertex::Exit(place)].into_iter().chain(entry) {
                    solver.pass_back(graph, vertex);
                }
            }
            if let MoveKind::Choose(outcome) = step.kind {
                let flows = &graph.branches[&step.place].outcomes[outcome];
                solver.take_flows(graph.process(step.place.process), flows, true);
            }
            if let Some(Trigger::Conditional { condition, .. }) = graph.node(step.place).trigger()
                && let Some(syntax) = condition.syntax()
            {
                solver.solve(syntax, &Value::Bool(true));
            }
            targets.push(solver.target_values.clone());
            // The scopes around a move were entered before it, with their mappings and collections.
            // So was the call activity above them.
            let around = |place: &Place| match graph.node(*place).parent {
                Some(parent) => Some(place.beside(parent)),
                None if place.process == root => None,
                None => graph.callers[place.process].first().copied(),
            };
            for scope in std::iter::successors(Some(step.place), around).take(MAX_SCOPES) {
                let before = solver.target_values.clone();
                solver.pass_back(graph, Vertex::Entry(scope));
                solver.target_values = before.into_iter().chain(solver.target_values).collect();
            }
        }
        targets.reverse();
        targets
    }

    fn action(
        &mut self,
        world: &World,
        view: &View<'_>,
        step: &Move,
        target_values: &Variables,
    ) -> Option<Action> {
        let (finder, graph) = (self.finder, &self.finder.graph);
        let (process, node) = (graph.process(step.place.process), step.place.node);
        if step.kind == MoveKind::Start {
            let variables = finder.first(self.choices, Some(step.place), target_values);
            let starts = world.newest(process.id())?.starts();
            return Some(
                match (starts.iter().find(|(start, _)| *start == node), process[node].trigger()?) {
                    (Some((_, AwaitedEvent::Condition)), _) => {
                        Action::Client(Command::EvaluateConditions { variables })
                    }
                    (Some((_, event)), _) => send(event, variables, world)?,
                    (None, Trigger::Timer(_)) => Action::Advance {
                        ms: world.next_due_ms().filter(|_| {
                            view.all.iter().all(|live| live.process.id() != process.id())
                        })? - world.now_ms(),
                    },
                    (None, _) => Action::Client(create(graph, step.place, variables)),
                },
            );
        }
        let mut payload = || finder.payload(self.choices, process, node, target_values);
        let here = || view.all.iter().filter(|live| place_of(graph, live) == step.place);
        let works = |live: &&LiveElement<'_>| {
            let job = live.active.job.as_ref().filter(|job| job.state == JobState::Activatable);
            job.is_some_and(|job| job.listener.is_none()) || is_deciding(live)
        };
        let job = here().find(works).map(|live| view.target(live, TargetKind::Job));
        Some(Action::Client(match (&step.kind, job) {
            (MoveKind::Trigger, _) => {
                let holders = view.all.iter().filter(|live| live.process.id() == process.id());
                let mut awaits = holders
                    .flat_map(|live| live.active.awaits.iter().map(move |awaited| (live, awaited)));
                let (live, awaited) =
                    awaits.find(|(_, awaited)| awaited.element == process[node].id)?;
                if awaited.event != AwaitedEvent::Condition {
                    return send(&awaited.event, payload(), world);
                }
                let variables = finder.inputs(self.choices, process, node, target_values);
                Command::SetVariables {
                    at: view.target(live, TargetKind::Element),
                    variables,
                    local: false,
                }
            }
            (MoveKind::Throw(code), Some(at)) => {
                Command::ThrowError { at, code: code.clone(), variables: Variables::new() }
            }
            (MoveKind::Activate(child), Some(at)) => {
                let has_run = here().count() > 1 || world.newest(process.id())?.has_reached(*child);
                let activate = Vec::from_iter((!has_run).then(|| process[*child].id.clone()));
                let result = JobResult::AdHoc(AdHocResult {
                    activate,
                    complete: has_run,
                    cancel_remaining: false,
                });
                Command::CompleteJob { at, variables: payload(), result: Some(Box::new(result)) }
            }
            (MoveKind::Activate(child), None) => {
                let live = here().find(|live| {
                    live.active.children.is_empty()
                        && matches!(live.node().kind, NodeKind::AdHoc(_))
                })?;
                Command::ActivateAdHoc {
                    at: view.target(live, TargetKind::Element),
                    elements: vec![process[*child].id.clone()],
                }
            }
            (_, Some(at)) => Command::CompleteJob { at, variables: payload(), result: None },
            (_, None) => {
                let live = here().find(|live| {
                    live.active.user_task.as_ref().is_some_and(|task| task.transition.is_none())
                })?;
                Command::CompleteUserTask {
                    at: view.target(live, TargetKind::UserTask),
                    variables: payload(),
                }
            }
        }))
    }
}

fn send(event: &AwaitedEvent, variables: Variables, world: &World) -> Option<Action> {
    match event.clone() {
        AwaitedEvent::Timer { due_ms } => {
            Some(Action::Advance { ms: (due_ms - world.now_ms()).max(1) })
        }
        AwaitedEvent::Message { name, key } => Some(Action::Client(publish(name, key, variables))),
        AwaitedEvent::Signal { name } => {
            Some(Action::Client(Command::BroadcastSignal { name, variables }))
        }
        AwaitedEvent::Condition => None,
    }
}
