//! Variants with less nesting.

use twinrun_bpmn::model::{Flow, Node, NodeIndex, NodeKind, Process, Thrown};
use twinrun_bpmn::{Definitions, ElementId};

use super::graph::{add_flow, lead_instead};
use super::offers::{EditSite, Offers, repair, retarget, rewrite};
use crate::edit::{NONE_START, references_mut, remove_nodes};

pub(super) fn start_of(process: &Process, scope: NodeIndex) -> Option<NodeIndex> {
    let is_start = |&child: &NodeIndex| matches!(process[child].kind, NodeKind::Start { .. });
    process[scope].children.iter().copied().find(is_start)
}

/// Moves a scope's children into another scope, and gives them.
fn move_children(process: &mut Process, from: NodeIndex, to: NodeIndex) -> Vec<NodeIndex> {
    let children = process[from].children.clone();
    children.iter().for_each(|&child| process[child].parent = Some(to));
    children
}

/// Aims the steps for an element at its root instance.
pub(super) fn aim_at_root(steps: &mut [crate::case::Step], element: &ElementId) {
    retarget(steps, |target| target.element = target.element.take().filter(|id| id != element));
}

/// Makes a subprocess's inside the whole process.
pub(super) fn promote(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| {
        usize::from(matches!(node.kind, NodeKind::SubProcess | NodeKind::EventSubProcess))
    };
    offers.each_node(ways, |EditSite { process, node, steps, .. }| {
        let outer = process[NodeIndex::PROCESS].children.clone();
        let start = start_of(process, node)?;
        process[start].kind = NONE_START;
        move_children(process, node, NodeIndex::PROCESS);
        aim_at_root(steps, &process[node].id);
        process.link();
        remove_nodes(process, &|other| outer.contains(&other));
        Some(())
    });
}

/// Puts a subprocess's inside in its place. Its boundary events go, or move to an inner activity.
pub(super) fn unwrap(offers: &mut Offers<'_>) {
    let ways = |_: &Process, node: &Node| match node.kind {
        NodeKind::SubProcess | NodeKind::AdHoc(_) if node.boundaries.is_empty() => 1,
        NodeKind::SubProcess | NodeKind::AdHoc(_) => 1 + node.children.len(),
        _ => 0,
    };
    offers.each_node(ways, |EditSite { process, node, steps, way }| {
        let (scope, start) = (process[node].parent?, start_of(process, node));
        let children = move_children(process, node, scope);
        if let Some(host) = way.checked_sub(1).map(|place| children[place]) {
            process[host].is_activity().then_some(())?;
            for event in process[node].boundaries.clone() {
                *references_mut(&mut process[event].kind).next()? = host;
            }
        }
        if let Some(next) = process[node].outgoing.first().map(|&flow| process[flow].target) {
            for &child in &children {
                if process[child].kind == NodeKind::End(Thrown::None) {
                    lead_instead(process, child, next);
                } else if process[child].is_activity()
                    && process[child].outgoing.is_empty()
                    && !process[child].is_for_compensation
                {
                    add_flow(process, child, next);
                }
            }
        }
        let entries: Vec<_> = match start {
            Some(start) => {
                process[start].outgoing.iter().map(|&flow| process[flow].target).collect()
            }
            None => children
                .into_iter()
                .filter(|&child| process[child].incoming.is_empty() && process[child].is_activity())
                .collect(),
        };
        let source = process[*process[node].incoming.first()?].source;
        lead_instead(process, node, *entries.first()?);
        entries[1..].iter().for_each(|&entry| add_flow(process, source, entry));
        aim_at_root(steps, &process[node].id);
        process.link();
        remove_nodes(process, &|other| other == node || Some(other) == start);
        Some(())
    });
}

/// Turns an event subprocess into a boundary event on an activity beside it, or on its own scope.
pub(super) fn attach_event_sub_processes(offers: &mut Offers<'_>) {
    let hosts = |process: &Process, node: &Node| match (&node.kind, node.parent) {
        (NodeKind::EventSubProcess, Some(scope)) => {
            let near = process[scope].children.iter().chain([&scope]).copied();
            near.filter(|&host| process[host].is_activity()).collect()
        }
        _ => Vec::new(),
    };
    offers.each_node(
        |process, node| hosts(process, node).len(),
        |EditSite { process, node, way, .. }| {
            let (attached_to, start) =
                (hosts(process, &process[node])[way], start_of(process, node)?);
            let NodeKind::Start { trigger, interrupting } = process[start].kind.clone() else {
                return None;
            };
            process[start].kind = NodeKind::Boundary { attached_to, trigger, interrupting };
            move_children(process, node, process[attached_to].parent?);
            process.link();
            remove_nodes(process, &|other| other == node);
            Some(())
        },
    );
}

/// Turns a call activity into a subprocess that holds the called process, which goes.
pub(super) fn inline_calls(offers: &mut Offers<'_>) {
    let case = offers.case;
    let processes = || {
        case.models.iter().enumerate().flat_map(|(file, model)| {
            model.definitions().processes.iter().map(move |process| (file, process))
        })
    };
    for (file, caller) in processes() {
        for (index, node) in caller.indexed_nodes() {
            let NodeKind::Call(call) = &node.kind else { continue };
            let is_called = |(_, process): &(usize, &Process)| {
                call.process_id.as_static() == Some(process.id().as_str())
            };
            let Some((callee_file, callee)) =
                processes().find(is_called).filter(|(_, it)| it.id() != caller.id())
            else {
                continue;
            };
            offers.offer_models(|case| {
                let without_callee = |it: &mut Definitions| {
                    it.processes.retain(|process| process.id() != callee.id())
                };
                rewrite(&mut case.models[file], |definitions| {
                    without_callee(definitions);
                    embed(
                        definitions.processes.iter_mut().find(|it| it.id() == caller.id())?,
                        index,
                        callee,
                    );
                    Some(())
                })?;
                if callee_file != file {
                    super::files::drop_process(case, callee_file, callee.id())?;
                }
                retarget(&mut case.steps, |target| {
                    if target.element.as_ref() == Some(callee.id()) {
                        target.element = Some(node.id.clone());
                    }
                });
                Some(())
            });
        }
    }
}

fn embed(process: &mut Process, call: NodeIndex, callee: &Process) {
    let offset = process.nodes.len() as u32 - 1;
    let moved = |index: NodeIndex| {
        if index == NodeIndex::PROCESS { call } else { NodeIndex(index.0 + offset) }
    };
    process[call].kind = NodeKind::SubProcess;
    let mut typed_starts = Vec::new();
    for (index, node) in callee.indexed_nodes().skip(1) {
        let mut node = node.clone();
        if node.parent == Some(NodeIndex::PROCESS)
            && matches!(node.kind, NodeKind::Start { .. })
            && node.kind != NONE_START
        {
            typed_starts.push(moved(index));
        }
        node.parent = node.parent.map(moved);
        references_mut(&mut node.kind).for_each(|other| *other = moved(*other));
        process.add_node(node);
    }
    for flow in &callee.flows {
        process.add_flow(Flow {
            source: moved(flow.source),
            target: moved(flow.target),
            ..flow.clone()
        });
    }
    process.link();
    remove_nodes(process, &|node| typed_starts.contains(&node));
    repair(process);
}
