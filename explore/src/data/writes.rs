//! The variables that each node writes, and so what other paths can change under a token.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use twinrun_bpmn::model::{Mapping, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};
use twinrun_bpmn::{Expression, Process, Text};

use super::scopes::{Outside, Scopes};
use crate::concurrency::{Branch, Concurrency};
use crate::user_models::ValueFinder;
use crate::user_models::graph::Place;
use crate::user_models::supply::Extent;

/// Paths that write more variables than this are taken to change them all.
const MAX_NAMES: usize = 64;
/// Of a fork with more branches, each branch is taken to be disturbed by all, itself included.
const MAX_BRANCHES: usize = 32;

/// A variable that a node writes by name.
pub(super) struct Write<'a> {
    pub place: Place,
    pub name: Text,
    /// `None` for a value from outside, from a decision or from a collection.
    pub source: Option<&'a Expression>,
    /// Whether it stays in the node's own scope.
    pub is_local: bool,
}

/// The variable that a mapping's target starts at.
pub(super) fn root_of(target: &str) -> &str {
    target.split('.').next().unwrap_or_default()
}

/// The input and output mappings that a node applies. Most kinds ignore some.
pub(super) fn mappings(node: &Node) -> (&[Mapping], &[Mapping]) {
    use NodeKind::{Catch, End, Throw};
    match &node.kind {
        NodeKind::Task(Task::Undefined | Task::Manual) | NodeKind::Process => (&[], &[]),
        End(Thrown::Terminate | Thrown::Compensation(_)) | Throw(Thrown::Compensation(_)) => {
            (&[], &[])
        }
        _ if node.is_gateway() => (&[], &[]),
        NodeKind::Start { .. } | NodeKind::Boundary { .. } | Catch(Trigger::Link(_)) => {
            (&[], &node.outputs)
        }
        End(thrown) | Throw(thrown)
            if !matches!(thrown, Thrown::Message(_) | Thrown::Signal(_)) =>
        {
            (&[], &node.outputs)
        }
        _ => (&node.inputs, &node.outputs),
    }
}

pub(super) fn has_execution_listener(node: &Node) -> bool {
    node.listeners.iter().any(|listener| !listener.event.is_for_user_task())
}

impl Write<'_> {
    /// Whether its value is made from this variable.
    pub fn reads(&self, name: &Text) -> bool {
        self.source.is_some_and(|source| source.variable_names().contains(name))
    }
}

pub(super) fn writes_at(finder: &ValueFinder, place: Place) -> Vec<Write<'_>> {
    let node = finder.graph.node(place);
    let (inputs, outputs) = mappings(node);
    let mut writes = Vec::new();
    let mut add = |name: &str, source, is_local| {
        writes.push(Write { place, name: root_of(name).into(), source, is_local });
    };
    inputs.iter().for_each(|it| add(&it.target, Some(&it.source), true));
    outputs.iter().for_each(|it| add(&it.target, Some(&it.source), false));
    let keeps_result = !outputs.is_empty();
    match &node.kind {
        NodeKind::Task(Task::Script { expression, result_variable }) => {
            add(result_variable, Some(expression), keeps_result)
        }
        NodeKind::Task(Task::Decision { result_variable, .. }) => {
            add(result_variable, None, keeps_result)
        }
        NodeKind::AdHoc(ad_hoc) => {
            ad_hoc.output.iter().for_each(|it| add(&it.collection, None, false))
        }
        _ => {}
    }
    let supplied = finder.supply(place).into_iter().flat_map(|supply| supply.variables.keys());
    supplied.for_each(|name| add(name, None, keeps_result));
    if let Some(marker) = &node.multi_instance {
        marker.input_element.iter().for_each(|name| add(name, None, true));
        marker.output.iter().for_each(|it| add(&it.collection, None, false));
    }
    writes
}

/// Whether someone outside can write any variable at this node.
pub(super) fn lets_the_outside_write(finder: &ValueFinder, place: Place) -> bool {
    let node = finder.graph.node(place);
    let is_open = match &node.kind {
        NodeKind::Call(call) => call.propagate_child_variables,
        _ => finder.supply(place).is_some_and(|supply| supply.extent != Extent::Exact),
    };
    // A start event's payload may reach its scope whatever the mappings are.
    let keeps_result = !node.outputs.is_empty() && !matches!(node.kind, NodeKind::Start { .. });
    is_open && !keeps_result
        || has_execution_listener(node)
        || matches!(node.kind, NodeKind::AdHoc(_))
}

/// What some nodes can change outside themselves.
#[derive(Clone, Default)]
pub(super) struct Effects {
    /// Each variable that they write by name, with one of its writers.
    names: BTreeMap<Text, Place>,
    /// Whether one lets the outside write any variable.
    has_worker: bool,
    changes_all: bool,
}

impl Effects {
    fn at(finder: &ValueFinder, place: Place) -> Self {
        let has_worker = lets_the_outside_write(finder, place);
        let writes = writes_at(finder, place).into_iter().filter(|write| !write.is_local);
        Effects {
            names: writes.map(|it| (it.name, place)).collect(),
            has_worker,
            changes_all: false,
        }
    }

    fn add(&mut self, other: &Effects) {
        self.has_worker |= other.has_worker;
        self.changes_all |= other.changes_all || self.names.len() > MAX_NAMES;
        if !self.changes_all {
            self.names.extend(other.names.clone());
        }
    }

    fn sum<'a>(all: impl Iterator<Item = &'a Effects>) -> Effects {
        let mut sum = Effects::default();
        all.for_each(|effects| sum.add(effects));
        sum
    }

    /// Forgets what they may have changed. A worker gets its turn only while the token waits.
    pub fn apply(&self, scopes: &mut Scopes, waits: bool) {
        if self.changes_all {
            return scopes.forget_all();
        }
        self.names.iter().for_each(|(name, writer)| scopes.forget(name, *writer));
        if waits && self.has_worker {
            scopes.open_to(Outside::Worker);
        }
    }
}

/// What can change under a token at each node of one process.
pub(super) struct Interference {
    /// For each node, its own effects and those of all that lies in it.
    within: Vec<Effects>,
    /// For each node, the effects of the other branches of each fork before it.
    beside: Vec<Vec<Rc<Effects>>>,
    /// For each fork, the effects of all its branches.
    behind: BTreeMap<NodeIndex, Rc<Effects>>,
    /// The nodes that an event starts beside the main path.
    side_nodes: BTreeSet<NodeIndex>,
    of_side_nodes: Effects,
}

/// What follows an event that does not interrupt, lies in an ad-hoc subprocess, or compensates.
fn side_nodes(process: &Process) -> BTreeSet<NodeIndex> {
    let mut pending = Vec::new();
    for (index, node) in process.indexed_nodes() {
        match node.kind {
            NodeKind::Boundary { interrupting: false, .. } => pending.push(index),
            NodeKind::Start { interrupting: false, .. } => pending.extend(node.parent),
            NodeKind::AdHoc(_) => pending.extend(&node.children),
            _ if node.is_for_compensation => pending.push(index),
            _ => {}
        }
    }
    let mut found = BTreeSet::new();
    while let Some(node) = pending.pop() {
        if found.insert(node) {
            pending
                .extend(process.next_in_scope(node).chain(process[node].children.iter().copied()));
        }
    }
    found
}

impl Interference {
    pub fn of(finder: &ValueFinder, number: usize, concurrency: &Concurrency) -> Self {
        let process = finder.graph.process(number);
        let mut within = vec![Effects::default(); process.nodes.len()];
        for (node, _) in process.indexed_nodes() {
            let effects = Effects::at(finder, Place { process: number, node });
            for scope in process.outward(node) {
                within[scope.0 as usize].add(&effects);
            }
        }
        let mut beside = vec![Vec::new(); process.nodes.len()];
        let mut behind = BTreeMap::new();
        for region in &concurrency.regions {
            let mut by_branch = BTreeMap::<Branch, Effects>::new();
            for (node, branch) in &region.branches {
                by_branch.entry(*branch).or_default().add(&within[node.0 as usize]);
            }
            let of_all = Rc::new(Effects::sum(by_branch.values()));
            behind.insert(region.fork, of_all.clone());
            let of_others = |own: &Branch| match own {
                Branch::One(_) if by_branch.len() <= MAX_BRANCHES => {
                    let others = by_branch.iter().filter(|(branch, _)| *branch != own);
                    Rc::new(Effects::sum(others.map(|(_, effects)| effects)))
                }
                _ => of_all.clone(),
            };
            let others: BTreeMap<_, _> =
                by_branch.keys().map(|own| (own, of_others(own))).collect();
            for (node, branch) in &region.branches {
                beside[node.0 as usize].push(others[branch].clone());
            }
        }
        if !concurrency.is_complete {
            beside[0].push(Rc::new(Effects { changes_all: true, ..Effects::default() }));
        }
        let side_nodes = side_nodes(process);
        let of_side_nodes = Effects::sum(side_nodes.iter().map(|node| &within[node.0 as usize]));
        Interference { within, beside, behind, side_nodes, of_side_nodes }
    }

    pub fn within(&self, node: NodeIndex) -> &Effects {
        &self.within[node.0 as usize]
    }

    /// Forgets what a fork's branches change, for a token that goes straight from it to a join.
    pub fn apply_behind(&self, fork: NodeIndex, scopes: &mut Scopes) {
        self.behind.get(&fork).into_iter().for_each(|effects| effects.apply(scopes, true));
    }

    /// Forgets what other paths may have changed by the time that a token is at this node.
    pub fn apply(&self, process: &Process, node: NodeIndex, scopes: &mut Scopes, waits: bool) {
        for scope in process.outward(node) {
            self.beside[scope.0 as usize].iter().for_each(|effects| effects.apply(scopes, waits));
        }
        if waits && self.side_nodes.contains(&node) {
            self.within(NodeIndex::PROCESS).apply(scopes, true);
        } else if waits {
            self.of_side_nodes.apply(scopes, true);
        }
    }
}
