//! The expressions of a node, and what each one's value is used for.

use twinrun_bpmn::model::{
    JobDefinition, Mapping, Message, Node, NodeKind, Output, Task, Thrown, Trigger,
};
use twinrun_bpmn::{Expression, Process, Text, Value};

use twinrun_reference::case::Model;

use super::requirement::Requirement;

/// Where an expression's value goes.
pub(crate) enum Use<'a> {
    /// To the engine.
    As(Requirement),
    /// Into this variable or dotted path.
    Into(&'a Text),
    /// It is a list, and each item goes into this variable.
    ItemsInto(&'a Text),
    /// Into the list in this variable, as one item.
    IntoItem(&'a Text),
    /// It is the code of an error or escalation.
    Code,
}

pub(crate) type Uses<'a> = Vec<(&'a Expression, Use<'a>)>;

fn mapped(mappings: &[Mapping]) -> impl Iterator<Item = (&Expression, Use<'_>)> {
    mappings.iter().map(|mapping| (&mapping.source, Use::Into(&mapping.target)))
}

fn as_condition(expression: &Expression) -> (&Expression, Use<'_>) {
    (expression, Use::As(Requirement::Condition))
}

fn job(job: &JobDefinition) -> impl Iterator<Item = (&Expression, Use<'_>)> {
    let retries = job.retries.iter().map(|retries| (retries, Use::As(Requirement::Retries)));
    retries.chain([(&job.job_type, Use::As(Requirement::Name))])
}

fn message(message: &Message) -> impl Iterator<Item = (&Expression, Use<'_>)> {
    let key = message.correlation_key.iter().map(|key| (key, Use::As(Requirement::CorrelationKey)));
    key.chain([(&message.name, Use::As(Requirement::Name))])
}

fn trigger<'a>(node: &'a Node, uses: &mut Uses<'a>) {
    match node.trigger() {
        Some(Trigger::Message(awaited)) => uses.extend(message(awaited)),
        Some(Trigger::Signal(name)) => uses.push((name, Use::As(Requirement::Name))),
        Some(Trigger::Conditional { condition, .. }) => {
            uses.push((condition, Use::As(Requirement::AwaitedCondition)));
        }
        Some(Trigger::Timer(timer)) => {
            uses.push((&timer.value, Use::As(Requirement::Timer(timer.kind))));
        }
        _ => {}
    }
}

/// What a node evaluates as it is activated, in order.
pub(crate) fn on_entry<'a>(process: &'a Process, node: &'a Node) -> Uses<'a> {
    let mut uses = Uses::new();
    if let Some(marker) = &node.multi_instance {
        let any_list = || Use::As(Requirement::Collection);
        uses.push((
            &marker.input_collection,
            marker.input_element.as_ref().map_or_else(any_list, Use::ItemsInto),
        ));
    }
    uses.extend(mapped(&node.inputs));
    uses.extend(node.listeners.iter().flat_map(|listener| job(&listener.job)));
    trigger(node, &mut uses);
    match &node.kind {
        NodeKind::Task(Task::Job(_, work)) => uses.extend(job(work)),
        NodeKind::Task(Task::Receive(awaited)) => uses.extend(message(awaited)),
        NodeKind::Task(Task::Script { expression, result_variable }) => {
            uses.push((expression, Use::Into(result_variable)))
        }
        NodeKind::Task(Task::Decision { decision_id, .. }) => {
            uses.push((decision_id, Use::As(Requirement::Name)))
        }
        NodeKind::Task(Task::User(task)) => {
            let attributes = [
                (&task.assignee, Requirement::Assignee),
                (&task.candidate_users, Requirement::Candidates),
                (&task.candidate_groups, Requirement::Candidates),
                (&task.due_date, Requirement::TaskDate),
                (&task.follow_up_date, Requirement::TaskDate),
                (&task.priority, Requirement::Priority),
            ];
            uses.extend(
                attributes
                    .into_iter()
                    .filter_map(|(value, needed)| Some((value.as_ref()?, Use::As(needed)))),
            );
        }
        NodeKind::Call(call) => uses.push((&call.process_id, Use::As(Requirement::CalledProcess))),
        NodeKind::AdHoc(ad_hoc) => {
            let children = node.children.iter().map(|&child| &process[child]);
            let ids = children
                .filter(|child| child.is_ad_hoc_entry())
                .map(|child| Value::from(child.id.as_str()));
            let ids = Requirement::Elements(ids.collect());
            uses.extend(ad_hoc.active_elements.as_ref().map(|list| (list, Use::As(ids))));
            uses.extend(ad_hoc.job.iter().flat_map(job));
        }
        NodeKind::Throw(thrown) | NodeKind::End(thrown) => match thrown {
            Thrown::Message(work) => uses.extend(job(work)),
            Thrown::Signal(name) => uses.push((name, Use::As(Requirement::Name))),
            Thrown::Error(code) | Thrown::Escalation(code) => uses.push((code, Use::Code)),
            _ => {}
        },
        _ => {}
    }
    uses
}

/// What a multi-instance or ad-hoc activity evaluates as one of its parts completes.
pub(crate) fn on_collecting<'a>(node: &'a Node) -> Uses<'a> {
    let mut uses = Uses::new();
    let mut collects = |output: &'a Option<Output>, condition: &'a Option<Expression>| {
        uses.extend(
            output.iter().map(|output| (&output.element, Use::IntoItem(&output.collection))),
        );
        uses.extend(condition.iter().map(as_condition));
    };
    if let NodeKind::AdHoc(ad_hoc) = &node.kind {
        collects(&ad_hoc.output, &ad_hoc.completion_condition);
    }
    if let Some(marker) = &node.multi_instance {
        collects(&marker.output, &marker.completion_condition);
    }
    uses
}

/// What a node evaluates as it completes, in order.
pub(crate) fn on_exit<'a>(process: &'a Process, node: &'a Node) -> Uses<'a> {
    let mut uses: Uses = mapped(&node.outputs).chain(on_collecting(node)).collect();
    uses.extend(
        node.outgoing.iter().filter_map(|&flow| process[flow].condition.as_ref()).map(as_condition),
    );
    uses
}

/// Every variable that an expression of the file reads.
pub(crate) fn names_read(model: &Model) -> impl Iterator<Item = Text> {
    let uses = model.definitions().processes.iter().flat_map(|process| {
        process
            .nodes
            .iter()
            .flat_map(move |node| on_entry(process, node).into_iter().chain(on_exit(process, node)))
    });
    uses.flat_map(|(expression, _)| expression.variable_names()).cloned()
}
