//! The values that a group's clients may send.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use twinrun_bpmn::feel::Syntax;
use twinrun_bpmn::model::{Mapping, NodeIndex, Platform, Trigger};
use twinrun_bpmn::{Expression, Process, Text, Value, Variables};

use super::engine_names::is_set_by_the_engine;
use super::graph::{Graph, Place, Vertex, has_job, waits};
use super::inference::Shapes;
use super::shape::{Shape, ValueType};
use super::solver::Solver;
use super::supply::{Extent, Supply};
use super::uses::Use;
use super::{Connector, Group};
use twinrun_generators::Choices;
use twinrun_reference::case::START_MS;

/// Each round traces values back through at least one more mapping.
const MAX_ROUNDS: usize = 12;
/// How far past a task to look for the variables that are read next.
const MAX_LOOKAHEAD: usize = 200;

/// Knows what each variable of some models should hold, from how their expressions use it.
///
/// Where a method takes `target_values`, its result agrees with them as far as the node can write
/// them.
#[derive(Debug)]
pub(crate) struct ValueFinder {
    pub(crate) graph: Graph,
    pub(crate) shapes: Shapes,
    /// Every variable that an instance may need from its start.
    pub(super) first_names: BTreeSet<Text>,
    supplies: BTreeMap<Place, Supply>,
}

fn infer(graph: &Graph) -> Shapes {
    let places: Vec<_> = graph.places().collect();
    let vertices = places.iter().flat_map(|&place| [Vertex::Entry(place), Vertex::Exit(place)]);
    let mut uses: Vec<_> = vertices.flat_map(|vertex| graph.uses(vertex)).collect();
    let connectors: Vec<_> =
        places.iter().filter_map(|&place| Connector::of(graph.node(place))).collect();
    let codes = places.iter().filter_map(|&place| match graph.node(place).trigger()? {
        Trigger::Error(code) | Trigger::Escalation(code) => code.clone().map(Value::String),
        _ => None,
    });
    let codes = Shape::among(ValueType::Text, codes);
    let mut shapes = Shapes::default();
    // Other values than a table's examples may lie outside what its columns allow.
    for decision in places.iter().filter_map(|&place| graph.decision(place)) {
        let examples =
            decision.analysis.examples.iter().filter(|_| decision.as_expression().is_none());
        for (name, value) in examples.flat_map(|(inputs, _)| inputs) {
            shapes.add(name, &Shape::from(value).listed());
        }
    }
    for _ in 0..MAX_ROUNDS {
        let before = shapes.by_name.clone();
        // Files list their nodes roughly in order, so going both ways settles long chains soonest.
        uses.reverse();
        for (expression, usage) in &uses {
            let wanted = match usage {
                _ if shapes.is_exhausted() => return shapes,
                Use::As(requirement) => requirement.shape(),
                Use::Code => codes.clone(),
                Use::Into(target) => shapes.at(target),
                Use::ItemsInto(target) => Shape::list(shapes.at(target)),
                Use::IntoItem(target) => shapes.at(target).as_item(),
            };
            if let Some(syntax) = expression.syntax() {
                shapes.demand(syntax, &wanted);
            }
            // What a variable is set to is what others are compared with.
            if let Use::Into(target) = usage {
                let text = || Shape::from(&Value::from(expression.source()));
                let literals =
                    expression.syntax().map_or_else(text, |syntax| shapes.supply(syntax)).literals;
                shapes.add(target, &Shape::among(ValueType::Unknown, literals));
            }
        }
        for syntax in
            connectors.iter().filter_map(|connector| connector.result_expression.as_ref()?.syntax())
        {
            let mut written = Shape::default();
            let mut pending = vec![syntax];
            while let Some(part) = pending.pop() {
                if let Syntax::Context(entries) = part {
                    written
                        .fields
                        .extend(entries.iter().map(|(key, _)| (key.clone(), shapes.at(key))));
                }
                part.for_each_child(&mut |child| pending.push(child));
            }
            shapes.demand(syntax, &written);
        }
        if shapes.by_name == before {
            break;
        }
    }
    shapes
}

impl ValueFinder {
    /// Reads a group's expressions.
    pub fn new(group: &Group) -> Self {
        let (models, graph) = (&group.models, Graph::new(&group.models));
        let places = graph.places().filter(|_| !group.is_plain());
        let supplies = places.filter_map(|it| Some((it, Supply::at(group, &graph, it)?))).collect();
        let (shapes, first_names) = (infer(&graph), BTreeSet::new());
        let mut finder = ValueFinder { shapes, graph, first_names, supplies };
        // A plain model's variables are only the reader's way to ask for decisions.
        let held_to_camunda =
            models.iter().filter(|model| model.definitions().platform == Platform::Camunda8);
        for process in held_to_camunda.flat_map(|model| &model.definitions().processes) {
            let places =
                process.indexed_nodes().filter_map(|(node, _)| finder.graph.place(process, node));
            let names: Vec<_> = places.flat_map(|place| finder.read_around(place)).collect();
            finder.first_names.extend(names);
        }
        finder
    }

    /// What comes from outside at a node of a Camunda 8 file, if anything does.
    pub fn supply(&self, place: Place) -> Option<&Supply> {
        self.supplies.get(&place)
    }

    /// Whether whoever ends this node's wait can write any variable.
    fn writes_freely(&self, place: Place) -> bool {
        let node = self.graph.node(place);
        let takes_payload = match self.supply(place) {
            Some(supply) => supply.extent != Extent::Exact,
            None if node.is_gateway() => !node.listeners.is_empty(),
            None => waits(node) && !matches!(node.trigger(), Some(Trigger::Timer(_))),
        };
        takes_payload && node.outputs.is_empty()
    }

    /// The variables that a node reads at this moment, but for those that its scopes set for it.
    pub fn read_at(&self, vertex: Vertex) -> impl Iterator<Item = Text> {
        let place = vertex.place();
        let process = self.graph.process(place.process);
        let scopes = process.outward(place.node).map(move |scope| &process[scope]);
        let is_local = move |name: &Text| {
            scopes.clone().any(|scope| {
                let is_item =
                    scope.multi_instance.iter().any(|it| it.input_element.as_ref() == Some(name));
                let reads = |input: &Mapping| input.source.variable_names().contains(name);
                let first_use =
                    scope.inputs.iter().find(|input| reads(input) || input.target == *name);
                is_item || first_use.is_some_and(|input| !reads(input))
            })
        };
        let names = self
            .graph
            .uses(vertex)
            .into_iter()
            .flat_map(|(expression, _)| expression.variable_names());
        let decision = self.graph.decision(place).filter(|_| vertex == Vertex::Entry(place));
        let names = names.chain(decision.into_iter().flat_map(|it| &it.names_read));
        names.filter(move |name| !is_set_by_the_engine(name) && !is_local(name)).cloned()
    }

    /// What a node reads before its output mappings, which read its own result, and its conditions.
    fn read_around(&self, place: Place) -> Vec<Text> {
        let node = self.graph.node(place);
        let reads_own_result = has_job(node) && !node.outputs.is_empty();
        let on_exit = self.read_at(Vertex::Exit(place)).filter(|_| !reads_own_result);
        self.read_at(Vertex::Entry(place)).chain(on_exit).collect()
    }

    /// The variables that a node's job, form or event can usefully write: those that its output
    /// mappings read, or else those that are read before anyone else can write them.
    pub fn written_by(&self, process: &Process, node: NodeIndex) -> BTreeSet<Text> {
        let Some(place) = self.graph.place(process, node) else { return BTreeSet::new() };
        let outputs = &process[node].outputs;
        if !outputs.is_empty() {
            return outputs.iter().flat_map(|it| it.source.variable_names()).cloned().collect();
        }
        let mut seen = BTreeSet::from([Vertex::Exit(place)]);
        let mut pending = VecDeque::from([Vertex::Exit(place)]);
        let mut names = BTreeSet::new();
        while let Some(vertex) = pending.pop_front() {
            names.extend(self.read_at(vertex));
            for next in self.graph.successors(vertex) {
                let is_rewritten =
                    next == Vertex::Exit(vertex.place()) && self.writes_freely(next.place());
                if !is_rewritten && seen.len() < MAX_LOOKAHEAD && seen.insert(next) {
                    pending.push_back(next);
                }
            }
        }
        // A worker that wrote the list that its own results go into would break it.
        for scope in process.outward(node) {
            for output in process[scope].multi_instance.iter().flat_map(|marker| &marker.output) {
                names.remove(&output.collection);
            }
        }
        names
    }

    /// A value that suits the uses of a variable: a literal that it is compared with or a neighbour
    /// of one, an object with the entries that are read, a list, a duration.
    pub fn value(&self, choices: &mut Choices, name: &str, target_value: Option<&Value>) -> Value {
        self.shapes.by_name.get(name).unwrap_or(&Shape::default()).sample(choices, target_value)
    }

    pub(super) fn values<'n>(
        &self,
        choices: &mut Choices,
        names: impl IntoIterator<Item = &'n Text>,
        target_values: &Variables,
    ) -> Variables {
        names
            .into_iter()
            .map(|name| (name.clone(), self.value(choices, name, target_values.get(name))))
            .collect()
    }

    /// Values for everything that a node and its events read.
    pub fn inputs(
        &self,
        choices: &mut Choices,
        process: &Process,
        node: NodeIndex,
        target_values: &Variables,
    ) -> Variables {
        let nodes = process[node].boundaries.iter().copied().chain([node]);
        let places = nodes.filter_map(|node| self.graph.place(process, node));
        let vertices = places.flat_map(|place| [Vertex::Entry(place), Vertex::Exit(place)]);
        let names: BTreeSet<_> = vertices.flat_map(|vertex| self.read_at(vertex)).collect();
        self.values(choices, &names, target_values)
    }

    /// The texts that a computed attribute gives for some values of its variables.
    pub(crate) fn texts(&self, expression: &Expression) -> BTreeSet<Text> {
        let mut choices = Choices::seeded(0, 0);
        let results = (0..32).filter_map(|_| {
            let variables =
                self.values(&mut choices, expression.variable_names(), &Variables::new());
            expression.evaluate(&|name| variables.get(name).cloned(), START_MS).ok()
        });
        results
            .filter_map(|value| if let Value::String(text) = value { Some(text) } else { None })
            .collect()
    }

    pub(crate) fn solver<'a>(
        &'a self,
        choices: &'a mut Choices,
        target_values: Variables,
    ) -> Solver<'a> {
        Solver { shapes: &self.shapes, choices, target_values, goals: Vec::new(), item_count: 1 }
    }
}
