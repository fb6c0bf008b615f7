//! A way to one node, and the values and events that keep a walk on it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{Process, Text, Value, Variables};

use super::ValueFinder;
use super::assumed::SOME_CODE;
use super::cheapest_path::{Aim, Costs, cheapest_path};
use super::graph::{Graph, Place, Vertex, has_job};
use super::solver::Solver;
use twinrun_generators::Choices;
use twinrun_generators::path::Values;

/// How often a route is planned again, to avoid nodes that set a variable against its target
/// values.
const MAX_DETOURS: usize = 6;
/// The most target values that are traced back, so that the cost of a route grows only linearly
/// with its length.
const MAX_TARGET_VALUES: usize = 64;
/// Each step looks at every live token, so a walk among very many is cut short.
const MAX_LOOKS: usize = 400_000;

/// Steers a walk along a route. Off the route, or with none, every choice is free.
pub(super) struct Route<'a> {
    finder: &'a ValueFinder,
    /// Each vertex in turn, with the target values under which the rest of the route is taken.
    stops: Vec<(Vertex, Variables)>,
    /// Where each vertex is among the stops. A process that is called twice is passed twice.
    positions: BTreeMap<Vertex, Vec<usize>>,
    /// The position after the last stop that the walk has come to.
    progress: usize,
    /// The target values of the last stop, which tasks on parallel branches should not undo.
    current: Variables,
    /// Whether events that lead off the route are left alone.
    pub is_strict: bool,
    /// Whether the subject lets a job throw an error.
    pub may_throw: bool,
    /// How often the walker has asked for the appeal of a token or an event.
    pub looks: Cell<usize>,
}

/// Adds target values that make `next` follow `vertex`.
fn solve_for_step(solver: &mut Solver<'_>, graph: &Graph, vertex: Vertex, next: Vertex) {
    let (process, node, following) = (
        graph.process(vertex.place().process),
        graph.node(vertex.place()),
        graph.node(next.place()),
    );
    let text = |text: &str| Value::from(text);
    let goal = match (vertex, &node.kind, following.trigger()) {
        (Vertex::Exit(_), ..) => {
            let flows =
                node.outgoing.iter().filter(|&&flow| process[flow].target == next.place().node);
            if let Some(&flow) = solver.choices.among(flows) {
                solver.take_flow(process, flow);
            }
            None
        }
        (
            _,
            NodeKind::Throw(thrown) | NodeKind::End(thrown),
            Some(Trigger::Error(caught) | Trigger::Escalation(caught)),
        ) => {
            let (Thrown::Error(code) | Thrown::Escalation(code)) = thrown else { return };
            Some((code, text(caught.as_deref().unwrap_or(SOME_CODE))))
        }
        (_, NodeKind::Call(call), None) => Some((&call.process_id, text(following.id.as_str()))),
        (_, NodeKind::AdHoc(ad_hoc), _) if following.parent == Some(vertex.place().node) => ad_hoc
            .active_elements
            .as_ref()
            .map(|list| (list, vec![text(following.id.as_str())].into())),
        _ => None,
    };
    if let Some((syntax, wanted)) =
        goal.and_then(|(expression, wanted)| Some((expression.syntax()?, wanted)))
    {
        solver.solve(syntax, &wanted);
    }
}

impl<'a> Route<'a> {
    /// Leaves every choice free.
    pub fn anywhere(finder: &'a ValueFinder) -> Self {
        let (stops, positions, current, looks) = Default::default();
        Route {
            finder,
            stops,
            positions,
            progress: 0,
            current,
            is_strict: false,
            may_throw: true,
            looks,
        }
    }

    /// A route to the target that passes many of the preferred nodes. `None` if there is none.
    pub fn to(
        finder: &'a ValueFinder,
        choices: &mut Choices,
        max_random_cost: usize,
        aim: &Aim,
        preferred: &BTreeSet<Place>,
    ) -> Option<Self> {
        let mut costs = Costs { preferred, max_random_cost, avoided: BTreeSet::new() };
        // Target values can be stricter than their condition needs, so the first path is sometimes
        // kept despite a contradiction.
        let mut detours_left = if choices.chance(70) { MAX_DETOURS } else { 0 };
        loop {
            let path = cheapest_path(&finder.graph, choices, &costs, aim)?;
            let count_before = costs.avoided.len();
            let route = Route::along(finder, choices, &path, aim, &mut costs.avoided);
            if costs.avoided.len() == count_before || detours_left == 0 {
                return Some(route);
            }
            detours_left -= 1;
        }
    }

    /// Adds to `contradicting` the nodes on the path that set a variable against its target value.
    fn along(
        finder: &'a ValueFinder,
        choices: &mut Choices,
        path: &[Vertex],
        aim: &Aim,
        contradicting: &mut BTreeSet<Place>,
    ) -> Self {
        let graph = &finder.graph;
        let mut route = Route::anywhere(finder);
        let mut solver = finder.solver(choices, aim.values.clone());
        solver.item_count = aim.item_count;
        // What is wanted after a node is not met by a local variable of that name.
        let mut hidden = BTreeMap::<Place, Variables>::new();
        for (position, &vertex) in path.iter().enumerate().rev() {
            if let Some(&next) = path.get(position + 1) {
                solve_for_step(&mut solver, graph, vertex, next);
            }
            if let Vertex::Exit(place) = vertex {
                hidden.insert(place, solver.take_hidden_by(graph.node(place)));
            }
            if solver.pass_back(graph, vertex) {
                contradicting.insert(vertex.place());
            }
            if let Vertex::Entry(place) = vertex {
                for (name, value) in hidden.remove(&place).unwrap_or_default() {
                    solver.target_values.entry(name).or_insert(value);
                }
            }
            route.stops.push((vertex, solver.target_values.clone()));
            route.positions.entry(vertex).or_default().insert(0, position);
            if solver.target_values.len() > MAX_TARGET_VALUES {
                solver.target_values.clear();
            }
        }
        route.stops.reverse();
        route
    }

    /// The nodes that it passes before its last.
    pub fn passed(&self) -> impl Iterator<Item = Place> {
        let last = self.stops.last().map(|(vertex, _)| vertex.place());
        self.stops
            .iter()
            .map(|(vertex, _)| vertex.place())
            .filter(move |&place| Some(place) != last)
    }

    pub fn stop_count(&self) -> usize {
        self.stops.len()
    }

    /// Keeps the way, but draws its values at random.
    pub fn forget_target_values(&mut self) {
        self.stops.iter_mut().for_each(|(_, target_values)| target_values.clear());
    }

    fn start(&self) -> Option<Place> {
        self.stops.first().map(|(vertex, _)| vertex.place())
    }

    fn passes(&self, place: Place) -> bool {
        self.positions.contains_key(&Vertex::Entry(place))
    }

    /// Where a vertex comes next, or else where it came last: the walk may have gone round a loop.
    fn position(&self, vertex: Vertex) -> Option<usize> {
        let positions = self.positions.get(&vertex)?;
        positions.iter().find(|&&position| position >= self.progress).or(positions.last()).copied()
    }

    /// The event by which the route leaves a node before that completes.
    fn interruption(&self, place: Place) -> Option<Place> {
        let (Vertex::Entry(next), _) = *self.stops.get(self.position(Vertex::Entry(place))? + 1)?
        else {
            return None;
        };
        self.finder.graph.is_catcher(next).then_some(next)
    }

    /// Whether the route takes this event from the next node at which the walk can wait.
    fn is_due(&self, event: Place) -> bool {
        let graph = &self.finder.graph;
        let Some(position) = self.position(Vertex::Entry(event)) else { return false };
        let between = self.stops.get(self.progress..position).unwrap_or_default();
        position >= self.progress
            && !between.iter().any(
                |(vertex, _)| matches!(vertex, Vertex::Exit(place) if has_job(graph.node(*place))),
            )
    }

    fn arrive(&mut self, vertex: Vertex) {
        if let Some(position) = self.position(vertex) {
            (self.current, self.progress) = (self.stops[position].1.clone(), position + 1);
        }
    }
}

impl Values for Route<'_> {
    fn first(&mut self, choices: &mut Choices, process: &Process) -> Variables {
        if let Some(start) = self.start() {
            self.arrive(Vertex::Entry(start));
        }
        let graph = &self.finder.graph;
        let is_in_process = |start: &Place| graph.process(start.process).id() == process.id();
        let start = self.start().or_else(|| graph.own_starts().find(is_in_process));
        self.finder.first(choices, start, &self.current)
    }

    fn payload(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        let graph = &self.finder.graph;
        let mut receiver = (process, node);
        if let Some(place) = graph.place(process, node) {
            // A job that throws skips ahead to the event that catches it, which gets its variables.
            let catcher = self.interruption(place).filter(|_| self.error(process, node).is_some());
            let place = catcher.unwrap_or(place);
            self.arrive(Vertex::Exit(place));
            receiver = (graph.process(place.process), place.node);
        }
        let (process, node) = receiver;
        let mut variables = self.finder.payload(choices, process, node, &self.current);
        // Some variables are left as they are, so that values that the model computes, such as a
        // counter, take effect.
        let place = self.finder.graph.place(process, node);
        if process[node].outputs.is_empty()
            && place.is_none_or(|it| self.finder.exact_supply(it).is_none())
        {
            variables.retain(|name, _| self.current.contains_key(name) || choices.chance(70));
        }
        variables
    }

    fn inputs(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        let mut solver = self.finder.solver(choices, self.current.clone());
        if let Some(Trigger::Conditional { condition, .. }) = process[node].trigger() {
            if let Some(syntax) = condition.syntax() {
                solver.solve(syntax, &Value::Bool(true));
            }
        } else if let Some(&flow) = solver.choices.pick(&process[node].outgoing) {
            solver.take_flow(process, flow);
        }
        let target_values = solver.target_values;
        self.finder.inputs(choices, process, node, &target_values)
    }

    fn error(&self, process: &Process, node: NodeIndex) -> Option<Text> {
        let graph = &self.finder.graph;
        let event = self.interruption(graph.place(process, node)?)?;
        let Some(Trigger::Error(code)) = graph.node(event).trigger() else { return None };
        self.may_throw.then(|| code.clone().unwrap_or(SOME_CODE.into()))
    }

    fn appeal(&self, process: &Process, node: NodeIndex) -> usize {
        self.looks.update(|looks| looks + 1);
        if self.looks.get() > MAX_LOOKS {
            return 0;
        }
        let graph = &self.finder.graph;
        let Some(place) = graph.place(process, node) else { return 1 };
        let is_start =
            matches!(process[node].kind, NodeKind::Start { .. }) && !graph.is_catcher(place);
        if node == NodeIndex::PROCESS {
            return usize::from(
                self.start().map_or(graph.is_own(place), |start| start.process == place.process),
            );
        } else if is_start {
            return usize::from(self.start().is_none_or(|start| start == place));
        }
        let is_on_route =
            if graph.is_catcher(place) { self.is_due(place) } else { self.passes(place) };
        let is_error = |event| matches!(graph.node(event).trigger(), Some(Trigger::Error(_)));
        let is_held = self.interruption(place).is_some_and(|event| !is_error(event));
        // Of the events after an event-based gateway on the route, only the route's may win.
        let loses_race = graph.event_gateways_before(place).any(|gateway| self.passes(gateway));
        let leaves_route = is_held || !is_on_route && (graph.is_catcher(place) || loses_race);
        match (leaves_route, is_on_route) {
            (true, _) => usize::from(!self.is_strict),
            (false, true) => 8,
            (false, false) => 2,
        }
    }
}
