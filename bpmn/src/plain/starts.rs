//! How each scope starts.

use super::{connect, imply, indexes, job, message};
use crate::Process;
use crate::model::{JobTag, Node, NodeIndex, NodeKind, Task, Thrown, Trigger};

pub(super) fn lower(process: &mut Process) {
    for scope in indexes(process) {
        let node = &process[scope];
        let is_start = |&child: &NodeIndex| matches!(process[child].kind, NodeKind::Start { .. });
        let starts: Vec<_> = node.children.iter().copied().filter(is_start).collect();
        let holds =
            |test: fn(&Node) -> bool| node.children.iter().any(|&child| test(&process[child]));
        match node.kind {
            // A collapsed subprocess that shows nothing inside is a task for all that we know.
            NodeKind::SubProcess | NodeKind::AdHoc(_) if node.children.is_empty() => {
                process[scope].kind =
                    NodeKind::Task(Task::Job(JobTag::Service, job(node.id.as_str())));
            }
            NodeKind::AdHoc(_)
                if starts.is_empty()
                    && holds(Node::is_activity)
                    && !holds(|child| matches!(child.kind, NodeKind::End(_))) => {}
            NodeKind::SubProcess | NodeKind::AdHoc(_) => {
                process[scope].kind = NodeKind::SubProcess;
                start_subprocess(process, scope, starts);
            }
            NodeKind::Process if starts.is_empty() => {
                start_implicitly(process, scope, Trigger::None)
            }
            NodeKind::EventSubProcess if starts.is_empty() => {
                start_implicitly(process, scope, Trigger::Message(message(node.id.as_str())));
            }
            _ => {}
        }
    }
}

fn start_subprocess(process: &mut Process, scope: NodeIndex, starts: Vec<NodeIndex>) {
    match *starts {
        [] => start_implicitly(process, scope, Trigger::None),
        [start] => {
            process[start].kind = NodeKind::Start { trigger: Trigger::None, interrupting: true }
        }
        _ => {
            starts.iter().for_each(|&start| process[start].kind = NodeKind::Throw(Thrown::None));
            start_at(process, scope, Trigger::None, starts);
        }
    }
}

/// With no start event, BPMN starts every node that no flow leads to.
fn start_implicitly(process: &mut Process, scope: NodeIndex, trigger: Trigger) {
    let is_first = |&child: &NodeIndex| {
        let child = &process[child];
        let waits_aside = matches!(
            child.kind,
            NodeKind::Boundary { .. }
                | NodeKind::EventSubProcess
                | NodeKind::Catch(Trigger::Link(_))
        );
        child.incoming.is_empty() && !child.is_for_compensation && !waits_aside
    };
    let firsts = process[scope].children.iter().copied().filter(is_first).collect();
    start_at(process, scope, trigger, firsts);
}

fn start_at(process: &mut Process, scope: NodeIndex, trigger: Trigger, firsts: Vec<NodeIndex>) {
    let start = imply(process, scope, "start", NodeKind::Start { trigger, interrupting: true });
    process[start].parent = Some(scope);
    for first in firsts {
        connect(process, start, first, "first");
    }
}
