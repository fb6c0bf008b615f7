//! Zeebe's rules for how elements name each other, and for what its graphs leave out.

use super::extensions::{Form, check_expression};
use super::schema::Ids;
use super::{Findings, messages};
use crate::xml::tree::{Element, Namespace};

/// Zeebe throws a `NullPointerException` if one of these has no id, although BPMN allows that.
const DEFINITIONS_THAT_NEED_IDS: [&str; 3] =
    ["linkEventDefinition", "compensateEventDefinition", "conditionalEventDefinition"];

pub(super) fn children<'a>(
    parent: Element<'a>,
    name: &'a str,
) -> impl Iterator<Item = Element<'a>> {
    parent.children(Namespace::Bpmn).filter(move |child| child.name() == name)
}

pub(super) fn has(parent: Element<'_>, name: &str) -> bool {
    parent.child(Namespace::Bpmn, name).is_some()
}

pub(super) fn check(findings: &mut Findings<'_>, element: Element<'_>, ids: &Ids<'_>) {
    let tag = element.name();
    let named = |id: &str| ids.get(id).copied();
    let cause = match tag {
        "message"
        | "signal"
        | "error"
        | "escalation"
        | "dataObject"
        | "dataObjectReference"
        | "dataStoreReference"
            if element.attribute("id").is_none() =>
        {
            format!("<{tag}> has no id")
        }
        "message" | "signal" => {
            return check_expression(
                findings,
                element,
                "name",
                element.attribute("name"),
                Form::Any,
            );
        }
        _ if DEFINITIONS_THAT_NEED_IDS.contains(&tag) && element.attribute("id").is_none() => {
            format!("Zeebe needs an id on its <{tag}>")
        }
        "eventBasedGateway" if children(element, "outgoing").count() < 2 => {
            "Zeebe needs its flows listed in <outgoing> elements".into()
        }
        "exclusiveGateway" | "inclusiveGateway"
            if let Some(flow) = element.attribute("default").and_then(named)
                && flow.attribute("sourceRef") != element.attribute("id") =>
        {
            "its default flow does not start at it".into()
        }
        "boundaryEvent"
            if has(element, "compensateEventDefinition")
                && !element.flag("cancelActivity", true) =>
        {
            "a compensation boundary event cannot have cancelActivity=\"false\"".into()
        }
        "association"
            if let Some(target) = element.reference("targetRef").and_then(named)
                && target.name() == "boundaryEvent"
                && has(target, "compensateEventDefinition")
                && element.reference("sourceRef").and_then(named).is_some_and(is_handler) =>
        {
            "the association must run from the boundary event to its handler".into()
        }
        "conditionExpression" | "timeDate" | "timeDuration" | "timeCycle"
            if element.text().is_none() =>
        {
            format!("its <{tag}> is empty")
        }
        "conditionExpression" => {
            return check_expression(findings, element, "condition", element.text(), Form::Feel);
        }
        "adHocSubProcess" if element.flag("triggeredByEvent", false) => {
            "an ad-hoc subprocess cannot be triggered by an event".into()
        }
        "adHocSubProcess"
            if children(element, "completionCondition").any(|it| it.text().is_none()) =>
        {
            "its <completionCondition> is empty".into()
        }
        "sendTask" | "messageEventDefinition"
            if let Some(message) = element.reference("messageRef").and_then(named)
                && message.name() == "message"
                && message.attribute("name").is_none() =>
        {
            "its message has no name".into()
        }
        "startEvent" | "intermediateCatchEvent" | "boundaryEvent"
            if messages::names_no_message(element, ids) =>
        {
            messages::NO_MESSAGE.into()
        }
        "compensateEventDefinition"
            if let Some(other) = element.reference("activityRef").map(named)
                && other.is_none_or(|it| {
                    ["Event", "Gateway"].iter().any(|end| it.name().ends_with(end))
                }) =>
        {
            "its activityRef names no activity".into()
        }
        "callActivity" if let Some(id) = callee_without_none_start(element, ids) => {
            format!("it calls {id}, which has no none start event")
        }
        _ => return,
    };
    findings.add(element, cause);
}

fn is_handler(activity: Element<'_>) -> bool {
    activity.flag("isForCompensation", false)
}

/// Zeebe's search for loops fails on such a call. In another file, the callee raises an incident.
fn callee_without_none_start<'a>(call: Element<'a>, ids: &Ids<'_>) -> Option<&'a str> {
    let extensions = call.child(Namespace::Bpmn, "extensionElements")?;
    let id = extensions.child(Namespace::Zeebe, "calledElement")?.attribute("processId")?;
    let process =
        ids.get(id).filter(|it| it.name() == "process" && it.flag("isExecutable", false))?;
    let has_definition = |start: Element<'_>| {
        start.children(Namespace::Bpmn).any(|child| child.name().ends_with("EventDefinition"))
    };
    children(*process, "startEvent").all(has_definition).then_some(id)
}
