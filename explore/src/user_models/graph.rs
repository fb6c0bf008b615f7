//! What can lead to what in a group, across scopes, events and calls, under any data.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::model::cycles::components;
use twinrun_bpmn::model::{Edge, FlowIndex, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};
use twinrun_bpmn::{ElementId, Expression, Process, Text};

use super::branches::Branches;
use super::decision::CalledDecision;
use super::nodes::decision_id;
pub(crate) use super::nodes::{fixed_text, has_job, holds_tokens, throws_compensation, waits};
use super::uses::{self, Use, Uses};
use twinrun_reference::case::Model;

/// A node of one of a group's processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub process: usize,
    pub node: NodeIndex,
}

/// One of the two moments of a node at which it evaluates expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Vertex {
    Entry(Place),
    Exit(Place),
}

#[derive(Debug)]
pub(crate) struct Graph {
    models: Vec<Model>,
    /// For each process, its model and its place in that.
    processes: Vec<(usize, usize)>,
    by_id: BTreeMap<ElementId, usize>,
    /// For each process, the call activities that may call it.
    pub callers: Vec<Vec<Place>>,
    /// The boundary events of an activity, and the start events of a scope's event subprocesses.
    pub(super) catchers: BTreeMap<Place, Vec<Place>>,
    /// For each exclusive or inclusive gateway with an outgoing flow.
    pub branches: BTreeMap<Place, Branches>,
    /// The decisions that tasks call by name.
    decisions: BTreeMap<Text, CalledDecision>,
}

impl Vertex {
    pub fn place(self) -> Place {
        let (Vertex::Entry(place) | Vertex::Exit(place)) = self;
        place
    }
}

impl Place {
    pub fn beside(self, node: NodeIndex) -> Place {
        Place { node, ..self }
    }
}

impl Graph {
    pub fn new(models: &[Model]) -> Self {
        let counts = models.iter().map(|model| model.definitions().processes.len()).enumerate();
        let processes: Vec<_> =
            counts.flat_map(|(model, count)| (0..count).map(move |at| (model, at))).collect();
        let mut graph = Graph {
            models: models.to_vec(),
            callers: vec![Vec::new(); processes.len()],
            processes,
            by_id: BTreeMap::new(),
            catchers: BTreeMap::new(),
            branches: BTreeMap::new(),
            decisions: BTreeMap::new(),
        };
        let all = || models.iter().flat_map(|model| &model.definitions().processes).enumerate();
        graph.by_id = all().map(|(number, process)| (process.id().clone(), number)).collect();
        for (number, process) in all() {
            for (index, node) in process.indexed_nodes() {
                graph.note(process, Place { process: number, node: index }, node);
            }
        }
        graph
    }

    fn note(&mut self, process: &Process, place: Place, node: &Node) {
        if node.takes_conditions() && !node.outgoing.is_empty() {
            self.branches.insert(place, Branches::of(process, node));
        }
        if let Some(host) = self.host(place) {
            self.catchers.entry(host).or_default().push(place);
        }
        if let Some(id) = decision_id(node).filter(|id| !self.decisions.contains_key(id)) {
            self.decisions.extend(CalledDecision::find(&self.models, &id).map(|it| (id, it)));
        }
        self.callees(place).into_iter().for_each(|callee| self.callers[callee].push(place));
    }

    pub fn process(&self, number: usize) -> &Process {
        let (model, at) = self.processes[number];
        &self.models[model].definitions().processes[at]
    }

    pub fn processes(&self) -> impl Iterator<Item = &Process> {
        (0..self.processes.len()).map(|number| self.process(number))
    }

    pub fn node(&self, place: Place) -> &Node {
        &self.process(place.process)[place.node]
    }

    /// A node and then the scopes around it in its own process, innermost first.
    pub fn outward(&self, place: Place) -> impl Iterator<Item = Place> {
        self.process(place.process).outward(place.node).map(move |node| place.beside(node))
    }

    /// The nodes at which a node's incoming flows start.
    pub fn sources(&self, place: Place) -> impl Iterator<Item = Place> {
        let process = self.process(place.process);
        process[place.node].incoming.iter().map(move |&flow| place.beside(process[flow].source))
    }

    /// The event-based gateways that lead straight to a node.
    pub fn event_gateways_before(&self, place: Place) -> impl Iterator<Item = Place> {
        self.sources(place).filter(|&source| self.node(source).kind == NodeKind::EventBasedGateway)
    }

    /// Whether it lies in the group's own file.
    pub fn is_own(&self, place: Place) -> bool {
        self.model_of(place) == 0
    }

    /// The place of its file among the group's models.
    pub fn model_of(&self, place: Place) -> usize {
        self.processes[place.process].0
    }

    /// The decision that a task calls by name.
    pub fn decision(&self, place: Place) -> Option<&CalledDecision> {
        self.decisions.get(&decision_id(self.node(place))?)
    }

    pub fn place(&self, process: &Process, node: NodeIndex) -> Option<Place> {
        Some(Place { process: *self.by_id.get(process.id())?, node })
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        (0..self.processes.len()).flat_map(|process| {
            self.process(process).indexed_nodes().map(move |(node, _)| Place { process, node })
        })
    }

    pub fn uses(&self, vertex: Vertex) -> Uses<'_> {
        let (process, node) = (self.process(vertex.place().process), self.node(vertex.place()));
        match vertex {
            Vertex::Entry(place) => {
                let mut uses = uses::on_entry(process, node);
                if let NodeKind::Task(Task::Decision { result_variable, .. }) = &node.kind {
                    let expression = self.decision(place).and_then(CalledDecision::as_expression);
                    uses.extend(expression.map(|it| (it, Use::Into(result_variable))));
                }
                uses
            }
            Vertex::Exit(_) => uses::on_exit(process, node),
        }
    }

    /// All that a node evaluates, on entry and on exit.
    pub fn expressions(&self, place: Place) -> impl Iterator<Item = &Expression> {
        let vertices = [Vertex::Entry(place), Vertex::Exit(place)];
        vertices.into_iter().flat_map(|vertex| self.uses(vertex)).map(|(expression, _)| expression)
    }

    /// A computed id may name any other process.
    pub fn callees(&self, place: Place) -> Vec<usize> {
        let NodeKind::Call(call) = &self.node(place).kind else { return Vec::new() };
        match fixed_text(&call.process_id) {
            Some(id) => self.by_id.get(&ElementId(id)).copied().into_iter().collect(),
            None => (0..self.processes.len()).filter(|&callee| callee != place.process).collect(),
        }
    }

    /// What can come right after a vertex, events that interrupt it included.
    pub fn successors(&self, vertex: Vertex) -> Vec<Vertex> {
        let place = vertex.place();
        let (process, node) = (self.process(place.process), self.node(place));
        let entry = |index| Vertex::Entry(place.beside(index));
        if let Vertex::Exit(_) = vertex {
            if node.parent.is_none() {
                return self.callers[place.process].iter().copied().map(Vertex::Exit).collect();
            }
            // A flow whose condition can never be true leads nowhere.
            if let Some(branches) = self.branches.get(&place) {
                let flows = branches.outcomes.iter().flatten();
                return flows.map(|&flow| entry(process[flow].target)).collect();
            }
            let following = process.after_completing(place.node).map(|(edge, next)| match edge {
                Edge::Leave => Vertex::Exit(place.beside(next)),
                _ => entry(next),
            });
            return following.collect();
        }
        // Event subprocesses and typed start events need a trigger, so entering does not start
        // them.
        let starts_on_entry = |&(edge, child): &(Edge, NodeIndex)| {
            edge == Edge::Enter
                && match &process[child].kind {
                    NodeKind::Start { trigger, .. } => *trigger == Trigger::None,
                    kind => *kind != NodeKind::EventSubProcess,
                }
        };
        let mut next: Vec<_> = match &node.kind {
            NodeKind::Process | NodeKind::SubProcess | NodeKind::AdHoc(_) => {
                let started = process.while_active(place.node).filter(starts_on_entry);
                started.map(|(_, child)| entry(child)).collect()
            }
            NodeKind::Call(_) => {
                let root = |process| Vertex::Entry(Place { process, node: NodeIndex::PROCESS });
                self.callees(place).into_iter().map(root).collect()
            }
            NodeKind::End(Thrown::Error(_)) => Vec::new(),
            _ => vec![Vertex::Exit(place)],
        };
        next.extend(self.triggered_from(place).into_iter().map(Vertex::Entry));
        next
    }

    /// Everything that these vertices lead to in one step or more.
    pub fn after(&self, sources: impl IntoIterator<Item = Vertex>) -> BTreeSet<Vertex> {
        let (mut pending, mut found) = (Vec::from_iter(sources), BTreeSet::new());
        while let Some(vertex) = pending.pop() {
            pending.extend(self.successors(vertex).into_iter().filter(|&next| found.insert(next)));
        }
        found
    }

    /// A number for each vertex, which it shares with those that lie on a cycle with it.
    pub fn cycles(&self) -> BTreeMap<Vertex, u32> {
        let vertices = || self.places().flat_map(|it| [Vertex::Entry(it), Vertex::Exit(it)]);
        let numbers: BTreeMap<_, u32> = vertices().zip(0..).collect();
        let edges =
            vertices().flat_map(|from| self.successors(from).into_iter().map(move |to| [from, to]));
        let edges = edges.map(|[from, to]| (numbers[&from], numbers[&to])).collect();
        vertices().zip(components(numbers.len(), edges)).collect()
    }

    /// The start events of the processes in the group's own file.
    pub fn own_starts(&self) -> impl Iterator<Item = Place> {
        let roots =
            (0..self.processes.len()).map(|process| Place { process, node: NodeIndex::PROCESS });
        let nodes = roots
            .filter(|&root| self.is_own(root))
            .flat_map(|root| self.node(root).children.iter().map(move |&child| root.beside(child)));
        nodes.filter(|&place| matches!(self.node(place).kind, NodeKind::Start { .. }))
    }

    /// The nodes with this id. Two files may use the same one.
    pub fn named(&self, id: &ElementId) -> impl Iterator<Item = Place> {
        (0..self.processes.len())
            .filter_map(|process| Some(Place { process, node: self.process(process).find(id)? }))
    }

    /// Whether a fork can take both of these flows at once.
    pub fn takes_together(&self, fork: Place, flows: [FlowIndex; 2]) -> bool {
        let has_both = |outcome: &Vec<FlowIndex>| flows.iter().all(|flow| outcome.contains(flow));
        self.branches.get(&fork).is_none_or(|branches| branches.outcomes.iter().any(has_both))
    }
}
