//! Variants in which a node carries less: mappings, listeners, a loop marker, options.

use twinrun_bpmn::model::{
    Binding, JobDefinition, Node, NodeIndex, NodeKind, Task, Thrown, UserTask,
};

use super::offers::{EditSite, Offers};

/// Whether a node has something to drop, and how to drop it.
type Droppable = (fn(&Node) -> bool, fn(&mut Node));

const DROPPABLE: [Droppable; 12] = [
    (|node| node.multi_instance.is_some(), |node| node.multi_instance = None),
    (|node| !node.listeners.is_empty(), |node| node.listeners.clear()),
    (|node| !node.inputs.is_empty(), |node| node.inputs.clear()),
    (|node| !node.outputs.is_empty(), |node| node.outputs.clear()),
    (
        |node| node.multi_instance.iter().any(|it| it.completion_condition.is_some()),
        |node| node.multi_instance.iter_mut().for_each(|it| it.completion_condition = None),
    ),
    (
        |node| node.multi_instance.iter().any(|it| it.output.is_some()),
        |node| node.multi_instance.iter_mut().for_each(|it| it.output = None),
    ),
    (
        |node| node.multi_instance.iter().any(|it| it.input_element.is_some()),
        |node| node.multi_instance.iter_mut().for_each(|it| it.input_element = None),
    ),
    (
        |node| node.multi_instance.iter().any(|it| it.is_sequential),
        |node| node.multi_instance.iter_mut().for_each(|it| it.is_sequential = false),
    ),
    (|node| node.parent.is_none() && node.name.is_some(), |node| node.name = None),
    (has_options, |node| drop_option(node, 0)),
    (has_options, |node| drop_option(node, 1)),
    (has_options, |node| drop_option(node, 2)),
];

fn has_options(node: &Node) -> bool {
    use NodeKind::{AdHoc, Call, End, Throw};
    matches!(
        node.kind,
        NodeKind::Task(Task::Job(..) | Task::User(_) | Task::Decision { .. })
            | AdHoc(_)
            | Call(_)
            | Throw(_)
            | End(_)
    )
}

/// Puts one of a node's options back to its default.
fn drop_option(node: &mut Node, option: usize) {
    match (&mut node.kind, option) {
        (
            NodeKind::Task(Task::Job(_, job))
            | NodeKind::Throw(Thrown::Message(job))
            | NodeKind::End(Thrown::Message(job)),
            0,
        ) => {
            *job = JobDefinition::new(job.job_type.clone());
        }
        (
            NodeKind::Throw(Thrown::Compensation(activity))
            | NodeKind::End(Thrown::Compensation(activity)),
            0,
        ) => *activity = None,
        (NodeKind::Task(Task::User(task)), 0) => {
            **task = UserTask { is_native: task.is_native, ..UserTask::default() }
        }
        (NodeKind::Task(Task::User(task)), 1) => {
            **task = UserTask {
                is_native: task.is_native,
                assignee: task.assignee.take(),
                ..UserTask::default()
            };
        }
        (NodeKind::Task(Task::Decision { binding, .. }), 0) => *binding = Binding::Latest,
        (NodeKind::Call(call), 0) => call.binding = Binding::Latest,
        (NodeKind::Call(call), 1) => call.propagate_parent_variables = true,
        (NodeKind::Call(call), _) => call.propagate_child_variables = true,
        (NodeKind::AdHoc(ad_hoc), 0) => ad_hoc.output = None,
        (NodeKind::AdHoc(ad_hoc), 1) => ad_hoc.completion_condition = None,
        (NodeKind::AdHoc(ad_hoc), _) => ad_hoc.cancel_remaining = true,
        _ => {}
    }
}

pub(super) fn drop_node_options(offers: &mut Offers<'_>) {
    // From a whole process at once, then from one node.
    for (applies, drop) in &DROPPABLE[1..4] {
        offers.each_node(
            |process, node| usize::from(node.parent.is_none() && process.nodes.iter().any(applies)),
            |EditSite { process, .. }| {
                process.nodes.iter_mut().for_each(drop);
                Some(())
            },
        );
    }
    for (applies, drop) in DROPPABLE {
        offers.change_each_node(|node| usize::from(applies(node)), |node, _| drop(node));
    }
    let ways = |count: usize| if count > 1 { count } else { 0 };
    offers.change_each_node(
        |node| ways(node.listeners.len()),
        |node, way| drop(node.listeners.remove(way)),
    );
    offers.change_each_node(
        |node| ways(node.inputs.len()),
        |node, way| drop(node.inputs.remove(way)),
    );
    offers.change_each_node(
        |node| ways(node.outputs.len()),
        |node, way| drop(node.outputs.remove(way)),
    );
    offers.each_node(
        |process, node| usize::from(node.parent.is_none() && process.version_tag.is_some()),
        |EditSite { process, node, .. }| {
            (node == NodeIndex::PROCESS).then(|| process.version_tag = None)
        },
    );
}
