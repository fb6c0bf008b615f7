//! Event definitions, and the messages, signals, errors and escalations that they name.

use super::extension::{Reading, Source, expression, extension_of, optional_expression, required};
use crate::model::{Message, NodeIndex, Thrown, Timer, TimerKind, Trigger};
use crate::xml::NO_KEY;
use crate::xml::tree::{Element, Namespace, without_prefix};
use crate::{Expression, Text};

impl<'a> Source<'_, 'a> {
    /// The event's definitions, whether it holds them or refers to them.
    pub(super) fn definitions(&self) -> impl Iterator<Item = Element<'a>> {
        self.element.children(Namespace::Bpmn).filter_map(|child| match child.name() {
            "eventDefinitionRef" => self.file.find_shared(without_prefix(child.text()?)),
            name => name.ends_with("EventDefinition").then_some(child),
        })
    }

    fn definition(&self) -> Reading<Option<Element<'a>>> {
        let mut definitions = self.definitions();
        match (definitions.next(), definitions.next()) {
            (first, None) => Ok(first),
            _ => Err("it has more than one event definition".into()),
        }
    }

    pub(super) fn trigger(&self) -> Reading<Trigger> {
        let Some(definition) = self.definition()? else { return Ok(Trigger::None) };
        Ok(match definition.name() {
            "messageEventDefinition" => Trigger::Message(self.message(definition)?),
            "timerEventDefinition" => Trigger::Timer(self.timer(definition)?),
            "signalEventDefinition" => {
                Trigger::Signal(self.named(definition, "signalRef", "name")?)
            }
            "errorEventDefinition" => {
                Trigger::Error(self.caught(definition, "errorRef", "errorCode")?)
            }
            "escalationEventDefinition" => {
                Trigger::Escalation(self.caught(definition, "escalationRef", "escalationCode")?)
            }
            "linkEventDefinition" => Trigger::Link(required(definition, "name")?.into()),
            "compensateEventDefinition" if self.element.name() == "boundaryEvent" => {
                Trigger::Compensation { handler: self.compensation_handler()? }
            }
            "conditionalEventDefinition" => self.conditional(definition)?,
            other => return Err(self.unsupported(other)),
        })
    }

    pub(super) fn thrown(&self) -> Reading<Thrown> {
        let Some(definition) = self.definition()? else { return Ok(Thrown::None) };
        Ok(match definition.name() {
            "messageEventDefinition" => Thrown::Message(match self.file.vendor {
                Some(vendor) => vendor.job(definition)?,
                None => self.job()?,
            }),
            "signalEventDefinition" => {
                Thrown::Signal(self.named(definition, "signalRef", "name")?)
            }
            "errorEventDefinition" => {
                Thrown::Error(self.named(definition, "errorRef", "errorCode")?)
            }
            "escalationEventDefinition" => {
                Thrown::Escalation(self.named(definition, "escalationRef", "escalationCode")?)
            }
            "linkEventDefinition" => Thrown::Link(required(definition, "name")?.into()),
            "terminateEventDefinition" => Thrown::Terminate,
            "compensateEventDefinition" if !definition.flag("waitForCompletion", true) => {
                return Err("Camunda 8 always waits for compensation to complete".into());
            }
            "compensateEventDefinition" => Thrown::Compensation(self.compensated(definition)?),
            other => return Err(self.unsupported(other)),
        })
    }

    fn unsupported(&self, definition: &str) -> String {
        format!("Camunda 8 does not support <{definition}> in <{}>", self.element.name())
    }

    /// The message, signal, error or escalation that an attribute refers to.
    fn referred(&self, holder: Element<'_>, reference: &str) -> Reading<Element<'a>> {
        let id = holder.reference(reference).ok_or_else(|| format!("it has no {reference}"))?;
        let kind = reference.trim_end_matches("Ref");
        (self.file.find_shared(id).filter(|shared| shared.name() == kind))
            .ok_or_else(|| format!("its {reference} \"{id}\" names no {kind} of this file"))
    }

    fn named(&self, holder: Element<'_>, reference: &str, name: &str) -> Reading<Expression> {
        expression(self.referred(holder, reference)?, name)
    }

    fn caught(&self, holder: Element<'_>, reference: &str, code: &str) -> Reading<Option<Text>> {
        // To Zeebe a reference to nothing is no reference, so the event catches every code.
        if holder.reference(reference).and_then(|id| self.file.find_shared(id)).is_none() {
            return Ok(None);
        }
        Ok(self.referred(holder, reference)?.attribute(code).map(Into::into))
    }

    pub(super) fn message(&self, holder: Element<'_>) -> Reading<Message> {
        let message = self.referred(holder, "messageRef")?;
        let subscription = extension_of(message, "subscription");
        let correlation_key = match self.file.vendor {
            Some(_) if self.outline.starts_process(self.element) => None,
            Some(_) => Expression::parse(NO_KEY).ok(),
            None => optional_expression(subscription, "correlationKey")?,
        };
        Ok(Message { name: expression(message, "name")?, correlation_key })
    }

    pub(super) fn timer(&self, definition: Element<'_>) -> Reading<Timer> {
        let mut found = None;
        for kind in [TimerKind::Date, TimerKind::Duration, TimerKind::Cycle] {
            if let Some(value) = self.text_expression(definition, kind.xml_name())?
                && found.replace(Timer { kind, value: value.into_instant() }).is_some()
            {
                return Err("its timer has more than one of a date, a duration and a cycle".into());
            }
        }
        found.ok_or_else(|| "its timer has no date, duration or cycle".into())
    }

    fn conditional(&self, definition: Element<'_>) -> Reading<Trigger> {
        let condition =
            self.text_expression(definition, "condition")?.ok_or("it has no condition")?;
        let filter = extension_of(definition, "conditionalFilter");
        let events = filter.and_then(|filter| filter.attribute("variableEvents"));
        let on = |event| events.is_none_or(|all| all.split(',').any(|one| one.trim() == event));
        Ok(Trigger::Conditional { condition, on_create: on("create"), on_update: on("update") })
    }

    pub(super) fn compensation_handler(&self) -> Reading<NodeIndex> {
        let mut handlers = self.outline.associated(self.id()?);
        let first = handlers.next();
        match (first, handlers.find(|&other| Some(other) != first)) {
            (Some(handler), None) => Ok(handler),
            (None, _) => Err("no association ties it to a compensation handler".into()),
            _ => Err("associations tie it to more than one compensation handler".into()),
        }
    }

    pub(super) fn compensated(&self, definition: Element<'_>) -> Reading<Option<NodeIndex>> {
        let reference = definition.attribute("activityRef");
        reference.map(|_| self.named_node(definition, "activityRef")).transpose()
    }
}
