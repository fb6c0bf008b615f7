//! Stand-ins for the processes, decisions and forms that no file defines.

use std::collections::BTreeSet;

use smol_str::format_smolstr;
use twinrun_bpmn::dmn::{Decision, DecisionGraph, Logic};
use twinrun_bpmn::model::{
    Flow, JobDefinition, JobTag, Message, Node, NodeIndex, NodeKind, Task, Thrown, Trigger,
};
use twinrun_bpmn::{Definitions, ElementId, Expression, Process, Text};

use twinrun_reference::case::Model;

use super::Resource;

/// A code for an event that catches any.
pub(crate) const SOME_CODE: &str = "other";

/// The id of the file of assumed decisions.
pub(super) const DECISIONS_ID: &str = "assumed_decisions";
/// An assumed decision gives the value of a variable whose name starts with this.
pub(crate) const RESULT_PREFIX: &str = "assumed_";

/// The files that stand in for these, which the other files need.
pub(super) fn models(assumed: &[(Resource, Text)], callers: &[Model]) -> Vec<Model> {
    let ids = |wanted| assumed.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, id)| id);
    let mut models = Vec::new();
    let called: Vec<_> = ids(Resource::Process).cloned().map(ElementId).collect();
    if !called.is_empty() {
        models.push(processes(&called, callers));
    }
    let decisions: Vec<_> = ids(Resource::Decision).map(decision).collect();
    if !decisions.is_empty() {
        models.push(Model::of_decisions(
            "assumed.dmn".into(),
            &DecisionGraph::new(DECISIONS_ID, decisions),
        ));
    }
    for id in ids(Resource::Form) {
        let form = serde_json::json!({"id": id, "type": "default", "components": []});
        models.extend(Model::read("assumed.form".into(), form.to_string().as_bytes()));
    }
    models
}

/// The variable that holds what an assumed decision gives.
pub(crate) fn result_name(decision_id: &str) -> Text {
    let name = decision_id.replace(|part: char| !part.is_ascii_alphanumeric(), "_");
    format_smolstr!("{RESULT_PREFIX}{name}")
}

fn decision(id: &Text) -> Decision {
    let result = Expression::parse(&format!("={}", result_name(id))).expect("it is a plain name");
    Decision::new(id.clone(), Logic::Literal(result))
}

/// A file with one process for each id. Each waits in a job, which can complete with any variables
/// or throw any error. A message for each escalation that the callers catch makes it escalate.
fn processes(ids: &[ElementId], callers: &[Model]) -> Model {
    let nodes =
        callers.iter().flat_map(|model| &model.definitions().processes).flat_map(|it| &it.nodes);
    let codes = nodes.filter_map(|node| match node.trigger()? {
        Trigger::Escalation(code) => Some(code.as_deref().unwrap_or(SOME_CODE)),
        _ => None,
    });
    let codes = codes.collect();
    let processes = ids.iter().map(|id| process(id, &codes)).collect();
    Model::new("assumed.bpmn".into(), Definitions { processes, ..Definitions::default() })
}

/// Whether a file can define it. A process or a decision must have an XML name as its id.
pub(super) fn can_stand_in_for((resource, id): &(Resource, Text)) -> bool {
    let is_name = id.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && id.chars().all(|part| part.is_alphanumeric() || "_-.".contains(part));
    is_name || *resource == Resource::Form && !id.trim().is_empty()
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
