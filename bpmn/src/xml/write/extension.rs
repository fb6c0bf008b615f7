//! A node's Camunda 8 extension elements.

use super::markup::Markup;
use crate::Text;
use crate::model::{Binding, Call, JobDefinition, Node, NodeKind, Output, Task, Thrown, UserTask};

pub(super) fn write(xml: &mut Markup, node: &Node, version_tag: Option<&str>) {
    xml.unless_empty("extensionElements", |xml| {
        configuration(xml, &node.kind);
        if let Some(tag) = version_tag {
            xml.open("zeebe:versionTag").attribute("value", tag).close();
        }
        if !node.inputs.is_empty() || !node.outputs.is_empty() {
            mappings(xml, node);
        }
        if !node.listeners.is_empty() {
            listeners(xml, node);
        }
    });
}

pub(super) fn write_output(xml: &mut Markup, output: &Option<Output>) {
    if let Some(Output { collection, element }) = output {
        xml.attribute("outputCollection", collection).attribute("outputElement", element.source());
    }
}

fn configuration(xml: &mut Markup, kind: &NodeKind) {
    match kind {
        NodeKind::Task(Task::Job(_, definition))
        | NodeKind::Throw(Thrown::Message(definition))
        | NodeKind::End(Thrown::Message(definition)) => job(xml, definition),
        NodeKind::Task(Task::Script { expression, result_variable }) => {
            xml.open("zeebe:script").attribute("expression", expression.source());
            xml.attribute("resultVariable", result_variable).close();
        }
        NodeKind::Task(Task::Decision { decision_id, binding, result_variable }) => {
            xml.open("zeebe:calledDecision").attribute("decisionId", decision_id.source());
            write_binding(xml, binding);
            xml.attribute("resultVariable", result_variable).close();
        }
        NodeKind::Task(Task::User(task)) => user_task(xml, task),
        NodeKind::Call(call) => called_element(xml, call),
        NodeKind::AdHoc(ad_hoc) => {
            xml.unless_empty("zeebe:adHoc", |xml| {
                xml.expression("activeElementsCollection", &ad_hoc.active_elements);
                write_output(xml, &ad_hoc.output);
            });
            ad_hoc.job.iter().for_each(|definition| job(xml, definition));
        }
        _ => {}
    }
}

fn job(xml: &mut Markup, definition: &JobDefinition) {
    job_attributes(xml.open("zeebe:taskDefinition"), definition).close();
    headers(xml, &definition.headers);
}

fn job_attributes<'x>(xml: &'x mut Markup, definition: &JobDefinition) -> &'x mut Markup {
    xml.attribute("type", definition.job_type.source()).expression("retries", &definition.retries)
}

fn headers(xml: &mut Markup, headers: &[(Text, Text)]) {
    xml.unless_empty("zeebe:taskHeaders", |xml| {
        for (key, value) in headers {
            xml.open("zeebe:header").attribute("key", key).attribute("value", value).close();
        }
    });
}

fn user_task(xml: &mut Markup, task: &UserTask) {
    if task.is_native {
        xml.open("zeebe:userTask").close();
    }
    if let Some(form) = &task.form {
        xml.open("zeebe:formDefinition").attribute("formId", form.id.source());
        write_binding(xml, &form.binding);
        xml.close();
    }
    xml.unless_empty("zeebe:assignmentDefinition", |xml| {
        xml.expression("assignee", &task.assignee);
        xml.expression("candidateUsers", &task.candidate_users);
        xml.expression("candidateGroups", &task.candidate_groups);
    });
    xml.unless_empty("zeebe:taskSchedule", |xml| {
        xml.expression("dueDate", &task.due_date).expression("followUpDate", &task.follow_up_date);
    });
    xml.unless_empty("zeebe:priorityDefinition", |xml| {
        xml.expression("priority", &task.priority);
    });
    headers(xml, &task.headers);
}

fn called_element(xml: &mut Markup, call: &Call) {
    xml.open("zeebe:calledElement").attribute("processId", call.process_id.source());
    write_binding(xml, &call.binding);
    xml.flag("propagateAllParentVariables", call.propagate_parent_variables, true);
    // Modelers and the engine disagree on this one's default, so it is always written.
    let propagates = call.propagate_child_variables;
    xml.flag("propagateAllChildVariables", propagates, !propagates).close();
}

fn write_binding(xml: &mut Markup, binding: &Binding) {
    match binding {
        Binding::Latest => xml,
        Binding::Deployment => xml.attribute("bindingType", "deployment"),
        Binding::VersionTag(tag) => {
            xml.attribute("bindingType", "versionTag").attribute("versionTag", tag)
        }
    };
}

fn mappings(xml: &mut Markup, node: &Node) {
    xml.open("zeebe:ioMapping");
    for (name, mappings) in [("zeebe:input", &node.inputs), ("zeebe:output", &node.outputs)] {
        for mapping in mappings {
            xml.open(name).attribute("source", mapping.source.source());
            xml.attribute("target", &mapping.target).close();
        }
    }
    xml.close();
}

fn listeners(xml: &mut Markup, node: &Node) {
    for (group, name, for_user_task) in [
        ("zeebe:executionListeners", "zeebe:executionListener", false),
        ("zeebe:taskListeners", "zeebe:taskListener", true),
    ] {
        xml.unless_empty(group, |xml| {
            for listener in &node.listeners {
                if listener.event.is_for_user_task() == for_user_task {
                    xml.open(name).attribute("eventType", listener.event.into());
                    headers(job_attributes(xml, &listener.job), &listener.job.headers);
                    xml.close();
                }
            }
        });
    }
}
