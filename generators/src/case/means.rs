//! Tells the nodes that a bug needs from those that only bring tokens to them.
//!
//! A second token may come from a fork, a loop or a boundary event, and a flow may stay empty behind
//! any kind of choice. Which of these a minimal case happens to use says nothing of its bug. So the
//! reference model plays the case, and such *means* give way to a word for what they bring about.

use std::collections::BTreeSet;

use twinrun_bpmn::model::{Node, NodeIndex, NodeKind, Process, Task, Trigger};
use twinrun_bpmn::{Text, node_kinds};
use twinrun_reference::World;

use super::kinds::Kinds;
use crate::Case;
use crate::case::{Action, Command};

/// An element runs more than once.
pub(super) const TWICE: &str = "twice";
/// A join gets more tokens than its first firing takes.
pub(super) const REFILLED_JOIN: &str = "refilled-join";
/// In a case with a join, a token has more than one way to go.
const CHOICE: &str = "choice";
/// In a case with a join, what happens depends on a variable that is written on the way.
const LATE_WRITE: &str = "late-write";

/// How a case's tokens get to where it fails.
#[derive(Default)]
pub(super) struct Routing {
    /// The kinds that are in the case only as means.
    pub means: Kinds,
    /// What they bring about.
    pub effects: Kinds,
}

impl Routing {
    /// The routing of a case that has these kinds.
    pub fn of(case: &Case, kinds: &Kinds) -> Routing {
        let has_any = |words: &[&str]| words.iter().any(|word| kinds.contains(word));
        let has_join = has_any(&["parallel-join", "inclusive-join"]);
        if !has_join && !has_any(&["fork", "loop", "non-interrupting"]) {
            return Routing::default();
        }
        let mut world = World::before(case.into());
        world.play(case.steps.iter().map(|step| &step.action), |_, _| false);
        let times = world.times_reached();
        let times = |process: &Process, node: NodeIndex| {
            times.get(&(process.id().clone(), process[node].id.clone())).copied().unwrap_or(0)
        };
        let nodes: Vec<_> = case
            .processes()
            .flat_map(|process| process.indexed_nodes().map(move |(index, _)| (process, index)))
            .collect();
        let runs_twice = |&(process, node): &(&Process, NodeIndex)| {
            times(process, node) > 1 && !is_in_multi_instance(process, node)
        };
        let has_twice = !has_join && nodes.iter().any(runs_twice);

        // A loop needs such a write only to come to an end.
        let written =
            if has_join && !kinds.contains("loop") { late_writes(case) } else { BTreeSet::new() };

        let mut routing = Routing::default();
        let mut needed = Kinds::new();
        for &(process, index) in &nodes {
            let node = &process[index];
            if variables_that_steer(process, node).any(|name| written.contains(name)) {
                routing.means.extend(node_kinds::ingredients(process, node));
                routing.effects.insert(LATE_WRITE);
                continue;
            }
            let is_means = match router_of(process, index) {
                None => has_join && is_left_by_boundary(process, index),
                Some(_) if node.kind == NodeKind::ExclusiveGateway => {
                    has_join || has_twice || kinds.contains("loop")
                }
                Some(router) => {
                    let is_repeated = [router, index].iter().any(|&it| runs_twice(&(process, it)));
                    has_join || (has_twice && !is_repeated)
                }
            };
            if is_means {
                routing.means.extend(node_kinds::ingredients(process, node));
                if has_join && chooses(node) {
                    routing.effects.insert(CHOICE);
                }
            } else if !matches!(node.kind, NodeKind::Throw(_) | NodeKind::End(_)) {
                needed.extend(node_kinds::ingredients(process, node));
            }
            // A join is reached by each token that arrives, and once more when it fires.
            if node.is_join() && times(process, index) > node.incoming.len() + 1 {
                routing.effects.insert(REFILLED_JOIN);
            }
        }
        routing.means.retain(|kind| !needed.contains(kind));
        if routing.means.contains("timer") {
            routing.means.insert("advance");
        }
        if routing.effects.contains(LATE_WRITE) {
            routing.means.insert("script-task");
        }
        if has_join || has_twice {
            routing.means.extend(["fork", "loop"]);
        }
        if has_twice {
            routing.effects.insert(TWICE);
        }
        routing
    }
}

/// If this node sends tokens another way, the node whose tokens it routes.
fn router_of(process: &Process, index: NodeIndex) -> Option<NodeIndex> {
    let node = &process[index];
    match &node.kind {
        NodeKind::Boundary { trigger: Trigger::Compensation { .. }, .. } => None,
        NodeKind::Boundary { attached_to, .. } => Some(*attached_to),
        NodeKind::Catch(_) => {
            let mut sources = node.incoming.iter().map(|&flow| process[flow].source);
            sources.find(|&source| process[source].kind == NodeKind::EventBasedGateway)
        }
        _ => Some(index).filter(|_| node.is_gateway() && !node.is_join()),
    }
}

/// The variables that are written after their instance is created.
fn late_writes(case: &Case) -> BTreeSet<Text> {
    let mut written = BTreeSet::new();
    for step in &case.steps {
        if !matches!(step.action, Action::Client(Command::Create { .. })) {
            written.extend(
                step.action.clone().variables_mut().iter().flat_map(|it| it.keys()).cloned(),
            );
        }
    }
    for node in case.processes().flat_map(|process| &process.nodes) {
        if let NodeKind::Task(Task::Script { result_variable, .. }) = &node.kind {
            written.insert(result_variable.clone());
        }
    }
    written
}

/// The variables that decide which way an exclusive gateway takes, or how often an activity runs.
/// On an engine that shows no variables, such a node is how a wrong value comes to light.
fn variables_that_steer<'a>(
    process: &'a Process,
    node: &'a Node,
) -> impl Iterator<Item = &'a Text> {
    let flows = node.outgoing.iter().filter(|_| node.kind == NodeKind::ExclusiveGateway);
    let conditions = flows.flat_map(|&flow| &process[flow].condition);
    let collections = node.multi_instance.iter().map(|it| &it.input_collection);
    conditions.chain(collections).flat_map(|it| it.variable_names())
}

/// Such a subprocess may be there only to throw what its boundary event catches.
fn is_left_by_boundary(process: &Process, index: NodeIndex) -> bool {
    let is_attached = |node: &Node| matches!(node.kind, NodeKind::Boundary { attached_to, .. } if attached_to == index);
    let host = &process[index];
    host.kind == NodeKind::SubProcess
        && host.multi_instance.is_none()
        && process.nodes.iter().any(is_attached)
}

fn chooses(node: &Node) -> bool {
    match node.kind {
        NodeKind::ExclusiveGateway | NodeKind::EventBasedGateway => node.outgoing.len() > 1,
        NodeKind::Boundary { .. } => true,
        _ => false,
    }
}

/// Such a node runs once for each item, which the kind `multi-instance` already says.
fn is_in_multi_instance(process: &Process, node: NodeIndex) -> bool {
    process.outward(node).any(|node| process[node].multi_instance.is_some())
}
