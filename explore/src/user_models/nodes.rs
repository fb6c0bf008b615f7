//! What one node does, whatever lies around it.

use twinrun_bpmn::model::{Node, NodeKind, Task, Thrown, Trigger};
use twinrun_bpmn::{Text, Value};

use super::inference::constant;

/// The text of an attribute that reads no variable.
pub(crate) fn fixed_text(expression: &twinrun_bpmn::Expression) -> Option<Text> {
    match expression.syntax().map(constant) {
        None => Some(expression.source().into()),
        Some(Some(Value::String(text))) => Some(text),
        Some(_) => None,
    }
}

/// The id of the decision that a task calls by name.
pub(super) fn decision_id(node: &Node) -> Option<Text> {
    let NodeKind::Task(Task::Decision { decision_id, .. }) = &node.kind else { return None };
    fixed_text(decision_id)
}

pub(crate) fn has_job(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Task(Task::User(task)) => !task.is_native,
        NodeKind::Task(task) => matches!(task, Task::Job(..)),
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => matches!(thrown, Thrown::Message(_)),
        NodeKind::AdHoc(ad_hoc) => ad_hoc.job.is_some(),
        _ => false,
    }
}

/// Whether it is a scope or a call activity.
pub(crate) fn holds_tokens(node: &Node) -> bool {
    node.is_scope() || matches!(node.kind, NodeKind::Call(_))
}

pub(crate) fn throws_compensation(node: &Node) -> bool {
    use NodeKind::{End, Throw};
    matches!(node.kind, Throw(Thrown::Compensation(_)) | End(Thrown::Compensation(_)))
}

/// Whether it waits for something from outside.
pub(crate) fn waits(node: &Node) -> bool {
    use NodeKind::{AdHoc, Catch, EventBasedGateway};
    match &node.kind {
        Catch(Trigger::Link(_)) => false,
        Catch(_)
        | AdHoc(_)
        | EventBasedGateway
        | NodeKind::Task(Task::User(_) | Task::Receive(_)) => true,
        _ => has_job(node) || !node.listeners.is_empty(),
    }
}
