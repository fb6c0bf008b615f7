//! Stand-ins for called processes that no file defines.

use std::collections::BTreeSet;

use smol_str::format_smolstr;
use twinrun_bpmn::model::{
    Flow, JobDefinition, JobTag, Message, Node, NodeIndex, NodeKind, Task, Thrown, Trigger,
};
use twinrun_bpmn::{Definitions, ElementId, Expression, Process, Text};

use twinrun_reference::case::Model;

/// A code for an event that catches any.
pub(crate) const SOME_CODE: &str = "other";

/// A file with one process for each id. Each waits in a job, which can complete with any variables
/// or throw any error. A message for each escalation that the callers catch makes it escalate.
pub(super) fn model(name: Text, ids: &[ElementId], callers: &[Model]) -> Model {
    let nodes =
        callers.iter().flat_map(|model| &model.definitions().processes).flat_map(|it| &it.nodes);
    let codes = nodes.filter_map(|node| match node.trigger()? {
        Trigger::Escalation(code) => Some(code.as_deref().unwrap_or(SOME_CODE)),
        _ => None,
    });
    let codes = codes.collect();
    let processes = ids.iter().map(|id| process(id, &codes)).collect();
    Model::new(name, Definitions { processes, ..Definitions::default() })
}

/// Whether a process can have this id, which must be an XML name.
pub(super) fn is_valid_id(id: &str) -> bool {
    id.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && id.chars().all(|part| part.is_alphanumeric() || "_-.".contains(part))
}

fn process(id: &ElementId, escalation_codes: &BTreeSet<&str>) -> Process {
    let mut process = Process::new(id.clone());
    let own_id = |role: &str| ElementId(format_smolstr!("{id}.{role}"));
    let mut add = |role: &str, kind, after: Option<NodeIndex>| {
        let node = process.add_node(Node::new(own_id(role), Some(NodeIndex::PROCESS), kind));
        after
            .map(|source| process.add_flow(Flow::new(own_id(&format!("to_{role}")), source, node)));
        node
    };
    let start = add("start", NodeKind::Start { trigger: Trigger::None, interrupting: true }, None);
    let job = Task::Job(JobTag::Service, JobDefinition::new(Expression::text(id.as_str())));
    let work = add("assumed", NodeKind::Task(job), Some(start));
    add("end", NodeKind::End(Thrown::None), Some(work));
    for (number, code) in (1..).zip(escalation_codes) {
        let name = Expression::text(&format!("{id} escalates {code}"));
        let correlation_key = Expression::parse("=\"assumed\"").ok();
        let trigger = Trigger::Message(Message { name, correlation_key });
        let event = NodeKind::Boundary { attached_to: work, trigger, interrupting: true };
        let event = add(&format!("cause_{number}"), event, None);
        let end = NodeKind::End(Thrown::Escalation(Expression::text(code)));
        add(&format!("escalate_{number}"), end, Some(event));
    }
    process.link();
    process
}
