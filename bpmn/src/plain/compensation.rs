//! Compensation event subprocesses, missing handlers and the cancellation of transactions.

use super::{CANCEL_CODE, NO_HANDLER, connect, imply, indexes};
use crate::Process;
use crate::model::{NodeIndex, NodeKind, Task, Thrown, Trigger};

pub(super) fn lower(process: &mut Process) {
    // A marker on an activity in the flow changes nothing; real handlers get theirs back below.
    for node in &mut process.nodes {
        node.is_for_compensation &= node.incoming.is_empty() && node.outgoing.is_empty();
    }
    for index in indexes(process) {
        match &process[index].kind {
            &NodeKind::Boundary {
                attached_to, trigger: Trigger::Compensation { handler }, ..
            } => {
                let handler = match handler {
                    NO_HANDLER => imply(process, index, "handler", NodeKind::Task(Task::Undefined)),
                    _ => handler,
                };
                process[handler].is_for_compensation = true;
                process[index].kind = boundary(attached_to, handler);
            }
            NodeKind::Start { trigger: Trigger::Compensation { .. }, .. } => {
                move_to_boundary(process, index);
            }
            NodeKind::End(Thrown::Error(code)) if code.as_static() == Some(CANCEL_CODE) => {
                let throw = imply(
                    process,
                    index,
                    "compensate",
                    NodeKind::Throw(Thrown::Compensation(None)),
                );
                for flow in process[index].incoming.clone() {
                    process[flow].target = throw;
                }
                connect(process, throw, index, "in");
            }
            _ => {}
        }
    }
}

fn boundary(attached_to: NodeIndex, handler: NodeIndex) -> NodeKind {
    NodeKind::Boundary {
        attached_to,
        trigger: Trigger::Compensation { handler },
        interrupting: true,
    }
}

/// A compensation event subprocess becomes the handler of the subprocess that holds it.
fn move_to_boundary(process: &mut Process, start: NodeIndex) {
    let handler =
        process[start].parent.filter(|&scope| process[scope].kind == NodeKind::EventSubProcess);
    let Some((handler, owner)) =
        handler.and_then(|handler| Some((handler, process[handler].parent?)))
    else {
        return;
    };
    let compensates =
        |&event: &NodeIndex| matches!(process[event].trigger(), Some(Trigger::Compensation { .. }));
    if !process[owner].is_activity() || process[owner].boundaries.iter().any(compensates) {
        return;
    }
    let event = imply(process, owner, "compensation", boundary(owner, handler));
    process[owner].boundaries.push(event);
    process[handler].parent = process[owner].parent;
    process[handler].kind = NodeKind::SubProcess;
    process[handler].is_for_compensation = true;
    // Compensating the owner already runs the handlers inside it, which these would ask for.
    for child in process[handler].children.clone() {
        if let NodeKind::Throw(thrown @ Thrown::Compensation(_))
        | NodeKind::End(thrown @ Thrown::Compensation(_)) = &mut process[child].kind
        {
            *thrown = Thrown::None;
        }
    }
}
