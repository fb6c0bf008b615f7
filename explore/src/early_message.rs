//! Replies that can arrive before anything waits for them.

use std::collections::BTreeSet;

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{JobTag, Node, NodeKind, Task, Thrown, Trigger};

use crate::finding::{Finding, Kind, label};
use crate::user_models::Group;
use crate::user_models::graph::{Graph, Place};

fn sends(node: &Node) -> bool {
    matches!(
        node.kind,
        NodeKind::Task(Task::Job(JobTag::Send, _)) | NodeKind::Throw(Thrown::Message(_))
    )
}

fn receives(node: &Node) -> bool {
    matches!(node.kind, NodeKind::Task(Task::Receive(_)) | NodeKind::Catch(Trigger::Message(_)))
}

/// The first message that is awaited right after a node, with only gateways in between.
fn next_receiver(graph: &Graph, sender: Place) -> Option<Place> {
    let process = graph.process(sender.process);
    let (mut pending, mut seen) = (vec![sender.node], BTreeSet::new());
    while let Some(node) = pending.pop() {
        for next in process[node].outgoing.iter().map(|&flow| process[flow].target) {
            if receives(&process[next]) {
                return Some(sender.beside(next));
            } else if process[next].is_gateway() && seen.insert(next) {
                pending.push(next);
            }
        }
    }
    None
}

/// Whether message flows lead from the sender to a pool, and from that pool to the receiver.
fn is_drawn_as_reply(group: &Group, graph: &Graph, sender: Place, receiver: Place) -> bool {
    let flows = &group.models[0].definitions().message_flows;
    // An end that names no node is a pool that shows nothing inside.
    let pool = |end: &ElementId| graph.named(end).next().map(|it| it.process).ok_or(end.clone());
    let asked = flows.iter().filter(|flow| flow.source == graph.node(sender).id);
    let asked = Vec::from_iter(asked.map(|flow| pool(&flow.target)));
    flows
        .iter()
        .any(|flow| flow.target == graph.node(receiver).id && asked.contains(&pool(&flow.source)))
}

/// A note for each message that is awaited only once the task that asks for it has completed. In
/// plain BPMN the process must be executable, and the message flows must show the reply.
pub(super) fn notes(group: &Group, graph: &Graph, live: &BTreeSet<Place>) -> Vec<Finding> {
    let mut notes = Vec::new();
    for &sender in live.iter().filter(|&&place| graph.is_own(place) && sends(graph.node(place))) {
        let Some(receiver) = next_receiver(graph, sender) else { continue };
        let hints = group.hints(0, graph.process(sender.process).id());
        let runs = hints.is_some_and(|it| it.is_executable);
        if group.is_plain() && !(runs && is_drawn_as_reply(group, graph, sender, receiver)) {
            continue;
        }
        let (asks, awaits) = (label(graph, sender), label(graph, receiver));
        let unless =
            if group.is_plain() { "the engine buffers it" } else { "it has a time to live" };
        let message = format!(
            "a quick reply to {asks} can come before {awaits} waits for it, and is then lost unless {unless}"
        );
        notes.push(Finding::note(graph, Kind::EarlyMessage, receiver, message));
    }
    notes
}
