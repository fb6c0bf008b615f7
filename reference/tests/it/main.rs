//! The reference model and its judge, on small models.

mod any_order;
mod defects;
mod judge;
mod migration;
mod situations;
mod token_game;
mod value_limit;
mod waived_rules;
mod zeebe;

use twinrun_bpmn::{Value, Variables};
use twinrun_reference::case::{Command, Label, Model, Target};

/// The file `p.bpmn`, whose process `p` has these nodes and these paths, such as `a>b>c`.
fn model(nodes: &[String], paths: &str) -> Model {
    let mut flows = String::new();
    for (number, path) in paths.split_whitespace().enumerate() {
        let ids: Vec<_> = path.split('>').collect();
        for (step, ends) in ids.windows(2).enumerate() {
            flows += &flow(&format!("f{number}_{step}"), ends[0], ends[1], "");
        }
    }
    let xml = format!(
        r#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
             xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d" targetNamespace="t">
           <message id="m" name="m"><extensionElements>
             <zeebe:subscription correlationKey="=&quot;k&quot;"/></extensionElements></message>
           <signal id="s" name="s"/><signal id="t" name="t"/><error id="e" errorCode="e"/>
           <escalation id="up" escalationCode="up"/>
           <process id="p" isExecutable="true">{}{flows}</process></definitions>"#,
        nodes.concat()
    );
    let model = Model::read("p.bpmn".into(), xml.as_bytes()).unwrap();
    assert!(model.refusal().is_none(), "{:?}", model.refusal());
    model
}

fn flow(id: &str, source: &str, target: &str, condition: &str) -> String {
    let condition = match condition {
        "" => String::new(),
        _ => format!("<conditionExpression>{condition}</conditionExpression>"),
    };
    format!(
        r#"<sequenceFlow id="{id}" sourceRef="{source}" targetRef="{target}">{condition}</sequenceFlow>"#
    )
}

fn node(tag: &str, id: &str, inside: &str) -> String {
    format!(r#"<{tag} id="{id}">{inside}</{tag}>"#)
}

fn start() -> String {
    node("startEvent", "start", "")
}

fn extensions(inside: &str) -> String {
    format!("<extensionElements>{inside}</extensionElements>")
}

fn service(id: &str) -> String {
    node("serviceTask", id, &extensions(r#"<zeebe:taskDefinition type="work"/>"#))
}

fn script(id: &str, expression: &str) -> String {
    let script = format!(r#"<zeebe:script expression="{expression}" resultVariable="x"/>"#);
    node("scriptTask", id, &extensions(&script))
}

fn message_catch(id: &str) -> String {
    node("intermediateCatchEvent", id, r#"<messageEventDefinition messageRef="m"/>"#)
}

fn timer_boundary(id: &str, task: &str, interrupts: bool, timer: &str) -> String {
    format!(
        r#"<boundaryEvent id="{id}" attachedToRef="{task}" cancelActivity="{interrupts}">
           <timerEventDefinition>{timer}</timerEventDefinition></boundaryEvent>"#
    )
}

fn x_is(number: i64) -> Variables {
    [("x".into(), Value::Int(number))].into()
}

fn deploy() -> Command<Target> {
    Command::Deploy { files: vec!["p.bpmn".into()] }
}

fn create() -> Command<Target> {
    Command::Create {
        instance: Label("a".into()),
        process: "p".into(),
        version: None,
        variables: Variables::new(),
        start_at: Vec::new(),
        await_result: false,
    }
}

fn at(element: &str) -> Target {
    Target { instance: Label("a".into()), element: Some(element.into()), ..Target::default() }
}

fn complete(element: &str) -> Command<Target> {
    Command::CompleteJob { at: at(element), variables: Variables::new(), result: None }
}

fn publish(time_to_live_ms: i64) -> Command<Target> {
    let (name, key, id) = ("m".into(), "k".into(), "".into());
    Command::PublishMessage { name, key, time_to_live_ms, id, variables: Variables::new() }
}
