//! Follows a process's own values along each of its paths.
//!
//! A value is forgotten wherever a worker, a message or another path may have replaced it. So what
//! is still known at a node does not depend on any input.

use std::collections::{BTreeMap, BTreeSet};

use twinrun_bpmn::Process;
use twinrun_bpmn::model::{Edge, FlowIndex, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

use super::own_values::{Known, OwnValues};
use super::suspects::{self, Suspect};
use crate::user_models::graph::{has_job, throws_compensation};

/// A node is visited with at most this many sets of values, and then once with nothing known.
const MAX_VISITS_PER_NODE: usize = 16;

pub(super) struct Propagation<'a> {
    process: &'a Process,
    visits: BTreeMap<NodeIndex, Vec<OwnValues>>,
    /// For each node, the first of its expressions that was seen to fail.
    pub suspects: BTreeMap<NodeIndex, Suspect>,
    /// The sequence flows that some path took.
    pub taken: BTreeSet<FlowIndex>,
}

/// Whether something outside can write variables while the node is active.
fn takes_a_payload(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Task(Task::User(_) | Task::Receive(_)) | NodeKind::Call(_) => true,
        NodeKind::Catch(Trigger::Link(_) | Trigger::Timer(_)) => false,
        NodeKind::Catch(_) => true,
        _ => has_job(node),
    }
}

/// Whether variables can change at the node in ways that its output mappings do not limit.
fn may_change_anything(node: &Node) -> bool {
    let waits_for_another_path = node.incoming.len() > 1
        && matches!(node.kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway);
    waits_for_another_path
        || !node.listeners.is_empty()
        || throws_compensation(node)
        || matches!(node.trigger(), Some(Trigger::Conditional { .. }))
}

/// Undefined and manual tasks pass through without their mappings.
fn applies_mappings(node: &Node) -> bool {
    !matches!(node.kind, NodeKind::Task(Task::Undefined | Task::Manual))
}

impl<'a> Propagation<'a> {
    pub fn new(process: &'a Process) -> Self {
        let (visits, suspects, taken) = Default::default();
        Propagation { process, visits, suspects, taken }
    }

    pub fn has_visited(&self, node: NodeIndex) -> bool {
        self.visits.contains_key(&node)
    }

    /// Follows every path from a node, at which nothing is known.
    pub fn follow_from(&mut self, first: NodeIndex) {
        let mut pending = vec![(first, OwnValues::default())];
        while let Some((index, mut values)) = pending.pop() {
            let visits = self.visits.entry(index).or_default();
            if visits.len() >= MAX_VISITS_PER_NODE || may_change_anything(&self.process[index]) {
                values = OwnValues::default();
            }
            if !visits.iter().any(|earlier| earlier.knows_the_same_as(&values)) {
                visits.push(values.clone());
                self.visit(index, values, &mut pending);
            }
        }
    }

    fn visit(
        &mut self,
        index: NodeIndex,
        outer: OwnValues,
        next: &mut Vec<(NodeIndex, OwnValues)>,
    ) {
        let (process, node) = (self.process, &self.process[index]);
        let mut inner = outer.clone();
        if let Some(marker) = &node.multi_instance {
            let output = marker.output.iter();
            let output_names =
                output.flat_map(|it| it.element.root_name().into_iter().chain([&it.collection]));
            output_names.chain(&marker.input_element).for_each(|name| inner.forget(name));
            inner.forget("loopCounter");
        }
        // A boundary event's expressions are evaluated partly inside its activity and partly outside.
        let mut at_boundary = inner.clone();
        let has_inputs = applies_mappings(node) && !matches!(node.kind, NodeKind::Start { .. });
        for input in node.inputs.iter().filter(|_| has_inputs) {
            let scope = inner.clone();
            self.note(index, suspects::in_mapping(index, &input.source, &scope));
            inner.assign(&input.target, &input.source, &scope, index);
            at_boundary.forget(&input.target);
        }
        if !node.listeners.is_empty() {
            inner = OwnValues::default();
        }
        self.note(index, suspects::on_entry(process, index, &outer, &inner));
        for (edge, following) in process.while_active(index) {
            if edge == Edge::Boundary {
                let suspect = suspects::on_entry(process, following, &at_boundary, &at_boundary);
                self.note(following, suspect);
            }
            let starts_at_once = process[following].trigger() == Some(&Trigger::None);
            next.push((
                following,
                if starts_at_once { inner.clone() } else { OwnValues::default() },
            ));
        }
        let after = self.after_completing(index, outer, inner);
        let flows = self.possible_flows(index, &after);
        for (edge, following) in process.after_completing(index) {
            match edge {
                Edge::Flow(flow) if flows.contains(&flow) => {
                    self.taken.insert(flow);
                    next.push((following, after.clone()));
                }
                Edge::Link => next.push((following, after.clone())),
                Edge::Handler => next.push((following, OwnValues::default())),
                _ => {}
            }
        }
    }

    fn note(&mut self, index: NodeIndex, suspect: Option<Suspect>) {
        if let Some(suspect) = suspect {
            self.suspects.entry(index).or_insert(suspect);
        }
    }

    /// What is known once a node has completed. `inner` also has the node's input mappings.
    fn after_completing(
        &mut self,
        index: NodeIndex,
        outer: OwnValues,
        inner: OwnValues,
    ) -> OwnValues {
        let node = &self.process[index];
        let outputs = if applies_mappings(node) { node.outputs.as_slice() } else { &[] };
        let (mut after, mut inner) = (outer, inner);
        if takes_a_payload(node) || node.is_scope() {
            inner = OwnValues::default();
            // Output mappings keep a payload local, but not what the nodes in a scope write.
            if outputs.is_empty() || node.is_scope() {
                after = OwnValues::default();
            }
        }
        if let NodeKind::Task(Task::Script { expression, result_variable }) = &node.kind {
            let scope = inner.clone();
            inner.assign(result_variable, expression, &scope, index);
            if node.inputs.iter().any(|it| it.target.split('.').next() == Some(result_variable)) {
                after.forget(result_variable);
            } else if outputs.is_empty() {
                after.assign(result_variable, expression, &scope, index);
            }
        }
        for output in outputs {
            let scope = inner.clone();
            self.note(index, suspects::in_mapping(index, &output.source, &scope));
            inner.assign(&output.target, &output.source, &scope, index);
            after.assign(&output.target, &output.source, &scope, index);
        }
        self.note(index, suspects::in_completion_condition(index, node));
        let is_signal = matches!(node.kind, NodeKind::Throw(Thrown::Signal(_)));
        if node.multi_instance.is_some() || !node.listeners.is_empty() || is_signal {
            return OwnValues::default();
        }
        after
    }

    /// The flows that a node may take with these values.
    fn possible_flows(&mut self, index: NodeIndex, values: &OwnValues) -> BTreeSet<FlowIndex> {
        let (process, node) = (self.process, &self.process[index]);
        if !node.takes_conditions() || node.outgoing.is_empty() {
            return node.outgoing.iter().copied().collect();
        }
        let (mut flows, mut surely_takes_one) = (BTreeSet::new(), false);
        for &flow in node.outgoing.iter().filter(|&&flow| !process[flow].is_default) {
            let condition = process[flow].condition.as_ref();
            let suspect = condition.and_then(|it| suspects::in_condition(index, it, values));
            self.note(index, suspect);
            let known = condition.map_or(Known::Value(true.into()), |it| values.evaluate(it));
            if known != Known::Value(false.into()) {
                flows.insert(flow);
            }
            surely_takes_one |= known == Known::Value(true.into());
            if surely_takes_one && node.kind == NodeKind::ExclusiveGateway {
                break;
            }
        }
        if !surely_takes_one {
            flows.extend(node.outgoing.iter().filter(|&&flow| process[flow].is_default));
        }
        if flows.is_empty() {
            self.note(index, suspects::in_gap(process, index, values));
        }
        flows
    }
}
