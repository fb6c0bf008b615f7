//! A way to one node, and the values and events that keep a walk on it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use twinrun_bpmn::model::{NodeIndex, NodeKind, Thrown, Trigger};
use twinrun_bpmn::{Process, Text, Value, Variables};

use super::ValueFinder;
use super::assumed::SOME_CODE;
use super::graph::{Graph, Place, Vertex};
use super::solver::Solver;
use crate::Choices;
use crate::path::Values;

/// Starting a process that has a caller is a last resort, as it may throw what only that catches.
const CALLEE_COST: usize = 1_000;
/// The most variables that a wish carries back, so that a long route does not cost its square.
const MAX_WISHES: usize = 64;

/// Steers a walk along a route. Off the route, or with none, every choice is free.
pub(super) struct Route<'a> {
    finder: &'a ValueFinder,
    /// Each vertex with the next one, and the wish under which the rest of the route is taken.
    stops: BTreeMap<Vertex, (Option<Vertex>, Variables)>,
    start: Option<Place>,
    /// The wish of the last stop, which tasks on parallel branches should not undo.
    current: Variables,
    /// Whether events that lead off the route are left alone.
    pub is_strict: bool,
    /// Whether the subject lets a job throw an error.
    pub may_throw: bool,
}

/// The cheapest way from any of the sources to a goal. Steps cost at random up to `roughness`, so
/// that another try takes another way.
fn search(
    graph: &Graph,
    choices: &mut Choices,
    roughness: usize,
    sources: Vec<(usize, Vertex)>,
    is_goal: &dyn Fn(Vertex) -> bool,
) -> Option<Vec<Vertex>> {
    let mut before = BTreeMap::<Vertex, Option<Vertex>>::new();
    let sources = sources
        .into_iter()
        .map(|(cost, vertex)| Reverse((cost + choices.below(roughness), vertex, None)));
    let mut open: BinaryHeap<_> = sources.collect();
    while let Some(Reverse((cost, vertex, from))) = open.pop() {
        if before.contains_key(&vertex) {
            continue;
        }
        before.insert(vertex, from);
        if is_goal(vertex) {
            let mut way: Vec<_> =
                std::iter::successors(Some(vertex), |vertex| before[vertex]).collect();
            way.reverse();
            return Some(way);
        }
        for next in graph.successors(vertex) {
            let toll = if choices.chance(15) { choices.below(roughness) } else { 0 };
            open.push(Reverse((cost + 1 + toll, next, Some(vertex))));
        }
    }
    None
}

fn way_to(
    graph: &Graph,
    choices: &mut Choices,
    roughness: usize,
    target: Place,
) -> Option<Vec<Vertex>> {
    let starts = graph.places().filter(|&place| {
        let node = graph.node(place);
        graph.is_own(place)
            && node.parent == Some(NodeIndex::PROCESS)
            && matches!(node.kind, NodeKind::Start { .. })
    });
    let cost = |place: Place| if graph.callers[place.process].is_empty() { 0 } else { CALLEE_COST };
    let starts = starts.map(|place| (cost(place), Vertex::Entry(place))).collect();
    let NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { .. }, .. } =
        graph.node(target).kind
    else {
        return search(graph, choices, roughness, starts, &|vertex| {
            vertex == Vertex::Entry(target)
        });
    };
    // Compensation takes two legs: the activity completes, and then something throws.
    let completed = Vertex::Exit(target.beside(attached_to));
    let mut way = search(graph, choices, roughness, starts, &|vertex| vertex == completed)?;
    let throws = |vertex: Vertex| {
        use NodeKind::{End, Throw};
        matches!(
            graph.node(vertex.place()).kind,
            Throw(Thrown::Compensation(_)) | End(Thrown::Compensation(_))
        )
    };
    way.pop();
    way.extend(search(graph, choices, roughness, vec![(0, completed)], &throws)?);
    Some(way)
}

/// Wishes for whatever makes `next` follow `vertex`.
fn wish_for_step(solver: &mut Solver<'_>, graph: &Graph, vertex: Vertex, next: Vertex) {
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
        Route {
            finder,
            stops: BTreeMap::new(),
            start: None,
            current: Variables::new(),
            is_strict: false,
            may_throw: true,
        }
    }

    /// `None` if nothing leads to the target.
    pub fn to(
        finder: &'a ValueFinder,
        choices: &mut Choices,
        roughness: usize,
        target: Place,
    ) -> Option<Self> {
        let graph = &finder.graph;
        let way = way_to(graph, choices, roughness, target)?;
        let mut route =
            Route { start: Some(way[0].place()), is_strict: true, ..Route::anywhere(finder) };
        let mut solver = finder.solver(choices, Variables::new());
        let mut next = None;
        for vertex in way.into_iter().rev() {
            next.into_iter().for_each(|next| wish_for_step(&mut solver, graph, vertex, next));
            graph
                .uses(vertex)
                .iter()
                .rev()
                .for_each(|(source, usage)| solver.trace_back(source, usage));
            route.stops.insert(vertex, (next, solver.wish.clone()));
            if solver.wish.len() > MAX_WISHES {
                solver.wish.clear();
            }
            next = Some(vertex);
        }
        Some(route)
    }

    pub fn stop_count(&self) -> usize {
        self.stops.len()
    }

    /// Keeps the way, but draws its values at random.
    pub fn forget_wishes(&mut self) {
        self.stops.values_mut().for_each(|(_, wish)| wish.clear());
    }

    /// The event by which the route leaves a node before that completes.
    fn interruption(&self, place: Place) -> Option<&Trigger> {
        let Vertex::Entry(next) = self.stops.get(&Vertex::Entry(place))?.0? else { return None };
        self.finder.graph.node(next).trigger().filter(|_| self.finder.graph.is_catcher(next))
    }

    fn arrive(&mut self, vertex: Option<Vertex>) {
        if let Some((_, wish)) = vertex.and_then(|vertex| self.stops.get(&vertex)) {
            self.current = wish.clone();
        }
    }
}

impl Values for Route<'_> {
    fn first(&mut self, choices: &mut Choices, _process: &Process) -> Variables {
        self.arrive(self.start.map(Vertex::Entry));
        self.finder.first(choices, &self.current)
    }

    fn payload(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        self.arrive(self.finder.graph.place(process, node).map(Vertex::Exit));
        let mut variables = self.finder.payload(choices, process, node, &self.current);
        // Leaving some alone lets what the model has computed itself, such as a count, have its say.
        if process[node].outputs.is_empty() {
            variables.retain(|name, _| self.current.contains_key(name) || choices.chance(70));
        }
        variables
    }

    fn inputs(&mut self, choices: &mut Choices, process: &Process, node: NodeIndex) -> Variables {
        let mut solver = self.finder.solver(choices, self.current.clone());
        if let Some(Trigger::Conditional { condition, .. }) = process[node].trigger() {
            condition
                .syntax()
                .into_iter()
                .for_each(|syntax| solver.solve(syntax, &Value::Bool(true)));
        } else if let Some(&flow) = solver.choices.pick(&process[node].outgoing) {
            solver.take_flow(process, flow);
        }
        let wish = solver.wish;
        self.finder.inputs(choices, process, node, &wish)
    }

    fn error(&self, process: &Process, node: NodeIndex) -> Option<Text> {
        let Trigger::Error(code) = self.interruption(self.finder.graph.place(process, node)?)?
        else {
            return None;
        };
        self.may_throw.then(|| code.clone().unwrap_or(SOME_CODE.into()))
    }

    fn appeal(&self, process: &Process, node: NodeIndex) -> usize {
        let graph = &self.finder.graph;
        let Some(place) = graph.place(process, node) else { return 1 };
        let is_start =
            matches!(process[node].kind, NodeKind::Start { .. }) && !graph.is_catcher(place);
        if node == NodeIndex::PROCESS {
            return usize::from(
                self.start.map_or(graph.is_own(place), |start| start.process == place.process),
            );
        } else if is_start {
            return usize::from(self.start.is_none_or(|start| start == place));
        }
        let is_on_route = self.stops.contains_key(&Vertex::Entry(place));
        let is_held = |place| {
            self.interruption(place).is_some_and(|event| !matches!(event, Trigger::Error(_)))
        };
        // Of the events after an event-based gateway on the route, only the route's may win.
        let loses_race =
            process[node].incoming.iter().map(|&flow| place.beside(process[flow].source)).any(
                |source| {
                    graph.node(source).kind == NodeKind::EventBasedGateway
                        && self.stops.contains_key(&Vertex::Entry(source))
                },
            );
        let leads_astray =
            is_held(place) || !is_on_route && (graph.is_catcher(place) || loses_race);
        match (leads_astray, is_on_route) {
            (true, _) => usize::from(!self.is_strict),
            (false, true) => 8,
            (false, false) => 2,
        }
    }
}
