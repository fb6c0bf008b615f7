//! The nodes of plain BPMN, with a configuration made up for each.
//!
//! Each is read on its own. What depends on a node's neighbours is left to [`crate::plain`].

use super::extension::{Reading, Source};
use crate::model::{
    Binding, Call, JobTag, MultiInstance, NodeKind, Task, Thrown, Timer, TimerKind, Trigger,
};
use crate::time::Schedule;
use crate::xml::tree::{Element, Namespace};
use crate::{Expression, Text, plain};

impl<'a> Source<'_, 'a> {
    pub(super) fn plain_task(&self) -> Reading<NodeKind> {
        let id = self.id()?;
        let tag = match self.element.name() {
            "receiveTask" => return Ok(NodeKind::Task(Task::Receive(plain::message(id)))),
            // A complex gateway's rule is not read. An inclusive gateway allows every choice that
            // the rule could make.
            "complexGateway" => return Ok(NodeKind::InclusiveGateway),
            "transaction" => return Ok(NodeKind::SubProcess),
            "sendTask" => JobTag::Send,
            "scriptTask" => JobTag::Script,
            "businessRuleTask" => JobTag::BusinessRule,
            "task" | "serviceTask" | "userTask" | "manualTask" | "callActivity" => JobTag::Service,
            other => return Err(format!("<{other}> cannot run in a process")),
        };
        Ok(NodeKind::Task(Task::Job(tag, plain::job(id))))
    }

    /// A call, unless what it calls is a global task, an empty process or not named by an id.
    pub(super) fn plain_call(&self) -> Reading<NodeKind> {
        let is_id = |id: &&str| id.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        let has_work = |callee: Element<'_>| {
            callee.name() == "process"
                && callee.children(Namespace::Bpmn).any(super::process::is_node)
        };
        let callee = self.element.reference("calledElement").filter(is_id);
        match callee.filter(|id| !id.is_empty() && self.file.find_shared(id).is_none_or(has_work)) {
            Some(id) => Ok(NodeKind::Call(Call {
                process_id: Expression::text(id),
                binding: Binding::Latest,
                propagate_parent_variables: false,
                propagate_child_variables: false,
            })),
            None => self.plain_task(),
        }
    }

    pub(super) fn plain_multi_instance(&self) -> Option<Box<MultiInstance>> {
        if self.element.child(Namespace::Bpmn, "standardLoopCharacteristics").is_some() {
            return Some(plain::repetition(true, true));
        }
        let marker = self.element.child(Namespace::Bpmn, "multiInstanceLoopCharacteristics")?;
        let condition =
            marker.child(Namespace::Bpmn, "completionCondition").and_then(Element::text);
        Some(plain::repetition(marker.flag("isSequential", false), condition.is_some()))
    }

    /// Whether the flow is drawn as a conditional one. Some tools give every flow an empty
    /// condition.
    pub(super) fn has_plain_condition(&self, source: Element<'_>) -> bool {
        let condition = self.element.child(Namespace::Bpmn, "conditionExpression");
        condition.is_some_and(|it| it.text().is_some() || source.attribute("default").is_some())
    }

    pub(super) fn plain_trigger(&self) -> Reading<Trigger> {
        let id = self.id()?;
        let mut definitions = self.definitions();
        let definition = match (definitions.next(), definitions.next()) {
            (None, _) if self.element.name() == "startEvent" => return Ok(Trigger::None),
            (Some(definition), None) => definition,
            _ => return Ok(Trigger::Message(plain::message(id))),
        };
        Ok(match definition.name() {
            "timerEventDefinition" => {
                Trigger::Timer(plain_timer(definition, self.element.interrupts()))
            }
            "signalEventDefinition" => Trigger::Signal(self.plain_signal(definition)),
            "errorEventDefinition" => {
                Trigger::Error(self.name_of(definition, "errorRef", "errorCode"))
            }
            "cancelEventDefinition" => Trigger::Error(Some(plain::CANCEL_CODE.into())),
            "escalationEventDefinition" => {
                Trigger::Escalation(self.name_of(definition, "escalationRef", "escalationCode"))
            }
            "linkEventDefinition" => Trigger::Link(self.link_name(definition)),
            "compensateEventDefinition" => {
                let handler = self.outline.associated(id).next().unwrap_or(plain::NO_HANDLER);
                Trigger::Compensation { handler }
            }
            _ => Trigger::Message(plain::message(id)),
        })
    }

    /// Of several definitions, one that changes the flow of control counts before a message.
    pub(super) fn plain_thrown(&self) -> Reading<Thrown> {
        let id = self.id()?;
        let definition = self.definitions().min_by_key(|definition| match definition.name() {
            "messageEventDefinition" => 2,
            "signalEventDefinition" => 1,
            _ => 0,
        });
        let Some(definition) = definition else { return Ok(Thrown::None) };
        let code = |reference, name| {
            Expression::text(self.name_of(definition, reference, name).as_deref().unwrap_or(id))
        };
        Ok(match definition.name() {
            "messageEventDefinition" => Thrown::Message(plain::job(id)),
            "signalEventDefinition" => Thrown::Signal(self.plain_signal(definition)),
            "errorEventDefinition" => Thrown::Error(code("errorRef", "errorCode")),
            "cancelEventDefinition" => Thrown::Error(Expression::text(plain::CANCEL_CODE)),
            "escalationEventDefinition" => {
                Thrown::Escalation(code("escalationRef", "escalationCode"))
            }
            "linkEventDefinition" => Thrown::Link(self.link_name(definition)),
            "terminateEventDefinition" => Thrown::Terminate,
            "compensateEventDefinition" => Thrown::Compensation(self.compensated(definition)?),
            other => return Err(format!("<{other}> cannot be thrown")),
        })
    }

    fn plain_signal(&self, definition: Element<'_>) -> Expression {
        let name = self.name_of(definition, "signalRef", "name");
        Expression::text(name.as_deref().or(self.element.attribute("id")).unwrap_or_default())
    }

    /// The name or code of what a definition refers to, or else its id.
    fn name_of(&self, definition: Element<'_>, reference: &str, name: &str) -> Option<Text> {
        let id = definition.reference(reference)?;
        let name = self.file.find_shared(id).and_then(|shared| shared.attribute(name));
        Some(name.filter(|name| !name.starts_with('=')).unwrap_or(id).into())
    }

    fn link_name(&self, definition: Element<'_>) -> Text {
        definition.attribute("name").or(self.element.attribute("name")).unwrap_or("link").into()
    }
}

/// A date is not kept: most are past, and would fire before anything else could happen.
fn plain_timer(definition: Element<'_>, interrupts: bool) -> Timer {
    let written = [TimerKind::Duration, TimerKind::Cycle].into_iter().find_map(|kind| {
        let text = definition.child(Namespace::Bpmn, kind.xml_name())?.text()?;
        let text = text.trim_matches(['"', '\'', '=', ' ']);
        Schedule::parse(kind, text).ok().map(|_| Timer { kind, value: Expression::text(text) })
    });
    // A reminder must come before the deadline beside it, or it would never come.
    let soon = || Timer { kind: TimerKind::Duration, value: Expression::text("PT1M") };
    written.unwrap_or_else(|| if interrupts { plain::timer(TimerKind::Duration) } else { soon() })
}
