//! Variants with fewer nodes and flows.

use twinrun_bpmn::ElementId;
use twinrun_bpmn::model::{Flow, Node, NodeIndex, NodeKind, Process, Task, Thrown, Trigger};

use super::kinds::service_task;
use super::offers::{EditSite, Offers, repair};
use super::scopes::start_of;
use crate::case::{Action, Command, Step};
use crate::edit::remove_nodes;

/// The most nodes of a process in which every flow is tried against every node.
const MAX_NODES_FOR_SHORTCUTS: usize = 16;

/// The most later nodes that a start event is tried against in one round.
const MAX_LATER_STARTS: usize = 32;

/// Removes a node with all that only it leads to, or puts an end event in its place.
pub(super) fn cut(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| match node.parent {
        None => 0,
        Some(_) if node.incoming.is_empty() || node.outgoing.is_empty() => 1,
        Some(_) => 2,
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        if way == 0 {
            remove_nodes(process, &|other| other == node);
        } else {
            process.flows.retain(|flow| flow.source != node);
            strip(process, node, NodeKind::End(Thrown::None));
        }
        Some(())
    });
}

/// Turns a node into a bare one of this kind. Its inside and its boundary events go.
pub(super) fn strip(process: &mut Process, node: NodeIndex, kind: NodeKind) {
    let old = &process[node];
    let gone = [old.children.as_slice(), &old.boundaries].concat();
    process[node] = Node::new(old.id.clone(), old.parent, kind);
    process.link();
    remove_nodes(process, &|other| gone.contains(&other));
}

/// Leads a node's incoming flows to where one of its outgoing flows leads, or to all of them.
pub(super) fn bypass(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| match (node.incoming.len(), node.outgoing.len()) {
        (0, _) => 0,
        (_, 0) => usize::from(matches!(node.kind, NodeKind::Throw(Thrown::Link(_)))),
        (1, count) if count > 1 => count + 1,
        (_, count) => count,
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        let onward = match &process[node].kind {
            NodeKind::Throw(Thrown::Link(_)) => &process[process.link_catch(node)?].outgoing,
            _ => &process[node].outgoing,
        };
        match onward.get(way).map(|&flow| process[flow].target) {
            Some(target) if target == node => return None,
            Some(target) => lead_instead(process, node, target),
            None => {
                let source = process[*process[node].incoming.first()?].source;
                process.flows.retain(|flow| flow.target != node);
                leave_instead(process, node, source);
            }
        }
        Some(())
    });
}

/// Leads the flows that end at one node to another.
pub(super) fn lead_instead(process: &mut Process, old: NodeIndex, new: NodeIndex) {
    process.flows.iter_mut().filter(|flow| flow.target == old).for_each(|flow| flow.target = new);
}

/// Has the flows that leave one node leave another.
pub(super) fn leave_instead(process: &mut Process, old: NodeIndex, new: NodeIndex) {
    process.flows.iter_mut().filter(|flow| flow.source == old).for_each(|flow| flow.source = new);
}

/// Adds a flow with an id of its own.
pub(super) fn add_flow(process: &mut Process, source: NodeIndex, target: NodeIndex) {
    let id = format!("{}.{}.{}", process[source].id, process[target].id, process.flows.len());
    process.add_flow(Flow::new(ElementId(id.into()), source, target));
}

/// Leads a start event straight to a later node, the latest first.
pub(super) fn start_later(offers: &mut Offers<'_>) {
    let ways = |process: &Process, node: &Node| match node.kind {
        NodeKind::Start { .. } if !node.outgoing.is_empty() => {
            siblings(process, node).len().min(MAX_LATER_STARTS)
        }
        _ => 0,
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        let siblings = siblings(process, &process[node]);
        let stride = siblings.len().div_ceil(MAX_LATER_STARTS);
        let target = *siblings.iter().rev().nth(way * stride)?;
        let first = process[process[node].outgoing[0]].id.clone();
        process.flows.retain(|flow| flow.source != node || flow.id == first);
        redirect(process, &first, target)
    });
}

/// In a small process, leads any flow to any node, if that leaves nodes out.
pub(super) fn shortcut(offers: &mut Offers<'_>) {
    let ways = |process: &Process, node: &Node| match process.nodes.len() {
        ..=MAX_NODES_FOR_SHORTCUTS => node.outgoing.len() * siblings(process, node).len(),
        _ => 0,
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        let siblings = siblings(process, &process[node]);
        let (flow, target) =
            (process[node].outgoing[way / siblings.len()], siblings[way % siblings.len()]);
        // A flow that led back would make a loop of what was none.
        (target > node).then_some(())?;
        redirect(process, &process[flow].id.clone(), target)
    });
}

fn siblings<'a>(process: &'a Process, node: &Node) -> &'a [NodeIndex] {
    node.parent.map_or(&[], |scope| &process[scope].children)
}

/// Leads a flow to another node, if that cuts some off.
fn redirect(process: &mut Process, flow: &ElementId, target: NodeIndex) -> Option<()> {
    let count = process.nodes.len();
    process[target].incoming.first()?;
    process.flows.iter_mut().find(|other| other.id == *flow)?.target = target;
    repair(process);
    (process.nodes.len() < count).then_some(())
}

/// Takes a boundary event's path from its activity, which may become a catch event or a plain task.
pub(super) fn take_boundary_paths(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| match node.kind {
        NodeKind::Boundary { .. } if !node.outgoing.is_empty() => 5,
        NodeKind::Boundary { .. } => 1,
        _ => 0,
    };
    offers.each_node(ways, |EditSite { process, node, way, .. }| {
        let NodeKind::Boundary { attached_to, trigger, .. } = process[node].kind.clone() else {
            return None;
        };
        if way < 3 {
            process.flows.retain(|flow| flow.source != attached_to);
        }
        leave_instead(process, node, attached_to);
        match way {
            0 if matches!(trigger, Trigger::Compensation { .. }) => return None,
            0 => strip(process, attached_to, NodeKind::Catch(trigger)),
            1 | 3 => strip(process, attached_to, NodeKind::Task(Task::Undefined)),
            _ => {
                process.link();
                remove_nodes(process, &|other| other == node);
            }
        }
        Some(())
    });
}

/// Puts a compensation handler in the place of its activity.
pub(super) fn promote_handlers(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| {
        usize::from(matches!(node.trigger(), Some(Trigger::Compensation { .. })))
    };
    offers.each_node(ways, |EditSite { process, node, .. }| {
        let NodeKind::Boundary { attached_to, trigger: Trigger::Compensation { handler }, .. } =
            process[node].kind
        else {
            return None;
        };
        process[handler].is_for_compensation = false;
        lead_instead(process, attached_to, handler);
        Some(())
    });
}

/// Draws what a start instruction or a modification activates as a flow from the start event.
pub(super) fn draw_activations(offers: &mut Offers<'_>) {
    let activates = |step: &Step, id: &ElementId| match &step.action {
        Action::Client(Command::Create { start_at, .. }) => start_at.contains(id),
        Action::Client(Command::Modify { activate, .. }) => {
            activate.iter().any(|it| it.element == *id)
        }
        _ => false,
    };
    let steps = &offers.case.steps;
    let ways = |_: &Process, node: &Node| {
        2 * usize::from(steps.iter().any(|step| activates(step, &node.id)))
    };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        let (id, start) = (process[node].id.clone(), start_of(process, process[node].parent?)?);
        let place = steps.iter().position(|step| activates(step, &id))?;
        match &mut steps[place].action {
            Action::Client(Command::Create { start_at, .. }) => {
                start_at.retain(|other| *other != id)
            }
            Action::Client(Command::Modify { activate, .. }) => {
                activate.retain(|it| it.element != id)
            }
            _ => {}
        }
        if way == 0 {
            process.flows.retain(|flow| flow.source != start);
        }
        add_flow(process, start, node);
        Some(())
    });
}

/// Leads the flow that closes a process's last loop to a new service task, where its token waits.
pub(super) fn open_loop(offers: &mut Offers<'_>) {
    let ways = |process: &Process, node: &Node| match process.nodes.len() {
        ..=MAX_NODES_FOR_SHORTCUTS if process.has_loop() => node.outgoing.len(),
        _ => 0,
    };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        let flow = process[node].outgoing[way];
        let id = ElementId(format!("{}.task", process[flow].id).into());
        let task = process.add_node(Node::new(id, process[node].parent, service_task(steps)));
        process.flows[flow.0 as usize].target = task;
        add_end(process, task);
        let count = process.nodes.len();
        repair(process);
        (process.nodes.len() == count && !process.has_loop()).then_some(())
    });
}

/// Adds an end event after a node, since some engines want every path to have one.
pub(super) fn add_end(process: &mut Process, node: NodeIndex) {
    let id = ElementId(format!("{}.end", process[node].id).into());
    let end = process.add_node(Node::new(id, process[node].parent, NodeKind::End(Thrown::None)));
    add_flow(process, node, end);
}

/// Removes one flow of several.
pub(super) fn drop_flows(offers: &mut Offers<'_>) {
    offers.each_node(
        |_, node| node.outgoing.len(),
        |EditSite { process, node, way, .. }| {
            let flow = process[node].outgoing[way];
            process.flows.remove(flow.0 as usize);
            Some(())
        },
    );
}
