//! What a process needs in its own deployment.

use crate::model::{Binding, Node, NodeIndex, NodeKind, Task};
use crate::{Expression, Problem, Process};

/// A process, a decision or a form, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource<'a> {
    /// A process that a call activity calls.
    Process(&'a str),
    /// A decision that a business rule task calls.
    Decision(&'a str),
    /// A form that a user task links to.
    Form(&'a str),
}

/// The first element whose binding is `deployment`, and whose resource that deployment lacks.
///
/// Zeebe looks only at static ids, and not into subprocesses. The others raise an incident.
pub fn unmet_binding(
    process: &Process,
    is_deployed_too: impl Fn(Resource<'_>) -> bool,
) -> Option<Problem> {
    process[NodeIndex::PROCESS].children.iter().find_map(|&child| {
        let node = &process[child];
        let (kind, id) = match bound_resource(node).filter(|&it| !is_deployed_too(it))? {
            Resource::Process(id) => ("process", id),
            Resource::Decision(id) => ("decision", id),
            Resource::Form(id) => ("form", id),
        };
        let cause = format!("it is bound to the {kind} {id} of its deployment, which has none");
        Some(Problem::at_element(node.line, &node.id, cause))
    })
}

fn bound_resource(node: &Node) -> Option<Resource<'_>> {
    fn bound<'a>(id: &'a Expression, binding: &Binding) -> Option<&'a str> {
        id.as_static().filter(|id| *binding == Binding::Deployment && !id.starts_with('='))
    }
    match &node.kind {
        NodeKind::Call(call) => bound(&call.process_id, &call.binding).map(Resource::Process),
        NodeKind::Task(Task::Decision { decision_id, binding, .. }) => {
            bound(decision_id, binding).map(Resource::Decision)
        }
        NodeKind::Task(Task::User(task)) => {
            task.form.as_ref().and_then(|form| bound(&form.id, &form.binding)).map(Resource::Form)
        }
        _ => None,
    }
}
