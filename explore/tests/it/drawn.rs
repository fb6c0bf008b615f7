//! Small files, written as a user's modeler would.

use std::path::Path;

use twinrun_explore::user_models::Group;
use twinrun_generators::case::Model;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// A process with a start event `start`. Each flow is a source, a target and perhaps a condition.
pub fn model(id: &str, nodes: &str, flows: &[(&str, &str, &str)]) -> Model {
    let flows = flows.iter().enumerate().map(|(number, (source, target, condition))| {
        let condition = match *condition {
            "" => String::new(),
            feel => format!("<conditionExpression>={}</conditionExpression>", escaped(feel)),
        };
        format!(r#"<sequenceFlow id="f{number}" sourceRef="{source}" targetRef="{target}">{condition}</sequenceFlow>"#)
    });
    let xml = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
            xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d" targetNamespace="test">
          <error id="late" errorCode="LATE"/><error id="lost" errorCode="LOST"/>
          <message id="news" name="news"><extensionElements><zeebe:subscription correlationKey="=id"/></extensionElements></message>
          <escalation id="help" escalationCode="HELP"/>
          <process id="{id}" isExecutable="true">
            <extensionElements><zeebe:versionTag value="1"/></extensionElements>
            <startEvent id="start"/>{}{nodes}</process>
        </definitions>"#,
        flows.collect::<String>()
    );
    let model = Model::read("model.bpmn".into(), xml.as_bytes()).unwrap();
    assert_eq!(model.refusal(), None);
    // The reference model deploys only what Zeebe would.
    twinrun_bpmn::rules::check_file(xml.as_bytes()).unwrap();
    model
}

pub fn task(id: &str, extensions: &str) -> String {
    format!(
        r#"<serviceTask id="{id}"><extensionElements><zeebe:taskDefinition type="work"/>{extensions}
        </extensionElements></serviceTask>"#
    )
}

/// A task whose job type is this expression.
pub fn typed(id: &str, feel: &str) -> String {
    task(id, "").replace(r#"type="work""#, &format!(r#"type="={feel}""#))
}

pub fn script(id: &str, variable: &str, feel: &str) -> String {
    let script =
        format!(r#"<zeebe:script expression="={}" resultVariable="{variable}"/>"#, escaped(feel));
    format!(r#"<scriptTask id="{id}"><extensionElements>{script}</extensionElements></scriptTask>"#)
}

pub fn output(target: &str, feel: &str) -> String {
    format!(
        r#"<zeebe:ioMapping><zeebe:output source="={}" target="{target}"/></zeebe:ioMapping>"#,
        escaped(feel)
    )
}

pub fn input(target: &str, feel: &str) -> String {
    output(target, feel).replace("zeebe:output", "zeebe:input")
}

pub fn header(key: &str, value: &str) -> String {
    format!(
        r#"<zeebe:taskHeaders><zeebe:header key="{key}" value="{}"/></zeebe:taskHeaders>"#,
        escaped(value)
    )
}

pub fn call(process: &str) -> String {
    let callee = format!(r#"<zeebe:calledElement processId="{process}"/>"#);
    format!(
        r#"<callActivity id="call"><extensionElements>{callee}</extensionElements></callActivity>"#
    )
}

pub fn group(model: &Model) -> Group {
    group_of(std::slice::from_ref(model))
}

/// The group of the first of these files.
pub fn group_of(files: &[Model]) -> Group {
    Group::all(&Vec::from_iter(files.iter().map(|file| (Path::new(file.name().as_str()), file))))
        .remove(0)
}

pub fn file(name: &str, text: &str) -> Model {
    let file = Model::read(name.into(), text.as_bytes()).unwrap();
    assert_eq!(file.refusal(), None);
    file
}
